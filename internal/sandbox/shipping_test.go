package sandbox_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
)

// miniProgram is a hand-written server of the mini-program.
type miniProgram struct {
	*rig
	token string
}

func (m *miniProgram) post(path, body string, args ...any) gjson.Result {
	request, err := http.NewRequestWithContext(m.ctx, http.MethodPost, m.wire+path+"?access_token="+m.token, strings.NewReader(fmt.Sprintf(body, args...)))
	require.NoError(m.t, err)
	reply, err := send(request)
	require.NoError(m.t, err)
	return gjson.ParseBytes(reply.body)
}

func (m *miniProgram) logIn(secret string, force bool) gjson.Result {
	reply := m.post("/cgi-bin/stable_token", `{"grant_type":"client_credential","appid":%q,"secret":%q,"force_refresh":%t}`, sandbox.MiniProgramID, secret, force)
	m.token = reply.Get("access_token").Str
	return reply
}

func TestMiniProgramsPaymentIsFrozenUntilItIsReportedAndReceived(t *testing.T) {
	each(t, func(t *testing.T, r *rig) {
		payer := sandbox.OpenID("buyer", sandbox.MiniProgramID)
		w := r.sharer()
		w.call("/v3/pay/transactions/jsapi", fmt.Sprintf(`{"appid":%q,"mchid":%q,"description":"a","out_trade_no":"ORDER2","notify_url":"https://shop.example/n",
			"amount":{"total":1000},"payer":{"openid":%q},"settle_info":{"profit_sharing":true}}`, sandbox.MiniProgramID, w.MerchantID, payer))
		r.pay("ORDER2", quietly)
		w.id = r.payment("ORDER2").ChannelNumber

		m := &miniProgram{rig: r}
		query := func() gjson.Result { return m.post("/wxa/sec/order/get_order", `{"transaction_id":%q}`, w.id) }
		report := func(openID, parcel string) gjson.Result {
			r.advance(time.Second)
			return m.post("/wxa/sec/order/upload_shipping_info", `{"order_key":{"order_number_type":2,"transaction_id":%q},"logistics_type":1,"delivery_mode":1,
				"shipping_list":[{"item_desc":"a",%s}],"upload_time":%q,"payer":{"openid":%q}}`, w.id, parcel, r.Now().Format(time.RFC3339), openID)
		}
		secret := r.keys.MiniProgram.Secret
		r.has(m.logIn("wrong", false), "errcode", "40125")
		first := m.logIn(secret, false).Get("access_token").Str
		r.has(m.logIn(secret, false), "access_token", first)
		r.has(query(), "errcode", "10060001")
		r.advance(2 * time.Hour)
		r.has(query(), "errcode", "42001")
		m.logIn(secret, true)

		r.has(query(), "order.order_state", "1")
		_, err := r.SettlePayment(r.ctx, "ORDER2")
		require.Equal(t, "not_shipped", fault.Code(err))
		r.has(m.post("/wxa/sec/order/opspecialorder", `{"order_id":"ORDER2","type":1,"delay_to":%d}`, r.Now().Add(14*day).Unix()), "errcode", "268546001")

		const parcel = `"express_company":"ZTO","tracking_no":"1"`
		r.has(report("another", parcel), "errcode", "10060031")
		r.has(report(payer, `"express_company":"ZTO"`), "errcode", "268485226")
		r.has(report(payer, `"express_company":"SF","tracking_no":"1"`), "errcode", "10060014")
		r.has(report(payer, parcel), "errcode", "0")
		r.has(report(payer, parcel), "errcode", "0")
		r.has(report(payer, parcel), "errcode", "10060003")
		r.has(query(), "order.order_state", "2", "order.shipping.finish_shipping_count", "2")

		r.advance(9 * day)
		require.Contains(t, w.share("S2", w.to(shop, 1)).Get("message").Str, "小程序交易被冻结")
		r.advance(day)
		m.logIn(secret, false)
		r.has(query(), "order.order_state", "4")
		r.has(w.share("S2", w.to(shop, 1)), "state", "PROCESSING")
	})
}
