package wechat

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/internal/wire"
)

// codeTable says what each refusal of one call means. The tables are in codes.go.
type codeTable struct {
	call    string   // the call's name in alerts
	codes   outcomes // besides commonCodes
	with500 []string // the codes that are definite although WeChat sends them with HTTP 500
	phrases []phrase // the first that a message contains overrules the outcome of its code
}

// outcomes classifies error codes.
type outcomes map[string]channel.Outcome

// phrase is a part of a message that tells apart refusals with the same code.
type phrase struct {
	words   string
	outcome channel.Outcome
}

// outcomeOfCode returns Unknown and false for a code that the table lacks.
func (t codeTable) outcomeOfCode(code string) (outcome channel.Outcome, listed bool) {
	if outcome, ok := t.codes[code]; ok {
		return outcome, true
	}
	if outcome, ok := commonCodes[code]; ok {
		return outcome, true
	}
	return channel.Unknown, false
}

// classify says what a refusal means, if it comes from WeChat.
func (t codeTable) classify(status int, code, message string) channel.Outcome {
	clientError := status >= http.StatusBadRequest && status < http.StatusInternalServerError
	definite500 := status == http.StatusInternalServerError && slices.Contains(t.with500, code)
	if !clientError && !definite500 {
		return channel.Unknown
	}
	outcome, _ := t.outcomeOfCode(code)
	if outcome == channel.Unknown {
		return channel.Unknown
	}
	for _, p := range t.phrases {
		if strings.Contains(message, p.words) {
			return p.outcome
		}
	}
	return outcome
}

// needsSignature reports whether only a signed refusal can give the request this outcome. WeChat does not promise
// to sign refusals. An unsigned one is believed because it came over TLS, but never as proof that no money moved.
func (r request) needsSignature(outcome channel.Outcome) bool {
	if r.movesMoney {
		// After a release the same refund is sent again, so believing this one cannot pay twice.
		return outcome != channel.NeedsRelease
	}
	// A rejected receiver fails a share, so this needs a signature just as the share's own rejection does.
	return (r.addsReceiver || r.opensRecord || r.checksSubMerchant) && outcome == channel.Rejected
}

// refusal turns an error reply to a request into an error.
func (c *Client) refusal(ctx context.Context, r request, answer reply) *channel.Error {
	var body struct {
		Code    string `json:"code"`
		Message string `json:"message"`
	}
	readable := json.Unmarshal(answer.body, &body) == nil
	if !readable || body.Code == "" {
		return answer.withRequestID(wire.BadStatus(answer.status))
	}
	outcome := r.codes.classify(answer.status, body.Code, body.Message)
	if r.personal {
		body.Message = redact(body.Message, r.private...)
	}
	refusal := answer.withRequestID(wire.Refusal(outcome, body.Code, body.Message))
	if !answer.signed() && r.needsSignature(outcome) {
		wire.Distrust(refusal)
	}

	_, listed := r.codes.outcomeOfCode(body.Code)
	if !listed && c.config.OnUnlistedCode != nil {
		c.config.OnUnlistedCode(ctx, channel.UnlistedCode{Call: r.codes.call, Code: refusal.Code, Message: refusal.Message})
	}
	return refusal
}
