package wechat

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"github.com/wechatpay-apiv3/wechatpay-go/core"
	"github.com/wechatpay-apiv3/wechatpay-go/core/auth"
	"github.com/wechatpay-apiv3/wechatpay-go/core/auth/validators"
	"github.com/wechatpay-apiv3/wechatpay-go/core/consts"

	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/internal/wire"
)

// request is one API call: a POST if it has a body, else a GET.
type request struct {
	path         string // escaped
	query        url.Values
	body         any
	serial       string   // of the key that encrypted a field of the body
	codes        outcomes // those particular to this call
	movesMoney   bool
	sharing      bool // a profit-sharing call: "not yet" hides behind other codes, and throttling is a plain refusal
	addsReceiver bool
}

// outcomes classifies error codes. A code that is not listed is unknown.
type outcomes map[string]channel.Outcome

var commonCodes = outcomes{
	"FREQUENCY_LIMITED":      channel.Throttled,
	"FREQUENCY_LIMIT":        channel.Throttled,
	"FREQUENCY_LIMIT_EXCEED": channel.Throttled,
	"RATELIMIT_EXCEEDED":     channel.Throttled,
	"NOT_ENOUGH":             channel.NeedsFunds,
	"ALREADY_EXISTS":         channel.Exists,
	"SIGN_ERROR":             channel.Misconfigured,
	"NO_AUTH":                channel.Misconfigured,
	"APPID_MCHID_NOT_MATCH":  channel.Misconfigured,
	"MCH_NOT_EXISTS":         channel.Misconfigured,
	"PARAM_ERROR":            channel.Rejected,
	"INVALID_REQUEST":        channel.Rejected,
	"RULE_LIMIT":             channel.Rejected,
	"TRADE_ERROR":            channel.Rejected,
	"USER_ACCOUNT_ABNORMAL":  channel.Rejected,
}

// reply is an answer that has been read, and not yet verified.
type reply struct {
	status int
	header http.Header
	body   []byte
}

// call makes a request once and decodes its verified reply into result, unless that is nil.
func (c *Client) call(ctx context.Context, r request, result any) error {
	if r.serial == "" {
		key, err := c.keys.current(ctx)
		if err != nil {
			return err
		}
		r.serial = key.serial
	}
	answer, err := c.send(ctx, r)
	if err != nil {
		return err
	}
	if answer.succeeded() || answer.signed() {
		if err := answer.verify(ctx, c.keys); err != nil {
			return err
		}
	}
	if !answer.succeeded() {
		return answer.refusal(r)
	}
	if result == nil {
		return nil
	}
	if err := json.Unmarshal(answer.body, result); err != nil {
		return answer.tag(wire.Malformed("the reply cannot be read: %v", err))
	}
	return nil
}

func (c *Client) send(ctx context.Context, r request) (reply, error) {
	method := http.MethodGet
	if r.body != nil {
		method = http.MethodPost
	}
	header := http.Header{}
	if r.serial != "" {
		header.Set(consts.WechatPaySerial, r.serial)
	}
	address := c.endpoint.Scheme + "://" + c.endpoint.Host + r.path
	result, err := c.api.Request(ctx, method, address, header, r.query, r.body, consts.ApplicationJSON)
	if result != nil && result.Response != nil {
		defer result.Response.Body.Close()
	}
	if _, refused := errors.AsType[*core.APIError](err); err != nil && !refused {
		return reply{}, fmt.Errorf("call WeChat Pay: %w", err)
	}
	body, err := io.ReadAll(result.Response.Body)
	if err != nil {
		return reply{}, fmt.Errorf("read WeChat Pay's reply: %w", err)
	}
	return reply{status: result.Response.StatusCode, header: result.Response.Header, body: body}, nil
}

// succeeded leaves out 202, which asks for the call to be sent again.
func (r reply) succeeded() bool { return r.status == http.StatusOK || r.status == http.StatusNoContent }

func (r reply) signed() bool { return r.header.Get(consts.WechatPaySignature) != "" }

func (r reply) verify(ctx context.Context, verifier auth.Verifier) error {
	if err := verify(ctx, verifier, r.header, r.body); err != nil {
		return r.tag(wire.Unknown("BAD_SIGNATURE", "the reply (HTTP %d) cannot be verified: %v", r.status, err))
	}
	return nil
}

// verify checks the signature and age of a reply or a notice, which are signed alike.
func verify(ctx context.Context, verifier auth.Verifier, header http.Header, body []byte) error {
	message := &http.Response{Header: header, Body: io.NopCloser(bytes.NewReader(body))}
	return validators.NewWechatPayResponseValidator(verifier).Validate(ctx, message)
}

// refusal classifies an error reply. WeChat does not promise to sign those, so an
// unsigned one is taken on the word of TLS, except as proof that no money moved.
func (r reply) refusal(to request) *channel.Error {
	var body struct {
		Code    string `json:"code"`
		Message string `json:"message"`
	}
	if json.Unmarshal(r.body, &body) != nil || body.Code == "" {
		return r.tag(wire.Unknown(fmt.Sprintf("HTTP_%d", r.status), "the reply has no error code"))
	}
	outcome := cmp.Or(to.codes[body.Code], commonCodes[body.Code], channel.Unknown)
	if to.sharing && outcome == channel.Rejected && saysNotYet(body.Message) {
		outcome = channel.Throttled
	}
	// Refusing a receiver fails a share, just as refusing the share does.
	if to.addsReceiver && outcome == channel.Rejected && !r.signed() {
		outcome = channel.Unknown
	}
	clientError := r.status >= http.StatusBadRequest && r.status < http.StatusInternalServerError
	// WeChat warns that a throttled refund or transfer may still have been accepted.
	if !clientError || to.movesMoney && (!r.signed() || outcome == channel.Throttled && !to.sharing) {
		outcome = channel.Unknown
	}
	return r.tag(wire.Refusal(outcome, body.Code, body.Message))
}

func (r reply) tag(err *channel.Error) *channel.Error {
	err.RequestID = wire.FitBytes(r.header.Get(consts.RequestID), 128)
	return err
}
