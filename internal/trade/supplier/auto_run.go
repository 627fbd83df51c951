package supplier

import (
	"context"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/alert"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/recovery"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/leader"
)

const (
	autoActor  = "job:auto-withdraw"
	autoRemark = "自动提现"

	autoRetryAfter = time.Hour // after a run that could not decide
	// maxLostDays bounds the search after a restore. An older withdrawal can no longer come back.
	maxLostDays = 30
)

// autoOutcome is why a run withdrew nothing from an account. The zero value means that today has its withdrawal.
type autoOutcome struct {
	code    ReasonCode
	callErr error
}

func unansweredRun(callErr error) autoOutcome {
	return autoOutcome{code: reasonOf(callErr), callErr: callErr}
}

// undecided reports whether the run should be repeated the same day.
func (o autoOutcome) undecided() bool {
	if o.callErr != nil {
		return channel.OutcomeOf(o.callErr) != channel.Rejected
	}
	return o.code == PayoutsPaused
}

// autoCause derives the number of a day's automatic withdrawal. It names the sub-merchant and not the leader, so that
// leaders who share a balance get one withdrawal. Numbers at the channel depend on it, so it must never change.
func autoCause(a Account, on time.Time) string {
	return "automatic " + a.SubMerchant + " " + clock.Date(on)
}

// runSetting makes today's withdrawals for one leader, and notes what came of that. callErr is the last error of the channel.
func (s *Service) runSetting(ctx context.Context, leaderID int64) (callErr, err error) {
	ctx, cancel := payment.Detach(ctx)
	defer cancel()
	began := s.DB.Clock().Now()
	seen, err := loadSetting(ctx, s.DB, leaderID, "")
	if err != nil {
		return nil, err
	}
	if !seen.Enabled {
		return nil, nil
	}
	l, err := leader.ByID(ctx, s.DB, leaderID)
	if err != nil {
		return nil, err
	}
	outcome, searched, err := s.runAccounts(ctx, l, seen.SearchedTo, began)
	if err != nil {
		return nil, err
	}
	_, err = s.updateSetting(ctx, l, func(tx *db.Tx, setting *AutoWithdrawal) error {
		if setting.AutoWithdrawalTerms != seen.AutoWithdrawalTerms {
			return nil // the new terms have their own run
		}
		*setting = setting.afterRun(outcome, began)
		if searched {
			setting.SearchedTo = began
		}
		if outcome.callErr == nil || outcome.code == NoAnswer || outcome.code == Throttled {
			return nil
		}
		return alert.Raise(ctx, tx, autoWithdrawalAlert(l.Application, l.Number, outcome.code, setting.ChannelMessage, began))
	})
	return outcome.callErr, err
}

func (a AutoWithdrawal) afterRun(outcome autoOutcome, began time.Time) AutoWithdrawal {
	a.LastRunAt = began
	a.LastCode = outcome.code
	a.ChannelMessage = reason.Of(outcome.callErr)
	a.NextRunAt = clock.StartOfDay(began).Add(day)
	if outcome.undecided() {
		a.NextRunAt = began.Add(autoRetryAfter)
	}
	return a
}

// runAccounts withdraws from each of a leader's present accounts, and looks in the former ones too for what a restore has lost.
// searched is false if some of that may still be unknown.
func (s *Service) runAccounts(ctx context.Context, l leader.Leader, searchedTo, now time.Time) (worst autoOutcome, searched bool, err error) {
	accounts, err := s.Accounts(ctx, l)
	if err != nil {
		return worst, false, err
	}
	if len(present(accounts)) == 0 {
		return autoOutcome{code: NoSubMerchant}, false, nil
	}
	restored, err := recovery.BeganSince(ctx, s.DB, searchedTo)
	if err != nil {
		return worst, false, fmt.Errorf("look for a recovery: %w", err)
	}
	searched = true
	for _, a := range accounts {
		var outcome autoOutcome
		if restored {
			outcome, err = s.findLost(ctx, l, a, later(searchedTo, now.Add(-maxLostDays*day)), now)
			if err != nil {
				return worst, false, err
			}
		}
		switch {
		case a.Former && channel.OutcomeOf(outcome.callErr) == channel.Rejected: // it has left the platform
			continue
		case outcome.callErr != nil:
			searched = false
		case !a.Former:
			outcome, err = s.withdrawSpare(ctx, l, a, now)
			if err != nil {
				return worst, false, err
			}
		}
		if outcome.code != "" && !worst.undecided() {
			worst = outcome
		}
	}
	return worst, searched, nil
}

