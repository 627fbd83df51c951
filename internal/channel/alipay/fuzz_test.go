package alipay

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
)

// FuzzCallback holds that nothing is believed without its signature, and that a signed message is refused or makes sense.
func FuzzCallback(f *testing.F) {
	f.Add(paidText)
	f.Add(paidText + "&refund_fee=3.00&sign=abc")
	client := scripted(f, http.NotFound)
	f.Fuzz(func(t *testing.T, text string) {
		_, err := client.ReadCallback(httptest.NewRequest(http.MethodPost, "/", strings.NewReader(text)))
		require.Error(t, err)

		got, err := client.ReadCallback(callback(text, ""))
		switch {
		case err != nil:
			require.Zero(t, got)
		case got.Payment != nil:
			p := got.Payment
			require.True(t, p.Number != "" && p.Amount >= 0 && p.Amount <= money.Max && (p.State != channel.Succeeded || p.Amount > 0), "%+v", p)
		}
	})
}
