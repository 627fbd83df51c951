package harness

import (
	"context"
	"log/slog"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/app"
	"github.com/zhangfang-ledger/zhangfang/internal/app/config"
	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db/dbtest"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/auth"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/job"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/secret"
)

// Service is a running instance as one application sees it. Its methods call the API with that application's key.
type Service struct {
	*Instance
	T   *testing.T
	Key string
}

// Instance is one running copy of the whole program, inside the test's process.
type Instance struct {
	*app.App
	Options app.Options
	Clock   *clock.Manual
	Client  *http.Client
	Stop    func()
}

// Epoch is where a manual clock starts: a Monday morning in Beijing.
var Epoch = time.Date(2026, 1, 5, 9, 0, 0, 0, clock.Beijing)

// Day is 24 hours. Beijing has no daylight saving time.
const Day = 24 * time.Hour

// SecretKey seals stored secrets. It is fixed, because some tests start an instance in another process.
var SecretKey, _ = secret.ParseKey(strings.Repeat("5a", 32))

// SkipIfShort skips an end-to-end test under "go test -short". Starting a service through this package calls it.
func SkipIfShort(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("this is an end-to-end test: run it without -short")
	}
}

// EachDatabase runs a test on each kind of database, for a test that starts the service itself.
func EachDatabase(t *testing.T, test func(t *testing.T, location string)) {
	t.Helper()
	SkipIfShort(t)
	dbtest.Each(t, test)
}

// Each runs a test on a new service on each kind of database, and verifies the books afterwards.
// The service has a manual clock and no channels, and its jobs run only when the test runs them.
func Each(t *testing.T, test func(t *testing.T, s *Service)) {
	t.Helper()
	EachDatabase(t, func(t *testing.T, location string) {
		s := Start(t, app.Options{Database: location, Clock: clock.NewManual(Epoch), NoTimetable: true})
		test(t, s)
		require.Empty(t, s.Breaches())
	})
}

// EachSandbox is like [Each], but the service has the stand-in channels and their clock.
func EachSandbox(t *testing.T, test func(t *testing.T, s *Service)) {
	t.Helper()
	EachDatabase(t, func(t *testing.T, location string) {
		s := Start(t, app.Options{Database: location, Sandbox: true, NoTimetable: true})
		test(t, s)
		require.Empty(t, s.Breaches())
	})
}

// EachDay is like [EachSandbox], but starts at 11:00 Beijing time and tells the test the date.
func EachDay(t *testing.T, test func(t *testing.T, s *Service, today string)) {
	t.Helper()
	EachSandbox(t, func(t *testing.T, s *Service) { test(t, s, s.AdvanceTo(11*time.Hour)) })
}

// StartOnSQLite marks the test as parallel and starts a service on a new SQLite database, with no timetable.
func StartOnSQLite(t *testing.T, options app.Options) *Service {
	t.Parallel()
	options.Database, options.NoTimetable = filepath.Join(t.TempDir(), "books.db"), true
	return Start(t, options)
}

// Start launches an instance and makes a key with every scope for the application "shop".
func Start(t *testing.T, options app.Options) *Service {
	t.Helper()
	s := &Service{Instance: Launch(t, options), T: t}
	return s.As("shop")
}

// Launch serves an instance on loopback until the test ends. It fills in the options that the test left out.
func Launch(t *testing.T, options app.Options) *Instance {
	t.Helper()
	SkipIfShort(t)
	if options.Listen == "" {
		options.Listen = "127.0.0.1:0"
	}
	if options.SecretKey == nil {
		options.SecretKey = SecretKey
	}
	if options.Log == nil {
		options.Log = slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn}))
	}
	if options.Config.Payments == (config.Payments{}) {
		defaults, err := config.Load("")
		require.NoError(t, err)
		defaults.Merchants, defaults.Events = options.Config.Merchants, options.Config.Events
		options.Config = defaults
	}
	a, err := app.Open(t.Context(), options)
	require.NoError(t, err)

	ctx, cancel := context.WithCancel(context.WithoutCancel(t.Context()))
	served := make(chan error, 1)
	go func() { served <- a.Serve(ctx) }()
	i := &Instance{App: a, Options: options, Client: &http.Client{Transport: &http.Transport{}}}
	i.Clock, _ = options.Clock.(*clock.Manual)
	i.Stop = sync.OnceFunc(func() {
		i.Client.CloseIdleConnections()
		cancel()
		assert.NoError(t, <-served)
		assert.NoError(t, a.Close())
	})
	t.Cleanup(i.Stop)
	return i
}

// As returns the service with a new key of an application. The key has every scope unless some are given.
func (s *Service) As(application string, scopes ...auth.Scope) *Service {
	if len(scopes) == 0 {
		scopes = []auth.Scope{auth.All}
	}
	key, err := auth.Create(s.T.Context(), s.DB, "test", application, scopes)
	require.NoError(s.T, err)
	return &Service{s.Instance, s.T, key}
}

// WithoutScope returns the service with a new key of the application "shop" that lacks one scope.
func (s *Service) WithoutScope(scope auth.Scope) *Service {
	return s.As("shop", slices.DeleteFunc(slices.Clone(auth.Scopes), func(other auth.Scope) bool { return other == scope || other == auth.All })...)
}

// StartSibling starts another instance on the same database, and calls it with the same key.
func (s *Service) StartSibling() *Service { return &Service{Launch(s.T, s.Options), s.T, s.Key} }

// Restart stops the instance and launches a new one with its Options, which the test may have changed.
func (s *Service) Restart() {
	s.Stop()
	*s.Instance = *Launch(s.T, s.Options)
}

// RunJob runs a job, requires that it succeeds, and returns how many records it dealt with.
func (s *Service) RunJob(name string) int {
	s.T.Helper()
	run := Decode[job.Run](s.Post("/v1/jobs/"+name+"/run", nil), http.StatusOK)
	require.Equal(s.T, job.Succeeded, run.Status, run.Error)
	return run.Records
}

// WithKey returns the service with a key that the test made itself. The key need not be valid.
func (s *Service) WithKey(key string) *Service {
	return &Service{Instance: s.Instance, T: s.T, Key: key}
}
