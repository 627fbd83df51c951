package correction

import (
	"context"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/recon"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
)

// A bill can be incomplete, or the wrong file. So a correction that goes against a success in our
// books needs the channel's own answer, when it is proposed and again when it is approved.

// needsQuery reports whether a proposal goes against a record that has succeeded here.
func needsQuery(ctx context.Context, q db.Querier, d discrepancy.Discrepancy, record *recon.Record, p Proposal) (bool, error) {
	switch {
	case record == nil || p.Action == Dismiss:
		return false, nil
	case p.Action == Reverse:
		return record.Reversible(), nil
	case !recon.ContradictsRecord(d, *record):
		return false, nil
	case p.Action == Book && p.withDefaultAmount(d).Amount == -d.Cleared: // it only undoes earlier corrections
		return false, nil
	case d.Kind == discrepancy.LocalOnly:
		return true, nil
	}
	// A bill's line shows that money moved. The platform may book it, but a customer bears it only if the channel agrees.
	application, err := ApplicationFor(ctx, q, d, p)
	if err != nil {
		return false, err
	}
	return application != "", nil
}

// queryChannel asks the channel about a discrepancy's record if the proposal needs that, and otherwise returns nil.
// It runs before the correction's transaction, so that no lock is held meanwhile.
func (s *Service) queryChannel(ctx context.Context, actor, number string, p Proposal) (*payment.ChannelAnswer, error) {
	d, err := s.Discrepancies.Find(ctx, number)
	if err != nil {
		return nil, err
	}
	if d.Resolved() {
		return nil, nil
	}
	record, err := recon.RecordOf(ctx, s.DB, d)
	if err != nil {
		return nil, err
	}
	needed, err := needsQuery(ctx, s.DB, d, record, p)
	if err != nil {
		return nil, err
	}
	if !needed {
		return nil, nil
	}
	answer, err := s.Payments.QueryChannel(ctx, record.Type, record.Number, actor)
	if err != nil {
		return nil, fmt.Errorf("query %s: %w", record.Number, err)
	}
	return &answer, nil
}

// checkAnswer refuses a proposal that needs the channel's answer, unless that answer allows it.
func (t target) checkAnswer(ctx context.Context, tx *db.Tx, p Proposal, answer *payment.ChannelAnswer) error {
	needed, err := needsQuery(ctx, tx, t.Discrepancy, t.record, p)
	if err != nil {
		return err
	}
	if !needed {
		return nil
	}
	if answer == nil {
		return fault.Refuse("query_first", justChanged.With(reason.Record(t.record.Number))).About(t.record.Number)
	}
	onlyAmount := t.Kind == discrepancy.AmountMismatch && p.Action != Reverse
	return checkChannelAnswer(*answer, *t.record, onlyAmount)
}

// checkChannelAnswer returns nil if the channel says that a record did not happen as it was booked.
// Where only the amount is in doubt, a success for another amount says so too.
func checkChannelAnswer(answer payment.ChannelAnswer, record recon.Record, onlyAmount bool) error {
	switch {
	case answer.Err != nil:
		return fault.New(fault.Unavailable, "channel_unavailable", channelSilent.With(reason.Record(record.Number), reason.Of(answer.Err)))
	case answer.State == "" || answer.State == channel.Failed || answer.State == channel.Closed:
		return nil
	case answer.State == channel.Succeeded && onlyAmount && answer.Amount != record.Amount:
		return nil
	case answer.State == channel.Succeeded:
		return fault.Refuse("channel_confirmed", channelConfirms.With(reason.Term(record.Type), reason.Record(record.Number))).About(record.Number)
	case record.Type == discrepancy.Payment: // nobody has paid it; if someone does, the bill raises it again
		return nil
	default:
		return fault.Refuse("query_first", mayStillLeave.With(reason.Record(record.Number), reason.Term(answer.State))).
			About(record.Number)
	}
}
