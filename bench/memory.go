package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"syscall"
)

// peakMemory is in bytes.
func peakMemory(state *os.ProcessState) int64 {
	peak := state.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS == "darwin" {
		return peak
	}
	return peak << 10
}

// forgetPeak resets this program's own peak, which on Linux every program that it starts would begin with.
func forgetPeak() {
	debug.FreeOSMemory()
	_ = os.WriteFile("/proc/self/clear_refs", []byte("5"), 0) // other systems have no such file, and no need
}
