package payment

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/alert"
)

// redirectionStuckAfter is how long the channel may go on calling a refund abnormal after it has taken its redirection.
const redirectionStuckAfter = 24 * time.Hour

func (d Redirection) alert(ctx context.Context, tx *db.Tx, kind alert.Kind, message reason.Reason) error {
	err := alert.Raise(ctx, tx, alert.Alert{Application: d.Application, Kind: kind, Subject: d.Number, DedupKey: string(d.Status), Message: message})
	if err != nil {
		return fmt.Errorf("alert of redirection %s: %w", d.Number, err)
	}
	return nil
}

// announce tells operators of every new redirection, so that one who steals with it is seen.
func (d Redirection) announce(ctx context.Context, tx *db.Tx) error {
	to := toMerchantsBank.With()
	if d.Card != nil {
		to = toBuyersCard.With(reason.Term(d.Card.Bank), reason.Text(d.Card.Number))
	}
	return d.alert(ctx, tx, alert.RefundRedirected,
		redirectionAsked.With(reason.Text(d.Actor), reason.Record(d.Refund), reason.Yuan(d.Amount), to, reason.Text(d.Reason)))
}

func (d Redirection) alertOfFailure(ctx context.Context, tx *db.Tx) error {
	switch d.Failure {
	case RedirectionRefused:
		return d.alert(ctx, tx, alert.PayoutStuck, refusedByChannel.With(reason.Record(d.Refund), d.ChannelMessage))
	case AbnormalAgain:
		return d.alert(ctx, tx, alert.PayoutStuck, unreachableAgain.With(reason.Record(d.Refund)))
	case WentElsewhere:
		return d.alert(ctx, tx, alert.RefundRedirected, paidElsewhere.With(reason.Record(d.Refund), d.ChannelMessage))
	default:
		return nil
	}
}

// alertIfStuck warns of an open redirection that the channel shows no sign of carrying out.
func (d Redirection) alertIfStuck(ctx context.Context, tx *db.Tx) error {
	age := tx.Now().Sub(d.CreatedAt)
	switch {
	case d.Status == RedirectionSending && age >= AlertAfter:
		return d.alert(ctx, tx, alert.PayoutStuck, notConfirmed.With(reason.Record(d.Refund), cmp.Or(d.ChannelMessage, noError.With())))
	case d.Status == RedirectionProcessing && !d.UnderWay && age >= redirectionStuckAfter:
		return d.alert(ctx, tx, alert.PayoutStuck, stillAbnormal.With(reason.Record(d.Refund)))
	default:
		return nil
	}
}
