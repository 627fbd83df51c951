package enrolment

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/audit"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/leader"
)

// EnrolmentRequest asks for a leader to be enrolled. It must never be stored or logged.
type EnrolmentRequest struct { //nolint:revive // the API's document names it, among other requests
	Reference       string `json:"reference" minLength:"1" maxLength:"64" doc:"Your own id for the enrolment, and the idempotency key." example:"enrol-7"`
	MerchantAccount string `json:"merchant_account,omitempty" maxLength:"32" doc:"The 收付通 platform. Needed only if there are several."`
	channel.EnrolmentApplication
}

// keyedFields are all that the directory sees of a request. It hashes each field alone and without a key, and a telephone number could be guessed from that.
type keyedFields struct {
	Leader          string `json:"leader"`
	MerchantAccount string `json:"merchant_account"`
}

// markOf tells one application from another. It is one keyed hash of the whole, which
// includes the pictures' media ids. Those are random and stored nowhere, so no field can be guessed from it.
func (s *Service) markOf(a channel.EnrolmentApplication) string {
	text, _ := json.Marshal(a) // it has only strings and integers
	return s.Directory.Number(idempotency.Enrolments, "", string(text))
}

// Submit sends a leader's application to WeChat, and asks at once how it stands.
// Until WeChat has it, the same reference may come again with a corrected application.
func (s *Service) Submit(ctx context.Context, caller idempotency.Caller, leaderNumber string, r EnrolmentRequest) (w idempotency.Written[Enrolment], err error) {
	l, err := leader.Find(ctx, s.DB, caller.Application, leaderNumber)
	if err != nil {
		return w, err
	}
	key, err := s.Directory.Key(idempotency.Enrolments, caller, r.Reference, keyedFields{Leader: l.Number, MerchantAccount: r.MerchantAccount})
	if err != nil {
		return w, err
	}
	w, err = idempotency.Once(ctx, s.DB, key, byID, func(tx *db.Tx, id int64) (Enrolment, error) {
		return s.create(ctx, tx, idempotency.Identity{ID: id, Number: key.Number}, caller, l, r)
	})
	if err != nil {
		return w, err
	}
	if !w.Replay {
		w.Record, err = s.send(ctx, w.Record, r.EnrolmentApplication)
		return w, err
	}
	// After an error the caller has yet to see this record, so to them it is new.
	w.Replay = w.Record.Status != NotReceived || !w.Record.wasTurnedAway()
	w.Record, err = s.submitAgain(ctx, caller, w.Record, r.EnrolmentApplication)
	return w, err
}

func (s *Service) create(
	ctx context.Context, tx *db.Tx, identity idempotency.Identity, caller idempotency.Caller, l leader.Leader, r EnrolmentRequest,
) (Enrolment, error) {
	platform, err := s.choosePlatform(r.MerchantAccount)
	if err != nil {
		return Enrolment{}, err
	}
	if err := Check(r.EnrolmentApplication, tx.Now()); err != nil {
		return Enrolment{}, err
	}
	current, _ := l.Collector(platform.name)
	e := Enrolment{
		ID: identity.ID, Number: identity.Number, Application: caller.Application, Reference: r.Reference,
		Leader: l.Number, MerchantAccount: platform.name, Replaces: current.SubMerchant,
		Actor: caller.Actor, CreatedAt: tx.Now(), UpdatedAt: tx.Now(),
	}
	e = e.beforeSend(r.EnrolmentApplication, s.markOf(r.EnrolmentApplication), tx.Now())
	e.QueryAt = e.nextQuery(tx.Now())
	if err := db.Insert(ctx, tx, "enrolments", e); err != nil {
		return e, fmt.Errorf("insert enrolment %s: %w", e.Number, err)
	}
	return e, nil
}

