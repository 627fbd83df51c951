package wire

import (
	"context"
	"errors"
	"io"
	"net"
	"net/url"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
)

func TestPeopleGetTheKindOfSilenceAndTheLogGetsItsText(t *testing.T) {
	for cause, want := range map[error]string{
		context.DeadlineExceeded: "渠道未应答：请求超时",
		context.Canceled:         "渠道应答之前，调用已中止",
		io.EOF:                   "渠道未应答：连接失败或中断",
		&net.OpError{Op: "dial", Err: syscall.ECONNREFUSED}: "渠道未应答：连接被拒绝，请检查网络和渠道地址",
		&net.DNSError{Err: "no such host"}:                  "渠道未应答：域名解析失败，请检查网络和渠道地址",
	} {
		err := NoAnswer("call Alipay", &url.Error{Op: "Post", URL: "http://127.0.0.1/gateway.do", Err: cause})
		assert.Equal(t, want, reason.Of(err).In(reason.Chinese))
		assert.ErrorContains(t, err, cause.Error())
		assert.ErrorIs(t, err, cause, "callers tell a network's error from a refusal")
	}
}

func TestALibrarysEnglishStaysInTheLog(t *testing.T) {
	err := Unreadable(errors.New("unexpected end of JSON input"))
	assert.Equal(t, "渠道的报文无法解析（MALFORMED）", reason.Of(err).In(reason.Chinese))
	assert.EqualError(t, err, "MALFORMED: the message cannot be read: unexpected end of JSON input")
}

func TestAFailuresCodeIsExplainedInChineseOnly(t *testing.T) {
	assert.Equal(t, "NO_RELATION", Failure("NO_RELATION", "CLOSED").In(reason.English))
	assert.Equal(t, "分账关系已解除（NO_RELATION）", Failure("NO_RELATION", "CLOSED").In(reason.Chinese))
	assert.Equal(t, "渠道已关闭该单（CLOSED）", Failure(" ", "CLOSED").In(reason.Chinese))
	assert.Equal(t, "NEW_CODE", Failure("NEW_CODE", "CLOSED").In(reason.Chinese))
}
