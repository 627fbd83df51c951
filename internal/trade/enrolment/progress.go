package enrolment

import (
	"cmp"
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
)

// This file decides what WeChat's answers do to an enrolment. It has no effects.

const (
	// arrivalTime is how long after a send WeChat may still be taking the application in.
	arrivalTime = time.Minute
	// dormantFor is how long an enrolment that waits for a new application is still asked about. It can move
	// without our knowing, as when an amendment's answer is lost or a backup is restored. WeChat cancels it after that time.
	dormantFor = 31 * 24 * time.Hour
)

// sendRefusals has the outcomes of a send which mean that WeChat has not taken the application.
var sendRefusals = map[channel.Outcome]ReasonCode{
	channel.Rejected:      Refused,
	channel.Misconfigured: NotPermitted,
	channel.Throttled:     Throttled,
}

// wasTurnedAway reports whether the last send was answered with an error.
func (e Enrolment) wasTurnedAway() bool {
	return e.ReasonCode == Refused || e.ReasonCode == NotPermitted || e.ReasonCode == Throttled
}

// mayBeArriving reports whether WeChat may yet take in the last send, and so would ignore another application.
func (e Enrolment) mayBeArriving(now time.Time) bool {
	unanswered := e.Status == Submitting || e.ReasonCode == AmendmentUnconfirmed
	return unanswered && now.Sub(e.SentAt) < arrivalTime
}

func (e Enrolment) withReason(code ReasonCode, err error) Enrolment {
	e.ReasonCode = code
	e.ChannelMessage = reason.Of(err)
	return e
}

// beforeSend is what is committed before an application is sent, so that a crash leaves something to follow.
func (e Enrolment) beforeSend(a channel.EnrolmentApplication, mark string, now time.Time) Enrolment {
	e.OrganizationType = a.OrganizationType
	e.ShortName = a.ShortName
	e.SentAt = now
	if e.Status == Rejected {
		e.AmendmentMark = mark
		return e.withReason(AmendmentUnconfirmed, nil)
	}
	e.Status = Submitting
	e.SubmissionMark = mark
	return e.withReason("", nil)
}

// afterSend applies the answer to a submission or an amendment.
func (e Enrolment) afterSend(err error) Enrolment {
	if e.Status != Submitting && !e.Status.TakesApplication() {
		return e // a query has got further already
	}
	if err == nil {
		e.Status = Checking
		e.Rejections = nil
		return e.withReason("", nil)
	}
	code, refused := sendRefusals[channel.OutcomeOf(err)]
	if !refused {
		return e.withReason(cmp.Or(e.ReasonCode, Unanswered), err)
	}
	if e.Status == Submitting {
		e.Status = NotReceived
	}
	return e.withReason(code, err)
}

// afterQuery applies WeChat's record of the application.
func (e Enrolment) afterQuery(state channel.EnrolmentState, now time.Time) Enrolment {
	// What became of the last send still matters while WeChat goes on showing the application as rejected.
	aboutSend := e.wasTurnedAway() || e.ReasonCode == AmendmentUnconfirmed
	e.Status = Status(state.Stage)
	if e.Status != Rejected || !aboutSend {
		e = e.withReason("", nil)
	}
	e.ChannelNumber = state.ChannelNumber
	e.SubMerchant = state.SubMerchant
	e.Signed = state.Signed
	e.SignURL = state.SignURL
	e.VerifyURL = state.VerifyURL
	e.Remittance = state.Remittance
	e.Rejections = state.Rejections
	e.AnsweredAt = now
	return e
}

// afterFailedQuery applies a query's error. The query began at askedAt.
func (e Enrolment) afterFailedQuery(err error, askedAt time.Time) Enrolment {
	notFound := channel.OutcomeOf(err) == channel.NotFound
	mayStillArrive := askedAt.Before(e.SentAt.Add(arrivalTime))
	switch {
	case notFound && mayStillArrive:
		return e
	case notFound && e.Status == Submitting:
		e.Status = NotReceived
		return e.withReason(Lost, nil)
	case e.ReasonCode == "" || e.ReasonCode == Unanswered:
		return e.withReason(Unanswered, err)
	default:
		return e
	}
}

// differsFrom reports whether the seller would see news. A link counts by its presence, since its text may change with every query.
func (e Enrolment) differsFrom(earlier Enrolment) bool {
	return e.Status != earlier.Status ||
		e.Signed != earlier.Signed ||
		(e.SignURL == "") != (earlier.SignURL == "") ||
		(e.VerifyURL == "") != (earlier.VerifyURL == "") ||
		!slices.Equal(e.Rejections, earlier.Rejections)
}

// nextQuery is when WeChat is next asked, or the zero time. The wait is a tenth of the time since the last news.
func (e Enrolment) nextQuery(now time.Time) time.Time {
	quiet := now.Sub(e.UpdatedAt)
	switch {
	case e.Status.Final():
		return time.Time{}
	case !e.Status.TakesApplication():
		return now.Add(min(max(quiet/10, 5*time.Second), 30*time.Minute))
	case quiet < dormantFor:
		return now.Add(min(max(quiet/10, time.Minute), 6*time.Hour))
	default:
		return time.Time{}
	}
}
