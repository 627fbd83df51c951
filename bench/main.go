// Command bench measures the real binary over HTTP, beside a textbook ledger on the same PostgreSQL.
//
//	go run ./bench
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/alecthomas/kong"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db/dbtest"
)

type settings struct {
	Postgres           string        `env:"ZHANGFANG_BENCH_POSTGRES" placeholder:"URL" help:"A server on which databases may be created. Without it, one is started from the installed PostgreSQL."`
	Duration           time.Duration `default:"5s" help:"Of each measurement."`
	Rounds             int           `default:"3" help:"Measurements of each workload; the median is reported."`
	Clients            int           `default:"64"`
	Accounts           int           `default:"10000"`
	Entries            int           `default:"10000000" help:"How many the large database has."`
	Commissions        int           `default:"1000000" help:"How many are settled, a hundred to a leader."`
	Payouts            int           `default:"3000" help:"How many orders each payout pays."`
	Cancelled          int           `default:"10000" help:"How many orders the cancelled campaign has that wallets paid."`
	CancelledAtChannel int           `default:"10000" help:"How many the one has that a channel paid."`
	SearchedLeaders    int           `default:"100000" help:"How many the search looks through, and as many promoters and campaigns."`
	SearchedOrders     int           `default:"1000000" help:"How many it looks through, and as many payments."`
	Only               []string      `enum:"${parts}" default:"${parts}" help:"What to measure, of: ${parts}. Without its ending, a name stands for both databases."`
	Handler            string        `hidden:"" help:"Be the handler that does nothing, on this address."`

	folder string
	binary string
}

// part is something that --only can name. It gets a new, empty database.
type part struct {
	name     string
	postgres bool // the database is PostgreSQL, not a SQLite file
	measure  func(ctx context.Context, s settings, location string, r *report) error
}

func (p part) workload() string {
	name, _, _ := strings.Cut(p.name, "-")
	return name
}

// parts run in this order.
var parts = slices.Concat(
	[]part{{name: "baseline", postgres: true, measure: measureBaseline}, {name: "handler", measure: measureHandler}},
	onBoth("transfers", measureTransfers), onBoth("orders", measureOrders), onBoth("payments", measurePayments),
	onBoth("settlement", measureSettlement), onBoth("payout", measurePayout), onBoth("cancellation", measureCancellation),
	onBoth("large", measureLarge), onBoth("search", measureSearch),
	[]part{{name: "files", measure: measureFiles}},
	onBoth("bill", measureBills), onBoth("import", measureImport),
)

func onBoth(name string, measure func(context.Context, settings, string, *report) error) []part {
	return []part{{name + "-sqlite", false, measure}, {name + "-postgres", true, measure}}
}

func engineOf(location string) string {
	if db.DialectOf(location) == db.SQLite {
		return "SQLite"
	}
	return "PostgreSQL"
}

func main() {
	var names []string
	for _, p := range parts {
		names = append(names, p.name, p.workload())
	}
	var s settings
	kong.Parse(&s, kong.Name("bench"), kong.Vars{"parts": strings.Join(slices.Compact(slices.Sorted(slices.Values(names))), ",")})
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := s.run(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func (s settings) run(ctx context.Context) (err error) {
	if s.Handler != "" {
		return doNothing(ctx, s.Handler)
	}
	s.folder, err = os.MkdirTemp("", "zhangfang-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(s.folder)
	s.binary, err = build(ctx, s.folder)
	if err != nil {
		return err
	}
	chosen := slices.DeleteFunc(slices.Clone(parts), func(p part) bool {
		return !slices.Contains(s.Only, p.name) && !slices.Contains(s.Only, p.workload())
	})
	onPostgres := func(p part) bool { return p.postgres }
	if s.Postgres == "" && slices.ContainsFunc(chosen, onPostgres) {
		var stop func() error
		s.Postgres, stop, err = startPostgres(ctx)
		switch {
		case errors.Is(err, errNoPostgres):
			fmt.Println("PostgreSQL is not installed and --postgres is not given: measuring SQLite alone, with no baseline.")
			chosen = slices.DeleteFunc(chosen, onPostgres)
		case err != nil:
			return err
		default:
			defer func() { err = errors.Join(err, stop()) }()
		}
	}

	fmt.Printf("%d cores, %d clients, %d accounts, median of %d runs of %s\n", runtime.NumCPU(), s.Clients, s.Accounts, s.Rounds, s.Duration)
	var r report
	for _, p := range chosen {
		if err := s.onNewDatabase(ctx, p, &r); err != nil {
			return fmt.Errorf("%s: %w", p.name, err)
		}
	}
	return nil
}

func (s settings) onNewDatabase(ctx context.Context, p part, r *report) error {
	forgetPeak()
	if !p.postgres {
		folder, err := os.MkdirTemp(s.folder, "")
		if err != nil {
			return err
		}
		err = p.measure(ctx, s, filepath.Join(folder, "books.db"), r)
		return errors.Join(err, os.RemoveAll(folder))
	}
	location, drop, err := dbtest.CreateDatabase(ctx, s.Postgres)
	if err != nil {
		return fmt.Errorf("create a database: %w", err)
	}
	err = p.measure(ctx, s, location, r)
	return errors.Join(err, drop(context.WithoutCancel(ctx)))
}
