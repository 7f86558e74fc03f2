package proc

import "time"

func startOf(pid int) (time.Time, bool) {
	p, ok := lookup(pid)
	return time.Unix(0, int64(p.start)), ok && !p.zombie
}
