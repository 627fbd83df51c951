// Package enrolment makes a supplier a sub-merchant of the platform at WeChat (二级商户进件).
//
// An application passes through to WeChat, and only its progress is stored. So nothing here can send
// one again: if WeChat has not received it, the record says so, and the caller must send it once more.
package enrolment

import (
	"context"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
)

// Service submits and follows enrolments.
type Service struct {
	DB        *db.DB
	Directory *idempotency.Directory
	Merchants func() []payment.Merchant // the merchant accounts as they are now
}

// Status is where an enrolment stands.
type Status string

// The statuses. All but the first two are WeChat's.
const (
	Submitting         Status = "submitting"   // it is not known yet whether WeChat has the application
	NotReceived        Status = "not_received" // WeChat has no application of this number
	Checking                  = Status(channel.EnrolmentChecking)
	AwaitsVerification        = Status(channel.EnrolmentAwaitsVerification)
	Auditing                  = Status(channel.EnrolmentAuditing)
	AwaitsSignature           = Status(channel.EnrolmentAwaitsSignature)
	Rejected                  = Status(channel.EnrolmentRejected)
	Finished                  = Status(channel.EnrolmentFinished)
	Frozen                    = Status(channel.EnrolmentFrozen)
	Cancelled                 = Status(channel.EnrolmentCancelled)
)

// atChannel may follow one another in any order: WeChat reviews, verifies and signs side by side, and a query can miss a step.
var atChannel = []Status{Checking, AwaitsVerification, Auditing, AwaitsSignature, Rejected, Finished, Frozen, Cancelled}

var machine = db.Machine[Status]{
	Submitting:         append([]Status{NotReceived}, atChannel...),
	NotReceived:        append([]Status{Submitting}, atChannel...),
	Checking:           atChannel,
	AwaitsVerification: atChannel,
	Auditing:           atChannel,
	AwaitsSignature:    atChannel,
	Rejected:           atChannel,
}

// Final reports whether nothing more will happen.
func (s Status) Final() bool { return machine.Final(s) }

// TakesApplication reports whether the enrolment waits for an application to be sent again.
func (s Status) TakesApplication() bool { return s == Rejected || s == NotReceived }

// ReasonCode says what is wrong with an enrolment, besides its status.
type ReasonCode string

// The reasons.
const (
	Unanswered           ReasonCode = "unanswered"            // the last call to WeChat got no usable answer
	Lost                 ReasonCode = "lost"                  // the application never reached WeChat
	Refused              ReasonCode = "refused"               // WeChat found a mistake in what was last sent
	NotPermitted         ReasonCode = "not_permitted"         // the merchant account may not enrol
	Throttled            ReasonCode = "throttled"             // WeChat asked for it to be sent later
	AmendmentUnconfirmed ReasonCode = "amendment_unconfirmed" // WeChat has not shown that it has the last amendment
	OtherSubMerchant     ReasonCode = "other_sub_merchant"    // it has finished, but the leader had meanwhile been given another
)

