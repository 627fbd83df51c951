// Package debt keeps who owes whom, when the money could not be moved at once.
//
// A leader's ledger account holds what they are owed less what they owe. Turning an overpayment into
// a debt therefore posts nothing, while repaying a debt or writing it off does. Promoters have no such
// account, so one platform account carries what they all owe.
package debt

import (
	"context"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/event"
)

// Platform is the Debtor or Creditor of a debt when that party is the platform. Its id is 0.
const Platform = "platform"

// Status is where a debt stands. When nothing remains, the kind of the last step decides it.
type Status string

// The statuses of a debt.
const (
	Open       Status = "open"
	Repaid     Status = "repaid"
	WrittenOff Status = "written_off"
)

var states = db.Machine[Status]{
	Open: {Repaid, WrittenOff},
}

// Debt (欠款) is money that one party owes another.
type Debt struct {
	ID          int64         `json:"-"`
	Number      string        `json:"number" example:"DB5N1Q8X3CW0K7H4MA9TV2RE6Z"`
	Application string        `json:"-"`
	DebtorID    int64         `json:"-"`
	Debtor      string        `json:"debtor" doc:"A leader's or promoter's number, or platform."`
	CreditorID  int64         `json:"-"`
	Creditor    string        `json:"creditor" doc:"A leader's number, or platform."`
	Source      string        `json:"source" doc:"The order, advance, adjustment or rebate that it came from."`
	Cause       reason.Reason `json:"cause"`
	Status      Status        `json:"status" enum:"open,repaid,written_off"`
	Amount      money.Fen     `json:"amount" example:"300"`
	Remaining   money.Fen     `json:"remaining" example:"300"`
	WrittenOff  money.Fen     `json:"written_off,omitempty" doc:"How much of it was given up. The status names only the last step, so a repaid debt may have some."`
	Reserved    money.Fen     `json:"reserved" doc:"Of what remains, the part that a channel is now paying the creditor." example:"0"`
	Deferred    bool          `json:"deferred,omitempty" doc:"It is not netted for now, so that the channel can recover it whole."`
	CreatedAt   time.Time     `json:"created_at"`
	UpdatedAt   time.Time     `json:"updated_at"`
	Steps       []Step        `json:"steps,omitempty" db:"-" doc:"Given when one debt is read."`
	Accounts
}

// Accounts say where a debt is booked, if its debtor is not a leader.
type Accounts struct {
	CarriedOn    string `json:"-"` // the account that stands for the debtor
	WrittenOffTo string `json:"-"` // the account that bears the loss of a write-off
}

// StepKind is a way in which a debt shrinks.
type StepKind string

// The kinds of step.
const (
	Netting   StepKind = "netting"  // out of the debtor's commission or rebate
	Offset    StepKind = "offset"   // against a debt the other way
	Recovery  StepKind = "recovery" // by the channel, out of the debtor's balance there
	Repayment StepKind = "repayment"
	WriteOff  StepKind = "write_off"
)

// Step is one reduction of a debt.
type Step struct {
	DebtID    int64         `json:"-"`
	Kind      StepKind      `json:"kind" enum:"netting,offset,recovery,repayment,write_off"`
	Amount    money.Fen     `json:"amount"`
	Source    string        `json:"source" doc:"The commission, debt or transaction that did it."`
	Evidence  reason.Reason `json:"evidence,omitzero"`
	Actor     string        `json:"actor"`
	CreatedAt time.Time     `json:"created_at"`
}

// Service records debts, their repayments and their write-offs.
type Service struct {
	DB        *db.DB
	Directory *idempotency.Directory
	Ledger    *ledger.Ledger
	// Reduced is told of each debt that the Service has offset, repaid or written off, in the same transaction.
	Reduced func(*db.Tx, Debt)
}

var selectDebts = db.Select[Debt]("debts")

// Reserve keeps part of a locked debt from being collected twice while a channel pays it. A negative amount frees that part again.
func (d *Debt) Reserve(ctx context.Context, tx *db.Tx, amount money.Fen) error {
	d.Reserved += amount
	return d.save(ctx, tx)
}

