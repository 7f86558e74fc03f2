package proc

import (
	"os"
	"time"
)

// Job is the process group that a terminal's keys go to. Windows has none.
type Job struct {
	Pid, Parent int
	Name        string
}

// Foreground never finds a job on Windows.
func Foreground(int) (job Job, ok bool) { return job, false }

// HangUp ends a terminal's first process. Closing its console ends the others that are attached to it.
func HangUp(leader int, _ time.Duration) {
	if p, err := os.FindProcess(leader); err == nil {
		_ = p.Kill() // it has ended
		_ = p.Release()
	}
}
