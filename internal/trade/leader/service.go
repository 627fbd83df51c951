package leader

import (
	"context"
	"crypto/rand"
	"fmt"
	"reflect"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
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
	Merchants func() []payment.Merchant // the merchant accounts as they are now
	// CheckNewWallet refuses a leader's new wallet if what they have earned must not be paid into it.
	CheckNewWallet func(ctx context.Context, tx *db.Tx, l Leader) error
	// Enrol, if set, makes up payout details for a leader who is added without them. Only the sandbox sets it.
	Enrol func(ctx context.Context, number string) (PayoutDetails, error)
}

// LeaderRequest asks for a new leader.
type LeaderRequest struct { //nolint:revive // the API's document names it, among other requests
	Reference string         `json:"reference" minLength:"1" maxLength:"64" doc:"Your own id for the leader, and the idempotency key." example:"leader-7"`
	Name      string         `json:"name" minLength:"1" maxLength:"64" example:"赣南果园"`
	Wallet    string         `json:"wallet,omitempty" maxLength:"32" doc:"Their balance account. Without it one is opened, with the reference as its owner."`
	Payout    *PayoutDetails `json:"payout,omitempty" doc:"Without it they take part only in wallet-paid orders. The sandbox makes it up."`
	Inviter   string         `json:"inviter,omitempty" maxLength:"32" doc:"The number of the leader who invited this one, and who earns a part of their commissions as a helper."`
}

// Add saves a new leader, and opens a wallet for them unless the request names one.
func (s *Service) Add(ctx context.Context, caller idempotency.Caller, r LeaderRequest) (idempotency.Written[Leader], error) {
	key, err := s.Directory.Key(idempotency.Leaders, caller, r.Reference, r)
	if err != nil {
		return idempotency.Written[Leader]{}, err
	}
	payout, err := s.initialPayout(ctx, r, key.Number)
	if err != nil {
		return idempotency.Written[Leader]{}, err
	}
	entered, answers, err := s.askAboutNew(ctx, r, key.Number)
	if err != nil {
		return idempotency.Written[Leader]{}, err
	}
	return idempotency.Once(ctx, s.DB, key, ByID, func(tx *db.Tx, id int64) (l Leader, err error) {
		l = Leader{
			ID: id, Number: key.Number, Application: caller.Application, Reference: r.Reference, Name: r.Name,
			Wallet: r.Wallet, Payout: payout, Inviter: r.Inviter, Actor: caller.Actor, CreatedAt: tx.Now(),
		}
		if err := checkInviter(ctx, tx, l); err != nil {
			return l, err
		}
		if l.Wallet == "" {
			l.Wallet, err = s.openWallet(ctx, tx, caller, l)
			if err != nil {
				return l, err
			}
		}
		if err := s.check(ctx, tx, l); err != nil {
			return l, err
		}
		if err := acceptSubMerchants(ctx, tx, &l, entered, answers); err != nil {
			return l, err
		}
		l.Account, err = s.openPayable(ctx, tx, l.Number)
		if err != nil {
			return l, err
		}
		if err := db.Insert(ctx, tx, "leaders", l); err != nil {
			return l, fmt.Errorf("insert leader %s: %w", l.Number, err)
		}
		return l, indexSubMerchants(ctx, tx, Leader{}, l)
	})
}

// askAboutNew asks the channels about the sub-merchants in a request for a new leader, unless the request is a repeat.
func (s *Service) askAboutNew(ctx context.Context, r LeaderRequest, number string) ([]Collector, map[Collector]channelAnswer, error) {
	if r.Payout == nil {
		return nil, nil, nil
	}
	entered := r.Payout.subMerchants()
	if len(entered) == 0 {
		return nil, nil, nil
	}
	existing, err := ByNumbers(ctx, s.DB, number)
	if err != nil {
		return nil, nil, err
	}
	if len(existing) > 0 {
		return nil, nil, nil
	}
	return entered, s.ask(ctx, entered), nil
}

