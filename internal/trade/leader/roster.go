package leader

import (
	"context"
	"crypto/rand"
	"fmt"
	"reflect"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/alert"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/audit"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/event"
)

// Service adds and changes leaders.
type Service struct {
	DB        *db.DB
	Directory *idempotency.Directory
	Ledger    *ledger.Ledger
	Partners  map[string]bool // every merchant account, and whether it is a 收付通 one
	// AdmitWallet refuses a leader's new wallet if what they have earned must not be paid into it.
	AdmitWallet func(ctx context.Context, tx *db.Tx, l Leader) error
	// Enrol, if set, makes up payout details for a leader who comes without. It is the sandbox's.
	Enrol func(ctx context.Context, number string) (PayoutDetails, error)
}

// LeaderRequest asks for a new leader.
type LeaderRequest struct { //nolint:revive // the API's document names it, among other requests
	Reference string         `json:"reference" minLength:"1" maxLength:"64" doc:"Your own id for the leader, and the idempotency key." example:"leader-7"`
	Name      string         `json:"name" minLength:"1" maxLength:"64" example:"赣南果园"`
	Wallet    string         `json:"wallet,omitempty" maxLength:"32" doc:"Their balance account. Without it one is opened, with the reference as its owner."`
	Payout    *PayoutDetails `json:"payout,omitempty" doc:"Without it they take part only in wallet-paid orders. The sandbox makes it up."`
}

// Add saves a leader.
func (r *Service) Add(ctx context.Context, caller idempotency.Caller, request LeaderRequest) (none idempotency.Written[Leader], err error) {
	key, err := r.Directory.Key(idempotency.Leaders, caller, request.Reference, request)
	if err != nil {
		return none, err
	}
	var payout PayoutDetails
	if request.Payout != nil {
		payout = *request.Payout
	} else if r.Enrol != nil {
		if payout, err = r.Enrol(ctx, key.Number); err != nil {
			return none, err
		}
	}
	return idempotency.Once(ctx, r.DB, key, ByID, func(tx *db.Tx, id int64) (l Leader, err error) {
		l = Leader{
			ID: id, Number: key.Number, Application: caller.Application, Reference: request.Reference, Name: request.Name,
			Wallet: request.Wallet, Payout: payout, Actor: caller.Actor, CreatedAt: tx.Now(),
		}
		if l.Wallet == "" {
			if l.Wallet, err = r.openWallet(ctx, tx, caller, l); err != nil {
				return l, err
			}
		}
		if err := r.check(ctx, tx, l); err != nil {
			return l, err
		}
		if l.Account, err = r.openPayable(ctx, tx, l.Number); err != nil {
			return l, err
		}
		return l, db.Insert(ctx, tx, "leaders", l)
	})
}

func (r *Service) openWallet(ctx context.Context, tx *db.Tx, caller idempotency.Caller, l Leader) (string, error) {
	reference := ledger.LeaderPrefix + l.Number
	key, err := r.Directory.Key(idempotency.Accounts, caller, reference, struct{}{})
	if err != nil {
		return "", err
	}
	claims, err := idempotency.Acquire(ctx, tx, key)
	if err != nil {
		return "", err
	}
	id, _, err := claims.Check(key)
	if err != nil {
		return "", err
	}
	account, err := ledger.OpenAccount(ctx, tx, ledger.Account{
		ID: id, Number: key.Number, Application: l.Application, Reference: reference, Owner: l.Reference, Type: ledger.Balance, Unit: ledger.Yuan, Actor: l.Actor,
	})
	if err != nil {
		return "", err
	}
	return account.Number, event.Emit(ctx, tx, l.Application, "account.opened", account)
}

func (r *Service) check(ctx context.Context, tx *db.Tx, l Leader) error {
	wallet, err := ledger.FindAccount(ctx, tx, l.Application, l.Wallet)
	if fault.Internal(err) != nil {
		return err
	}
	if wallet.Type != ledger.Balance {
		return fault.Refuse("unknown_account", "wallet: %q is not a balance account", l.Wallet).On("wallet")
	}
	return r.CheckPayout(l.Payout)
}

