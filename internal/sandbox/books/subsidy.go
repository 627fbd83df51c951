package books

import (
	"context"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
)

// failedSubsidyWait is how long WeChat keeps the money of a subsidy that has failed.
const failedSubsidyWait = Day

// SubsidyKind says which way a subsidy's money goes.
type SubsidyKind string

// The kinds.
const (
	Subsidizing      SubsidyKind = "subsidy"        // from the platform's operation account to a payment's frozen money
	ReturningSubsidy SubsidyKind = "subsidy_return" // from the payee to the operation account
)

// SubsidyStatus says what has become of the subsidy that was declared with a payment. It is empty until then.
type SubsidyStatus string

// The statuses.
const (
	SubsidyPaid      SubsidyStatus = "paid"
	SubsidyCancelled SubsidyStatus = "cancelled"
)

// Subsidy is a 收付通 platform's subsidy (补差) of a payment, or a return of one (补差回退).
type Subsidy struct {
	Kind          SubsidyKind `json:"kind" enum:"subsidy,subsidy_return"`
	Number        string      `json:"number"`
	PaymentNumber string      `json:"payment_number"`
	Merchant      string      `json:"merchant"`
	ChannelNumber string      `json:"channel_number"`
	Refund        string      `json:"refund,omitempty" doc:"The channel's number for the refund that a return is for."`
	Description   string      `json:"description"`
	Status        Status      `json:"status" enum:"succeeded,failed"`
	Amount        money.Fen   `json:"amount"`
	FromFrozen    money.Fen   `json:"from_frozen,omitempty" doc:"The part of a return that came out of the payment's frozen money."`
	CreatedAt     time.Time   `json:"created_at"`
	DueAt         time.Time   `json:"due_at,omitzero" doc:"When the money of a failed subsidy goes back to the operation account."`
}

// AwaitsSubsidy reports whether a subsidy was declared, and has been neither paid nor cancelled.
func (p Payment) AwaitsSubsidy() bool { return p.Subsidy > 0 && p.SubsidyStatus == "" }

var selectSubsidy = db.Select[Subsidy]("sandbox_subsidies")

// SubsidiesOf lists a payment's subsidies and their returns, oldest first.
func SubsidiesOf(ctx context.Context, q db.Querier, p Payment) ([]Subsidy, error) {
	return db.All[Subsidy](ctx, q, selectSubsidy+` WHERE payment_number = $1 AND merchant = $2 ORDER BY channel_number`, p.Number, p.Merchant)
}

// FindSubsidy returns a merchant's subsidy or return by its number, or [db.ErrNoRows].
func FindSubsidy(ctx context.Context, q db.Querier, merchant string, kind SubsidyKind, number string) (Subsidy, error) {
	return db.One[Subsidy](ctx, q, selectSubsidy+` WHERE number = $1 AND number <> '' AND merchant = $2 AND kind = $3`, number, merchant, kind)
}

// AddSubsidy takes a subsidy from the operation account, or returns [ErrInsufficientFunds]. The caller has checked it
// against p, and set its status. One that has failed never reaches the payee, and its money comes back later.
func (tx *Tx) AddSubsidy(ctx context.Context, p *Payment, s *Subsidy) error {
	tx.stampSubsidy(*p, s, Subsidizing)
	if err := tx.post(ctx, p.Merchant, OperationPurse, 0, s.flow(SubsidyPaidFlow, p.Payee(), -s.Amount)); err != nil {
		return err
	}
	if s.Status == Failed {
		s.DueAt = tx.At.Add(failedSubsidyWait)
		return db.Insert(ctx, tx.Tx, "sandbox_subsidies", *s)
	}
	if err := tx.post(ctx, p.Payee(), BasicPurse, s.Amount, s.flow(SubsidyReceivedFlow, p.Merchant, s.Amount)); err != nil {
		return err
	}
	p.SubsidyStatus = SubsidyPaid
	p.Subsidized = s.Amount
	p.Frozen += s.Amount
	if err := tx.savePayment(ctx, p); err != nil {
		return err
	}
	return db.Insert(ctx, tx.Tx, "sandbox_subsidies", *s)
}

// CancelSubsidy lets a payment be shared without the subsidy that was declared with it.
func (tx *Tx) CancelSubsidy(ctx context.Context, p *Payment) error {
	p.SubsidyStatus = SubsidyCancelled
	return tx.savePayment(ctx, p)
}

// AddSubsidyReturn moves part of a subsidy back, or returns [ErrInsufficientFunds]. The caller has checked it
// against p, and set its status. One that has failed moves nothing.
func (tx *Tx) AddSubsidyReturn(ctx context.Context, p *Payment, s *Subsidy) error {
	tx.stampSubsidy(*p, s, ReturningSubsidy)
	if s.Status == Failed {
		return db.Insert(ctx, tx.Tx, "sandbox_subsidies", *s)
	}
	if s.FromFrozen > p.Frozen {
		return ErrInsufficientFunds
	}
	if err := tx.post(ctx, p.Payee(), BasicPurse, -s.FromFrozen, s.flow(SubsidyReturnPaidFlow, p.Merchant, -s.Amount)); err != nil {
		return err
	}
	if err := tx.post(ctx, p.Merchant, OperationPurse, 0, s.flow(SubsidyReturnFlow, p.Payee(), s.Amount)); err != nil {
		return err
	}
	p.Subsidized -= s.Amount
	p.Frozen -= s.FromFrozen
	if err := tx.savePayment(ctx, p); err != nil {
		return err
	}
	return db.Insert(ctx, tx.Tx, "sandbox_subsidies", *s)
}

func (tx *Tx) stampSubsidy(p Payment, s *Subsidy, kind SubsidyKind) {
	s.Kind = kind
	s.PaymentNumber = p.Number
	s.Merchant = p.Merchant
	s.ChannelNumber = tx.channelNumber("3008", "")
	s.CreatedAt = tx.At
}

// undoSubsidy gives the operation account the money of a failed subsidy back.
func (tx *Tx) undoSubsidy(ctx context.Context, s *Subsidy) error {
	if err := tx.post(ctx, s.Merchant, OperationPurse, 0, s.flow(SubsidyUndoneFlow, "", s.Amount)); err != nil {
		return err
	}
	if _, err := tx.Exec(ctx, `UPDATE sandbox_subsidies SET due_at = 0 WHERE channel_number = $1`, s.ChannelNumber); err != nil {
		return fmt.Errorf("save subsidy %s: %w", s.Number, err)
	}
	return nil
}

func (s Subsidy) flow(kind FlowKind, party string, amount money.Fen) Flow {
	return Flow{
		Kind: kind, Number: s.Number, PaymentNumber: s.PaymentNumber, ChannelNumber: s.ChannelNumber,
		Party: party, Description: s.Description, Amount: amount,
	}
}
