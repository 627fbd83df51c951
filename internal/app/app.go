// Package app wires the packages into one service.
package app

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"golang.org/x/net/netutil"
	"golang.org/x/sync/errgroup"

	"github.com/zhangfang-ledger/zhangfang/internal/api"
	"github.com/zhangfang-ledger/zhangfang/internal/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/config"
	"github.com/zhangfang-ledger/zhangfang/internal/console"
	"github.com/zhangfang-ledger/zhangfang/internal/db"
	"github.com/zhangfang-ledger/zhangfang/internal/directory"
	"github.com/zhangfang-ledger/zhangfang/internal/job"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/recovery"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
	"github.com/zhangfang-ledger/zhangfang/internal/user"
	"github.com/zhangfang-ledger/zhangfang/internal/wallet"
)

// Options say how to run the service.
type Options struct {
	Database    string
	Replica     string // of a PostgreSQL database, for reports
	Listen      string
	TLS         *tls.Config // nil for plain HTTP
	Rate        int         // calls a second for each application; 0 for the default
	Config      config.Config
	Log         *slog.Logger
	Clock       clock.Clock
	Sandbox     bool // stand-ins take the channels' place, and can put Clock forward
	NoTimetable bool // jobs run only by hand
	Serial      bool // jobs take their records in turn and wait for none, so that a run on a manual clock repeats exactly
}

// maxConnections bounds the memory that callers hold before they have said anything. More wait in the kernel's queue.
const maxConnections = 16_000

// App is one instance of the service.
type App struct {
	api.Services
	listener net.Listener
	scheme   string
	handler  *api.Server

	Users   *user.Registry
	Console *console.Console

	Sandbox         *sandbox.Sandbox // nil unless Options.Sandbox
	sandboxClock    sandbox.Clock
	sandboxListener net.Listener
}

// OpenBooks opens a database and brings its schema up to date.
func OpenBooks(ctx context.Context, location string, c clock.Clock) (*db.DB, error) {
	d, err := db.Open(ctx, location, c)
	if err != nil {
		return nil, err
	}
	if err := d.Migrate(ctx, db.Books); err != nil {
		return nil, errors.Join(err, d.Close())
	}
	return d, nil
}

// Open prepares an instance and takes its address. Call Serve next, and Close at the end.
func Open(ctx context.Context, o Options) (*App, error) {
	if o.Listen == "" { // which to Go means every interface
		return nil, errors.New("--listen is empty; give an address such as 127.0.0.1:8420")
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", o.Listen)
	if err != nil {
		return nil, err
	}
	a := &App{Services: api.Services{Log: o.Log}, listener: netutil.LimitListener(listener, maxConnections), scheme: "http"}
	if o.TLS != nil {
		a.listener, a.scheme = tls.NewListener(a.listener, o.TLS), "https"
	}
	if o.Sandbox {
		o.Clock, a.sandboxClock.Base = &a.sandboxClock, o.Clock
	}
	if a.DB, err = OpenBooks(ctx, o.Database, o.Clock); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	if err := a.wire(ctx, o); err != nil {
		return nil, errors.Join(err, a.Close())
	}
	return a, nil
}

func (a *App) wire(ctx context.Context, o Options) (err error) {
	if a.Directory, err = directory.Open(ctx, a.DB); err != nil {
		return err
	}
	if err := directory.FixMode(ctx, a.DB, o.Sandbox); err != nil {
		return err
	}
	if a.Ledger, err = ledger.Open(ctx, a.DB, a.Directory); err != nil {
		return err
	}
	a.Wallets = wallet.New(a.DB, a.Directory, a.Ledger)
	if err := a.wireChannels(ctx, o); err != nil {
		return err
	}
	if err := recovery.Notice(ctx, a.DB, a.Directory); err != nil {
		return err
	}
	a.wireGroupBuy(o)
	if err := a.wireAccountant(ctx, o); err != nil {
		return err
	}
	if err := a.wireRebates(ctx, o); err != nil {
		return err
	}
	a.Events = a.newEvents(o)
	if a.Jobs, err = job.New(ctx, a.DB, a.Log, a.onTime(a.jobs(o.Config)), !o.NoTimetable); err != nil {
		return err
	}
	a.handler = api.New(a.Services, o.Rate)
	a.wireMetrics()
	a.Users = &user.Registry{DB: a.DB, Wall: clock.Wall{}}
	a.Console = console.New(console.Options{Services: a.Services, Users: a.Users, Sandbox: o.Sandbox})
	a.handler.ServePages(a.Console)
	if o.Sandbox {
		a.handler.Mount(a.Sandbox.Register)
	}
	return nil
}

// URL is where the instance answers.
func (a *App) URL() string { return a.scheme + "://" + a.listener.Addr().String() }

// Handler answers requests, for a caller in this process.
func (a *App) Handler() http.Handler { return a.handler }

// Serve answers requests and runs jobs until ctx ends. It then takes no new
// requests, finishes those under way, and only after that stops the rest.
func (a *App) Serve(ctx context.Context) error {
	return a.ServeAfter(ctx, func(context.Context) error { return nil })
}

// ServeAfter is Serve, with the jobs held back until prepare has returned.
func (a *App) ServeAfter(ctx context.Context, prepare func(context.Context) error) error {
	all, ctx := errgroup.WithContext(ctx)
	background, stop := context.WithCancel(context.WithoutCancel(ctx))
	all.Go(func() error {
		if err := prepare(ctx); err != nil && ctx.Err() == nil { // being stopped meanwhile is no failure
			return err
		}
		return a.Jobs.Serve(background)
	})
	all.Go(func() error { return a.Events.Serve(background) })
	if a.Sandbox != nil {
		all.Go(func() error { return a.serveSandbox(background) })
	}
	all.Go(func() error {
		defer stop()
		return a.serveHTTP(ctx)
	})
	return all.Wait()
}

func (a *App) serveHTTP(ctx context.Context) error {
	server := &http.Server{
		Handler:           a.handler,
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       api.Timeout,
		WriteTimeout:      2 * api.Timeout,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    16 << 10,
		ErrorLog:          slog.NewLogLogger(a.Log.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(a.listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), api.Timeout)
	defer cancel()
	if err := server.Shutdown(grace); err != nil {
		return errors.Join(fmt.Errorf("requests were still running at shutdown: %w", err), server.Close())
	}
	return nil
}

// Close gives up the address and the database.
func (a *App) Close() error {
	_ = a.listener.Close() // Serve has usually closed it
	if a.sandboxListener != nil {
		_ = a.sandboxListener.Close()
	}
	return a.DB.Close()
}
