package wechat

import (
	"context"
	"net/url"
	"strconv"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/internal/wire"
)

// enrolmentsPath needs its last slash.
const enrolmentsPath = "/v3/ecommerce/applyments/"

var (
	_ channel.Enroller           = (*Client)(nil)
	_ channel.SubMerchantChecker = (*Client)(nil)
)

// Enrols implements channel.Enroller. An ordinary service provider enrols through other calls, which this client lacks.
func (c *Client) Enrols() bool { return c.config.Partner }

// SubmitEnrolment implements channel.Enroller.
func (c *Client) SubmitEnrolment(ctx context.Context, number string, application channel.EnrolmentApplication) error {
	key, err := c.keys.current(ctx)
	if err != nil {
		return err
	}
	s := sealer{key: key}
	body := s.enrolmentBody(number, application)
	if s.err != nil {
		return s.err
	}
	var accepted struct {
		Number string `json:"out_request_no"`
	}
	r := request{path: enrolmentsPath, body: body, serial: key.serial, codes: enrolmentCodes, personal: true, private: s.private}
	if err := c.call(ctx, r, &accepted); err != nil {
		return err
	}
	return wire.Expect("out_request_no", accepted.Number, number)
}

// enrolmentRecord leaves out the payer's name and card in account_validation, so they are never decrypted.
type enrolmentRecord struct {
	Number        string `json:"out_request_no"`
	ChannelNumber int64  `json:"applyment_id"`
	State         string `json:"applyment_state"`
	SignState     string `json:"sign_state"`
	SignURL       string `json:"sign_url"`
	VerifyURL     string `json:"legal_validation_url"`
	SubMerchant   string `json:"sub_mchid"`
	Remittance    struct {
		Amount        money.Fen `json:"pay_amount"`
		AccountName   string    `json:"destination_account_name"`
		AccountNumber string    `json:"destination_account_number"`
		Bank          string    `json:"destination_account_bank"`
		City          string    `json:"city"`
		Remark        string    `json:"remark"`
		Deadline      string    `json:"deadline"`
	} `json:"account_validation"`
	Rejections []struct {
		Field  string `json:"param_name"`
		Reason string `json:"reject_reason"`
	} `json:"audit_detail"`
}

var enrolmentStages = map[string]channel.EnrolmentStage{
	"CHECKING":            channel.EnrolmentChecking,
	"ACCOUNT_NEED_VERIFY": channel.EnrolmentAwaitsVerification,
	"AUDITING":            channel.EnrolmentAuditing,
	"NEED_SIGN":           channel.EnrolmentAwaitsSignature,
	"REJECTED":            channel.EnrolmentRejected,
	"FINISH":              channel.EnrolmentFinished,
	"FROZEN":              channel.EnrolmentFrozen,
	"CANCELED":            channel.EnrolmentCancelled,
}

// QueryEnrolment implements channel.Enroller.
func (c *Client) QueryEnrolment(ctx context.Context, number string) (channel.EnrolmentState, error) {
	var record enrolmentRecord
	r := request{path: enrolmentsPath + "out-request-no/" + url.PathEscape(number), codes: enrolmentQueryCodes, personal: true}
	if err := c.call(ctx, r, &record); err != nil {
		return channel.EnrolmentState{}, err
	}
	if err := wire.Expect("out_request_no", record.Number, number); err != nil {
		return channel.EnrolmentState{}, err
	}
	return record.state()
}

// maxReason is the most characters that WeChat's pages allow a reviewer's reason.
const maxReason = 1024

func (r enrolmentRecord) state() (channel.EnrolmentState, error) {
	stage, known := enrolmentStages[r.State]
	if !known {
		return channel.EnrolmentState{}, wire.UnknownValue("applyment_state", r.State)
	}
	if stage == channel.EnrolmentFinished && !merchantIDPattern.MatchString(r.SubMerchant) {
		return channel.EnrolmentState{}, wire.Lacks("sub_mchid")
	}
	state := channel.EnrolmentState{
		Stage:         stage,
		ChannelNumber: strconv.FormatInt(r.ChannelNumber, 10),
		SubMerchant:   r.SubMerchant,
		Signed:        r.SignState == "SIGNED" || stage == channel.EnrolmentFinished,
		VerifyURL:     r.VerifyURL,
	}
	if !state.Signed {
		state.SignURL = r.SignURL
	}
	if r.Remittance.Amount > 0 {
		state.Remittance = new(channel.Remittance(r.Remittance))
	}
	for _, rejection := range r.Rejections {
		state.Rejections = append(state.Rejections, channel.Rejection{
			Field:  wire.FitCharacters(rejection.Field, 64),
			Reason: wire.FitCharacters(redact(rejection.Reason), maxReason),
		})
	}
	return state, nil
}

var bankVerifications = map[string]channel.BankVerification{
	"VERIFY_SUCCESS": channel.BankVerified,
	"VERIFYING":      channel.BankVerifying,
	"VERIFY_FAIL":    channel.BankUnverified,
}

// QuerySubMerchant implements channel.SubMerchantChecker. It asks for the settlement
// account, since both a 收付通 platform and a service provider may, and only of their own sub-merchants.
func (c *Client) QuerySubMerchant(ctx context.Context, subMerchant string) (channel.SubMerchantState, error) {
	var account struct {
		Result string `json:"verify_result"`
		Reason string `json:"verify_fail_reason"`
	}
	path := "/v3/apply4sub/sub_merchants/" + url.PathEscape(subMerchant) + "/settlement"
	if err := c.call(ctx, request{path: path, codes: subMerchantCodes, personal: true, checksSubMerchant: true}, &account); err != nil {
		return channel.SubMerchantState{}, err
	}
	state := channel.SubMerchantState{Bank: bankVerifications[account.Result]}
	if state.Bank == channel.BankUnverified {
		state.Reason = wire.FitCharacters(redact(account.Reason), maxReason)
	}
	return state, nil
}
