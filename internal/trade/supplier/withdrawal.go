package supplier

import (
	"context"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
)

// Status is where a withdrawal stands.
type Status string

// The statuses of a withdrawal.
const (
	Created    Status = "created"    // it has not been sent
	Processing Status = "processing" // it has been sent, and the channel or the bank has yet to decide
	Succeeded  Status = "succeeded"
	Returned   Status = "returned" // it succeeded, and the bank then sent the money back (退票)
	Failed     Status = "failed"   // the channel or the bank refused it
	Closed     Status = "closed"   // we gave it up before the channel had accepted it
	Unknown    Status = "unknown"  // it had not ended when the channel stopped answering about it
)

// states lets a withdrawal that we gave up still end as the channel says, since what has happened is always recorded.
var states = db.Machine[Status]{
	Created:    {Processing, Succeeded, Returned, Failed, Closed, Unknown},
	Processing: {Succeeded, Returned, Failed, Closed, Unknown},
	Unknown:    {Succeeded, Returned, Failed},
	Closed:     {Succeeded, Returned, Failed},
	Failed:     {Succeeded, Returned},
	Succeeded:  {Returned},
}

// Withdrawal (二级商户提现) is money on its way from a supplier's balance at the channel to their own bank account.
type Withdrawal struct {
	ID              int64         `json:"-"`
	Number          string        `json:"number" example:"SW7K3M9QW2XH5T8B4NRD6VYE0F"`
	Application     string        `json:"-"`
	Reference       string        `json:"reference,omitempty" doc:"An automatic one has none." example:"cash-0001"`
	LeaderID        int64         `json:"-"`
	Leader          string        `json:"leader" example:"LD2M8V5C0XH7K3W9QA4TB6NR1E"`
	MerchantAccount string        `json:"merchant_account" example:"wechat-partner"`
	SubMerchant     string        `json:"sub_merchant" example:"1900000109"`
	Automatic       bool          `json:"automatic"`
	Amount          money.Fen     `json:"amount" example:"794000"`
	Remark          string        `json:"remark,omitempty"`
	Status          Status        `json:"status" enum:"created,processing,succeeded,returned,failed,closed,unknown" doc:"succeeded can still become returned, within about 7 working days."`
	ReasonCode      ReasonCode    `json:"reason_code,omitempty" enum:"no_answer,throttled,misconfigured,balance_short,channel_refused,no_bank_account,bank_account_unverified,withdrawals_off,withdrawals_frozen,bank_failed,bank_returned,channel_closed,too_old_to_query,leader_dispute,leader_blocked,other_application,payouts_paused,cancelled,expired,nothing_spare,setting_off" doc:"Why it waits, or why it was not paid. More codes may be added."`
	ChannelMessage  reason.Reason `json:"channel_message,omitzero" doc:"The channel's or the bank's own words."`
	ChannelNumber   string        `json:"channel_number,omitempty"`
	Bank            string        `json:"bank,omitempty" example:"招商银行"`
	BankAccount     string        `json:"bank_account,omitempty" doc:"Its last four digits." example:"1178"`
	Sends           int           `json:"sends" doc:"How often it has been sent."`
	SentAt          time.Time     `json:"-"`
	SendUntil       time.Time     `json:"-"` // sendWindow after the earliest time at which the channel may have seen the number
	AcceptedAt      time.Time     `json:"accepted_at,omitzero" doc:"When the channel took the money from the available balance."`
	PaidAt          time.Time     `json:"paid_at,omitzero"`
	EndedAt         time.Time     `json:"ended_at,omitzero" doc:"When it failed, was closed or was returned."`
	NextQueryAt     time.Time     `json:"next_query_at,omitzero" doc:"When the channel is next asked. Once this is gone, the status is final."`
	Actor           string        `json:"actor" example:"key:3fk9x2qa"`
	CreatedAt       time.Time     `json:"created_at"`
	UpdatedAt       time.Time     `json:"updated_at"`
}

// Open reports whether the withdrawal has yet to be paid or given up.
func (w Withdrawal) Open() bool { return w.Status == Created || w.Status == Processing }

