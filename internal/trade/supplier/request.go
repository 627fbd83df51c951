package supplier

import (
	"context"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/leader"
)

// WithdrawalRequest asks for part or all of a supplier's available balance to be paid to their own bank account.
type WithdrawalRequest struct {
	Leader      string    `json:"-" key:"leader"`
	Reference   string    `json:"reference" minLength:"1" maxLength:"64" doc:"Your own id for the withdrawal, and the idempotency key." example:"cash-0001"`
	Amount      money.Fen `json:"amount" minimum:"1" maximum:"80000000000" example:"794000"`
	SubMerchant string    `json:"sub_merchant,omitempty" pattern:"^[0-9]{1,32}$" doc:"Needed only if the leader has several, or for one that they no longer collect through."`
	Remark      string    `json:"remark,omitempty" maxLength:"56" doc:"The supplier sees it at WeChat Pay."`
}

// Withdraw records a withdrawal and sends it.
//
// It first asks the channel about the number, because a restore may have lost the first copy of this request. What the
// channel already has is recorded, whatever the rules would now say. If the channel does not answer, nothing is recorded.
func (s *Service) Withdraw(ctx context.Context, caller idempotency.Caller, r WithdrawalRequest) (idempotency.Written[Withdrawal], error) {
	var none idempotency.Written[Withdrawal]
	key, err := s.Directory.Key(idempotency.SupplierWithdrawals, caller, r.Reference, r)
	if err != nil {
		return none, err
	}
	l, err := leader.Find(ctx, s.DB, caller.Application, r.Leader)
	if err != nil {
		return none, err
	}
	ctx, cancel := payment.Detach(ctx)
	defer cancel()
	taken, err := idempotency.FindTaken(ctx, s.DB, []string{key.Number})
	if err != nil {
		return none, err
	}
	var found findings
	var refusal error
	if !taken.Has(key.Number) {
		found, refusal = s.askBeforeWithdrawing(ctx, l, key.Number, r)
	}

	written, err := idempotency.Once(ctx, s.DB, key, byID, func(tx *db.Tx, id int64) (Withdrawal, error) {
		// A refusal counts only now that the key is known to be free, since a copy of this request may have got ahead.
		if refusal != nil {
			return Withdrawal{}, refusal
		}
		if found.queried.notFound() {
			if err := checkRequest(ctx, tx, l, r.Amount, found.balance); err != nil {
				return Withdrawal{}, err
			}
		}
		return insert(ctx, tx, Withdrawal{
			ID: id, Number: key.Number, Application: l.Application, Reference: r.Reference, LeaderID: l.ID, Leader: l.Number,
			MerchantAccount: found.account.MerchantAccount, SubMerchant: found.account.SubMerchant, Amount: r.Amount, Remark: r.Remark,
			Actor: caller.Actor,
		})
	})
	if err != nil {
		return none, err
	}
	if written.Replay {
		return written, nil
	}
	written.Record, err = s.proceed(ctx, written.Record, found.queried, found.balance)
	return written, err
}

// findings are what the channel says before a withdrawal is recorded.
type findings struct {
	account Account
	queried answer  // about the number: a result, or "not found"
	balance Balance // only if the number was not found
}

func (s *Service) askBeforeWithdrawing(ctx context.Context, l leader.Leader, number string, r WithdrawalRequest) (findings, error) {
	accounts, err := s.Accounts(ctx, l)
	if err != nil {
		return findings{}, err
	}
	chosen, err := chooseAccount(accounts, r.SubMerchant)
	if err != nil {
		return findings{}, err
	}
	found, err := s.findNumber(ctx, number, chosen, accounts)
	if err != nil {
		return findings{}, err
	}
	if !found.queried.notFound() {
		if found.queried.result.Amount != r.Amount {
			why := usedAtChannel.With(reason.Quoted(r.Reference), reason.Yuan(found.queried.result.Amount))
			return findings{}, fault.New(fault.Conflict, "reference_conflict", why).On("amount")
		}
		return found, nil
	}
	balance, callErr := s.queryBalance(ctx, chosen)
	if callErr != nil {
		return findings{}, callFault(callErr)
	}
	found.balance = balance
	return found, nil
}

// findNumber looks for a number in all of a leader's accounts. A number guards only
// within one sub-merchant, and the leader may have had another when it was first sent.
func (s *Service) findNumber(ctx context.Context, number string, chosen Account, accounts []Account) (findings, error) {
	atChosen := findings{account: chosen, queried: s.query(ctx, chosen, number)}
	if atChosen.queried.unanswered() {
		return findings{}, callFault(atChosen.queried.callErr)
	}
	if !atChosen.queried.notFound() {
		return atChosen, nil
	}
	others := slices.DeleteFunc(slices.Clone(accounts), func(a Account) bool { return a == chosen })
	for _, other := range others {
		queried := s.query(ctx, other, number)
		if queried.callErr == nil {
			return findings{account: other, queried: queried}, nil
		}
		// The channel refuses to speak of a sub-merchant that has left the platform.
		if queried.unanswered() && channel.OutcomeOf(queried.callErr) != channel.Rejected {
			return findings{}, callFault(queried.callErr)
		}
	}
	return atChosen, nil
}

// checkRequest refuses a withdrawal that the leader may not make, or that the balance does not cover.
func checkRequest(ctx context.Context, tx *db.Tx, l leader.Leader, amount money.Fen, balance Balance) error {
	if err := lockAccount(ctx, tx, balance.SubMerchant); err != nil {
		return err
	}
	sharers, err := holdersOf(ctx, tx, balance.SubMerchant)
	if err != nil {
		return err
	}
	stop, err := sharers.obstacle(ctx, tx, l.Application, tx.Now())
	if err != nil {
		return err
	}
	if stop.code != "" {
		return stop.refusal()
	}
	others, err := claimed(ctx, tx, balance, 0)
	if err != nil {
		return err
	}
	free := max(balance.Available-others, 0)
	if amount > free {
		why := tooLittleAtChannel.With(reason.Yuan(balance.Available), reason.Yuan(others), reason.Yuan(free))
		return fault.Refuse("insufficient_funds", why).Short(amount, free).On("amount")
	}
	return nil
}
