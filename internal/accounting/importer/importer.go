// Package importer moves another system's records in from files.
//
// A file is read and checked whole before anything is written. Each row is then written
// under an idempotency key, like any other write. So an import that is interrupted or
// repeated finishes without writing any row twice.
//
// The import command prints this package's errors and faults as they are.
package importer

import (
	"cmp"
	"context"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/tabular"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/wallet"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/audit"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/auth"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/debt"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/leader"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
)

// Kind is what a file holds.
type Kind string

// The kinds of file, in the order to import them: each refers only to kinds before it.
const (
	Balances Kind = "balances"
	Holds    Kind = "holds"
	Leaders  Kind = "leaders"
	Debts    Kind = "debts"
	Payments Kind = "payments"
	Orders   Kind = "orders"
)

// Importer imports files (数据迁移) into one installation's books.
type Importer struct {
	DB        *db.DB
	Directory *idempotency.Directory
	Wallets   *wallet.Service
	Leaders   *leader.Service
	Debts     *debt.Service
	Payments  *payment.Service
	Orders    *order.Service
}

// Request asks for one file to be imported.
type Request struct {
	Kind        Kind
	Source      tabular.Source
	Application string // whose records these are; may be empty if there is only one application
	Actor       string
	DryRun      bool
	Progress    func(step string, done, total int) // if set, called after each batch
}

// job is one import under way.
type job struct {
	*Importer
	Request

	app     auth.Application
	caller  idempotency.Caller
	report  Report
	leaders map[string]leader.Leader // by reference; the zero Leader if there is none

	// firstBalances is set if the file holds balances and the application has no account yet.
	// No row can be in the books then, so the import skips its look-ups.
	firstBalances bool
}

// Import checks a file and, unless it has a bad row or this is a dry run, writes the rows that
// are new. Bad rows are in the report; an error means that the file or the database failed.
func (im *Importer) Import(ctx context.Context, r Request) (Report, error) {
	app, err := auth.ChooseApplication(ctx, im.DB, r.Application)
	if err != nil {
		return Report{}, err
	}
	j := im.newJob(r, app)
	err = j.run(ctx)
	j.adviseOnKey()
	if err != nil {
		return j.report, err
	}
	if j.report.Imported == 0 {
		return j.report, nil
	}
	err = im.DB.Write(ctx, func(tx *db.Tx) error {
		change := audit.Change{Actor: r.Actor, Action: "file.imported", Subject: string(r.Kind)}
		return audit.Write(ctx, tx, change, nil, &j.report)
	})
	return j.report, err
}

func (im *Importer) newJob(r Request, app auth.Application) *job {
	return &job{
		Importer: im,
		Request:  r,
		app:      app,
		caller:   idempotency.Caller{Application: app.Application, Actor: r.Actor},
		leaders:  map[string]leader.Leader{},
		report: Report{
			Kind:        r.Kind,
			File:        r.Source.Name,
			Application: cmp.Or(app.Name, app.Application),
			DryRun:      r.DryRun,
			Totals:      []Total{},
			Faults:      []Fault{},
		},
	}
}

// run imports the file with the handler for its kind.
func (j *job) run(ctx context.Context) error {
	switch j.Kind {
	case Balances:
		noAccounts, err := ledger.HasNoAccounts(ctx, j.DB, j.app.Application)
		if err != nil {
			return err
		}
		j.firstBalances = noAccounts
		return load(ctx, j, balances{j})
	case Holds:
		return load(ctx, j, holds{j})
	case Leaders:
		return load(ctx, j, leaders{j, map[string]bool{}})
	case Debts:
		return load(ctx, j, debts{j})
	case Payments:
		return load(ctx, j, payments{j, newChannelPaymentReader(j)})
	case Orders:
		return load(ctx, j, orders{j, newChannelPaymentReader(j)})
	default:
		return fmt.Errorf("%q is not a kind of file that can be imported", j.Kind)
	}
}

// adviseOnKey tells a user who has no API key yet how to make one that reaches the imported records.
func (j *job) adviseOnKey() {
	switch {
	case j.app.HasKey:
		return
	case j.app.Name == "":
		j.report.note("There is no API key yet. The first that 'zhangfang key create NAME' makes will reach these records, whatever its name.")
	default:
		j.report.note("There is no API key yet. 'zhangfang key create %s' makes one that reaches these records.", j.app.Name)
	}
}

// number derives the number of the record that the job's application knows by a reference.
func (j *job) number(c idempotency.Collection, reference string) string {
	return j.Directory.Number(c, j.caller.Application, reference)
}

// recall finds which of the numbers are taken.
func (j *job) recall(ctx context.Context, numbers []string) (idempotency.Taken, error) {
	if j.firstBalances {
		return idempotency.Taken{}, nil
	}
	return idempotency.FindTaken(ctx, j.DB, numbers)
}

func (j *job) progress(step string, done, total int) {
	if j.Progress != nil {
		j.Progress(step, done, total)
	}
}