// Reduce lowers a locked debt by a step, and saves both. It emits an event when nothing remains. It posts nothing to the ledger.
func (d *Debt) Reduce(ctx context.Context, tx *db.Tx, step Step) error {
	if step.Amount == 0 {
		return nil
	}
	step.DebtID = d.ID
	step.CreatedAt = tx.Now()
	*d = d.reducedBy(step)
	d.UpdatedAt = tx.Now()
	if d.Remaining == 0 {
		if err := event.Emit(ctx, tx, d.Application, "debt."+event.Type(d.Status), d); err != nil {
			return err
		}
	}
	if err := db.Insert(ctx, tx, "debt_steps", step); err != nil {
		return fmt.Errorf("insert a step of debt %s: %w", d.Number, err)
	}
	return d.save(ctx, tx)
}

// reduce is [Debt.Reduce] for a step that the Service takes.
func (s *Service) reduce(ctx context.Context, tx *db.Tx, d *Debt, step Step) error {
	if step.Amount == 0 {
		return nil
	}
	if err := d.Reduce(ctx, tx, step); err != nil {
		return err
	}
	s.Reduced(tx, *d)
	return nil
}

// save writes a debt that was open when it was locked.
func (d *Debt) save(ctx context.Context, tx *db.Tx) error {
	if err := db.Advance(ctx, tx, "debts", states, Open, *d); err != nil {
		return fmt.Errorf("update debt %s: %w", d.Number, err)
	}
	return nil
}

// find loads a debt with its steps. The lock clause is empty or " FOR UPDATE".
func find(ctx context.Context, q db.Querier, application, number, lockClause string) (Debt, error) {
	d, err := db.One[Debt](ctx, q, selectDebts+idempotency.ByNumber("debts")+" AND application = $2"+lockClause, number, application)
	if err != nil {
		return d, db.OrMissing(fmt.Errorf("load debt %s: %w", number, err), fault.Missing("debt", number))
	}
	d.Steps, err = db.All[Step](ctx, q, db.Select[Step]("debt_steps")+" WHERE debt_id = $1 ORDER BY id", d.ID)
	if err != nil {
		return d, fmt.Errorf("load the steps of debt %s: %w", number, err)
	}
	return d, nil
}

// Find loads one of an application's debts, with its steps.
func (s *Service) Find(ctx context.Context, application, number string) (Debt, error) {
	return find(ctx, s.DB, application, number, "")
}

// Filter narrows a list of debts.
type Filter struct {
	Status   Status `query:"status" enum:"open,repaid,written_off"`
	Debtor   string `query:"debtor"`
	Creditor string `query:"creditor"`
	Source   string `query:"source"`
}

// List lists an application's debts.
func (s *Service) List(ctx context.Context, application string, f Filter, paging db.Paging) (db.Page[Debt], error) {
	filter := db.Filter{}.And("application = ?", application).
		If("status = ?", f.Status).
		If("debtor = ?", f.Debtor).
		If("creditor = ?", f.Creditor).
		If("source = ?", f.Source)
	return db.Listing[Debt]{
		Select: selectDebts, Time: "created_at", ID: "id",
		Position: func(d Debt) (time.Time, int64) { return d.CreatedAt, d.ID },
	}.Page(ctx, s.DB, filter, paging)
}

// Totals returns what a leader owes, and what others owe them.
func Totals(ctx context.Context, q db.Querier, leaderID int64) (owes, receivable money.Fen, err error) {
	sums, err := db.One[struct{ Owes, Receivable money.Fen }](ctx, q, `SELECT
		(SELECT COALESCE(SUM(remaining), 0) FROM debts WHERE status = 'open' AND debtor_id = $1) AS owes,
		(SELECT COALESCE(SUM(remaining), 0) FROM debts WHERE status = 'open' AND creditor_id = $1) AS receivable`, leaderID)
	if err != nil {
		return 0, 0, fmt.Errorf("sum the open debts of leader %d: %w", leaderID, err)
	}
	return sums.Owes, sums.Receivable, nil
}
