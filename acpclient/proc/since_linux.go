package proc

import (
	"time"

	"golang.org/x/sys/unix"
)

// clockTick is the unit of the times in /proc.
const clockTick = 10 * time.Millisecond

func startOf(pid int) (time.Time, bool) {
	p, ok := lookup(pid)
	var up unix.Timespec
	if !ok || p.zombie || unix.ClockGettime(unix.CLOCK_BOOTTIME, &up) != nil {
		return time.Time{}, false
	}
	return time.Now().Add(time.Duration(p.start)*clockTick - time.Duration(up.Nano())), true
}
