package books

import (
	"context"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
)

// Returned is the status of a withdrawal that succeeded, and that the bank then sent back (退票).
const Returned Status = "returned"

// WithdrawalRules choose among behaviours of sub-merchants' withdrawals on which WeChat's documents are silent.
type WithdrawalRules struct {
	WechatFreezesWithdrawals     bool `json:"wechat_freezes_withdrawals,omitempty" doc:"An accepted withdrawal is only frozen. It leaves the balance, and reaches the bill, when it is paid."`
	WechatRefusesWithdrawalQuery bool `json:"wechat_refuses_withdrawal_query,omitempty" doc:"While a sub-merchant's withdrawals are refused, so are the queries of them, with the same code."`
}

// SupplierWithdrawal (二级商户预约提现) is a platform's request to pay a sub-merchant's balance to that sub-merchant's bank.
// It is Waiting while WeChat has only noted it (INIT), and Processing once the money has been set aside.
type SupplierWithdrawal struct {
	ChannelNumber string        `json:"channel_number"`
	Number        string        `json:"number"`
	Merchant      string        `json:"merchant" doc:"The platform."`
	SubMerchant   string        `json:"sub_merchant"`
	Amount        money.Fen     `json:"amount"`
	Remark        string        `json:"remark,omitempty"`
	BankMemo      string        `json:"bank_memo,omitempty"`
	NotifyURL     string        `json:"notify_url,omitempty"`
	NotifyKey     string        `json:"-"`
	Status        Status        `json:"status" enum:"waiting,processing,succeeded,failed,closed,returned" doc:"waiting is WeChat's INIT."`
	Outcome       Status        `json:"fate,omitempty" db:"fate" doc:"What it becomes at due_at."`
	Reason        string        `json:"reason,omitempty"`
	Frozen        bool          `json:"-"` // the money is frozen in the account, and has not left it
	ReturnAfter   time.Duration `json:"-"` // how long after its success the bank sends it back; 0 is never
	CreatedAt     time.Time     `json:"created_at"`
	UpdatedAt     time.Time     `json:"updated_at"`
	DueAt         time.Time     `json:"due_at,omitzero"`
}

var withdrawalSteps = db.Machine[Status]{
	Waiting:    {Closed},
	Processing: {Succeeded, Failed, Closed},
	Succeeded:  {Returned},
}

var selectWithdrawal = db.Select[SupplierWithdrawal]("sandbox_withdrawals")

// FindWithdrawal returns the latest withdrawal of a sub-merchant under a number, or [db.ErrNoRows].
func FindWithdrawal(ctx context.Context, q db.Querier, subMerchant, number string) (SupplierWithdrawal, error) {
	return db.One[SupplierWithdrawal](ctx, q, selectWithdrawal+`
		WHERE number = $1 AND $2 IN ('', sub_merchant) ORDER BY created_at DESC LIMIT 1`, number, subMerchant)
}

// NamedWithdrawal returns the latest withdrawal that a control names.
func NamedWithdrawal(ctx context.Context, q db.Querier, name string) (SupplierWithdrawal, error) {
	subMerchant, number := splitName(name)
	w, err := FindWithdrawal(ctx, q, subMerchant, number)
	return w, db.OrMissing(err, fault.New(fault.NotFound, "not_found", neverHeardOf.With(reason.Term("withdrawal"), reason.Quoted(name))))
}

// WithdrawalsSince counts the withdrawals that a platform has made after a time.
func (tx *Tx) WithdrawalsSince(ctx context.Context, merchant string, since time.Time) (int, error) {
	return db.One[int](ctx, tx, `SELECT count(*) FROM sandbox_withdrawals WHERE merchant = $1 AND created_at > $2`, merchant, since)
}

// AddWithdrawal notes a withdrawal, and moves no money.
func (tx *Tx) AddWithdrawal(ctx context.Context, w *SupplierWithdrawal) error {
	w.ChannelNumber = tx.channelNumber("2090", "")
	w.Status = Waiting
	w.CreatedAt = tx.At
	w.UpdatedAt = tx.At
	return db.Insert(ctx, tx.Tx, "sandbox_withdrawals", *w)
}

