package payment

import (
	"cmp"
	"context"
	"strings"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/wallet"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
)

// The steps to Succeeded from Review, Failed and Closed are only for a channel
// that contradicts itself, or a database restored from before the sending.
var withdrawalStates = db.Machine[Status]{
	Review:      {Created, Closed, Succeeded},
	Created:     {Processing, AwaitsPayee, Succeeded, Failed, Closed},
	Processing:  {AwaitsPayee, Succeeded, Failed},
	AwaitsPayee: {Succeeded, Failed},
	Failed:      {Succeeded},
	Closed:      {Succeeded},
}

// Withdrawal is money on its way from a wallet to its owner.
type Withdrawal struct {
	Header
	Account      string                `json:"account" example:"AC7K3M9QW2XH5T8B4NRD6VYE0F"`
	Payee        channel.Payee         `json:"payee"`
	Remark       string                `json:"remark,omitempty"`
	Metadata     ledger.Metadata       `json:"metadata,omitempty"`
	Confirmation *channel.Confirmation `json:"confirmation,omitempty" doc:"For awaits_payee: pass it to requestMerchantTransfer on the payee's device within 24 hours. WeChat does not prompt them."`
	PaymentList  string                `json:"payment_list,omitempty" doc:"The list on which a manual withdrawal went to the bank."`
	Evidence     string                `json:"evidence,omitempty" doc:"What shows how a manual withdrawal ended."`
}

var withdrawals = table[Withdrawal, *Withdrawal]{
	noun: "withdrawal", collection: idempotency.Withdrawals, states: withdrawalStates,
	query: "SELECT " + db.Columns[Withdrawal]("r") + " FROM withdrawals r",
}

func (w *Withdrawal) outgoing(actor string) wallet.External {
	e := w.external(actor)
	e.Account, e.Remark, e.Metadata = w.Account, w.Remark, w.Metadata
	return e
}

// net is what the payee gets.
func (w *Withdrawal) net() money.Fen { return w.Amount - w.Fee }

func (w *Withdrawal) forChannel() channel.Transfer {
	return channel.Transfer{Number: w.Number, Amount: w.net(), Payee: w.Payee, Remark: w.Remark}
}

// WithdrawalRequest asks to pay a wallet's money out.
type WithdrawalRequest struct {
	Reference       string          `json:"reference" minLength:"1" maxLength:"64" doc:"Your own number for the withdrawal, and the idempotency key. After a failure, use a new one." example:"withdraw-20260107-0001"`
	Account         string          `json:"account" maxLength:"32" doc:"A balance account." example:"AC7K3M9QW2XH5T8B4NRD6VYE0F"`
	Amount          money.Fen       `json:"amount" minimum:"1" maximum:"9007199254740991" doc:"What leaves the wallet. The payee gets it less the fee." example:"5000"`
	Channel         channel.Name    `json:"channel" enum:"wechat,alipay,manual" doc:"manual is a bank transfer that a person approves and makes."`
	MerchantAccount string          `json:"merchant_account,omitempty" maxLength:"32" doc:"Without it, the one of highest priority that can pay. A WeChat openid belongs to one app, so name it if you have several."`
	Payee           channel.Payee   `json:"payee"`
	Remark          string          `json:"remark,omitempty" maxLength:"256" doc:"Shown to the payee." example:"1 月佣金"`
	Metadata        ledger.Metadata `json:"metadata,omitempty" maxProperties:"20"`
}

