package wechat

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"

	"github.com/wechatpay-apiv3/wechatpay-go/core"
	"github.com/wechatpay-apiv3/wechatpay-go/core/auth"
	"github.com/wechatpay-apiv3/wechatpay-go/core/auth/validators"
	"github.com/wechatpay-apiv3/wechatpay-go/core/consts"

	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/internal/wire"
)

// request is one API call: a POST if it has a body, else a GET.
type request struct {
	path   string // already escaped
	query  url.Values
	body   any
	serial string // the serial of the key that encrypted a field of the body
	codes  codeTable

	file *channel.MediaFile // is sent as a form, in place of a body

	personal bool     // a refusal may quote personal data, and is redacted
	private  []string // the values in the body that it must not show

	// See [request.needsSignature].
	movesMoney        bool
	addsReceiver      bool
	checksSubMerchant bool
	opensRecord       bool // it asks for a consent or a receipt, which a rejection would fail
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
		return c.refusal(ctx, r, answer)
	}
	if result == nil {
		return nil
	}
	if err := json.Unmarshal(answer.body, result); err != nil {
		return answer.withRequestID(wire.Unreadable(err))
	}
	return nil
}

// send makes a signed request, and returns the reply whatever its HTTP status.
func (c *Client) send(ctx context.Context, r request) (reply, error) {
	result, err := c.transmit(ctx, r)
	if result != nil && result.Response != nil {
		defer result.Response.Body.Close()
	}
	// The SDK reports every status outside 2xx as an APIError, but that is a reply like any other.
	_, refused := errors.AsType[*core.APIError](err)
	if err != nil && !refused {
		return reply{}, wire.NoAnswer("call WeChat Pay", err)
	}
	body, err := io.ReadAll(result.Response.Body)
	if err != nil {
		return reply{}, wire.NoAnswer("read WeChat Pay's reply", err)
	}
	return reply{status: result.Response.StatusCode, header: result.Response.Header, body: body}, nil
}

func (c *Client) transmit(ctx context.Context, r request) (*core.APIResult, error) {
	address := c.endpoint.Scheme + "://" + c.endpoint.Host + r.path
	if r.file != nil {
		return c.sendFile(ctx, address, r)
	}
	method := http.MethodGet
	if r.body != nil {
		method = http.MethodPost
	}
	header := http.Header{}
	if r.serial != "" {
		header.Set(consts.WechatPaySerial, r.serial)
	}
	return c.api.Request(ctx, method, address, header, r.query, r.body, consts.ApplicationJSON)
}

// succeeded is false for 202, with which WeChat asks for the call to be sent again.
func (r reply) succeeded() bool { return r.status == http.StatusOK || r.status == http.StatusNoContent }

func (r reply) signed() bool { return r.header.Get(consts.WechatPaySignature) != "" }

func (r reply) verify(ctx context.Context, verifier auth.Verifier) error {
	if err := verify(ctx, verifier, r.header, r.body); err != nil {
		unverified := wire.Unknown("BAD_SIGNATURE", badSignature.With(reason.Count(r.status)))
		return r.withRequestID(wire.WithDetail(unverified, err))
	}
	return nil
}

// verify checks the signature and age of a reply or a callback, which are signed alike.
func verify(ctx context.Context, verifier auth.Verifier, header http.Header, body []byte) error {
	message := &http.Response{Header: header, Body: io.NopCloser(bytes.NewReader(body))}
	return validators.NewWechatPayResponseValidator(verifier).Validate(ctx, message)
}

// withRequestID adds the reply's request id to an error, and returns the error.
func (r reply) withRequestID(err *channel.Error) *channel.Error {
	err.RequestID = wire.FitBytes(r.header.Get(consts.RequestID), 128)
	return err
}
