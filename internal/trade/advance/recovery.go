package advance

import (
	"context"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/recovery"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/debt"
)

// recoverer is a channel's client that can recover advances.
type recoverer interface {
	channel.AdvanceRecoverer
	QuerySubMerchantBalance(ctx context.Context, subMerchant string) (channel.Balance, error)
}

// attempt is one round of calls about an advance that has been paid.
type attempt struct {
	*Service
	client  recoverer
	advance Advance // as it was last read or saved
	actor   string
}

// follow asks the channel how an advance stands, and has it recovered if that can be done now.
// It always asks first, since a recovery may have been lost with a restore, or begun by other software.
func (s *Service) follow(ctx context.Context, a Advance, actor string) (Advance, error) {
	ctx, cancel := payment.Detach(ctx)
	defer cancel()
	t := &attempt{Service: s, advance: a, actor: actor}
	merchant, err := s.Payments.Merchant(a.MerchantAccount)
	if err != nil {
		return a, err
	}
	client, ok := merchant.Client.(recoverer)
	if !ok {
		return a, fmt.Errorf("merchant account %s cannot recover advance %s", a.MerchantAccount, a.Number)
	}
	t.client = client

	answered, err := t.query(ctx)
	if err != nil {
		return a, err
	}
	if answered && t.advance.mayBeSent() {
		err = t.recover(ctx)
	}
	return t.advance, err
}

func (a *Advance) forChannel() channel.Advance {
	return channel.Advance{SubMerchant: a.SubMerchant, RefundReceipt: a.RefundReceipt}
}

// mayBeSent reports whether asking the channel for the recovery, or asking again, can still bring the money.
func (a *Advance) mayBeSent() bool {
	return a.Status == Recovering || a.Status == Owed && !a.WaitingCode.onlyNetting()
}

// query saves what the channel says of the recovery, and reports whether it said anything.
func (t *attempt) query(ctx context.Context) (answered bool, err error) {
	result, callErr := t.client.QueryAdvanceRecovery(ctx, t.advance.forChannel())
	if channel.OutcomeOf(callErr) != channel.NotFound {
		return callErr == nil, t.saveAnswer(ctx, result, callErr)
	}
	return true, t.change(ctx, func(tx *db.Tx, a *Advance, owed *debt.Debt) error {
		// A send that has just begun may be on its way, and one that was accepted stays so.
		neverArrived := a.Status == Recovering && a.RecoveryReceipt == "" && tx.Now().Sub(a.RecoverySentAt) >= payment.ResendGap
		if neverArrived {
			return a.backToOwed(ctx, tx, owed)
		}
		return nil
	})
}

// recover asks the channel for the recovery, if the supplier has the money.
func (t *attempt) recover(ctx context.Context) error {
	balance, callErr := t.client.QuerySubMerchantBalance(ctx, t.advance.SubMerchant)
	if callErr != nil {
		return t.saveAnswer(ctx, channel.AdvanceRecovery{}, callErr)
	}
	maySend, err := t.beginSend(ctx, balance.Available)
	if err != nil {
		return err
	}
	if !maySend {
		return nil
	}
	result, callErr := t.client.RecoverAdvance(ctx, t.advance.forChannel())
	if !isRefusal(callErr) {
		return t.saveAnswer(ctx, result, callErr)
	}
	// A refusal says nothing of earlier sends, so only a query can free the debt.
	result, queryErr := t.client.QueryAdvanceRecovery(ctx, t.advance.forChannel())
	if channel.OutcomeOf(queryErr) != channel.NotFound {
		return t.saveAnswer(ctx, result, queryErr)
	}
	return t.saveRefusal(ctx, callErr)
}

func isRefusal(callErr error) bool {
	claim := channel.ClaimOf(callErr)
	return claim == channel.Rejected || claim == channel.Misconfigured || claim == channel.NeedsFunds
}

// beginSend reserves the debt and commits the fact that a send is about to be made, or else saves why none is.
func (t *attempt) beginSend(ctx context.Context, available money.Fen) (maySend bool, err error) {
	err = t.change(ctx, func(tx *db.Tx, a *Advance, owed *debt.Debt) error {
		maySend = false // the transaction may be run more than once
		if !a.mayBeSent() || tx.Now().Sub(a.RecoverySentAt) < payment.ResendGap {
			return nil
		}
		obstacle, err := obstacleTo(ctx, tx, a, owed, available)
		if err != nil {
			return err
		}
		if obstacle != "" {
			a.wait(obstacle, nil)
			return nil
		}
		maySend = true
		a.RecoverySentAt = tx.Now()
		a.wait(ChannelWorking, nil)
		return a.reserveDebt(ctx, tx, owed)
	})
	return maySend, err
}

