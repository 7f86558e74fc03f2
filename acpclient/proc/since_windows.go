package proc

import (
	"time"

	"golang.org/x/sys/windows"
)

func startOf(pid int) (time.Time, bool) {
	handle, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION|windows.SYNCHRONIZE, false, uint32(pid))
	if err != nil {
		return time.Time{}, false
	}
	defer func() { _ = windows.CloseHandle(handle) }()
	var created, exited, kernel, user windows.Filetime
	err = windows.GetProcessTimes(handle, &created, &exited, &kernel, &user)
	event, _ := windows.WaitForSingleObject(handle, 0)
	return time.Unix(0, created.Nanoseconds()), err == nil && event == uint32(windows.WAIT_TIMEOUT)
}
