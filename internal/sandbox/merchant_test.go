package sandbox_test

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/md5"
	"crypto/x509"
	"encoding/base64"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
)

const (
	notifyURL     = "https://shop.example/callbacks/wechat"
	refundsPath   = "/v3/refund/domestic/refunds"
	transfersPath = "/v3/fund-app/mch-transfer/transfer-bills"
)

// weChat is just enough of a merchant to sign calls and check what comes back.
type weChat struct {
	sandbox.WeChatMerchant
	r      *rig
	serial string // sent as Wechatpay-Serial
	skew   time.Duration
}

func (r *rig) weChat() weChat { return weChat{WeChatMerchant: r.keys.WeChat, r: r} }

// request is a GET if there is no body.
func (w weChat) request(path, body string) *http.Request {
	method := http.MethodPost
	if body == "" {
		method = http.MethodGet
	}
	request, err := http.NewRequestWithContext(w.r.ctx, method, w.r.wire+path, strings.NewReader(body))
	require.NoError(w.r.t, err)
	now := strconv.FormatInt(time.Now().Add(w.skew).Unix(), 10)
	signature := sign(w.r.t, w.PrivateKey, method+"\n"+path+"\n"+now+"\nN\n"+body+"\n")
	request.Header.Set("Authorization", fmt.Sprintf(`WECHATPAY2-SHA256-RSA2048 mchid=%q,nonce_str="N",signature=%q,timestamp=%q,serial_no=%q`,
		w.MerchantID, signature, now, w.Serial))
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Wechatpay-Serial", w.serial)
	return request
}

func (w weChat) send(path, body string) message {
	m, err := send(w.request(path, body))
	require.NoError(w.r.t, err)
	return m
}

func (w weChat) signed(m message) bool {
	key := w.PlatformCertificate
	if m.header.Get("Wechatpay-Serial") == w.PublicKeyID {
		key = w.PublicKey
	}
	text := m.header.Get("Wechatpay-Timestamp") + "\n" + m.header.Get("Wechatpay-Nonce") + "\n" + string(m.body) + "\n"
	return verifies(w.r.t, key, text, m.header.Get("Wechatpay-Signature"))
}

// call returns a reply whose signature is good.
func (w weChat) call(path, body string) gjson.Result {
	w.r.t.Helper()
	m := w.send(path, body)
	require.True(w.r.t, w.signed(m), "%s", m.body)
	return gjson.ParseBytes(m.body)
}

func (w weChat) decrypt(resource gjson.Result) string {
	block, err := aes.NewCipher([]byte(w.APIv3Key))
	require.NoError(w.r.t, err)
	gcm, err := cipher.NewGCM(block)
	require.NoError(w.r.t, err)
	sealed, err := base64.StdEncoding.DecodeString(resource.Get("ciphertext").Str)
	require.NoError(w.r.t, err)
	plain, err := gcm.Open(nil, []byte(resource.Get("nonce").Str), sealed, []byte(resource.Get("associated_data").Str))
	require.NoError(w.r.t, err)
	return string(plain)
}

// notice returns the event and content of the one callback that has come.
func (w weChat) notice() (string, gjson.Result) {
	w.r.t.Helper()
	m := w.r.callback()
	require.True(w.r.t, w.signed(m))
	return gjson.GetBytes(m.body, "event_type").Str, gjson.Parse(w.decrypt(gjson.GetBytes(m.body, "resource")))
}

// order and the other bodies end with extra, whose fields replace those before.
func (w weChat) order(number string, total int, extra string) string {
	return fmt.Sprintf(`{"appid":%q,"mchid":%q,"description":"苹果","out_trade_no":%q,"notify_url":%q,"amount":{"total":%d}%s}`,
		w.AppID, w.MerchantID, number, notifyURL, total, extra)
}

func (w weChat) create(number string, total int, extra string) {
	w.r.t.Helper()
	reply := w.call("/v3/pay/transactions/native", w.order(number, total, extra))
	require.NotEmpty(w.r.t, reply.Get("code_url").Str, reply.Raw)
}

func (w weChat) query(number string) gjson.Result {
	return w.call("/v3/pay/transactions/out-trade-no/"+number+"?mchid="+w.MerchantID, "")
}

func refundBody(payment, number string, amount, total int, extra string) string {
	return fmt.Sprintf(`{"out_trade_no":%q,"out_refund_no":%q,"notify_url":%q,"amount":{"refund":%d,"total":%d,"currency":"CNY"}%s}`,
		payment, number, notifyURL, amount, total, extra)
}

// refund is of ORDER1, whose total is 1000.
func (w weChat) refund(number string, amount int) gjson.Result {
	return w.call(refundsPath, refundBody("ORDER1", number, amount, 1000, ""))
}

func (w weChat) transferBody(number string, amount int, extra string) string {
	return fmt.Sprintf(`{"appid":%q,"out_bill_no":%q,"transfer_scene_id":"1009","openid":"o1","transfer_amount":%d,"transfer_remark":"货款",
		"notify_url":%q,"transfer_scene_report_infos":[{"info_type":"采购商品名称","info_content":"苹果"}]%s}`, w.AppID, number, amount, notifyURL, extra)
}

