package enrolment

import (
	"context"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/alert"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/event"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/leader"
)

// silenceAlertAfter is how long WeChat may leave queries unanswered before operators are told.
const silenceAlertAfter = time.Hour

// update locks an enrolment, and saves what step makes of it, with all that follows from that.
func (s *Service) update(ctx context.Context, id int64, step func(*db.Tx, Enrolment) (Enrolment, error)) (after Enrolment, err error) {
	err = s.DB.Write(ctx, func(tx *db.Tx) error {
		before, err := db.One[Enrolment](ctx, tx, selectEnrolments+" WHERE id = $1 FOR UPDATE", id)
		if err != nil {
			return fmt.Errorf("lock enrolment %d: %w", id, err)
		}
		after, err = step(tx, before)
		if err != nil {
			return err
		}
		after, err = save(ctx, tx, before, after)
		return err
	})
	return after, err
}

func save(ctx context.Context, tx *db.Tx, before, e Enrolment) (Enrolment, error) {
	if e.Status == Finished && before.Status != Finished {
		enrolled := leader.Enrolled{
			Collector: leader.Collector{MerchantAccount: e.MerchantAccount, SubMerchant: e.SubMerchant},
			Enrolment: e.Number,
			Replaces:  e.Replaces,
		}
		adopted, err := leader.AdoptEnrolled(ctx, tx, idempotency.Caller{Application: e.Application, Actor: e.Actor}, e.Leader, enrolled)
		if err != nil {
			return e, err
		}
		if !adopted {
			e.ReasonCode = OtherSubMerchant
		}
	}
	hasNews := e.differsFrom(before)
	if hasNews || !e.SentAt.Equal(before.SentAt) {
		e.Revision++
		e.UpdatedAt = tx.Now()
	}
	e.QueryAt = e.nextQuery(tx.Now())
	if err := db.Advance(ctx, tx, "enrolments", machine, before.Status, e); err != nil {
		return e, fmt.Errorf("save enrolment %s: %w", e.Number, err)
	}
	if hasNews {
		eventType := event.Type("enrolment." + e.Status)
		if e.Status == before.Status {
			eventType = "enrolment.updated"
		}
		if err := event.Emit(ctx, tx, e.Application, eventType, e); err != nil {
			return e, err
		}
	}
	a, needed := alertFor(before, e, tx.Now())
	if !needed {
		return e, nil
	}
	return e, alert.Raise(ctx, tx, a)
}

// alertFor returns what operators must be told of an enrolment that has just been saved.
func alertFor(before, e Enrolment, now time.Time) (a alert.Alert, needed bool) {
	a = alert.Alert{Application: e.Application, Kind: alert.EnrolmentStuck, Subject: e.Number, DedupKey: fmt.Sprint(e.ReasonCode, " ", e.Revision)}
	moved := e.Status != before.Status
	silentFor := min(now.Sub(e.AnsweredAt), now.Sub(e.SentAt))
	switch {
	case moved && e.Status == Rejected:
		a.Kind = alert.EnrolmentRejected
		a.Message = alertRejected.With(e.countRejections())
	case moved && (e.Status == Frozen || e.Status == Cancelled):
		a.Kind = alert.EnrolmentRejected
		a.Message = alertEnded.With(reason.Term(e.Status), e.countRejections())
	case e.ReasonCode == Lost:
		a.Message = alertLost.With(reason.Quoted(e.Reference))
	case e.ReasonCode == AmendmentUnconfirmed && e.AnsweredAt.Sub(e.SentAt) >= arrivalTime:
		a.Message = alertAmendmentLost.With()
	case e.ReasonCode == NotPermitted:
		a.Message = alertNotPermitted.With(reason.Text(e.MerchantAccount), e.ChannelMessage)
	case e.ReasonCode == Unanswered && !e.Status.TakesApplication() && silentFor >= silenceAlertAfter:
		a.Message = alertSilence.With(e.ChannelMessage)
	case e.ReasonCode == OtherSubMerchant:
		a.Message = alertNotAdopted.With(reason.Text(e.SubMerchant), reason.Record(e.Leader))
	default:
		return a, false
	}
	return a, true
}

// countRejections gives no more than a count, since an alert leaves the service and a reviewer's words may name a person.
func (e Enrolment) countRejections() reason.Reason {
	if len(e.Rejections) == 0 {
		return reason.Reason{}
	}
	return rejectedItems.With(reason.Count(len(e.Rejections)))
}

// CountOpen returns how many enrolments through a merchant account WeChat has yet to decide.
func CountOpen(ctx context.Context, q db.Querier, merchantAccount string) (int, error) {
	count, err := db.One[int](ctx, q, `SELECT COUNT(*) FROM enrolments
		WHERE query_at > 0 AND status NOT IN ('rejected', 'not_received') AND merchant_account = $1`, merchantAccount)
	if err != nil {
		return 0, fmt.Errorf("count the open enrolments of merchant account %s: %w", merchantAccount, err)
	}
	return count, nil
}
