package advance

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/alert"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/audit"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/leader"
)

// Refund is an order's refund through a channel. The caller holds that order's lock.
type Refund struct {
	Application string
	Number      string
	OrderNumber string
	Supplier    leader.Leader
	Merchant    payment.Merchant
	SubMerchant string
	Actor       string
}

// Allow lets the platform pay an open refund, and returns the advance's number. Allowing it again changes nothing,
// unless the channel has refused meanwhile.
func (s *Service) Allow(ctx context.Context, tx *db.Tx, r Refund, justification string) (string, error) {
	if r.Merchant.AdvanceAccount == "" {
		return "", fault.Refuse("cannot_advance", noAdvanceAccount.With(reason.Text(r.Merchant.Name))).About(r.Number)
	}
	a, err := lock(ctx, tx, s.numberFor(r.Number))
	switch {
	case errors.Is(err, db.ErrNoRows):
		a, err = s.insert(ctx, tx, r, justification)
	case err != nil:
		return "", err
	case a.Status == Refused:
		err = s.allowAgain(ctx, tx, &a, r)
	default:
		return a.Number, nil
	}
	if err != nil {
		return "", err
	}
	change := audit.Change{Actor: r.Actor, Action: "advance.allowed", Subject: a.Number, Reason: reason.Text(justification)}
	if err := audit.Write(ctx, tx, change, nil, &a); err != nil {
		return "", fmt.Errorf("audit advance %s: %w", a.Number, err)
	}
	return a.Number, nil
}

func (s *Service) allowAgain(ctx context.Context, tx *db.Tx, a *Advance, r Refund) error {
	if err := s.setAccount(ctx, tx, a, r.Merchant); err != nil { // the setting may have been put right
		return err
	}
	a.Status = Allowed
	a.LastError = reason.Reason{}
	return a.save(ctx, tx, Refused)
}

func (s *Service) insert(ctx context.Context, tx *db.Tx, r Refund, justification string) (Advance, error) {
	identity, err := s.Directory.Derive(ctx, tx, idempotency.Advances, r.Number)
	if err != nil {
		return Advance{}, fmt.Errorf("number the advance of refund %s: %w", r.Number, err)
	}
	a := Advance{
		ID:              identity.ID,
		Number:          identity.Number,
		Application:     r.Application,
		Status:          Allowed,
		Refund:          r.Number,
		OrderNumber:     r.OrderNumber,
		LeaderID:        r.Supplier.ID,
		Leader:          r.Supplier.Number,
		MerchantAccount: r.Merchant.Name,
		SubMerchant:     r.SubMerchant,
		ChannelRefund:   s.Payments.OrderRefundNumber(r.Number),
		Reason:          justification,
		Actor:           r.Actor,
		CreatedAt:       tx.Now(),
		UpdatedAt:       tx.Now(),
	}
	if err := s.setAccount(ctx, tx, &a, r.Merchant); err != nil {
		return a, err
	}
	if err := db.Insert(ctx, tx, table, a); err != nil {
		return a, fmt.Errorf("insert advance %s: %w", a.Number, err)
	}
	return a, a.emit(ctx, tx)
}

// setAccount notes from which of its accounts the platform pays. The setting is absent only if nobody allowed the advance here.
func (s *Service) setAccount(ctx context.Context, tx *db.Tx, a *Advance, m payment.Merchant) (err error) {
	a.Account = cmp.Or(m.AdvanceAccount, channel.FromBasicAccount)
	var subAccount string
	if a.Account == channel.FromOperationAccount {
		subAccount = ledger.OperationSubAccount
	}
	a.Clearing, err = s.Ledger.ClearingAccount(ctx, tx, m.Name, subAccount)
	if err != nil {
		return fmt.Errorf("find the account from which %s advances: %w", m.Name, err)
	}
	return nil
}

// PermissionFor implements payment.Advances.
func (s *Service) PermissionFor(ctx context.Context, q db.Querier, refund string) (payment.AdvancePermission, error) {
	status, err := db.One[Status](ctx, q, "SELECT status FROM "+table+idempotency.ByNumber(table), s.numberFor(refund))
	switch {
	case errors.Is(err, db.ErrNoRows):
		return payment.NeverAllowed, nil
	case err != nil:
		return payment.NeverAllowed, fmt.Errorf("look for the advance of refund %s: %w", refund, err)
	case status == Allowed:
		return payment.AllowedNow, nil
	default:
		return payment.AllowedBefore, nil
	}
}

// Withdraw implements payment.Advances.
func (s *Service) Withdraw(ctx context.Context, tx *db.Tx, refund string, refusal error) error {
	a, err := lock(ctx, tx, s.numberFor(refund))
	if err != nil {
		return err
	}
	if a.Status != Allowed {
		return nil
	}
	a.Status = Refused
	a.LastError = reason.Of(refusal)
	message := refusedAlert.With(reason.Record(a.Refund), reason.Text(a.MerchantAccount), a.LastError)
	if err := a.raiseAlert(ctx, tx, alert.AdvanceRefused, a.UpdatedAt.String(), message); err != nil {
		return err
	}
	return a.save(ctx, tx, Allowed)
}

func (a *Advance) raiseAlert(ctx context.Context, tx *db.Tx, kind alert.Kind, dedupKey string, message reason.Reason) error {
	err := alert.Raise(ctx, tx, alert.Alert{Application: a.Application, Kind: kind, Subject: a.Number, DedupKey: dedupKey, Message: message})
	if err != nil {
		return fmt.Errorf("alert about advance %s: %w", a.Number, err)
	}
	return nil
}
