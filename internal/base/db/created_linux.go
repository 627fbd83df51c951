package db

import (
	"time"

	"golang.org/x/sys/unix"
)

// createdAt is when a file was created, which no copy keeps and no rename or change of owner alters. It is 0 if unknown.
func createdAt(path string) int64 {
	var info unix.Statx_t
	if err := unix.Statx(unix.AT_FDCWD, path, 0, unix.STATX_BTIME, &info); err != nil {
		return 0
	}
	if info.Mask&unix.STATX_BTIME == 0 {
		return 0
	}
	return time.Unix(info.Btime.Sec, int64(info.Btime.Nsec)).UnixNano()
}
