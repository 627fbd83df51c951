package main

import (
	"context"
	"errors"
	"net/http"
	"os"
	"slices"
	"time"
)

// doNothing is the most that net/http can answer on this machine.
func doNothing(ctx context.Context, address string) error {
	server := &http.Server{
		Addr:              address,
		ReadHeaderTimeout: time.Minute,
		Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(http.StatusCreated)
		}),
	}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	if err := server.ListenAndServe(); ctx.Err() == nil {
		return err
	}
	return nil
}

func measureHandler(ctx context.Context, s settings, _ string, r *report) (err error) {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	running, err := s.start(ctx, self, "--handler")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, running.stop()) }()
	l := load{accounts: slices.Repeat([]string{"AC7K3M9QW2XH5T8B4NRD6VYE0F"}, s.Accounts)}
	defer l.close()
	if err := l.connect(running, "", s.Clients); err != nil {
		return err
	}
	got, err := s.measure(ctx, s.Clients, l.single(randomPair))
	if err != nil {
		return err
	}
	r.heading("An HTTP handler that does nothing")
	r.line("the same requests", got, r.baseline())
	return nil
}
