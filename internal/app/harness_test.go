package app_test

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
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
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db/dbtest"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/auth"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/job"
	"github.com/zhangfang-ledger/zhangfang/internal/web/api"
)

// service is a running instance, as one application sees it.
type service struct {
	*instance
	t   *testing.T
	key string
}

type instance struct {
	*app.App
	options app.Options
	clock   *clock.Manual
	client  *http.Client
	stop    func()
}

var epoch = time.Date(2026, 1, 5, 9, 0, 0, 0, clock.Beijing)

// each runs a test on a new service on each database, and verifies the books afterwards.
func each(t *testing.T, test func(t *testing.T, s *service)) {
	t.Helper()
	dbtest.Each(t, func(t *testing.T, location string) {
		s := start(t, app.Options{Database: location, Clock: clock.NewManual(epoch), NoTimetable: true})
		test(t, s)
		require.Empty(t, s.breaches())
	})
}

func start(t *testing.T, options app.Options) *service {
	t.Helper()
	s := &service{instance: launch(t, options), t: t}
	return s.as("shop")
}

func launch(t *testing.T, options app.Options) *instance {
	t.Helper()
	if options.Listen == "" {
		options.Listen = "127.0.0.1:0"
	}
	if options.SecretKey == nil {
		options.SecretKey = testSecretKey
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
	i := &instance{App: a, options: options, client: &http.Client{Transport: &http.Transport{}}}
	i.clock, _ = options.Clock.(*clock.Manual)
	i.stop = sync.OnceFunc(func() {
		i.client.CloseIdleConnections()
		cancel()
		assert.NoError(t, <-served)
		assert.NoError(t, a.Close())
	})
	t.Cleanup(i.stop)
	return i
}

// as returns the service with a new key.
func (s *service) as(application string, scopes ...auth.Scope) *service {
	if len(scopes) == 0 {
		scopes = []auth.Scope{auth.All}
	}
	key, err := auth.Create(s.t.Context(), s.DB, "test", application, scopes)
	require.NoError(s.t, err)
	return &service{s.instance, s.t, key}
}

// sibling starts another instance on the same database.
func (s *service) sibling() *service { return &service{launch(s.t, s.options), s.t, s.key} }

func (s *service) restart() {
	s.stop()
	*s.instance = *launch(s.t, s.options)
}

// raw is a body that is sent as it is.
type raw string

type response struct {
	t      *testing.T
	status int
	header http.Header
	body   []byte
}

// call may be used from any goroutine.
func (s *service) call(method, path string, body any) response {
	var content []byte
	if text, ok := body.(raw); ok {
		content = []byte(text)
	} else if body != nil {
		content, _ = json.Marshal(body)
	}
	request, err := http.NewRequestWithContext(s.t.Context(), method, s.URL()+path, bytes.NewReader(content))
	if !assert.NoError(s.t, err) {
		return response{t: s.t}
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Authorization", "Bearer "+s.key)
	return s.send(request)
}

func (s *service) send(request *http.Request) response {
	answer, err := s.client.Do(request)
	if !assert.NoError(s.t, err) {
		return response{t: s.t}
	}
	defer answer.Body.Close()
	body, err := io.ReadAll(answer.Body)
	assert.NoError(s.t, err)
	return response{s.t, answer.StatusCode, answer.Header, body}
}

func (s *service) post(path string, body any) response { return s.call(http.MethodPost, path, body) }

func decode[T any](r response, status int) (value T) {
	r.t.Helper()
	require.Equal(r.t, status, r.status, "%s", r.body)
	require.NoError(r.t, json.Unmarshal(r.body, &value), "%s", r.body)
	return value
}

func create[T any](s *service, path string, body any) T {
	s.t.Helper()
	return decode[T](s.post(path, body), http.StatusCreated)
}

func get[T any](s *service, path string) T {
	s.t.Helper()
	return decode[T](s.call(http.MethodGet, path, nil), http.StatusOK)
}

func items[T any](s *service, path string) []T {
	s.t.Helper()
	return get[db.Page[T]](s, path).Items
}

// fails posts a request that must fail with a status and a code, and must change nothing.
func (s *service) fails(status int, code, path string, body any) api.Problem {
	s.t.Helper()
	before := s.dump()
	answer := s.post(path, body)
	problem := decode[api.Problem](answer, status)
	require.Equal(s.t, code, problem.Code, problem.Detail)
	require.Equal(s.t, "application/problem+json", answer.header.Get("Content-Type"))
	require.Equal(s.t, before, s.dump())
	return problem
}

func (s *service) refused(code, path string, body any) api.Problem {
	s.t.Helper()
	return s.fails(http.StatusUnprocessableEntity, code, path, body)
}

// moneyTables are those that a failed request must leave as they were.
var moneyTables = []string{"directory", "accounts", "transactions", "entries", "holds", "hold_steps", "audit_log", "events", "payments", "refunds", "withdrawals", "discrepancies", "rules", "rule_revisions",
	"skus", "orders", "payouts", "instructions", "order_refunds", "commissions", "sheets", "debts"}

func (s *service) dump() (all []string) {
	for _, table := range moneyTables {
		all = append(all, s.dumpTable(table)...)
	}
	return all
}

func (s *service) dumpTable(table string) (all []string) {
	rows, err := s.DB.Pool().QueryContext(s.t.Context(), "SELECT * FROM "+table)
	require.NoError(s.t, err)
	defer rows.Close()
	columns, err := rows.Columns()
	require.NoError(s.t, err)
	cells, targets := make([]string, len(columns)), make([]any, len(columns))
	for i := range cells {
		targets[i] = &cells[i]
	}
	for rows.Next() {
		require.NoError(s.t, rows.Scan(targets...))
		all = append(all, fmt.Sprintf("%s %q", table, cells))
	}
	require.NoError(s.t, rows.Err())
	slices.Sort(all)
	return all
}

func (s *service) exec(statement string) error {
	_, err := s.DB.Pool().ExecContext(s.t.Context(), statement)
	return err
}

func (s *service) breaches() (all []string) {
	findings, err := app.Verify(s.t.Context(), s.DB)
	require.NoError(s.t, err)
	for _, finding := range findings {
		for _, breach := range finding.Breaches {
			all = append(all, finding.Invariant+": "+breach)
		}
	}
	return all
}

// run runs a job and returns how many records it dealt with.
func (s *service) run(name string) int {
	s.t.Helper()
	run := decode[job.Run](s.post("/v1/jobs/"+name+"/run", nil), http.StatusOK)
	require.Equal(s.t, job.Succeeded, run.Status, run.Error)
	return run.Records
}

// race makes n calls at once and counts their statuses.
func race(n int, call func(i int) response) map[int]int {
	var all sync.WaitGroup
	statuses, gate := make([]int, n), make(chan struct{})
	for i := range n {
		all.Go(func() {
			<-gate
			statuses[i] = call(i).status
		})
	}
	close(gate)
	all.Wait()
	counts := map[int]int{}
	for _, status := range statuses {
		counts[status]++
	}
	return counts
}

func reference() string { return "ref-" + strings.ToLower(rand.Text()) }

// eventually waits for something that happens in the background. The deadline only keeps a failure from hanging.
func (s *service) eventually(done func() bool) {
	s.t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(20 * time.Millisecond) {
		require.True(s.t, time.Now().Before(deadline), "it never happened")
	}
}