func (w weChat) transfer(number string, amount int) gjson.Result {
	return w.call(transfersPath, w.transferBody(number, amount, ""))
}

func (w weChat) queryTransfer(number string) gjson.Result {
	return w.call(transfersPath+"/out-bill-no/"+number, "")
}

// alipay is the same for Alipay.
type alipay struct {
	sandbox.AlipayApp
	r *rig
}

func (r *rig) alipay() alipay { return alipay{r.keys.Alipay, r} }

func joined(fields url.Values) string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		pairs = append(pairs, name+"="+fields.Get(name))
	}
	return strings.Join(pairs, "&")
}

func (a alipay) serials(text string) string {
	var names []string
	for _, c := range certificates(a.r.t, text) {
		if c.PublicKeyAlgorithm == x509.RSA {
			names = append(names, fmt.Sprintf("%x", md5.Sum(fmt.Appendf(nil, "%s%d", c.Issuer, c.SerialNumber))))
		}
	}
	return strings.Join(names, "_")
}

func (a alipay) form(method, content string) string {
	fields := url.Values{
		"app_id": {a.AppID}, "method": {"alipay." + method}, "charset": {"utf-8"}, "sign_type": {"RSA2"}, "version": {"1.0"},
		"timestamp": {time.Now().In(clock.Beijing).Format(time.DateTime)}, "biz_content": {content},
		"notify_url": {"https://shop.example/callbacks/alipay?shop=1"},
	}
	if a.AppCertificate != "" {
		fields.Set("app_cert_sn", a.serials(a.AppCertificate))
		fields.Set("alipay_root_cert_sn", a.serials(a.RootCertificates))
	}
	fields.Set("sign", sign(a.r.t, a.PrivateKey, joined(fields)))
	return fields.Encode()
}

func (a alipay) send(method, content string) (reply gjson.Result, signed bool) {
	request, err := http.NewRequestWithContext(a.r.ctx, http.MethodPost, a.r.wire+sandbox.AlipayGateway, strings.NewReader(a.form(method, content)))
	require.NoError(a.r.t, err)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	m, err := send(request)
	require.NoError(a.r.t, err)
	reply = gjson.GetBytes(m.body, "alipay_"+strings.ReplaceAll(method, ".", "_")+"_response")
	return reply, verifies(a.r.t, a.AlipayPublicKey, reply.Raw, gjson.GetBytes(m.body, "sign").Str)
}

func (a alipay) call(method, content string, args ...any) gjson.Result {
	a.r.t.Helper()
	reply, signed := a.send(method, fmt.Sprintf(content, args...))
	require.True(a.r.t, signed, reply.Raw)
	return reply
}

func (a alipay) create(number, amount string) {
	a.r.t.Helper()
	reply := a.call("trade.precreate", `{"out_trade_no":%q,"total_amount":%q,"subject":"苹果,一箱"}`, number, amount)
	require.NotEmpty(a.r.t, reply.Get("qr_code").Str, reply.Raw)
}

func (a alipay) query(number string) gjson.Result {
	return a.call("trade.query", `{"out_trade_no":%q}`, number)
}

// refund is of A1.
func (a alipay) refund(number, amount string) gjson.Result {
	return a.call("trade.refund", `{"out_trade_no":"A1","out_request_no":%q,"refund_amount":%s}`, number, amount)
}

func (a alipay) queryRefund(payment, number string) gjson.Result {
	return a.call("trade.fastpay.refund.query", `{"out_trade_no":%q,"out_request_no":%q}`, payment, number)
}

const transferKind = `"product_code":"TRANS_ACCOUNT_NO_PWD","biz_scene":"DIRECT_TRANSFER"`

func (a alipay) transfer(number, amount string) gjson.Result {
	return a.call("fund.trans.uni.transfer", `{"out_biz_no":%q,"trans_amount":%q,%s,
		"payee_info":{"identity":"2088102000000009","identity_type":"ALIPAY_USER_ID"}}`, number, amount, transferKind)
}

func (a alipay) queryTransfer(number string) gjson.Result {
	return a.call("fund.trans.common.query", `{"out_biz_no":%q,%s}`, number, transferKind)
}

// notice returns the fields of the one callback that has come.
func (a alipay) notice() url.Values {
	a.r.t.Helper()
	m := a.r.callback()
	require.Equal(a.r.t, "/callbacks/alipay?shop=1", m.uri)
	fields, err := url.ParseQuery(string(m.body))
	require.NoError(a.r.t, err)
	signature := fields.Get("sign")
	fields.Del("sign")
	fields.Del("sign_type")
	require.True(a.r.t, verifies(a.r.t, a.AlipayPublicKey, joined(fields), signature))
	return fields
}

// has checks pairs of a path and its value.
func (r *rig) has(json gjson.Result, pairs ...string) {
	r.t.Helper()
	for pair := range slices.Chunk(pairs, 2) {
		require.Equal(r.t, pair[1], json.Get(pair[0]).String(), "%s in %s", pair[0], json.Raw)
	}
}
