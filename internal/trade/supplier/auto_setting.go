package supplier

import (
	"context"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/audit"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/leader"
)

// AutoWithdrawalTerms say whether, and above what, a supplier's balance is withdrawn for them each day.
type AutoWithdrawalTerms struct {
	Enabled bool      `json:"enabled"`
	Reserve money.Fen `json:"reserve" required:"false" minimum:"0" maximum:"80000000000" doc:"What stays in the balance for later refunds, besides what open refunds and debts to the platform need." example:"50000"`
	Minimum money.Fen `json:"minimum" required:"false" minimum:"0" maximum:"80000000000" doc:"A smaller amount waits for another day." example:"10000"`
}

// AutoWithdrawal (自动提现) is a supplier's setting, and what came of its last run. The zero value is off.
type AutoWithdrawal struct {
	LeaderID int64 `json:"-"`
	AutoWithdrawalTerms
	LastRunAt      time.Time     `json:"last_run_at,omitzero"`
	LastCode       ReasonCode    `json:"last_code,omitempty" doc:"Why the last run withdrew nothing: one of a withdrawal's reason codes, or no_sub_merchant." example:"nothing_spare"`
	ChannelMessage reason.Reason `json:"channel_message,omitzero"`
	SearchedTo     time.Time     `json:"-"` // no automatic withdrawal from before this time is unknown to us
	NextRunAt      time.Time     `json:"next_run_at,omitzero"`
}

// loadSetting loads a leader's setting. The lock clause is empty or " FOR UPDATE".
func loadSetting(ctx context.Context, q db.Querier, leaderID int64, lockClause string) (AutoWithdrawal, error) {
	setting, err := db.One[AutoWithdrawal](ctx, q, db.Select[AutoWithdrawal]("auto_withdrawals")+" WHERE leader_id = $1"+lockClause, leaderID)
	if db.OrMissing(err, nil) != nil {
		return setting, fmt.Errorf("load the automatic withdrawal of leader %d: %w", leaderID, err)
	}
	return setting, nil
}

// AutoWithdrawal reads a leader's setting.
func (s *Service) AutoWithdrawal(ctx context.Context, application, leaderNumber string) (AutoWithdrawal, error) {
	l, err := leader.Find(ctx, s.DB, application, leaderNumber)
	if err != nil {
		return AutoWithdrawal{}, err
	}
	return loadSetting(ctx, s.DB, l.ID, "")
}

// SetAutoWithdrawal replaces a leader's terms. New terms that are enabled run at once, unless today has had its withdrawal.
func (s *Service) SetAutoWithdrawal(ctx context.Context, caller idempotency.Caller, leaderNumber string, terms AutoWithdrawalTerms) (AutoWithdrawal, error) {
	l, err := leader.Find(ctx, s.DB, caller.Application, leaderNumber)
	if err != nil {
		return AutoWithdrawal{}, err
	}
	accounts, err := s.Accounts(ctx, l)
	if err != nil {
		return AutoWithdrawal{}, err
	}
	if terms.Enabled && len(present(accounts)) == 0 {
		return AutoWithdrawal{}, fault.Refuse(codeNoSubMerchant, NoSubMerchant.Reason())
	}
	return s.updateSetting(ctx, l, func(tx *db.Tx, setting *AutoWithdrawal) error {
		before := setting.AutoWithdrawalTerms
		if terms == before {
			return nil
		}
		setting.AutoWithdrawalTerms = terms
		setting.NextRunAt = time.Time{}
		if terms.Enabled {
			setting.NextRunAt = tx.Now()
		}
		return audit.Write(ctx, tx, audit.Change{Actor: caller.Actor, Action: "auto_withdrawal.changed", Subject: l.Number}, &before, &terms)
	})
}

func (s *Service) updateSetting(ctx context.Context, l leader.Leader, change func(*db.Tx, *AutoWithdrawal) error) (setting AutoWithdrawal, err error) {
	err = s.DB.Write(ctx, func(tx *db.Tx) error {
		if err := db.InsertNew(ctx, tx, "auto_withdrawals", AutoWithdrawal{LeaderID: l.ID, SearchedTo: l.CreatedAt}); err != nil {
			return fmt.Errorf("insert the automatic withdrawal of leader %s: %w", l.Number, err)
		}
		setting, err = loadSetting(ctx, tx, l.ID, " FOR UPDATE")
		if err != nil {
			return err
		}
		if err := change(tx, &setting); err != nil {
			return err
		}
		if err := db.Update(ctx, tx, "auto_withdrawals", setting, "leader_id"); err != nil {
			return fmt.Errorf("save the automatic withdrawal of leader %s: %w", l.Number, err)
		}
		return nil
	})
	return setting, err
}
