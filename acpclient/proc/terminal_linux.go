package proc

import (
	"bytes"
	"strconv"
)

const statForeground = 8

// Foreground returns the job in the foreground of a process's terminal. Its name is empty if its first process has ended.
func Foreground(pid int) (job Job, ok bool) {
	var buf [2048]byte
	stat := readProc(pid, "stat", buf[:0])
	fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
	if len(fields) <= statForeground-statState {
		return job, false
	}
	job.Pid, _ = strconv.Atoi(string(fields[statForeground-statState]))
	p, _ := lookup(job.Pid)
	job.Parent, job.Name = p.parent, string(bytes.TrimSpace(readProc(job.Pid, "comm", buf[:0])))
	return job, job.Pid > 0
}
