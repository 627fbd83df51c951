package payment

import (
	"context"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
)

var onlyWithheldWait = reason.Define("payment.only_withheld_wait",
	"no withdrawal can be listed: the accounts of {withdrawals} are suspended or on the block list; lift that, or reject them",
	"没有可列入清单的提现：{withdrawals} 的账户已暂停或命中黑名单，请先解除限制，或驳回这些提现")

// maxNamed is the most withdrawals that a refusal names.
const maxNamed = 10

// LeftOff returns the approved withdrawals that are older than a list, and still on none because their accounts are suspended or blocked.
func (s *Service) LeftOff(ctx context.Context, list PaymentList) (withheld []Withheld, err error) {
	err = s.DB.Write(ctx, func(tx *db.Tx) error {
		withheld, err = s.leftOff(ctx, tx, list.Application, list.CreatedAt)
		return err
	})
	return withheld, err
}

func (s *Service) leftOff(ctx context.Context, tx *db.Tx, application string, listedAt time.Time) ([]Withheld, error) {
	// The first condition lets the planner use the partial index.
	waiting, err := db.All[Withdrawal](ctx, tx, withdrawals.query+`
		WHERE r.status IN ('review', 'created') AND r.status = 'created' AND r.channel = 'manual' AND r.application = $1 AND r.created_at <= $2
		ORDER BY r.id LIMIT $3`, application, listedAt, maxListed)
	if err != nil {
		return nil, fmt.Errorf("find the unlisted withdrawals: %w", err)
	}
	if len(waiting) == 0 {
		return nil, nil
	}
	_, withheld, err := s.splitPayable(ctx, tx, waiting)
	return withheld, err
}

// refuseIfOnlyWithheld explains an empty list by the withdrawals that it had to leave off, if there are any.
func (s *Service) refuseIfOnlyWithheld(ctx context.Context, tx *db.Tx, list PaymentList) error {
	withheld, err := s.leftOff(ctx, tx, list.Application, tx.Now())
	if err != nil {
		return err
	}
	if len(withheld) == 0 {
		return nil
	}
	named := reason.Each(func(w Withheld) reason.Reason { return reason.Record(w.Withdrawal) }, withheld[:min(len(withheld), maxNamed)])
	return fault.Refuse("nothing_to_list", onlyWithheldWait.With(named))
}
