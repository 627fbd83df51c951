package sandbox

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox/books"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox/inject"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox/wechat"
)

type (
	// Applyment is an application to become a sub-merchant, as WeChat knows it.
	Applyment = books.Applyment
	// AuditDetail is a reviewer's reason for rejecting one item of an application.
	AuditDetail = books.AuditDetail
	// SubMerchantStanding is what WeChat answers when it is asked for a sub-merchant's settlement account.
	SubMerchantStanding = books.SubMerchantStanding
)

// SampleMediaID stands for a picture that every merchant has uploaded.
const SampleMediaID = wechat.SampleMediaID

// The operations of enrolment.
const (
	OpUploadMedia      = inject.UploadMedia
	OpEnrol            = inject.Enrol // also an amendment
	OpQueryEnrolment   = inject.QueryEnrolment
	OpQuerySubMerchant = inject.QuerySubMerchant
)

// EnrolmentStep is something that WeChat's reviewer or the seller does about an application.
type EnrolmentStep string

// The steps.
const (
	StepFinish          EnrolmentStep = "finish" // verify, approve and sign, all at once
	StepApprove         EnrolmentStep = "approve"
	StepReject          EnrolmentStep = "reject"
	StepAskVerification EnrolmentStep = "ask_verification"
	StepVerify          EnrolmentStep = "verify"
	StepSign            EnrolmentStep = "sign"
	StepFreeze          EnrolmentStep = "freeze"
	StepCancel          EnrolmentStep = "cancel"
)

// EnrolmentDecision says what happens to an application.
type EnrolmentDecision struct {
	Step    EnrolmentStep `json:"step,omitempty" enum:"finish,approve,reject,ask_verification,verify,sign,freeze,cancel" doc:"finish if left out, which verifies, approves and signs at once."`
	Reasons []AuditDetail `json:"reasons,omitempty" maxItems:"20" doc:"For reject and freeze. One is made up if left out."`
}

func (s *Sandbox) registerEnrolments(api huma.API) {
	route(api, http.MethodGet, "/enrolments/{number}", "get-enrolment", "Read WeChat's record of an application", reading(s.Enrolment))
	route(api, http.MethodPost, "/enrolments/{number}/resolve", "resolve-enrolment", "Review an application as WeChat, or verify or sign it as the seller",
		func(ctx context.Context, in *byNumberWith[EnrolmentDecision]) (Applyment, error) {
			return s.ResolveEnrolment(ctx, in.Number, orZero(in.Body))
		})
	route(api, http.MethodPut, "/sub-merchants/{merchant}/standing", "set-standing", "Disown a sub-merchant, or say how its bank account was verified",
		func(ctx context.Context, in *struct {
			Merchant string `path:"merchant" pattern:"^[0-9]{1,32}$" example:"1900000101"`
			Body     SubMerchantStanding
		}) (SubMerchantStanding, error) {
			return in.Body, s.SetStanding(ctx, in.Merchant, in.Body)
		})
}

// Enrolment reads WeChat's record of an application.
func (s *Sandbox) Enrolment(ctx context.Context, number string) (Applyment, error) {
	e, err := books.NamedEnrolment(ctx, s.books, number)
	if err != nil {
		return Applyment{}, err
	}
	return e.At(s.Now()), nil
}

// ResolveEnrolment takes one step with an application that is under way. WeChat sends no callback about it.
func (s *Sandbox) ResolveEnrolment(ctx context.Context, number string, decision EnrolmentDecision) (e Applyment, err error) {
	err = s.books.Change(ctx, func(tx *books.Tx) error {
		e, err = books.NamedEnrolment(ctx, tx, number)
		if err != nil {
			return err
		}
		state := e.At(tx.At).State
		ended := []books.EnrolmentState{books.EnrolmentRejected, books.EnrolmentFinished, books.EnrolmentFrozen, books.EnrolmentCanceled}
		if slices.Contains(ended, state) {
			return fault.Refuse("wrong_status", enrolmentEnded.With(reason.Text(e.Number), reason.Text(state)))
		}
		if err := decision.applyTo(&e); err != nil {
			return err
		}
		e.CheckedAt = time.Time{}
		return tx.SaveEnrolment(ctx, &e)
	})
	return e, err
}

func (d EnrolmentDecision) applyTo(e *Applyment) error {
	switch cmp.Or(d.Step, StepFinish) {
	case StepFinish:
		e.Verified = true
		e.Approved = true
		e.Signed = true
	case StepApprove:
		e.Approved = true
	case StepAskVerification:
		e.MustVerify = true
		e.Verified = false
	case StepVerify:
		e.Verified = true
	case StepSign:
		e.Signed = true
	case StepReject:
		e.Ending = books.EnrolmentRejected
		e.Reasons = d.reasonsOr(AuditDetail{Field: "id_card_copy", Reason: "身份证照片不清晰，请重新上传"})
	case StepFreeze:
		e.Ending = books.EnrolmentFrozen
		e.Reasons = d.reasonsOr(AuditDetail{Field: "organization_type", Reason: "申请主体存在风险"})
	case StepCancel:
		e.Ending = books.EnrolmentCanceled
	default:
		return fault.BadField("step", unknownStep.With(reason.Quoted(d.Step)))
	}
	return nil
}

func (d EnrolmentDecision) reasonsOr(madeUp AuditDetail) []AuditDetail {
	if len(d.Reasons) == 0 {
		return []AuditDetail{madeUp}
	}
	return d.Reasons
}

// SetStanding replaces what WeChat answers when it is asked for a sub-merchant's settlement account. Other calls do not change.
func (s *Sandbox) SetStanding(ctx context.Context, subMerchant string, standing SubMerchantStanding) error {
	return s.books.Change(ctx, func(tx *books.Tx) error { return tx.SetStanding(ctx, subMerchant, standing) })
}
