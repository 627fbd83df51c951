package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

var errNoPostgres = errors.New("PostgreSQL is not installed")

// startPostgres runs a throwaway server with PostgreSQL's default, durable settings.
func startPostgres(ctx context.Context) (url string, stop func() error, err error) {
	programs, err := postgresPrograms()
	if err != nil {
		return "", nil, err
	}
	address, err := freeAddress()
	if err != nil {
		return "", nil, err
	}
	folder, err := output(asOwner(ctx, "mktemp", "-d"))
	if err != nil {
		return "", nil, err
	}
	data := filepath.Join(folder, "data")
	control := func(ctx context.Context, args ...string) error {
		_, err := output(asOwner(ctx, filepath.Join(programs, "pg_ctl"), append([]string{"-D", data}, args...)...))
		return err
	}
	if err := control(ctx, "init", "-o", "-A trust -U postgres -E UTF8 --no-locale"); err != nil {
		return "", nil, errors.Join(err, os.RemoveAll(folder))
	}
	options := fmt.Sprintf("-h 127.0.0.1 -p %d -k %s", address.Port, folder)
	if err := control(ctx, "start", "-l", filepath.Join(folder, "log"), "-o", options); err != nil {
		return "", nil, errors.Join(err, os.RemoveAll(folder))
	}
	return "postgres://postgres@" + address.String() + "/postgres", func() error {
		err := control(context.WithoutCancel(ctx), "stop", "-m", "immediate")
		return errors.Join(err, os.RemoveAll(folder))
	}, nil
}

// postgresPrograms finds pg_ctl's folder, which Debian keeps off the PATH.
func postgresPrograms() (string, error) {
	if debian, _ := filepath.Glob("/usr/lib/postgresql/*/bin/pg_ctl"); len(debian) > 0 {
		return filepath.Dir(debian[len(debian)-1]), nil
	}
	path, err := exec.LookPath("pg_ctl")
	if err != nil {
		return "", errNoPostgres
	}
	return filepath.Dir(path), nil
}

// asOwner prepares a command for the server's owner. PostgreSQL refuses to run as root.
func asOwner(ctx context.Context, program string, args ...string) *exec.Cmd {
	if os.Geteuid() == 0 {
		program, args = "runuser", append([]string{"-u", "postgres", "--", program}, args...)
	}
	command := exec.CommandContext(ctx, program, args...)
	command.Dir = os.TempDir()
	return command
}
