package main

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

func build(ctx context.Context, folder string) (string, error) {
	binary := filepath.Join(folder, "zhangfang")
	_, err := output(exec.CommandContext(ctx, "go", "build", "-o", binary, "github.com/zhangfang-ledger/zhangfang/cmd/zhangfang"))
	return binary, err
}

func output(command *exec.Cmd) (string, error) {
	var stderr bytes.Buffer
	command.Stderr = &stderr
	stdout, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s%s", filepath.Base(command.Path), err, stdout, &stderr)
	}
	return strings.TrimSpace(string(stdout)), nil
}

// command runs the binary, and returns its output.
func (s settings) command(ctx context.Context, args ...string) (string, error) {
	return output(exec.CommandContext(ctx, s.binary, args...))
}

func (s settings) createKey(ctx context.Context, location, application string) (string, error) {
	return s.command(ctx, "key", "create", application, "--scope", "all", "--db", location)
}

func (s settings) verify(ctx context.Context, location string) error {
	start := time.Now()
	if _, err := s.command(ctx, "verify", "--db", location); err != nil {
		return err
	}
	fmt.Printf("  verify: every invariant holds (%.0f s)\n", time.Since(start).Seconds())
	return nil
}

// timeCommand runs the binary, prints what that took, and returns its output.
func (s settings) timeCommand(ctx context.Context, name string, args ...string) (string, error) {
	command := exec.CommandContext(ctx, s.binary, args...)
	start := time.Now()
	printed, err := output(command)
	if err != nil {
		return "", err
	}
	state := command.ProcessState
	fmt.Printf("  %-24s %6.1f s   CPU %6.1f s   peak memory %4d MB\n",
		name, time.Since(start).Seconds(), (state.UserTime() + state.SystemTime()).Seconds(), peakMemory(state)>>20)
	return printed, nil
}
