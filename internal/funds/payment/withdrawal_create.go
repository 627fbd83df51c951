package payment

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
)

// WithdrawalRequest asks to pay a wallet's money out.
type WithdrawalRequest struct {
	Reference       string          `json:"reference" minLength:"1" maxLength:"64" doc:"Your own number for the withdrawal, and the idempotency key. After a failure, use a new one." example:"withdraw-20260107-0001"`
	Account         string          `json:"account" maxLength:"32" doc:"A balance account." example:"AC7K3M9QW2XH5T8B4NRD6VYE0F"`
	Amount          money.Fen       `json:"amount" minimum:"1" maximum:"9007199254740991" doc:"What leaves the wallet. The payee gets it less the fee." example:"5000"`
	Channel         channel.Name    `json:"channel" enum:"wechat,alipay,manual" doc:"manual is a bank transfer that a person approves and makes."`
	MerchantAccount string          `json:"merchant_account,omitempty" maxLength:"32" doc:"Without it, the one of highest priority that can pay. With several WeChat accounts, give this or payee.app_id."`
	Payee           channel.Payee   `json:"payee"`
	Remark          string          `json:"remark,omitempty" maxLength:"256" doc:"Shown to the payee." example:"1 月佣金"`
	Metadata        ledger.Metadata `json:"metadata,omitempty" maxProperties:"20"`
}

// Withdraw holds the money in the wallet, and then sends it, unless a person must approve the withdrawal first.
func (s *Service) Withdraw(ctx context.Context, caller idempotency.Caller, r WithdrawalRequest) (idempotency.Written[Withdrawal], error) {
	if err := fault.CheckAmount("amount", r.Amount); err != nil {
		return idempotency.Written[Withdrawal]{}, err
	}
	if r.Payee.AppID != "" && r.Channel != channel.WeChat {
		return idempotency.Written[Withdrawal]{}, fault.BadField("payee.app_id", onlyForWeChat.With())
	}
	if err := r.Metadata.Check(); err != nil {
		return idempotency.Written[Withdrawal]{}, err
	}
	key, err := s.Directory.Key(idempotency.Withdrawals, caller, r.Reference, r)
	if err != nil {
		return idempotency.Written[Withdrawal]{}, err
	}
	written, err := idempotency.Once(ctx, s.DB, key, withdrawals.byID, func(tx *db.Tx, id int64) (Withdrawal, error) {
		w := r.newWithdrawal(idempotency.Identity{ID: id, Number: key.Number}, caller)
		if err := s.prepareWithdrawal(ctx, tx, &w); err != nil {
			return w, err
		}
		return withdrawals.insert(ctx, tx, w)
	})
	if err != nil {
		return written, fmt.Errorf("create withdrawal %s: %w", key.Number, err)
	}
	if written.Record.Status != Created {
		return written, nil
	}
	written.Record, err = s.followWithdrawal(ctx, written.Record, caller.Actor)
	return written, err
}

// newWithdrawal returns the withdrawal that the request asks for. It is in review until the rules have passed it.
func (r WithdrawalRequest) newWithdrawal(identity idempotency.Identity, caller idempotency.Caller) Withdrawal {
	return Withdrawal{
		Header: Header{
			ID:              identity.ID,
			Number:          identity.Number,
			Application:     caller.Application,
			Actor:           caller.Actor,
			Reference:       r.Reference,
			Status:          Review,
			Amount:          r.Amount,
			Channel:         r.Channel,
			MerchantAccount: r.MerchantAccount,
		},
		Account:  r.Account,
		Payee:    r.Payee,
		Remark:   r.Remark,
		Metadata: r.Metadata,
	}
}

// prepareWithdrawal holds a new withdrawal's money, sets its fee and its route, and decides whether it needs a review.
func (s *Service) prepareWithdrawal(ctx context.Context, tx *db.Tx, w *Withdrawal) error {
	if err := discrepancy.RefuseIfBooked(ctx, tx, w.Number); err != nil {
		return fmt.Errorf("check for a booking by hand: %w", err)
	}
	admission, err := s.Wallets.ReserveWithdrawal(ctx, tx, w.outgoing(w.Actor))
	if err != nil {
		return fmt.Errorf("hold the money in account %s: %w", w.Account, err)
	}
	w.Charge = admission.Charge
	w.Reason = admission.Review
	if w.Net() == 0 {
		return fault.Refuse("below_minimum", feeLeavesNothing.With(reason.Yuan(w.Fee))).On("amount")
	}
	if w.Channel == channel.Manual {
		// A bank transfer has no merchant account, and always waits for a person's approval.
		w.Clearing = s.Ledger.Platform.Clearing
		return checkBankPayee(w)
	}
	if err := s.routeWithdrawal(ctx, tx, w); err != nil {
		return err
	}
	if admission.Review.IsZero() {
		w.passReview(tx.Now())
	}
	return nil
}

// routeWithdrawal gives a withdrawal its merchant account and its clearing account.
func (s *Service) routeWithdrawal(ctx context.Context, tx *db.Tx, w *Withdrawal) error {
	m, err := s.routeTransfer(ctx, tx, w.Channel, w.MerchantAccount, func(m Merchant) error { return m.Client.CheckTransfer(w.forChannel()) })
	if err != nil {
		return err
	}
	w.MerchantAccount = m.Name
	w.Clearing, err = s.Ledger.ClearingAccount(ctx, tx, m.Name, transferSubAccounts[m.Channel])
	if err != nil {
		return fmt.Errorf("find the clearing account of %s: %w", m.Name, err)
	}
	return nil
}

// routeTransfer chooses the merchant account of highest priority that check accepts for channel transfers.
// If it accepts none, the error is its refusal of the first.
func (s *Service) routeTransfer(ctx context.Context, tx *db.Tx, via channel.Name, merchantAccount string, check func(Merchant) error) (Merchant, error) {
	accounts, err := s.accountsToRouteTo(ctx, tx)
	if err != nil {
		return Merchant{}, err
	}
	candidates, err := route(accounts, routeRequest{channel: via, merchantAccount: merchantAccount}, tx.Now())
	if err != nil {
		return Merchant{}, err
	}
	var firstRefusal error
	for _, candidate := range candidates {
		eligible := candidate.Verdict == Chosen || candidate.Verdict == LowerPriority
		if !eligible {
			break
		}
		m, _ := s.configuredMerchant(candidate.MerchantAccount)
		err := check(m)
		if err == nil {
			return m, nil
		}
		firstRefusal = cmp.Or(firstRefusal, err)
	}
	return Merchant{}, firstRefusal
}

// transferSubAccounts names the part of a merchant account that pays channel transfers, where that is not
// its main balance. WeChat pays them from the operation account (运营账户), which is topped up separately.
var transferSubAccounts = map[channel.Name]string{channel.WeChat: ledger.OperationSubAccount}

// checkBankPayee refuses a manual withdrawal that a bank could not pay.
func checkBankPayee(w *Withdrawal) error {
	if w.MerchantAccount != "" {
		return fault.BadField("merchant_account", notForBank.With())
	}
	card := w.Payee.Account
	allDigits := strings.Trim(card, "0123456789") == ""
	if !allDigits || len(card) < 8 || len(card) > 32 {
		return fault.BadField("payee.account", notBankAccount.With())
	}
	if err := fault.CheckName("payee.name", w.Payee.Name, 64); err != nil {
		return err
	}
	return fault.CheckName("payee.bank", w.Payee.Bank, 128)
}