// findLost records the automatic withdrawals of some days that the channel has and we, after a restore, do not.
func (s *Service) findLost(ctx context.Context, l leader.Leader, a Account, from, to time.Time) (autoOutcome, error) {
	sharers, err := holdersOf(ctx, s.DB, a.SubMerchant)
	if err != nil {
		return autoOutcome{}, err
	}
	if !sharers.belongTo(l.Application) {
		return autoOutcome{}, nil
	}
	for on := clock.StartOfDay(from); !on.After(to); on = on.Add(day) {
		number, taken, err := s.autoNumber(ctx, a, on)
		if err != nil {
			return autoOutcome{}, err
		}
		if taken {
			continue
		}
		queried := s.query(ctx, a, number)
		if queried.unanswered() {
			return unansweredRun(queried.callErr), nil
		}
		if queried.notFound() {
			continue
		}
		if err := s.makeAutomatic(ctx, l, on, queried.result.Amount, findings{account: a, queried: queried}); err != nil {
			return autoOutcome{}, err
		}
	}
	return autoOutcome{}, nil
}

func (s *Service) autoNumber(ctx context.Context, a Account, on time.Time) (number string, taken bool, err error) {
	number = s.Directory.Number(idempotency.SupplierWithdrawals, "", autoCause(a, on))
	found, err := idempotency.FindTaken(ctx, s.DB, []string{number})
	return number, found.Has(number), err
}

// withdrawSpare makes a day's automatic withdrawal from one account, unless that day has one.
func (s *Service) withdrawSpare(ctx context.Context, l leader.Leader, a Account, on time.Time) (autoOutcome, error) {
	number, taken, err := s.autoNumber(ctx, a, on)
	if err != nil {
		return autoOutcome{}, err
	}
	if taken {
		return autoOutcome{}, nil
	}
	// The needs are read before the balance. The other way round, a refund that ended in between would be in neither.
	n, code, err := s.needsOrObstacle(ctx, l, a)
	if err != nil {
		return autoOutcome{}, err
	}
	if code != "" {
		return autoOutcome{code: code}, nil
	}
	balance, callErr := s.queryBalance(ctx, a)
	if callErr != nil {
		return unansweredRun(callErr), nil
	}
	n.claimed, err = claimed(ctx, s.DB, balance, 0)
	if err != nil {
		return autoOutcome{}, err
	}
	amount, code := n.spare(balance.Available)
	if code != "" {
		return autoOutcome{code: code}, nil
	}
	queried := s.query(ctx, a, number)
	if queried.unanswered() {
		return unansweredRun(queried.callErr), nil
	}
	if !queried.notFound() {
		amount = queried.result.Amount
	}
	return autoOutcome{}, s.makeAutomatic(ctx, l, on, amount, findings{account: a, queried: queried, balance: balance})
}

func (s *Service) needsOrObstacle(ctx context.Context, l leader.Leader, a Account) (needs, ReasonCode, error) {
	paused, err := recovery.Paused(ctx, s.DB)
	if err != nil {
		return needs{}, "", err
	}
	if paused {
		return needs{}, PayoutsPaused, nil
	}
	sharers, err := holdersOf(ctx, s.DB, a.SubMerchant)
	if err != nil {
		return needs{}, "", err
	}
	stop, err := sharers.obstacle(ctx, s.DB, l.Application, s.DB.Clock().Now())
	if err != nil {
		return needs{}, "", err
	}
	if stop.code != "" {
		return needs{}, stop.code, nil
	}
	n, err := loadNeeds(ctx, s.DB, sharers, l.Application)
	return n, "", err
}

// makeAutomatic records a day's automatic withdrawal and goes on with it, unless another instance or leader was quicker.
func (s *Service) makeAutomatic(ctx context.Context, l leader.Leader, on time.Time, amount money.Fen, found findings) error {
	var w Withdrawal
	var first bool
	err := s.DB.Write(ctx, func(tx *db.Tx) (err error) {
		var identity idempotency.Identity
		identity, first, err = s.Directory.First(ctx, tx, idempotency.SupplierWithdrawals, autoCause(found.account, on))
		if err != nil {
			return fmt.Errorf("acquire the key of the automatic withdrawal of leader %s: %w", l.Number, err)
		}
		if !first {
			return nil
		}
		if err := lockAccount(ctx, tx, found.account.SubMerchant); err != nil {
			return err
		}
		w, err = insert(ctx, tx, Withdrawal{
			ID: identity.ID, Number: identity.Number, Application: l.Application, LeaderID: l.ID, Leader: l.Number,
			MerchantAccount: found.account.MerchantAccount, SubMerchant: found.account.SubMerchant,
			Automatic: true, Amount: amount, Remark: autoRemark, Actor: autoActor,
		})
		return err
	})
	if err != nil {
		return err
	}
	if !first {
		return nil
	}
	if found.balance.At.IsZero() {
		_, _, err = s.follow(ctx, w)
		return err
	}
	_, err = s.proceed(ctx, w, found.queried, found.balance)
	return err
}