// submitAgain answers a reference that has been used. The application is sent only if WeChat has none.
func (s *Service) submitAgain(ctx context.Context, caller idempotency.Caller, e Enrolment, a channel.EnrolmentApplication) (_ Enrolment, err error) {
	answered := true
	if e.Status == Submitting {
		e, answered, err = s.follow(ctx, e)
		if err != nil {
			return e, err
		}
	}
	channelHasNone := e.Status == NotReceived || (e.Status == Submitting && answered)
	switch {
	case channelHasNone:
		return s.sendAgain(ctx, caller, e, a, "enrolment.resubmitted")
	case s.markOf(a) == e.SubmissionMark:
		return e, nil
	case e.Status == Submitting:
		return e, errUnanswered(e)
	default:
		return e, fault.New(fault.Conflict, "reference_conflict", referenceUsed.With(reason.Quoted(e.Reference))).About(e.Number)
	}
}

// Amend sends a whole application in place of one that WeChat has rejected or has not received.
func (s *Service) Amend(ctx context.Context, caller idempotency.Caller, number string, a channel.EnrolmentApplication) (Enrolment, error) {
	e, err := s.Find(ctx, caller.Application, number)
	if err != nil {
		return Enrolment{}, err
	}
	// WeChat may have rejected it since the last query, or may have taken an earlier copy of this amendment.
	e, _, err = s.follow(ctx, e)
	if err != nil {
		return e, err
	}
	if e.Status.TakesApplication() {
		return s.sendAgain(ctx, caller, e, a, "enrolment.amended")
	}
	mark := s.markOf(a)
	isRepeat := mark == e.AmendmentMark || (e.AmendmentMark == "" && mark == e.SubmissionMark)
	if isRepeat {
		return e, nil
	}
	return e, cannotSend(e)
}

func errUnanswered(e Enrolment) error {
	return fault.New(fault.Unavailable, "enrolment_unanswered", earlierUnanswered.With()).About(e.Number)
}

func cannotSend(e Enrolment) error {
	return fault.Refuse("wrong_status", takesNoApplication.With(reason.Record(e.Number), reason.Term(e.Status)))
}

func (s *Service) sendAgain(ctx context.Context, caller idempotency.Caller, e Enrolment, a channel.EnrolmentApplication, action string) (Enrolment, error) {
	if err := Check(a, s.DB.Clock().Now()); err != nil {
		return e, err
	}
	mark := s.markOf(a)
	sending := false
	e, err := s.update(ctx, e.ID, func(tx *db.Tx, before Enrolment) (Enrolment, error) {
		sending = before.Status == Submitting || before.Status.TakesApplication()
		isCopy := mark == before.SubmissionMark || mark == before.AmendmentMark
		if !sending && isCopy {
			return before, nil // another copy of this request has overtaken it
		}
		if !sending {
			return before, cannotSend(before)
		}
		if !isCopy && before.mayBeArriving(tx.Now()) {
			return before, errUnanswered(before)
		}
		after := before.beforeSend(a, mark, tx.Now())
		return after, audit.Write(ctx, tx, audit.Change{Actor: caller.Actor, Action: action, Subject: before.Number}, &before, &after)
	})
	if err != nil {
		return e, err
	}
	if !sending {
		return e, nil
	}
	return s.send(ctx, e, a)
}

// send makes the call, and then queries, whatever the answer was. The query brings the links, and finds an
// application whose answer was lost, or which WeChat had before a backup was restored.
func (s *Service) send(ctx context.Context, e Enrolment, a channel.EnrolmentApplication) (Enrolment, error) {
	platform, err := s.platform(e.MerchantAccount)
	if err != nil {
		return e, err
	}
	sendErr := platform.SubmitEnrolment(ctx, e.Number, a)
	e, err = s.update(ctx, e.ID, func(_ *db.Tx, e Enrolment) (Enrolment, error) { return e.afterSend(sendErr), nil })
	if err != nil {
		return e, err
	}
	e, _, err = s.follow(ctx, e)
	if err != nil {
		return e, err
	}
	refusal := refusalOf(sendErr, theApplication.With())
	if refusal != nil && e.Status.TakesApplication() {
		return e, refusal.About(e.Number)
	}
	return e, nil
}
