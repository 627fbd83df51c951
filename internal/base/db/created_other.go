//go:build !linux

package db

// createdAt is 0, for unknown: on other systems a copy can keep a file's time of creation.
func createdAt(string) int64 { return 0 }
