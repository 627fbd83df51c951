package alipay

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/internal/wire"
)

// codeAccepted is the code of a reply that is not a refusal.
const codeAccepted = "10000"

// request is one API call.
type request struct {
	method     string
	content    any // biz_content
	notifyURL  string
	returnURL  string
	codes      outcomes // the sub_codes particular to this call
	movesMoney bool     // an unsigned refusal of this call is not believed
}

// outcomes classifies error codes. A code that is not listed is unknown.
type outcomes map[string]channel.Outcome

var (
	// gatewayCodes are the gateway's own refusals, which come before Alipay acts on a call.
	gatewayCodes = outcomes{
		"20001": channel.Misconfigured,
		"40001": channel.Misconfigured,
		"40002": channel.Misconfigured,
		"40003": channel.Misconfigured,
		"40005": channel.Throttled,
		"40006": channel.Misconfigured,
	}
	// commonCodes are the sub_codes that mean the same in every call.
	commonCodes = outcomes{
		"ACQ.INVALID_PARAMETER": channel.Rejected,
		"INVALID_PARAMETER":     channel.Rejected,
		"ACQ.ACCESS_FORBIDDEN":  channel.Misconfigured,
		"ACQ.PARTNER_ERROR":     channel.Misconfigured,
		"ACQ.FREQUENCY_LIMITED": channel.Throttled,
		"SYSTEM_RATE_LIMIT":     channel.Throttled,
		"USER_RATE_LIMIT":       channel.Throttled,
	}
)

// signedForm returns a request's form fields, with their signature.
func (c *Client) signedForm(r request) (url.Values, error) {
	content, err := json.Marshal(r.content)
	if err != nil {
		return nil, err
	}
	fields := url.Values{
		"app_id":              {c.config.AppID},
		"method":              {r.method},
		"format":              {"JSON"},
		"charset":             {"utf-8"},
		"sign_type":           {"RSA2"},
		"timestamp":           {formatTime(time.Now())},
		"version":             {"1.0"},
		"biz_content":         {string(content)},
		"notify_url":          {r.notifyURL},
		"return_url":          {r.returnURL},
		"app_cert_sn":         {c.keys.appSN},
		"alipay_root_cert_sn": {c.keys.rootSN},
	}
	dropEmpty(fields) // Alipay's SDKs disagree on whether empty fields are signed, so none is sent
	signature, err := c.keys.sign(signedText(fields))
	if err != nil {
		return nil, err
	}
	fields.Set("sign", signature)
	return fields, nil
}

// call makes a request once and decodes its verified reply into result.
func (c *Client) call(ctx context.Context, r request, result any) error {
	fields, err := c.signedForm(r)
	if err != nil {
		return err
	}
	body, err := c.post(ctx, fields)
	if err != nil {
		return err
	}
	answer, err := parseReply(body, r.method)
	if err != nil {
		return err
	}
	// Alipay may have signed the content either as it was sent, or with its slashes unescaped.
	asSent := string(answer.content)
	unescaped := strings.ReplaceAll(asSent, `\/`, `/`)
	if !c.keys.signedByAlipay(answer.signature, asSent, unescaped) {
		return c.unverifiedError(answer, r)
	}
	if answer.Code != codeAccepted {
		return answer.refusal(answer.outcome(r))
	}
	if err := json.Unmarshal(answer.content, result); err != nil {
		return wire.Malformed("the reply cannot be read: %v", err)
	}
	return nil
}

func (c *Client) post(ctx context.Context, fields url.Values) ([]byte, error) {
	// Without charset in the URL, the gateway may read the body as GBK.
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.endpoint.String()+"?charset=utf-8", strings.NewReader(fields.Encode()))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded;charset=utf-8")
	response, err := c.api.Do(request)
	if err != nil {
		return nil, fmt.Errorf("call Alipay: %w", err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, wire.Unknown(fmt.Sprintf("HTTP_%d", response.StatusCode), "the gateway gave no answer")
	}
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, fmt.Errorf("read Alipay's reply: %w", err)
	}
	return body, nil
}

// reply is an answer that has been read, and not yet verified.
type reply struct {
	Code       string `json:"code"`
	Message    string `json:"msg"`
	SubCode    string `json:"sub_code"`
	SubMessage string `json:"sub_msg"`

	content       json.RawMessage // exactly the bytes that came, since those are what was signed
	signature     string
	certificateSN string
}

// parseReply finds the answer to a method, or the gateway's error, in a reply's body.
func parseReply(body []byte, method string) (reply, error) {
	var members map[string]json.RawMessage
	if err := json.Unmarshal(body, &members); err != nil {
		return reply{}, wire.Malformed("the reply cannot be read: %v", err)
	}
	var signing struct {
		Signature     string `json:"sign"`
		CertificateSN string `json:"alipay_cert_sn"`
	}
	if err := json.Unmarshal(body, &signing); err != nil {
		return reply{}, wire.Malformed("the reply cannot be read: %v", err)
	}
	content, answersMethod := members[strings.ReplaceAll(method, ".", "_")+"_response"]
	if !answersMethod {
		content = members["error_response"]
	}
	answer := reply{content: content, signature: signing.Signature, certificateSN: signing.CertificateSN}
	readable := json.Unmarshal(content, &answer) == nil
	errorSaysAccepted := !answersMethod && answer.Code == codeAccepted
	if !readable || answer.Code == "" || errorSaysAccepted {
		return reply{}, wire.Malformed("the reply holds no answer to %s", method)
	}
	return answer, nil
}

// outcome classifies a verified refusal of a request. The request's own codes come before the common ones.
func (r reply) outcome(to request) channel.Outcome {
	const unavailable = "20000"
	if r.Code == unavailable {
		return channel.Unknown
	}
	return cmp.Or(to.codes[r.SubCode], commonCodes[r.SubCode], gatewayCodes[r.Code], channel.Unknown)
}

func (r reply) refusal(outcome channel.Outcome) error {
	// A signature error goes on to quote the request, with the payee's name in it.
	message, _, _ := strings.Cut(cmp.Or(r.SubMessage, r.Message), "biz_content=")
	return wire.Refusal(outcome, cmp.Or(r.SubCode, r.Code), message)
}

// unverifiedError returns the error for a reply without a good signature. The gateway cannot sign for an
// app that it does not recognise, so its own unsigned refusals are believed, unless the call could move money.
func (c *Client) unverifiedError(answer reply, to request) error {
	switch {
	case answer.signature == "" && answer.Code != codeAccepted:
		if to.movesMoney {
			return answer.refusal(channel.Unknown)
		}
		return answer.refusal(cmp.Or(gatewayCodes[answer.Code], channel.Unknown))
	case answer.certificateSN != "" && !c.keys.hasCertificate(answer.certificateSN):
		return wire.Unknown("UNKNOWN_CERTIFICATE", "Alipay signed with certificate %s; download it and add it to alipay_certificate", answer.certificateSN)
	}
	return wire.Unknown("BAD_SIGNATURE", "the reply (code %s %s) cannot be verified; is the configured key Alipay's, and for this app?",
		answer.Code, answer.SubCode)
}
