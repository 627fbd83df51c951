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
	"net/netip"
	"sync/atomic"

	"golang.org/x/net/netutil"

	"github.com/zhangfang-ledger/zhangfang/internal/app/config"
	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/installation"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/rule"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/wallet"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/event"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/job"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/recovery"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/secret"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
	"github.com/zhangfang-ledger/zhangfang/internal/web"
	"github.com/zhangfang-ledger/zhangfang/internal/web/api"
	"github.com/zhangfang-ledger/zhangfang/internal/web/console"
	"github.com/zhangfang-ledger/zhangfang/internal/web/earnings"
)

// Options say how to run the service.
type Options struct {
	Database    string
	Replica     string // of a PostgreSQL database, for reports
	Synchronous bool   // a failover loses no commit, so it needs no recovery
	Listen      string
	Certificate *tls.Certificate // nil for plain HTTP
	Rate        int              // calls a second for each application; 0 for the default
	Config      config.Config
	Log         *slog.Logger
	Clock       clock.Clock
	Sandbox     bool // stand-ins take the channels' place, and can put Clock forward
	NoTimetable bool // jobs and payouts run only by hand
	Serial      bool // jobs take one record at a time and never sleep, so that a run on a manual clock repeats exactly

	// ExtraSandboxAccounts, if set, gives a test's sandbox further merchant accounts at the stand-ins, which listen at url.
	ExtraSandboxAccounts func(url string, keys sandbox.Credentials) []config.Merchant

	// AdjustSandboxMerchant, if set, gives each of the sandbox's merchant accounts what a configuration file would.
	AdjustSandboxMerchant func(*payment.Merchant)

	// SandboxClock takes the time from "zhangfang sandbox", at which all of Config's merchant accounts must be.
	SandboxClock bool

	SecretKey      *secret.Key    // seals stored secrets; nil for the key file beside a SQLite database
	TrustedProxies []netip.Prefix // besides loopback, whose X-Forwarded-For is believed
}

// maxConnections bounds the memory that callers hold before they have said anything. More wait in the kernel's queue.
const maxConnections = 16_000

// App is one instance of the service.
type App struct {
	web.Services
	listener  net.Listener
	scheme    string
	handler   *api.Server
	timetable bool // jobs and the payout queue run by themselves

	certificate atomic.Pointer[tls.Certificate] // nil for plain HTTP
	loaded      loadedConfig

	failovers *recovery.Failovers // nil unless Options.Synchronous

	Users   *user.Service
	Console *console.Console

	Sandbox              *sandbox.Sandbox // nil unless Options.Sandbox
	sandboxClock         sandbox.Clock
	sandboxListener      net.Listener
	rehearsal            *rehearsal // nil unless Options.SandboxClock
	extraSandboxAccounts []config.Merchant
}

// OpenBooks opens a database for writing, and brings its schema up to date.
func OpenBooks(ctx context.Context, location string, c clock.Clock) (*db.DB, error) {
	d, err := db.Open(ctx, location, c)
	if err != nil {
		return nil, err
	}
	if err := d.Migrate(ctx, db.Books); err != nil {
		return nil, errors.Join(err, d.Close())
	}
	if err := recovery.CheckFile(ctx, d); err != nil {
		return nil, errors.Join(err, d.Close())
	}
	return d, nil
}

