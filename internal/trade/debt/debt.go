// Package debt keeps who owes whom, when the money could not be moved at once.
//
// A leader's ledger account is what they are owed less what they owe. So turning an
// overpayment into a debt posts nothing; paying a debt or writing it off does.
// Promoters have no such account, so one account carries what they all owe.
package debt

import (
	"context"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/event"
)

// Platform stands for the platform where a leader's number would.
const Platform = "platform"

// Status is where a debt stands. Once nothing remains, it is named for the last step.
type Status string

// The statuses.
const (
	Open       Status = "open"
	Repaid     Status = "repaid"
	WrittenOff Status = "written_off"
)

var states = db.Machine[Status]{
	Open: {Repaid, WrittenOff},
}

// Debt is money that one party owes another.
type Debt struct {
	ID          int64     `json:"-"`
	Number      string    `json:"number" example:"DB5N1Q8X3CW0K7H4MA9TV2RE6Z"`
	Application string    `json:"-"`
	DebtorID    int64     `json:"-"`
	Debtor      string    `json:"debtor" doc:"A leader's or promoter's number, or platform."`
	CreditorID  int64     `json:"-"`
	Creditor    string    `json:"creditor" doc:"A leader's number, or platform."`
	Source      string    `json:"source" doc:"The order, adjustment or rebate that it came from."`
	Cause       string    `json:"cause"`
	Status      Status    `json:"status" enum:"open,repaid,written_off"`
	Amount      money.Fen `json:"amount" example:"300"`
	Remaining   money.Fen `json:"remaining" example:"300"`
	Reserved    money.Fen `json:"reserved" doc:"Of what remains, the part that a channel is now paying the creditor." example:"0"`
	CreatedAt   time.Time `json:"created_at"`
	UpdatedAt   time.Time `json:"updated_at"`
	Steps       []Step    `json:"steps,omitempty" db:"-" doc:"Given when one debt is read."`
	Accounts
}

// Accounts say where a debt is booked, if its debtor is not a leader.
type Accounts struct {
	CarriedOn    string `json:"-"` // stands for the debtor
	WrittenOffTo string `json:"-"` // bears the loss
}

// Collectable is what could be paid now.
func (d Debt) Collectable() money.Fen { return d.Remaining - d.Reserved }

// StepKind is a way in which a debt shrinks.
type StepKind string

// The kinds of step.
const (
	Netting   StepKind = "netting" // out of the debtor's commission or rebate
	Offset    StepKind = "offset"  // against a debt the other way
	Repayment StepKind = "repayment"
	WriteOff  StepKind = "write_off"
)

// Step is part of a debt going away.
type Step struct {
	DebtID    int64     `json:"-"`
	Kind      StepKind  `json:"kind" enum:"netting,offset,repayment,write_off"`
	Amount    money.Fen `json:"amount"`
	Source    string    `json:"source" doc:"The commission, debt or transaction that did it."`
	Evidence  string    `json:"evidence,omitempty"`
	Actor     string    `json:"actor"`
	CreatedAt time.Time `json:"created_at"`
}

// Service holds the debts.
type Service struct {
	DB        *db.DB
	Directory *idempotency.Directory
	Ledger    *ledger.Ledger
}

var selectDebts = db.Select[Debt]("debts")

// Reserve keeps part of a locked debt from being collected twice, or with a negative amount frees it.
func (d *Debt) Reserve(ctx context.Context, tx *db.Tx, amount money.Fen) error {
	d.Reserved += amount
	return db.Advance(ctx, tx, "debts", states, Open, *d)
}

// Reduce takes a step off a locked debt.
func (d *Debt) Reduce(ctx context.Context, tx *db.Tx, step Step) error {
	if step.Amount == 0 {
		return nil
	}
	step.DebtID, step.CreatedAt, d.UpdatedAt = d.ID, tx.Now(), tx.Now()
	d.Remaining -= step.Amount
	if d.Remaining == 0 {
		d.Status = Repaid
		if step.Kind == WriteOff {
			d.Status = WrittenOff
		}
		if err := event.Emit(ctx, tx, d.Application, "debt."+event.Type(d.Status), d); err != nil {
			return err
		}
	}
	if err := db.Insert(ctx, tx, "debt_steps", step); err != nil {
		return err
	}
	return db.Advance(ctx, tx, "debts", states, Open, *d)
}

func find(ctx context.Context, q db.Querier, application, number, lock string) (Debt, error) {
	d, err := db.One[Debt](ctx, q, selectDebts+idempotency.ByNumber("debts")+" AND application = $2"+lock, number, application)
	if err != nil {
		return d, db.OrMissing(err, fault.Missing("debt", number))
	}
	d.Steps, err = db.All[Step](ctx, q, db.Select[Step]("debt_steps")+" WHERE debt_id = $1 ORDER BY id", d.ID)
	return d, err
}

// Find loads one of an application's debts, with its steps.
func (reg *Service) Find(ctx context.Context, application, number string) (Debt, error) {
	return find(ctx, reg.DB, application, number, "")
}

// Filter narrows a list of debts.
type Filter struct {
	Status   Status `query:"status" enum:"open,repaid,written_off"`
	Debtor   string `query:"debtor"`
	Creditor string `query:"creditor"`
	Source   string `query:"source"`
}

// List lists an application's debts.
func (reg *Service) List(ctx context.Context, application string, f Filter, paging db.Paging) (db.Page[Debt], error) {
	filter := db.Filter{}.And("application = ?", application).If("status = ?", f.Status).If("debtor = ?", f.Debtor).If("creditor = ?", f.Creditor).If("source = ?", f.Source)
	return db.Listing[Debt]{
		Select: selectDebts, Time: "created_at", ID: "id",
		Position: func(d Debt) (time.Time, int64) { return d.CreatedAt, d.ID },
	}.Page(ctx, reg.DB, filter, paging)
}

// Totals returns what a leader owes, and what others owe them.
func Totals(ctx context.Context, q db.Querier, leaderID int64) (owes, claims money.Fen, err error) {
	sums, err := db.One[struct{ Owes, Claims money.Fen }](ctx, q, `SELECT
		(SELECT COALESCE(SUM(remaining), 0) FROM debts WHERE status = 'open' AND debtor_id = $1) AS owes,
		(SELECT COALESCE(SUM(remaining), 0) FROM debts WHERE status = 'open' AND creditor_id = $1) AS claims`, leaderID)
	return sums.Owes, sums.Claims, err
}
