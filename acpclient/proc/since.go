package proc

import "time"

// Neither the start of a process nor the time of a file is exact.
const clockSlack = 2 * time.Second

// RunningSince reports whether the process with this pid is alive, and had already started at t. It sends no signal.
func RunningSince(pid int, t time.Time) bool {
	started, alive := startOf(pid)
	return alive && started.Before(t.Add(clockSlack))
}