// CheckPayout accepts payout details that fit the configured merchant accounts.
func (r *Service) CheckPayout(payout PayoutDetails) error {
	for i, c := range payout.Collects {
		field := fmt.Sprintf("payout.collects[%d]", i)
		switch partner, known := r.Partners[c.MerchantAccount]; {
		case !known:
			return fault.BadField(field+".merchant_account", "names no configured merchant account")
		case partner != (c.SubMerchant != ""):
			return fault.BadField(field+".sub_merchant", "must be given for a 收付通 account, and only for one")
		case slices.ContainsFunc(payout.Collects[:i], func(other Collector) bool { return other.MerchantAccount == c.MerchantAccount }):
			return fault.BadField(field+".merchant_account", "is named twice")
		}
	}
	for _, via := range []channel.Name{channel.WeChat, channel.Alipay} {
		if to := (Leader{Payout: payout}).Receiver(via); to != nil {
			if err := fault.CheckName("payout."+string(via)+".account", to.Account, 128); err != nil {
				return err
			}
		}
	}
	return nil
}

// LeaderChange changes what it names.
type LeaderChange struct { //nolint:revive // as LeaderRequest
	Name   string         `json:"name,omitempty" maxLength:"64"`
	Wallet string         `json:"wallet,omitempty" maxLength:"32"`
	Payout *PayoutDetails `json:"payout,omitempty" doc:"Replaces all the details. Paid orders keep the account that collected them."`
	Reason string         `json:"reason,omitempty" maxLength:"256" doc:"For the audit log."`
}

// Change changes a leader. Redirecting someone's money is how it is stolen, so that also raises an alert.
func (r *Service) Change(ctx context.Context, caller idempotency.Caller, number string, change LeaderChange) (Leader, error) {
	return r.update(ctx, caller, number, "leader.changed", change.Reason, func(tx *db.Tx, l *Leader) error {
		before := *l
		if change.Name != "" {
			l.Name = change.Name
		}
		if change.Wallet != "" {
			l.Wallet = change.Wallet
		}
		if change.Payout != nil {
			l.Payout = *change.Payout
		}
		if l.Wallet == before.Wallet && reflect.DeepEqual(l.Payout, before.Payout) {
			return nil
		}
		if err := r.check(ctx, tx, *l); err != nil {
			return err
		}
		if l.Wallet != before.Wallet {
			if err := r.AdmitWallet(ctx, tx, *l); err != nil {
				return err
			}
		}
		return alert.Raise(ctx, tx, alert.Alert{
			Application: l.Application, Kind: alert.PayoutChanged, Subject: l.Number, DedupKey: rand.Text(),
			Message: caller.Actor + " changed where this leader's money goes. The audit log has before and after.",
		})
	})
}

// Dispute keeps a leader from being paid, for a reason.
func (r *Service) Dispute(ctx context.Context, caller idempotency.Caller, number, reason string) (Leader, error) {
	return r.update(ctx, caller, number, "leader.disputed", reason, func(_ *db.Tx, l *Leader) error {
		l.Dispute = reason
		return fault.CheckReason("reason", reason)
	})
}

// EndDispute lets a leader be paid again.
func (r *Service) EndDispute(ctx context.Context, caller idempotency.Caller, number, reason string) (Leader, error) {
	return r.update(ctx, caller, number, "leader.dispute_ended", reason, func(_ *db.Tx, l *Leader) error {
		l.Dispute = ""
		return nil
	})
}

func (r *Service) update(ctx context.Context, caller idempotency.Caller, number, action, reason string, fn func(*db.Tx, *Leader) error) (after Leader, err error) {
	err = r.DB.Write(ctx, func(tx *db.Tx) error {
		before, err := find(ctx, tx, caller.Application, number, " FOR UPDATE")
		if err != nil {
			return err
		}
		after = before
		if err := fn(tx, &after); err != nil || reflect.DeepEqual(before, after) {
			return err
		}
		if err := db.Update(ctx, tx, "leaders", after, "id"); err != nil {
			return err
		}
		return audit.Write(ctx, tx, audit.Change{Actor: caller.Actor, Action: action, Subject: number, Reason: reason}, &before, &after)
	})
	return after, err
}