// Enrolment (进件申请单) is the progress of one application.
type Enrolment struct {
	ID               int64                    `json:"-"`
	Number           string                   `json:"number" doc:"WeChat gets it as out_request_no." example:"EN5C0XH7K3W9QA4TB6NR1E2M8V"`
	Application      string                   `json:"-"`
	Reference        string                   `json:"reference" example:"enrol-7"`
	Leader           string                   `json:"leader" example:"LD2M8V5C0XH7K3W9QA4TB6NR1E"`
	MerchantAccount  string                   `json:"merchant_account" example:"wechat-partner"`
	OrganizationType channel.OrganizationType `json:"organization_type" example:"2401"`
	ShortName        string                   `json:"merchant_shortname" example:"赣南果园"`
	Status           Status                   `json:"status" enum:"submitting,not_received,checking,awaits_verification,auditing,awaits_signature,rejected,finished,frozen,cancelled"`
	ChannelNumber    string                   `json:"channel_number,omitempty" doc:"WeChat's applyment_id."`
	SubMerchant      string                   `json:"sub_merchant,omitempty" doc:"It can show before the status is finished, and cannot collect until then." example:"1900000109"`
	Replaces         string                   `json:"replaces,omitempty" doc:"The leader's sub_merchant when this was submitted, whose place the new one takes."`
	Signed           bool                     `json:"signed"`
	SignURL          string                   `json:"sign_url,omitempty" doc:"Show it as a QR code. The application's contact opens it in WeChat, and signs."`
	VerifyURL        string                   `json:"verify_url,omitempty" doc:"Show it as a QR code. The legal representative opens it in WeChat, instead of making the remittance."`
	Remittance       *channel.Remittance      `json:"remittance,omitempty"`
	Rejections       []channel.Rejection      `json:"rejections,omitempty" doc:"Why it is rejected or frozen."`
	ReasonCode       ReasonCode               `json:"reason_code,omitempty" enum:"unanswered,lost,refused,not_permitted,throttled,amendment_unconfirmed,other_sub_merchant"`
	ChannelMessage   reason.Reason            `json:"channel_message,omitzero" doc:"The error behind reason_code."`
	SubmissionMark   string                   `json:"-"` // see Service.markOf
	AmendmentMark    string                   `json:"-"`
	Revision         int64                    `json:"-"` // rises with each send and each change, so that an overtaken answer can be dropped
	SentAt           time.Time                `json:"-"`
	AnsweredAt       time.Time                `json:"answered_at,omitzero" doc:"When WeChat last said how it stands."`
	QueryAt          time.Time                `json:"-"`
	Actor            string                   `json:"actor" example:"key:3fk9x2qa"`
	CreatedAt        time.Time                `json:"created_at"`
	UpdatedAt        time.Time                `json:"updated_at"`
}

var selectEnrolments = db.Select[Enrolment]("enrolments")

func byID(ctx context.Context, q db.Querier, id int64) (Enrolment, error) {
	e, err := db.One[Enrolment](ctx, q, selectEnrolments+" WHERE id = $1", id)
	if err != nil {
		return e, fmt.Errorf("load enrolment %d: %w", id, err)
	}
	return e, nil
}

// Find loads one of an application's enrolments.
func (s *Service) Find(ctx context.Context, application, number string) (Enrolment, error) {
	e, err := db.One[Enrolment](ctx, s.DB, selectEnrolments+idempotency.ByNumber("enrolments")+" AND application = $2", number, application)
	if err != nil {
		return e, db.OrMissing(fmt.Errorf("load enrolment %s: %w", number, err), fault.Missing("enrolment", number))
	}
	return e, nil
}

// Filter narrows a list of enrolments.
type Filter struct {
	Reference string `query:"reference"`
	Leader    string `query:"leader"`
	Status    Status `query:"status" enum:"submitting,not_received,checking,awaits_verification,auditing,awaits_signature,rejected,finished,frozen,cancelled"`
}

// List lists an application's enrolments.
func (s *Service) List(ctx context.Context, application string, f Filter, paging db.Paging) (db.Page[Enrolment], error) {
	filter := db.Filter{}.And("application = ?", application).If("leader = ?", f.Leader).If("status = ?", f.Status)
	if f.Reference != "" {
		filter = idempotency.WithNumbers(filter, "enrolments", s.Directory.Number(idempotency.Enrolments, application, f.Reference))
	}
	return db.Listing[Enrolment]{
		Select: selectEnrolments, Time: "created_at", ID: "id",
		Position: func(e Enrolment) (time.Time, int64) { return e.CreatedAt, e.ID },
	}.Page(ctx, s.DB, filter, paging)
}

// Invariants are what must be true of the stored enrolments.
var Invariants = []db.Invariant{
	{
		Name:     "a finished enrolment has its sub-merchant",
		Breaches: `SELECT number FROM enrolments WHERE status = 'finished' AND sub_merchant = ''`,
	},
	{
		Name: "an enrolment that is under way is followed",
		Breaches: `SELECT number FROM enrolments WHERE query_at = 0
			AND status NOT IN ('not_received', 'rejected', 'finished', 'frozen', 'cancelled')`,
	},
}
