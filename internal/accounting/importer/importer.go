// Package importer moves another system's records in from files.
//
// A file is read and checked whole before anything is written. Each row then has
// a key in the directory like any other write, which is all that an interrupted
// or repeated import needs in order to finish without doubling.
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

// The kinds of file, in an order in which each finds what it names.
const (
	Balances Kind = "balances"
	Holds    Kind = "holds"
	Leaders  Kind = "leaders"
	Debts    Kind = "debts"
	Payments Kind = "payments"
	Orders   Kind = "orders"
)

// Importer imports into one installation.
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
	Application string // without it, the only one
	Actor       string
	DryRun      bool
	Progress    func(done string, rows, of int) // if set, called after each batch
}

// job is one import under way.
type job struct {
	*Importer
	Request

	owner   auth.Application
	caller  idempotency.Caller
	report  Report
	leaders map[string]leader.Leader // by reference; the zero Leader if there is none

	// The file is of balances and the application has no account yet, so no row needs looking up.
	firstBalances bool
}

// Import checks a file and, unless it has a bad row or this is a dry run, writes the rows that
// are new. Bad rows are in the report; an error means that the file or the database failed.
func (im *Importer) Import(ctx context.Context, r Request) (Report, error) {
	owner, err := auth.Choose(ctx, im.DB, r.Application)
	if err != nil {
		return Report{}, err
	}
	j := &job{
		Importer: im, Request: r, owner: owner, caller: idempotency.Caller{Application: owner.Application, Actor: r.Actor}, leaders: map[string]leader.Leader{},
		report: Report{Kind: r.Kind, File: r.Source.Name, Application: cmp.Or(owner.Name, owner.Application), DryRun: r.DryRun, Totals: []Total{}, Faults: []Fault{}},
	}
	switch r.Kind {
	case Balances:
		if j.firstBalances, err = ledger.HasNoAccounts(ctx, im.DB, owner.Application); err == nil {
			err = load(ctx, j, balances{j})
		}
	case Holds:
		err = load(ctx, j, holds{j})
	case Leaders:
		err = load(ctx, j, leaders{j})
	case Debts:
		err = load(ctx, j, debts{j})
	case Payments:
		err = load(ctx, j, payments{j, &collections{job: j}})
	case Orders:
		err = load(ctx, j, orders{j, &collections{job: j}})
	default:
		err = fmt.Errorf("%q is not a kind of file that can be imported", r.Kind)
	}
	j.adviseOnKey()
	if err != nil || j.report.Imported == 0 {
		return j.report, err
	}
	return j.report, im.DB.Write(ctx, func(tx *db.Tx) error {
		return audit.Write(ctx, tx, audit.Change{Actor: r.Actor, Action: "file.imported", Subject: string(r.Kind)}, nil, &j.report)
	})
}

func (j *job) adviseOnKey() {
	switch {
	case j.owner.HasKey:
	case j.owner.Name == "":
		j.report.note("There is no API key yet. The first that 'zhangfang key create NAME' makes will reach these records, whatever its name.")
	default:
		j.report.note("There is no API key yet. 'zhangfang key create %s' makes one that reaches these records.", j.owner.Name)
	}
}

// number is what a reference of the job's application is known by.
func (j *job) number(c idempotency.Collection, reference string) string {
	return j.Directory.Number(c, j.caller.Application, reference)
}

// recall finds which of the numbers are taken.
func (j *job) recall(ctx context.Context, numbers []string) (idempotency.Taken, error) {
	if j.firstBalances {
		return idempotency.Taken{}, nil
	}
	return idempotency.Recall(ctx, j.DB, numbers)
}

func (j *job) progress(done string, rows, of int) {
	if j.Progress != nil {
		j.Progress(done, rows, of)
	}
}