// AwaitsSend reports whether the withdrawal is open and, as far as we know, has not been accepted.
func (w Withdrawal) AwaitsSend() bool { return w.Open() && w.AcceptedAt.IsZero() }

func (w Withdrawal) account() Account {
	return Account{MerchantAccount: w.MerchantAccount, SubMerchant: w.SubMerchant}
}

func (w Withdrawal) forChannel() channel.Withdrawal {
	return channel.Withdrawal{Number: w.Number, SubMerchant: w.SubMerchant, Amount: w.Amount, Remark: w.Remark}
}

var selectWithdrawals = db.Select[Withdrawal]("supplier_withdrawals")

func byID(ctx context.Context, q db.Querier, id int64) (Withdrawal, error) {
	w, err := db.One[Withdrawal](ctx, q, selectWithdrawals+" WHERE id = $1", id)
	if err != nil {
		return w, fmt.Errorf("load supplier withdrawal %d: %w", id, err)
	}
	return w, nil
}

// FindWithdrawal loads one of an application's withdrawals.
func (s *Service) FindWithdrawal(ctx context.Context, application, number string) (Withdrawal, error) {
	w, err := db.One[Withdrawal](ctx, s.DB, selectWithdrawals+idempotency.ByNumber("supplier_withdrawals")+" AND application = $2", number, application)
	if err != nil {
		return w, db.OrMissing(fmt.Errorf("load supplier withdrawal %s: %w", number, err), fault.Missing("supplier withdrawal", number))
	}
	return w, nil
}

// Filter narrows a list of withdrawals.
type Filter struct {
	Reference string `query:"reference"`
	Leader    string `query:"leader"`
	Status    Status `query:"status" enum:"created,processing,succeeded,returned,failed,closed,unknown"`
}

// ListWithdrawals lists an application's withdrawals.
func (s *Service) ListWithdrawals(ctx context.Context, application string, f Filter, paging db.Paging) (db.Page[Withdrawal], error) {
	filter := db.Filter{}.And("application = ?", application).If("status = ?", f.Status)
	if f.Reference != "" {
		filter = idempotency.WithNumbers(filter, "supplier_withdrawals", s.Directory.Number(idempotency.SupplierWithdrawals, application, f.Reference))
	}
	filter, err := idempotency.OfLeader(ctx, s.DB, filter, "leader_id", f.Leader)
	if err != nil {
		return db.Page[Withdrawal]{}, err
	}
	return db.Listing[Withdrawal]{
		Select: selectWithdrawals, Time: "created_at", ID: "id",
		Position: func(w Withdrawal) (time.Time, int64) { return w.CreatedAt, w.ID },
	}.Page(ctx, s.DB, filter, paging)
}

// CountFollowed returns how many withdrawals through a merchant account can still change.
func CountFollowed(ctx context.Context, q db.Querier, merchantAccount string) (int, error) {
	count, err := db.One[int](ctx, q, `SELECT COUNT(*) FROM supplier_withdrawals WHERE next_query_at > 0 AND merchant_account = $1`, merchantAccount)
	if err != nil {
		return 0, fmt.Errorf("count the supplier withdrawals of merchant account %s: %w", merchantAccount, err)
	}
	return count, nil
}

// claimed sums a sub-merchant's other withdrawals that a balance may not show yet:
// those that await a send, and those that were accepted while it was being read.
func claimed(ctx context.Context, q db.Querier, b Balance, exceptID int64) (money.Fen, error) {
	sum, err := db.One[money.Fen](ctx, q, `SELECT COALESCE(SUM(amount), 0) FROM supplier_withdrawals
		WHERE sub_merchant = $1 AND status IN ('created', 'processing') AND (accepted_at = 0 OR updated_at > $2) AND id <> $3`,
		b.SubMerchant, b.At, exceptID)
	if err != nil {
		return 0, fmt.Errorf("sum the open withdrawals of sub-merchant %s: %w", b.SubMerchant, err)
	}
	return sum, nil
}
