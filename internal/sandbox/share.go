package sandbox

import (
	"cmp"
	"context"
	"errors"
	"regexp"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox/books"
)

// Shares reads a share, a release or a return from the channel's books: a line for each receiver.
func (s *Sandbox) Shares(ctx context.Context, number string) ([]Share, error) {
	return books.NamedShares(ctx, s.books, number)
}

// ShareEnding says what becomes of an open share, release or return. The zero value lets all of it succeed.
type ShareEnding struct {
	Status   Status `json:"status,omitempty" enum:"succeeded,failed" example:"failed" doc:"succeeded if left out."`
	Reason   string `json:"reason,omitempty" maxLength:"64" example:"RECEIVER_HIGH_RISK" doc:"The channel's code for a failure."`
	Receiver string `json:"receiver,omitempty" maxLength:"128" doc:"Only this account's line. Every open line if left out."`
}

// ResolveShare ends a processing share, release or return, and returns all its lines. No callback tells of it.
func (s *Sandbox) ResolveShare(ctx context.Context, number string, ending ShareEnding) ([]Share, error) {
	status := cmp.Or(ending.Status, Succeeded)
	if status != Succeeded && status != Failed {
		return nil, fault.NotOneOf("status", Succeeded, Failed)
	}
	err := s.books.Change(ctx, func(tx *books.Tx) error {
		lines, err := books.NamedShares(ctx, tx, number)
		if err != nil {
			return err
		}
		lines = lines.Where(func(line Share) bool { return ending.Receiver == "" || line.Receiver == ending.Receiver })
		open := lines.In(Processing)
		switch {
		case len(lines) == 0:
			return fault.BadField("receiver", notItsReceiver.With(reason.Text(number)))
		case len(open) == 0:
			return fault.Refuse("already_resolved", alreadyResolved.With(reason.Term(lines[0].Kind), reason.Text(lines[0].Number), reason.Term(lines[0].Status)))
		}
		for i := range open {
			open[i].Outcome, open[i].Reason = status, ending.Reason
		}
		return tx.ApplyOutcomes(ctx, open)
	})
	if errors.Is(err, books.ErrInsufficientFunds) {
		err = fault.Refuse("insufficient_funds", returnLacksFunds.With(reason.Text(number)))
	}
	if err != nil {
		return nil, err
	}
	return s.Shares(ctx, number)
}

var receiverID = regexp.MustCompile(`^[\w.+@-]{1,128}$`)

// AuthoriseReturns plays a receiver who switches 分账回退 on or off. It is on at first.
// The receiver need not have an account yet.
func (s *Sandbox) AuthoriseReturns(ctx context.Context, account string, authorised bool) error {
	if !receiverID.MatchString(account) {
		return fault.BadField("merchant", notReceiver.With())
	}
	return s.books.Change(ctx, func(tx *books.Tx) error { return tx.AuthoriseReturns(ctx, account, authorised) })
}