// Withdraw holds the money, and then sends it unless a person must approve it first.
func (c *Service) Withdraw(ctx context.Context, caller idempotency.Caller, r WithdrawalRequest) (written idempotency.Written[Withdrawal], err error) {
	if err := cmp.Or(fault.CheckAmount("amount", r.Amount), r.Metadata.Check()); err != nil {
		return written, err
	}
	key, err := c.Directory.Key(idempotency.Withdrawals, caller, r.Reference, r)
	if err != nil {
		return written, err
	}
	written, err = idempotency.Once(ctx, c.DB, key, withdrawals.byID, func(tx *db.Tx, id int64) (Withdrawal, error) {
		w := Withdrawal{
			Header: Header{
				ID: id, Number: key.Number, Application: caller.Application, Actor: caller.Actor, Reference: r.Reference,
				Status: Review, Amount: r.Amount, Channel: r.Channel, MerchantAccount: r.MerchantAccount,
			},
			Account: r.Account, Payee: r.Payee, Remark: r.Remark, Metadata: r.Metadata,
		}
		if err := discrepancy.RefuseIfBooked(ctx, tx, w.Number); err != nil {
			return w, err
		}
		admission, err := c.Wallets.ReserveWithdrawal(ctx, tx, w.outgoing(caller.Actor))
		if err != nil {
			return w, err
		}
		w.Charge, w.Reason = admission.Charge, admission.Review
		if w.net() == 0 {
			return w, fault.Refuse("below_minimum", "amount: the fee of %d would leave nothing to pay out", w.Fee).On("amount")
		}
		if err := c.routeWithdrawal(ctx, tx, &w); err != nil {
			return w, err
		}
		if w.Channel != channel.Manual && admission.Review == "" {
			w.letGo(tx.Now())
		}
		return withdrawals.insert(ctx, tx, w)
	})
	if err == nil && written.Record.Status == Created {
		written.Record, err = c.followWithdrawal(ctx, written.Record, caller.Actor)
	}
	return written, err
}

// routeWithdrawal chooses the first merchant account that would take the transfer.
func (c *Service) routeWithdrawal(ctx context.Context, tx *db.Tx, w *Withdrawal) error {
	if w.Channel == channel.Manual {
		w.Clearing = c.Ledger.Platform.Clearing
		return checkBankPayee(w)
	}
	accounts, err := c.MerchantAccounts(ctx, tx)
	if err != nil {
		return err
	}
	candidates, err := route(accounts, need{channel: w.Channel, merchantAccount: w.MerchantAccount}, tx.Now())
	if err != nil {
		return err
	}
	var refusal error
	for _, candidate := range candidates {
		if candidate.Verdict != Chosen && candidate.Verdict != LowerPriority {
			break
		}
		m, _ := c.merchant(candidate.MerchantAccount)
		if err := m.Client.CheckTransfer(w.forChannel()); err != nil {
			refusal = cmp.Or(refusal, err)
			continue
		}
		w.MerchantAccount = m.Name
		w.Clearing, err = c.Ledger.ClearingAccount(ctx, tx, m.Name, transferPurses[m.Channel])
		return err
	}
	return refusal
}

// WeChat pays transfers from an account that is topped up separately.
var transferPurses = map[channel.Name]string{channel.WeChat: ledger.OperationPurse}

func checkBankPayee(w *Withdrawal) error {
	switch card := w.Payee.Account; {
	case w.MerchantAccount != "":
		return fault.BadField("merchant_account", "must be left out for the manual channel")
	case len(card) < 8 || len(card) > 32 || strings.Trim(card, "0123456789") != "":
		return fault.BadField("payee.account", "must be a bank account's number: 8 to 32 digits with no spaces")
	}
	return cmp.Or(fault.CheckName("payee.name", w.Payee.Name, 64), fault.CheckName("payee.bank", w.Payee.Bank, 128))
}

// FindWithdrawal loads one of an application's withdrawals.
func (c *Service) FindWithdrawal(ctx context.Context, application, number string) (Withdrawal, error) {
	return withdrawals.find(ctx, c.DB, application, number)
}

// WithdrawalFilter narrows a list of withdrawals.
type WithdrawalFilter struct {
	Filter
	Account     string `query:"account"`
	PaymentList string `query:"payment_list"`
}

// ListWithdrawals lists an application's withdrawals.
func (c *Service) ListWithdrawals(ctx context.Context, application string, f WithdrawalFilter, paging db.Paging) (db.Page[Withdrawal], error) {
	filter := db.Filter{}.If("r.account = ?", f.Account).If("r.payment_list <> '' AND r.payment_list = ?", f.PaymentList)
	return withdrawals.list(ctx, c, application, f.Filter, filter, paging)
}
