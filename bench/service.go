package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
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

func freeAddress() (*net.TCPAddr, error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return nil, err
	}
	return listener.Addr().(*net.TCPAddr), listener.Close()
}

// service is the binary, running with its default settings and logging to a file.
type service struct {
	address string
	process *exec.Cmd
}

func (s settings) startService(ctx context.Context, location string, flags ...string) (*service, error) {
	return s.start(ctx, s.binary, append([]string{"serve", "--db", location}, append(flags, "--listen")...)...)
}

// start runs a server whose last argument is its address.
func (s settings) start(ctx context.Context, program string, args ...string) (*service, error) {
	address, err := freeAddress()
	if err != nil {
		return nil, err
	}
	log, err := os.Create(filepath.Join(s.folder, "service.log"))
	if err != nil {
		return nil, err
	}
	defer log.Close()
	running := &service{address.String(), exec.CommandContext(ctx, program, append(args, address.String())...)}
	running.process.Stderr = log
	if err := running.process.Start(); err != nil {
		return nil, err
	}
	for range 200 {
		var c *client
		if c, err = running.dial(""); err == nil {
			return running, c.conn.Close()
		}
		time.Sleep(50 * time.Millisecond)
	}
	return nil, errors.Join(err, running.stop())
}

func (s *service) stop() error {
	return errors.Join(s.process.Process.Signal(os.Interrupt), s.process.Wait())
}

// serving runs fn against the service, and then says how much memory that took.
func (s settings) serving(ctx context.Context, location string, fn func(*service) error) error {
	running, err := s.startService(ctx, location)
	if err != nil {
		return err
	}
	if err := errors.Join(fn(running), running.stop()); err != nil {
		return err
	}
	fmt.Printf("  the service's peak memory: %d MB\n", peakMemory(running.process.ProcessState)>>20)
	return nil
}

func (s settings) verify(ctx context.Context, location string) error {
	start := time.Now()
	_, err := output(exec.CommandContext(ctx, s.binary, "verify", "--db", location))
	if err == nil {
		fmt.Printf("  verify: every invariant holds (%.0f s)\n", time.Since(start).Seconds())
	}
	return err
}