func obstacleTo(ctx context.Context, tx *db.Tx, a *Advance, owed *debt.Debt, available money.Fen) (WaitingCode, error) {
	paused, err := recovery.Paused(ctx, tx)
	if err != nil {
		return "", err
	}
	if paused {
		return OutflowsPaused, nil
	}
	inReview, err := owed.HasRepaymentInReview(ctx, tx)
	if err != nil {
		return "", err
	}
	if inReview {
		return RepaymentInReview, nil
	}
	refundsDue, err := db.One[money.Fen](ctx, tx, `SELECT COALESCE(SUM(r.amount), 0) FROM refunds r JOIN payments p ON p.id = r.payment_id
		WHERE r.next_query_at > 0 AND NOT r.accepted AND r.merchant_account = $1 AND p.sub_merchant = $2`, a.MerchantAccount, a.SubMerchant)
	if err != nil {
		return "", fmt.Errorf("add up the waiting refunds of sub-merchant %s: %w", a.SubMerchant, err)
	}
	// Of two that are both under way, only the later waits for the other.
	recovering, err := db.One[money.Fen](ctx, tx, `SELECT COALESCE(SUM(amount), 0) FROM refund_advances
		WHERE next_step_at > 0 AND status = 'recovering' AND sub_merchant = $1 AND id <> $2 AND (id < $2 OR $3)`, a.SubMerchant, a.ID, a.Status == Owed)
	if err != nil {
		return "", fmt.Errorf("add up the recoveries from sub-merchant %s: %w", a.SubMerchant, err)
	}
	return position{Advanced: a.Amount, Owed: owed.Remaining, Available: available, RefundsDue: refundsDue, Recovering: recovering}.obstacle(), nil
}

// saveAnswer saves the result or the error of a call.
func (t *attempt) saveAnswer(ctx context.Context, result channel.AdvanceRecovery, callErr error) error {
	return t.change(ctx, func(tx *db.Tx, a *Advance, owed *debt.Debt) error {
		if a.Status == Recovered {
			return nil
		}
		if callErr != nil {
			a.wait(ChannelError, callErr)
			return nil //nolint:nilerr // the error is saved with the advance
		}
		a.RecoveryReceipt = result.ChannelNumber
		switch result.State {
		case channel.Succeeded:
			return t.bookRecovery(ctx, tx, a, owed, result, t.actor)
		case channel.Failed:
			a.wait(RecoveryFailed, nil)
			return a.backToOwed(ctx, tx, owed)
		default:
			if a.WaitingCode == RecoveryFailed { // this answer is older than that one
				return nil
			}
			a.wait(ChannelWorking, nil)
			return a.reserveDebt(ctx, tx, owed)
		}
	})
}

// saveRefusal frees the debt, since the channel has refused the recovery and has no record of it.
func (t *attempt) saveRefusal(ctx context.Context, refusal error) error {
	sentAt := t.advance.RecoverySentAt
	return t.change(ctx, func(tx *db.Tx, a *Advance, owed *debt.Debt) error {
		if a.Status != Recovering || a.RecoveryReceipt != "" || a.RecoverySentAt.After(sentAt) {
			return nil
		}
		if channel.ClaimOf(refusal) == channel.NeedsFunds {
			a.wait(BalanceShort, nil)
		} else {
			a.wait(RecoveryRefused, refusal)
		}
		return a.backToOwed(ctx, tx, owed)
	})
}

// change runs fn on the locked advance and its locked debt, decides what follows, and saves the advance.
func (t *attempt) change(ctx context.Context, fn func(*db.Tx, *Advance, *debt.Debt) error) error {
	var changed Advance
	err := t.DB.Write(ctx, func(tx *db.Tx) (err error) {
		changed, err = lock(ctx, tx, t.advance.Number)
		if err != nil {
			return err
		}
		from := changed.Status
		owed, err := debt.Lock(ctx, tx, changed.DebtID)
		if err != nil {
			return err
		}
		if err := fn(tx, &changed, &owed); err != nil {
			return err
		}
		if err := t.schedule(ctx, tx, &changed, &owed, t.actor); err != nil {
			return err
		}
		return changed.save(ctx, tx, from)
	})
	if err != nil {
		return fmt.Errorf("follow advance %s: %w", t.advance.Number, err)
	}
	t.advance = changed
	return nil
}

// reserveDebt keeps the debt from being collected in any other way while the channel may take the money.
func (a *Advance) reserveDebt(ctx context.Context, tx *db.Tx, owed *debt.Debt) error {
	if owed.Collectable() == 0 {
		return nil
	}
	a.Status = Recovering
	return owed.Reserve(ctx, tx, owed.Collectable())
}

func (a *Advance) backToOwed(ctx context.Context, tx *db.Tx, owed *debt.Debt) error {
	if a.Status != Recovering {
		return nil
	}
	a.Status = Owed
	return owed.Reserve(ctx, tx, -owed.Reserved)
}

// wait notes why the money has not come back. That the channel has given up is never forgotten.
func (a *Advance) wait(code WaitingCode, callErr error) {
	if a.WaitingCode == RecoveryFailed {
		return
	}
	a.WaitingCode = code
	a.LastError = reason.Of(callErr)
}

func (a *Advance) stopWaiting() {
	a.WaitingCode = ""
	a.LastError = reason.Reason{}
	a.NextStepAt = time.Time{}
}
