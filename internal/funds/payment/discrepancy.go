package payment

import (
	"context"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
)

// newDiscrepancy describes a disagreement between a record, as h shows it, and what its channel says.
func (t table[T, P]) newDiscrepancy(h Header, kind discrepancy.Kind, theirs *discrepancy.Side, cause reason.Reason) discrepancy.Discrepancy {
	return discrepancy.Discrepancy{
		Kind:            kind,
		Channel:         h.Channel,
		MerchantAccount: h.MerchantAccount,
		RecordType:      discrepancy.RecordType(t.noun),
		Record:          h.Number,
		Ours:            &discrepancy.Side{Status: string(h.Status), Amount: h.Amount, Number: h.Number},
		Theirs:          theirs,
		Cause:           cause,
	}
}

// channelSide is a channel's result, in the form that a discrepancy shows.
func channelSide(state channel.State, amount money.Fen, channelNumber string) *discrepancy.Side {
	return &discrepancy.Side{Status: string(state), Amount: amount, Number: channelNumber}
}

func (s *Service) raiseDiscrepancy(ctx context.Context, tx *db.Tx, d discrepancy.Discrepancy) error {
	if err := s.Discrepancies.Raise(ctx, tx, d); err != nil {
		return fmt.Errorf("raise a discrepancy about %s: %w", d.Record, err)
	}
	return nil
}

// repairDiscrepancies closes a record's open discrepancies of the given kinds, with a note that says why.
func (s *Service) repairDiscrepancies(ctx context.Context, tx *db.Tx, number string, note reason.Reason, kinds ...discrepancy.Kind) error {
	if err := s.Discrepancies.Repair(ctx, tx, number, note, kinds...); err != nil {
		return fmt.Errorf("repair the discrepancies of %s: %w", number, err)
	}
	return nil
}
