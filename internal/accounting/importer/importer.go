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

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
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

var kindTitles = map[Kind]reason.Reason{
	Balances: kindBalances.With(),
	Holds:    kindHolds.With(),
	Leaders:  kindLeaders.With(),
	Debts:    kindDebts.With(),
	Payments: kindPayments.With(),
	Orders:   kindOrders.With(),
}

func (k Kind) title() reason.Reason { return kindTitles[k] }

// The steps whose progress an import reports.
const (
	Checked  = "checked"
	Imported = "imported"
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
	Language    reason.Language                    // of the report
	Progress    func(step string, done, total int) // if set, called after each batch with Checked or Imported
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
			language:    r.Language,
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
		return unknownKind.With(reason.Quoted(j.Kind)).Err()
	}
}

// adviseOnKey tells a user who has no API key yet how to make one that reaches the imported records.
func (j *job) adviseOnKey() {
	switch {
	case j.app.HasKey:
		return
	case j.app.Name == "":
		j.report.note(noKeyYet.With())
	default:
		j.report.note(noKeyOfName.With(tabular.Shown(j.app.Name)))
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
