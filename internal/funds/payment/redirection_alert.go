package payment

import (
	"context"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/alert"
)

// redirectionStuckAfter is how long the channel may go on calling a refund abnormal after it has taken its redirection.
const redirectionStuckAfter = 24 * time.Hour

func (d Redirection) alert(ctx context.Context, tx *db.Tx, kind alert.Kind, message string) error {
	err := alert.Raise(ctx, tx, alert.Alert{Application: d.Application, Kind: kind, Subject: d.Number, DedupKey: string(d.Status), Message: fault.English(message)})
	if err != nil {
		return fmt.Errorf("alert of redirection %s: %w", d.Number, err)
	}
	return nil
}

// announce tells operators of every new redirection, so that one who steals with it is seen.
func (d Redirection) announce(ctx context.Context, tx *db.Tx) error {
	to := "the merchant's bank account"
	if d.Card != nil {
		to = fmt.Sprintf("the %s card %s", d.Card.Bank, d.Card.Number)
	}
	return d.alert(ctx, tx, alert.RefundRedirected,
		fmt.Sprintf("%s asked for refund %s of %s to go to %s: %s", d.Actor, d.Refund, d.Amount.Display(), to, d.Reason))
}

func (d Redirection) alertOfFailure(ctx context.Context, tx *db.Tx) error {
	switch d.Failure {
	case RedirectionRefused:
		return d.alert(ctx, tx, alert.PayoutStuck, fmt.Sprintf("WeChat refused to redirect refund %s: %s", d.Refund, d.ChannelMessage))
	case AbnormalAgain:
		return d.alert(ctx, tx, alert.PayoutStuck, fmt.Sprintf("Refund %s could not reach that account either. Redirect it again.", d.Refund))
	case WentElsewhere:
		return d.alert(ctx, tx, alert.RefundRedirected,
			fmt.Sprintf("Refund %s went to %s, and not where this redirection said. Find out who did that at WeChat.", d.Refund, d.ChannelMessage))
	default:
		return nil
	}
}

// alertIfStuck warns of an open redirection that the channel shows no sign of carrying out.
func (d Redirection) alertIfStuck(ctx context.Context, tx *db.Tx) error {
	const remedy = " Wait, or abandon this redirection and make another."
	age := tx.Now().Sub(d.CreatedAt)
	switch {
	case d.Status == RedirectionSending && age >= AlertAfter:
		return d.alert(ctx, tx, alert.PayoutStuck,
			fmt.Sprintf("WeChat has not confirmed the redirection of refund %s. The last call met: %s.", d.Refund, d.ChannelMessage)+remedy)
	case d.Status == RedirectionProcessing && !d.UnderWay && age >= redirectionStuckAfter:
		return d.alert(ctx, tx, alert.PayoutStuck,
			fmt.Sprintf("WeChat took the redirection of refund %s a day ago, and still calls the refund abnormal.", d.Refund)+remedy)
	default:
		return nil
	}
}
