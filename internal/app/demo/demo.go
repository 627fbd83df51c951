// Package demo gives a new sandbox a month of made-up business, by playing it through the real services and the stand-in channels.
package demo

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	mathrand "math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/app"
	"github.com/zhangfang-ledger/zhangfang/internal/app/config"
	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/auth"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/secret"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
	"github.com/zhangfang-ledger/zhangfang/internal/web"
)

const (
	days        = 30
	application = "shop"
)

// Demo is a running instance, and how to get into it.
type Demo struct {
	*app.App
	Logins   []string // one of each role, named after it
	Password string
	Key      string

	Leader, Promoter string // the numbers of two who have earnings to look at
}

// Link makes a link to a leader's or promoter's own page.
func (d Demo) Link(number string) web.EarningsLink {
	return d.Links.Issue(web.Earner{Application: application, Number: number}, d.URL())
}

// Serve plays the month on a new database, calls ready, and goes on serving until ctx ends.
func Serve(ctx context.Context, database, listen string, log *slog.Logger, ready func(Demo)) (err error) {
	settings, err := config.Load("")
	if err != nil {
		return err
	}
	firstMorning := clock.StartOfDay(time.Now()).AddDate(0, 0, -days).Add(8 * time.Hour)
	a, err := app.Open(ctx, app.Options{
		Database:  database,
		Listen:    listen,
		Config:    settings,
		Log:       log,
		Sandbox:   true,
		Clock:     clock.Wall{Behind: time.Since(firstMorning)},
		SecretKey: secret.NewKey(),
	})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, a.Close()) }()
	if err := a.DB.SkipSync(ctx); err != nil { // waiting for the disk would take as long as the month itself
		return fmt.Errorf("turn off waiting for the disk: %w", err)
	}
	return a.ServeAfter(ctx, func(ctx context.Context) error {
		d, err := play(ctx, a)
		if err != nil {
			return err
		}
		ready(d)
		return nil
	})
}

func play(ctx context.Context, a *app.App) (d Demo, err error) {
	d = Demo{App: a, Password: strings.ToLower(rand.Text()[:user.MinPassword])}
	d.Key, err = auth.Create(ctx, a.DB, "demo", application, []auth.Scope{auth.All})
	if err != nil {
		return d, fmt.Errorf("make the demo's key: %w", err)
	}
	s := &story{App: a, ctx: ctx, random: mathrand.New(mathrand.NewPCG(2, 6)), start: clock.StartOfDay(a.Sandbox.Now())}
	s.caller = auth.Key{ID: auth.IDOf(d.Key), Application: application}.Caller()
	for _, role := range slices.Backward(user.Roles) {
		d.Logins = append(d.Logins, string(role))
		s.addUser(role, d.Password)
	}
	s.playMonth()
	d.Leader, d.Promoter = s.helpers[0].Number, s.promoter
	return d, s.err
}

// story is the month being played. It keeps its first failure and stops at the end of that day,
// so that the scenes need no error checks of their own.
type story struct {
	*app.App
	ctx    context.Context
	err    error
	random *mathrand.Rand
	caller idempotency.Caller
	start  time.Time
	today  int // counted from 0
	serial int

	wallets
	market
	affiliates
}

func (s *story) playMonth() {
	s.grantSuppliersBill()
	s.openWallets()
	s.openMarket()
	s.enrolPromoters()
	for ; s.today < days && s.err == nil; s.today++ {
		s.morning()
		s.tradeWallets()
		s.tradeOrders()
		s.sellCart()
		s.withdrawForSupplier()
		s.promote()
		s.causeDiscrepancies()
		s.at(21 * time.Hour)
		s.run("unfreeze", "settle", "payout")
		s.pass(time.Minute)
		s.run("payout", "query-pending")
	}
	s.pass(time.Now().Round(0).Sub(s.Sandbox.Now()))
	s.run("close", "reconcile", "verify")
	s.workQueues()
	s.enrolSuppliers()
}

func (s *story) morning() {
	s.at(10*time.Hour + 10*time.Minute)
	s.run("close", "reconcile")
}

// check keeps the first failure.
func (s *story) check(err error) {
	if err != nil {
		s.err = cmp.Or(s.err, fmt.Errorf("day %d of the demo: %w", s.today+1, err))
	}
}

// errorOf drops a call's result, and leaves its error for check.
func errorOf[T any](_ T, err error) error { return err }

// recordOf keeps a call's failure, and gives its record. The story comes second, as in recordOf(call)(s),
// because a call with two results must be a function's only argument.
func recordOf[T any](written idempotency.Written[T], err error) func(*story) T {
	return func(s *story) T {
		s.check(err)
		return written.Record
	}
}

func (s *story) pass(length time.Duration) {
	s.check(errorOf(s.Sandbox.Advance(s.ctx, max(length, 0))))
}

// at lets time pass until a time of today.
func (s *story) at(timeOfDay time.Duration) {
	s.pass(s.start.AddDate(0, 0, s.today).Add(timeOfDay).Sub(s.Sandbox.Now()))
}

// later lets a few minutes pass between two customers.
func (s *story) later() { s.pass(time.Duration(300+s.random.IntN(1500)) * time.Second) }

// run runs jobs in this goroutine. The timetable starts only once the month has been played.
func (s *story) run(names ...string) {
	for i := 0; i < len(names) && s.err == nil; i++ {
		s.check(s.Jobs.RunHere(s.ctx, names[i]))
	}
}

// reference numbers things as a shop might.
func (s *story) reference(kind string) string {
	s.serial++
	return fmt.Sprintf("%s%s%04d", kind, s.Sandbox.Now().In(clock.Beijing).Format("060102"), s.serial)
}

func pick[T any](s *story, among []T) T { return among[s.random.IntN(len(among))] }

func (s *story) between(least, most money.Fen) money.Fen {
	return least + money.Fen(s.random.IntN(int(most-least)/10))*10
}

func (s *story) as(role user.Role) idempotency.Caller {
	return idempotency.Caller{Application: application, Actor: user.User{Name: string(role)}.Actor()}
}

func (s *story) addUser(role user.Role, password string) {
	temporary, err := s.Users.Create(s.ctx, "demo", string(role), role)
	s.check(err)
	u, err := s.Users.Find(s.ctx, string(role))
	s.check(err)
	if s.err == nil {
		s.check(s.Users.ChangePassword(s.ctx, u, temporary, password))
	}
}
