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
	path   string // already escaped
	query  url.Values
	body   any
	serial string   // the serial of the key that encrypted a field of the body
	codes  outcomes // the error codes particular to this call

	// These three change how a refusal is classified. See [request.classify].
	movesMoney   bool
	sharing      bool // a profit-sharing (分账) call
	addsReceiver bool
}

// outcomes classifies error codes. A code that is not listed is unknown.
type outcomes map[string]channel.Outcome

// commonCodes are the error codes that mean the same in every call.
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
	// A success must be signed. A refusal need not be, but a signature that it has must be good.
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
		return answer.withRequestID(wire.Malformed("the reply cannot be read: %v", err))
	}
	return nil
}

// send makes a signed request, and returns the reply whatever its HTTP status.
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
	// The SDK reports every status outside 2xx as an APIError, but that is a reply like any other.
	_, refused := errors.AsType[*core.APIError](err)
	if err != nil && !refused {
		return reply{}, fmt.Errorf("call WeChat Pay: %w", err)
	}
	body, err := io.ReadAll(result.Response.Body)
	if err != nil {
		return reply{}, fmt.Errorf("read WeChat Pay's reply: %w", err)
	}
	return reply{status: result.Response.StatusCode, header: result.Response.Header, body: body}, nil
}

// succeeded is false for 202, with which WeChat asks for the call to be sent again.
func (r reply) succeeded() bool { return r.status == http.StatusOK || r.status == http.StatusNoContent }

func (r reply) signed() bool { return r.header.Get(consts.WechatPaySignature) != "" }

func (r reply) verify(ctx context.Context, verifier auth.Verifier) error {
	if err := verify(ctx, verifier, r.header, r.body); err != nil {
		return r.withRequestID(wire.Unknown("BAD_SIGNATURE", "the reply (HTTP %d) cannot be verified: %v", r.status, err))
	}
	return nil
}

// verify checks the signature and age of a reply or a callback, which are signed alike.
func verify(ctx context.Context, verifier auth.Verifier, header http.Header, body []byte) error {
	message := &http.Response{Header: header, Body: io.NopCloser(bytes.NewReader(body))}
	return validators.NewWechatPayResponseValidator(verifier).Validate(ctx, message)
}

// refusal turns an error reply to a request into an error.
func (r reply) refusal(to request) *channel.Error {
	var body struct {
		Code    string `json:"code"`
		Message string `json:"message"`
	}
	readable := json.Unmarshal(r.body, &body) == nil
	if !readable || body.Code == "" {
		return r.withRequestID(wire.Unknown(fmt.Sprintf("HTTP_%d", r.status), "the reply has no error code"))
	}
	return r.withRequestID(wire.Refusal(to.classify(r, body.Code, body.Message), body.Code, body.Message))
}

// classify says what a refusal of the request means. WeChat does not promise to sign refusals.
// An unsigned one is believed because it came over TLS, but never as proof that no money moved.
func (r request) classify(answer reply, code, message string) channel.Outcome {
	clientError := answer.status >= http.StatusBadRequest && answer.status < http.StatusInternalServerError
	if !clientError {
		return channel.Unknown
	}
	outcome := cmp.Or(r.codes[code], commonCodes[code], channel.Unknown)
	if r.sharing && outcome == channel.Rejected && saysNotYet(message) {
		outcome = channel.Throttled // WeChat says "not yet" under the codes of a rejection
	}
	switch {
	case r.movesMoney && !answer.signed():
		return channel.Unknown
	case r.addsReceiver && outcome == channel.Rejected && !answer.signed():
		// A rejected receiver fails a share, so this needs a signature just as the share's own rejection does.
		return channel.Unknown
	case r.movesMoney && !r.sharing && outcome == channel.Throttled:
		// WeChat warns that a throttled refund or transfer may still have been accepted. A throttled share was not.
		return channel.Unknown
	}
	return outcome
}

// withRequestID adds the reply's request id to an error, and returns the error.
func (r reply) withRequestID(err *channel.Error) *channel.Error {
	err.RequestID = wire.FitBytes(r.header.Get(consts.RequestID), 128)
	return err
}
