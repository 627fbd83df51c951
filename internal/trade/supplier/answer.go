package supplier

import (
	"context"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/alert"
)

// answer is what came of a call about a withdrawal.
type answer struct {
	result  channel.WithdrawalResult // if callErr is nil
	callErr error
	refused bool // callErr is a signed, permanent refusal of a send, and a query has since found no record
}

func (a answer) notFound() bool { return channel.OutcomeOf(a.callErr) == channel.NotFound }

// unanswered reports whether the call told us nothing.
func (a answer) unanswered() bool { return a.callErr != nil && !a.notFound() && !a.refused }

// unaccepted reports whether the answer shows that the channel has moved no money under the number.
func (a answer) unaccepted() bool {
	if a.callErr != nil {
		return a.notFound()
	}
	return a.result.State == channel.Unaccepted
}

func (s *Service) query(ctx context.Context, a Account, number string) answer {
	client, err := s.client(a.MerchantAccount)
	if err != nil {
		return answer{callErr: &channel.Error{Outcome: channel.Misconfigured, Code: "NOT_SENT", Finding: reason.Of(err)}}
	}
	result, callErr := client.QueryWithdrawal(ctx, channel.Withdrawal{Number: number, SubMerchant: a.SubMerchant})
	return answer{result: result, callErr: callErr}
}

// applyAnswer returns a locked withdrawal as an answer leaves it, with the time of its next query.
func applyAnswer(ctx context.Context, tx *db.Tx, w Withdrawal, a answer) (Withdrawal, error) {
	now := tx.Now()
	answered := !a.unanswered()
	switch {
	case a.callErr == nil && w.contradicts(a.result):
		if err := reportContradiction(ctx, tx, w, a.result); err != nil {
			return w, err
		}
	case a.callErr == nil:
		w = w.withResult(a.result, now)
	case a.refused && w.AwaitsSend():
		w = w.because("", reason.Of(a.callErr)).ended(Failed, reasonOf(a.callErr), now)
	case a.notFound() && w.AcceptedAt.IsZero():
		// It keeps the reason that its last send met.
	case w.Open():
		w = w.because(reasonOf(a.callErr), reason.Of(a.callErr))
	case a.notFound():
		answered = false // the channel has had it, so this says nothing of a return
	}
	if w.Open() && w.tooOldToQuery(now) {
		w.Status = Unknown
		w.ReasonCode = TooOldToQuery
	}
	// A withdrawal that is final stays so, whoever asks about it in vain.
	if answered || !w.NextQueryAt.IsZero() {
		w.NextQueryAt = w.nextQuery(now, answered)
	}
	return w, nil
}

func reportContradiction(ctx context.Context, tx *db.Tx, w Withdrawal, r channel.WithdrawalResult) error {
	return alert.Raise(ctx, tx, alert.Alert{
		Application: w.Application, Kind: alert.SupplierWithdrawalUnexpected, Subject: w.Number, DedupKey: r.ChannelNumber + " " + string(r.State),
		Message: contradicted.With(w.described(), reason.Term(w.Status), reason.Text(r.ChannelNumber), reason.Term(r.State), reason.Yuan(r.Amount)),
	})
}