// initialPayout returns a new leader's payout details, which may be empty.
func (s *Service) initialPayout(ctx context.Context, r LeaderRequest, number string) (PayoutDetails, error) {
	if r.Payout != nil {
		return *r.Payout, nil
	}
	if s.Enrol == nil {
		return PayoutDetails{}, nil
	}
	payout, err := s.Enrol(ctx, number)
	if err != nil {
		return PayoutDetails{}, fmt.Errorf("enrol leader %s: %w", number, err)
	}
	return payout, nil
}

// openPayable opens the account that holds what a leader is owed, less what they owe.
func (s *Service) openPayable(ctx context.Context, tx *db.Tx, number string) (string, error) {
	account, err := s.Ledger.PlatformAccount(ctx, tx, ledger.LeaderPrefix+number, ledger.Payable, ledger.Yuan)
	if err != nil {
		return "", fmt.Errorf("open the payable account of leader %s: %w", number, err)
	}
	return account, nil
}

func (s *Service) openWallet(ctx context.Context, tx *db.Tx, caller idempotency.Caller, l Leader) (string, error) {
	reference := ledger.LeaderPrefix + l.Number
	key, err := s.Directory.Key(idempotency.Accounts, caller, reference, struct{}{})
	if err != nil {
		return "", err
	}
	acquired, err := idempotency.Acquire(ctx, tx, key)
	if err != nil {
		return "", fmt.Errorf("acquire the wallet's key for leader %s: %w", l.Number, err)
	}
	id, _, err := acquired.Check(key)
	if err != nil {
		return "", err
	}
	account, err := ledger.OpenAccount(ctx, tx, ledger.Account{
		ID:          id,
		Number:      key.Number,
		Application: l.Application,
		Reference:   reference,
		Owner:       l.Reference,
		Type:        ledger.Balance,
		Unit:        ledger.Yuan,
		Actor:       l.Actor,
	})
	if err != nil {
		return "", fmt.Errorf("open the wallet of leader %s: %w", l.Number, err)
	}
	return account.Number, event.Emit(ctx, tx, l.Application, "account.opened", account)
}

// check refuses a leader whose wallet or payout details cannot be used.
func (s *Service) check(ctx context.Context, tx *db.Tx, l Leader) error {
	wallet, err := ledger.FindAccount(ctx, tx, l.Application, l.Wallet)
	if fault.Internal(err) != nil {
		return fmt.Errorf("load wallet %s: %w", l.Wallet, err)
	}
	// An account that does not exist has no type, so it is refused here too.
	if wallet.Type != ledger.Balance {
		return fault.Refuse("unknown_account", notABalanceAccount.With(reason.Field("wallet"), reason.Quoted(l.Wallet))).On("wallet")
	}
	return s.CheckPayout(l.Payout)
}

// LeaderChange holds the fields to change. Those that are left out stay as they are.
type LeaderChange struct { //nolint:revive // as LeaderRequest
	Name    string         `json:"name,omitempty" maxLength:"64"`
	Wallet  string         `json:"wallet,omitempty" maxLength:"32"`
	Payout  *PayoutDetails `json:"payout,omitempty" doc:"Replaces all the details. Paid orders keep the account that collected them."`
	Inviter *string        `json:"inviter,omitempty" maxLength:"32" doc:"Another leader's number, or empty to remove the inviter. Orders that are placed keep theirs."`
	Reason  string         `json:"reason,omitempty" maxLength:"256" doc:"For the audit log."`
}

// Change changes a leader. A thief would change the wallet or the payout details, so such a change also raises an alert.
func (s *Service) Change(ctx context.Context, caller idempotency.Caller, number string, change LeaderChange) (Leader, error) {
	answers, err := s.askAboutChange(ctx, caller, number, change.Payout)
	if err != nil {
		return Leader{}, err
	}
	return s.update(ctx, caller, number, "leader.changed", change.Reason, func(tx *db.Tx, l *Leader) error {
		return s.applyChange(ctx, tx, caller, l, change, answers)
	})
}