// Open prepares an instance and takes its address. Call Serve next, and Close at the end.
func Open(ctx context.Context, o Options) (*App, error) {
	if o.Listen == "" { // Go would take that for every interface
		return nil, errors.New("--listen is empty; give an address such as 127.0.0.1:8420")
	}
	if err := o.checkSecretKey(); err != nil {
		return nil, err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", o.Listen)
	if err != nil {
		return nil, err
	}
	a := &App{Services: web.Services{Log: o.Log}, listener: netutil.LimitListener(listener, maxConnections), scheme: "http"}
	a.AlertLanguage = o.Config.Alerts.WordedIn()
	a.loaded.started = o.Config
	a.loaded.current = o.Config
	if o.Certificate != nil {
		a.certificate.Store(o.Certificate)
		current := func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return a.certificate.Load(), nil }
		a.listener = tls.NewListener(a.listener, &tls.Config{GetCertificate: current})
		a.scheme = "https"
	}
	if o.Sandbox {
		a.sandboxClock.Base = o.Clock
		o.Clock = &a.sandboxClock
	}
	if o.SandboxClock {
		a.rehearsal, err = openRehearsal(ctx, o.Config)
		if err != nil {
			return nil, errors.Join(err, listener.Close())
		}
		o.Clock = a.rehearsal.clock
	}
	a.DB, err = OpenBooks(ctx, o.Database, o.Clock)
	if err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	if err := a.wire(ctx, o); err != nil {
		return nil, errors.Join(err, a.Close())
	}
	return a, nil
}

func (a *App) wire(ctx context.Context, o Options) (err error) {
	a.Directory, err = idempotency.Open(ctx, a.DB)
	if err != nil {
		return fmt.Errorf("open the directory: %w", err)
	}
	if err := installation.FixMode(ctx, a.DB, o.mode()); err != nil {
		return err
	}
	if a.rehearsal != nil {
		if err := a.rehearsal.checkBooks(ctx, a.DB); err != nil {
			return err
		}
	}
	if err := a.wireTrade(ctx, o); err != nil {
		return err
	}
	if err := recovery.DetectRestore(ctx, a.DB, a.Directory); err != nil {
		return fmt.Errorf("look for a restore: %w", err)
	}
	if o.Synchronous {
		a.failovers = &recovery.Failovers{DB: a.DB, Log: a.Log}
	}
	if err := a.wireAccounting(ctx, o); err != nil {
		return err
	}
	if err := a.wireRebates(o); err != nil {
		return err
	}
	if err := a.wireSecretHolders(ctx, o); err != nil {
		return err
	}
	a.timetable = !o.NoTimetable
	a.Jobs, err = job.New(ctx, a.DB, a.Log, a.followingSandboxClock(a.jobs(o.Config)), a.timetable)
	if err != nil {
		return fmt.Errorf("set up the jobs: %w", err)
	}
	a.handler = api.New(a.Services, o.Rate)
	a.wireMetrics()
	a.Console = console.New(console.Options{Services: a.Services, Users: a.Users, Sandbox: o.Sandbox, TrustedProxies: o.TrustedProxies})
	a.handler.ServePages(a.Console, earnings.Handler{Services: a.Services})
	if o.Sandbox {
		a.handler.Mount(a.Sandbox.Register)
	}
	return nil
}

// wireTrade wires the ledger, wallets, payments and orders, which an import needs too. o.Sandbox must be the database's mode.
func (a *App) wireTrade(ctx context.Context, o Options) (err error) {
	a.Ledger, err = ledger.Open(ctx, a.DB, a.Directory, event.EmitPosted)
	if err != nil {
		return fmt.Errorf("open the ledger: %w", err)
	}
	if err := rule.Upgrade(ctx, a.DB); err != nil {
		return fmt.Errorf("upgrade the stored rules: %w", err)
	}
	a.Wallets = wallet.New(a.DB, a.Directory, a.Ledger)
	if err := a.wireChannels(ctx, o); err != nil {
		return err
	}
	a.wireOrders(o)
	a.wireSuppliers(o)
	return nil
}

// URL is where the instance answers.
func (a *App) URL() string { return a.scheme + "://" + a.listener.Addr().String() }

// Handler answers requests, for a caller in this process.
func (a *App) Handler() http.Handler { return a.handler }

// Close gives up the addresses and the database.
func (a *App) Close() error {
	for _, listener := range []net.Listener{a.listener, a.sandboxListener} {
		if listener != nil {
			_ = listener.Close() // Serve has usually closed it
		}
	}
	return a.DB.Close()
}