// AcceptWithdrawal sets a waiting withdrawal's money aside, or returns [ErrInsufficientFunds].
// The withdrawal takes its Outcome when the next day begins. Without one it is held.
func (tx *Tx) AcceptWithdrawal(ctx context.Context, w *SupplierWithdrawal) error {
	var err error
	w.Frozen = tx.Rules.WechatFreezesWithdrawals
	if w.Frozen {
		err = tx.post(ctx, w.SubMerchant, BasicPurse, w.Amount)
	} else {
		err = tx.post(ctx, w.SubMerchant, BasicPurse, 0, w.flow(WithdrawalFlow, -w.Amount))
	}
	if err != nil {
		return err
	}
	w.Status = Processing
	if w.Outcome != "" {
		w.DueAt = clock.StartOfDay(tx.At).Add(Day)
	}
	return tx.saveWithdrawal(ctx, w)
}

// SettleWithdrawal pays, fails or closes a withdrawal, or lets the bank return one that was paid.
func (tx *Tx) SettleWithdrawal(ctx context.Context, w *SupplierWithdrawal, to Status, why string) (Callback, error) {
	if !withdrawalSteps.Allows(w.Status, to) {
		return Callback{}, fault.Refuse("already_resolved", withdrawalCannotBecome.With(reason.Text(w.Number), reason.Term(w.Status), reason.Term(to)))
	}
	if err := tx.postWithdrawalEnd(ctx, *w, to); err != nil {
		return Callback{}, err
	}
	w.Status = to
	w.Reason = why
	w.Frozen = false
	w.Outcome = ""
	w.DueAt = time.Time{}
	if to == Succeeded && w.ReturnAfter > 0 {
		w.Outcome = Returned
		w.DueAt = tx.At.Add(w.ReturnAfter)
	}
	if err := tx.saveWithdrawal(ctx, w); err != nil {
		return Callback{}, err
	}
	return tx.raiseCallback(ctx, Callback{
		Channel: channel.WeChat, Merchant: w.Merchant, Topic: AboutSupplierWithdrawal, Number: w.Number, Status: to,
		URL: w.NotifyURL, KeyID: w.NotifyKey, Snapshot: Snapshot{Withdrawal: *w}, DueAt: tx.At.Add(ProcessingTime),
	})
}

func (tx *Tx) postWithdrawalEnd(ctx context.Context, w SupplierWithdrawal, to Status) error {
	switch {
	case w.Frozen && to == Succeeded:
		return tx.post(ctx, w.SubMerchant, BasicPurse, -w.Amount, w.flow(WithdrawalFlow, -w.Amount))
	case w.Frozen:
		return tx.post(ctx, w.SubMerchant, BasicPurse, -w.Amount)
	case w.Status == Waiting, to == Succeeded:
		return nil
	default:
		return tx.post(ctx, w.SubMerchant, BasicPurse, 0, w.flow(WithdrawalReturnFlow, w.Amount))
	}
}

func (w SupplierWithdrawal) flow(kind FlowKind, amount money.Fen) Flow {
	return Flow{Kind: kind, Number: w.Number, ChannelNumber: w.ChannelNumber, Description: w.Remark, Amount: amount}
}

func (tx *Tx) settleDueWithdrawals(ctx context.Context) error {
	return eachDue(ctx, tx, selectWithdrawal, func(w *SupplierWithdrawal) error {
		_, err := tx.SettleWithdrawal(ctx, w, w.Outcome, w.Reason)
		return err
	})
}

func (tx *Tx) saveWithdrawal(ctx context.Context, w *SupplierWithdrawal) error {
	w.UpdatedAt = tx.At
	if err := db.Update(ctx, tx.Tx, "sandbox_withdrawals", *w, "channel_number"); err != nil {
		return fmt.Errorf("save withdrawal %s: %w", w.Number, err)
	}
	return nil
}