// askAboutChange asks the channels about those sub-merchants in new details that the leader does not have yet.
func (s *Service) askAboutChange(ctx context.Context, caller idempotency.Caller, number string, payout *PayoutDetails) (map[Collector]channelAnswer, error) {
	if payout == nil {
		return nil, nil
	}
	l, err := Find(ctx, s.DB, caller.Application, number)
	if err != nil {
		return nil, err
	}
	return s.ask(ctx, payout.subMerchantsAddedTo(l.Payout)), nil
}

func (s *Service) applyChange(
	ctx context.Context, tx *db.Tx, caller idempotency.Caller, l *Leader, change LeaderChange, answers map[Collector]channelAnswer,
) error {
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
	if change.Inviter != nil && *change.Inviter != l.Inviter {
		l.Inviter = *change.Inviter
		if err := checkChangedInviter(ctx, tx, *l); err != nil {
			return err
		}
	}
	walletChanged := l.Wallet != before.Wallet
	payoutChanged := !reflect.DeepEqual(l.Payout, before.Payout)
	if !walletChanged && !payoutChanged {
		return nil
	}
	if err := s.check(ctx, tx, *l); err != nil {
		return err
	}
	if walletChanged {
		if err := s.CheckNewWallet(ctx, tx, *l); err != nil {
			return err
		}
	}
	if err := acceptSubMerchants(ctx, tx, l, l.Payout.subMerchantsAddedTo(before.Payout), answers); err != nil {
		return err
	}
	return alertOfPayoutChange(ctx, tx, *l, reason.Text(caller.Actor))
}

func alertOfPayoutChange(ctx context.Context, tx *db.Tx, l Leader, who reason.Reason) error {
	return alert.Raise(ctx, tx, alert.Alert{
		Application: l.Application, Kind: alert.PayoutChanged, Subject: l.Number, DedupKey: rand.Text(),
		Message: payoutChanged.With(who),
	})
}

// Dispute keeps a leader from being paid, for a reason.
func (s *Service) Dispute(ctx context.Context, caller idempotency.Caller, number, reason string) (Leader, error) {
	return s.update(ctx, caller, number, "leader.disputed", reason, func(_ *db.Tx, l *Leader) error {
		if err := fault.CheckReason("reason", reason); err != nil {
			return err
		}
		l.Dispute = reason
		return nil
	})
}

// EndDispute lets a leader be paid again.
func (s *Service) EndDispute(ctx context.Context, caller idempotency.Caller, number, reason string) (Leader, error) {
	return s.update(ctx, caller, number, "leader.dispute_ended", reason, func(_ *db.Tx, l *Leader) error {
		l.Dispute = ""
		return nil
	})
}

// update is updateIn in a transaction of its own.
func (s *Service) update(
	ctx context.Context, caller idempotency.Caller, number, action, reason string, edit func(*db.Tx, *Leader) error,
) (after Leader, err error) {
	err = s.DB.Write(ctx, func(tx *db.Tx) error {
		after, err = updateIn(ctx, tx, caller, number, action, reason, edit)
		return err
	})
	return after, err
}

// updateIn locks a leader and applies edit. If that changes anything, it saves the leader and records the action in the audit log.
func updateIn(
	ctx context.Context, tx *db.Tx, caller idempotency.Caller, number, action, why string, edit func(*db.Tx, *Leader) error,
) (Leader, error) {
	before, err := find(ctx, tx, caller.Application, number, " FOR UPDATE")
	if err != nil {
		return Leader{}, err
	}
	after := before
	if err := edit(tx, &after); err != nil {
		return Leader{}, err
	}
	if reflect.DeepEqual(before, after) {
		return after, nil
	}
	if err := db.Update(ctx, tx, "leaders", after, "id"); err != nil {
		return Leader{}, fmt.Errorf("update leader %s: %w", number, err)
	}
	if err := indexSubMerchants(ctx, tx, before, after); err != nil {
		return Leader{}, err
	}
	return after, audit.Write(ctx, tx, audit.Change{Actor: caller.Actor, Action: action, Subject: number, Reason: reason.Text(why)}, &before, &after)
}
