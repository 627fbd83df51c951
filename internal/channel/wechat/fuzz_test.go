package wechat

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
	f.Add("TRANSACTION.SUCCESS", paid)
	f.Add("REFUND.SUCCESS", `{"mchid":"1900000001","out_trade_no":"P00001","out_refund_no":"R1","refund_status":"SUCCESS","amount":{"total":1000,"refund":5}}`)
	f.Add("MCHTRANSFER.BILL.FINISHED", `{"mch_id":"1900000001","out_bill_no":"T1","state":"SUCCESS","transfer_amount":5}`)
	client := scripted(f, http.NotFound)
	f.Fuzz(func(t *testing.T, event, resource string) {
		signed := callback(envelope(event, encrypt(t, "transaction", resource)))
		forged := httptest.NewRequest(http.MethodPost, "/", strings.NewReader(envelope(event, encrypt(t, "transaction", resource+" "))))
		forged.Header = signed.Header
		_, err := client.ReadCallback(forged)
		require.ErrorContains(t, err, "BAD_SIGNATURE")

		requireSound := func(number string, amount money.Fen) {
			require.True(t, number != "" && amount >= 0 && amount <= money.Max, "%q for %d", number, amount)
		}
		got, err := client.ReadCallback(signed)
		switch {
		case err != nil:
			require.Zero(t, got)
		case got.Payment != nil:
			requireSound(got.Payment.Number, got.Payment.Amount)
			require.True(t, got.Payment.State != channel.Succeeded || got.Payment.Amount > 0)
		case got.Refund != nil:
			requireSound(got.Refund.Number, got.Refund.Amount)
		case got.Transfer != nil:
			requireSound(got.Transfer.Number, got.Transfer.Amount)
		}
	})
}
