package app

import (
	"runtime"
	"runtime/debug"
)

// TuneCollector sets the garbage collector up for serving, until undo is called.
//
// The live heap is a few megabytes under load, and hundreds while a large bill is matched.
// This lets it grow by 48 MB and a quarter between collections: the default would collect the
// small heap dozens of times a second, and double the large one. Untouched, the ballast takes no memory.
func TuneCollector() (undo func()) {
	before := debug.SetGCPercent(25)
	ballast := make([]byte, 192<<20)
	return func() {
		debug.SetGCPercent(before)
		runtime.KeepAlive(ballast)
	}
}
