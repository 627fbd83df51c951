// Package process holds the tests that build the zhangfang program and run it as a process:
// its commands, and what happens when it or its database is killed, cut off or put back.
package process
