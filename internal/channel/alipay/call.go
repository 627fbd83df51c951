package alipay

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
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
	codes      codeTable
	movesMoney bool // an unsigned refusal of this call is not believed
	failsShare bool // nor is an unsigned rejection of this one, because a share would fail by it
}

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
	answer, err := c.exchange(ctx, r)
	if err != nil {
		return err
	}
	refused := answer.Code != codeAccepted
	if refused && answer.signature == "" {
		return c.refusal(ctx, answer, r)
	}
	if err := c.verify(ctx, answer); err != nil {
		return err
	}
	if refused {
		return c.refusal(ctx, answer, r)
	}
	if err := json.Unmarshal(answer.content, result); err != nil {
		return wire.Unreadable(err)
	}
	return nil
}

// exchange sends a request once, and returns the reply unverified.
func (c *Client) exchange(ctx context.Context, r request) (reply, error) {
	fields, err := c.signedForm(r)
	if err != nil {
		return reply{}, err
	}
	body, err := c.post(ctx, fields)
	if err != nil {
		return reply{}, err
	}
	return parseReply(body, r.method)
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
		return nil, wire.NoAnswer("call Alipay", err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, wire.BadStatus(response.StatusCode)
	}
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, wire.NoAnswer("read Alipay's reply", err)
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
		return reply{}, wire.Unreadable(err)
	}
	var signing struct {
		Signature     string `json:"sign"`
		CertificateSN string `json:"alipay_cert_sn"`
	}
	if err := json.Unmarshal(body, &signing); err != nil {
		return reply{}, wire.Unreadable(err)
	}
	content, answersMethod := members[strings.ReplaceAll(method, ".", "_")+"_response"]
	if !answersMethod {
		content = members["error_response"]
	}
	answer := reply{content: content, signature: signing.Signature, certificateSN: signing.CertificateSN}
	readable := json.Unmarshal(content, &answer) == nil
	errorSaysAccepted := !answersMethod && answer.Code == codeAccepted
	if !readable || answer.Code == "" || errorSaysAccepted {
		return reply{}, wire.Malformed(noAnswerToMethod.With(reason.Text(method)))
	}
	return answer, nil
}

// verify checks a reply's signature. If that names a certificate which we lack, it first asks Alipay for it.
func (c *Client) verify(ctx context.Context, answer reply) error {
	// Alipay may have signed the content either as it was sent, or with its slashes unescaped.
	asSent := string(answer.content)
	unescaped := strings.ReplaceAll(asSent, `\/`, `/`)
	if c.keys.signedByAlipay(answer.signature, asSent, unescaped) {
		return nil
	}
	if answer.certificateSN != "" && c.keys.certificateMode() {
		if err := c.learnCertificate(ctx, answer.certificateSN); err != nil {
			return wire.WithDetail(wire.Unknown("UNKNOWN_CERTIFICATE", unknownCertificate.With(reason.Text(wire.FitBytes(answer.certificateSN, 64)))), err)
		}
		if c.keys.signedByAlipay(answer.signature, asSent, unescaped) {
			return nil
		}
	}
	code := wire.FitBytes(answer.Code+" "+answer.SubCode, 64)
	return wire.Unknown("BAD_SIGNATURE", badSignature.With(reason.Text(code)))
}

// refusal returns the error for a refusal whose signature is good, or absent. Alipay does not sign every
// refusal. An unsigned one is believed because it came over TLS, but never as proof that no money moved.
func (c *Client) refusal(ctx context.Context, answer reply, to request) *channel.Error {
	outcome, listed := to.codes.classify(answer.Code, answer.SubCode)
	if !listed {
		outcome = cmp.Or(to.codes.otherwise, outcome)
	}
	needsSignature := to.movesMoney || (to.failsShare && outcome == channel.Rejected)
	// A signature error goes on to quote the request, with the payee's name in it.
	message, _, _ := strings.Cut(cmp.Or(answer.SubMessage, answer.Message), "biz_content=")
	refusal := wire.Refusal(outcome, cmp.Or(answer.SubCode, answer.Code), message)
	if needsSignature && answer.signature == "" {
		wire.Distrust(refusal)
	}
	if !listed && c.config.OnUnlistedCode != nil {
		c.config.OnUnlistedCode(ctx, channel.UnlistedCode{Call: to.codes.call, Code: refusal.Code, Message: refusal.Message})
	}
	return refusal
}
