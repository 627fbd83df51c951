package payment

import (
	"cmp"
	"context"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/wallet"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
)

// withdrawalStates is a withdrawal's table of transitions. The steps to Succeeded from Review, Failed and Closed
// are only for a channel that contradicts itself, or for a database restored from a backup older than the send.
var withdrawalStates = db.Machine[Status]{
	Review:      {Created, Closed, Succeeded},
	Created:     {Processing, AwaitsPayee, Succeeded, Failed, Closed},
	Processing:  {AwaitsPayee, Succeeded, Failed},
	AwaitsPayee: {Succeeded, Failed},
	Failed:      {Succeeded},
	Closed:      {Succeeded},
}

// Withdrawal (提现单) is money on its way from a wallet to its owner.
type Withdrawal struct {
	Header
	Account      string                `json:"account" example:"AC7K3M9QW2XH5T8B4NRD6VYE0F"`
	Payee        channel.Payee         `json:"payee"`
	Remark       string                `json:"remark,omitempty"`
	Metadata     ledger.Metadata       `json:"metadata,omitempty"`
	Confirmation *channel.Confirmation `json:"confirmation,omitempty" doc:"For awaits_payee: pass it to requestMerchantTransfer on the payee's device within 24 hours. WeChat does not prompt them."`
	Way          Way                   `json:"way,omitempty" enum:"confirmation,consent" doc:"At WeChat, once it has been sent: whether the payee confirms it, or has given a standing consent."`
	Consent      string                `json:"consent,omitempty" doc:"The standing consent under which it was sent."`
	Cancel       WithdrawalCancel      `json:"cancel,omitzero" doc:"What has come of the request to cancel it."`
	PaymentList  string                `json:"payment_list,omitempty" doc:"The list on which a manual withdrawal went to the bank."`
	Evidence     string                `json:"evidence,omitempty" doc:"What shows how a manual withdrawal ended."`
	FirstSentAt  time.Time             `json:"-"` // at WeChat; zero if that is not known for sure
}

var withdrawals = table[Withdrawal, *Withdrawal]{
	noun:       "withdrawal",
	collection: idempotency.Withdrawals,
	states:     withdrawalStates,
	query:      "SELECT " + db.Columns[Withdrawal]("r") + " FROM withdrawals r",
}

// outgoing describes the withdrawal to package wallet, as money that leaves its account.
func (w *Withdrawal) outgoing(actor string) wallet.ExternalTransaction {
	e := w.external(actor)
	e.Account = w.Account
	e.Remark = w.Remark
	e.Metadata = w.Metadata
	return e
}

// atChannelSince is the earliest time from which the channel can have had the withdrawal. It may have waited in review for weeks.
func (w *Withdrawal) atChannelSince() time.Time { return cmp.Or(w.FirstSentAt, w.CreatedAt) }

// Net is what the payee gets: the amount less the fee.
func (w *Withdrawal) Net() money.Fen { return w.Amount - w.Fee }

func (w *Withdrawal) forChannel() channel.Transfer {
	return channel.Transfer{Number: w.Number, Amount: w.Net(), Payee: w.Payee, Remark: w.Remark, Consent: w.Consent}
}

// FindWithdrawal loads one of an application's withdrawals.
func (s *Service) FindWithdrawal(ctx context.Context, application, number string) (Withdrawal, error) {
	return withdrawals.find(ctx, s.DB, application, number)
}

// WithdrawalFilter narrows a list of withdrawals.
type WithdrawalFilter struct {
	Filter
	Account     string `query:"account"`
	PaymentList string `query:"payment_list"`
}

// ListWithdrawals lists an application's withdrawals.
func (s *Service) ListWithdrawals(ctx context.Context, application string, f WithdrawalFilter, paging db.Paging) (db.Page[Withdrawal], error) {
	where := db.Filter{}.
		If("r.account = ?", f.Account).
		If("r.payment_list <> '' AND r.payment_list = ?", f.PaymentList)
	return withdrawals.list(ctx, s, application, f.Filter, where, paging)
}
