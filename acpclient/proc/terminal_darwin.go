package proc

import "golang.org/x/sys/unix"

// Foreground returns the job in the foreground of a process's terminal. Its name is empty if its first process has ended.
func Foreground(pid int) (job Job, ok bool) {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return job, false
	}
	job.Pid = int(info.Eproc.Tpgid)
	if info, err = unix.SysctlKinfoProc("kern.proc.pid", job.Pid); err == nil {
		job.Parent, job.Name = int(info.Eproc.Ppid), unix.ByteSliceToString(info.Proc.P_comm[:])
	}
	return job, job.Pid > 0
}
