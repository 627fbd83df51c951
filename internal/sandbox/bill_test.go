package sandbox_test

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha1"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"golang.org/x/text/encoding/simplifiedchinese"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/tabular"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/bill"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
)

// trade has a day of business at both channels, and returns its date.
func (r *rig) trade() string {
	w, a := r.weChat(), r.alipay()
	w.create("ORDER1", 1000, `,"description":"a,\"b\"\n'c'`+"`"+`\\"`)
	w.create("ORDER2", 500, "")
	w.create("UNPAID", 1, "")
	r.pay("ORDER1", quietly)
	r.pay("ORDER2", sandbox.Paying{Coupon: 100, MerchantCoupon: true})
	r.script(sandbox.Fault{Operation: sandbox.OpRefund, Effect: sandbox.Hold})
	w.refund("R1", 500)
	w.transfer("T1", 100)

	a.create("A1", "10.00")
	r.pay("A1", quietly)
	a.refund("AR1", "3.00")
	a.transfer("AT1", "1.00")
	return clock.Date(r.Now())
}

func (w weChat) download(offer gjson.Result) []byte {
	path, local := strings.CutPrefix(offer.Get("download_url").Str, w.r.wire)
	require.True(w.r.t, local, offer.Raw)
	file := w.send(path, "")
	require.Equal(w.r.t, http.StatusOK, file.status)
	require.Empty(w.r.t, file.header.Get("Wechatpay-Signature"))
	return file.body
}

// bill returns the lines of a bill whose hash is right and whose rows are as wide as their headers.
func (w weChat) bill(query string) []string {
	t, offer := w.r.t, w.call("/v3/bill/"+query+"&tar_type=GZIP", "")
	unpacker, err := gzip.NewReader(bytes.NewReader(w.download(offer)))
	require.NoError(t, err)
	file, err := io.ReadAll(unpacker)
	require.NoError(t, err)
	require.Equal(t, offer.Get("hash_value").Str, fmt.Sprintf("%x", sha1.Sum(file)))
	text, marked := strings.CutPrefix(string(file), "\uFEFF")
	require.True(t, marked)
	lines := strings.Split(strings.TrimSuffix(text, "\r\n"), "\r\n")
	for _, row := range lines[1 : len(lines)-2] {
		require.Equal(t, strings.Count(lines[0], ","), strings.Count(row, ",`"), row)
	}
	return lines
}

func TestWeChatBillsAreSnapshotsOfTheDay(t *testing.T) {
	each(t, func(t *testing.T, r *rig) {
		w, date := r.weChat(), r.trade()
		r.advance(21 * time.Hour)
		r.has(w.call("/v3/bill/tradebill?bill_date="+date, ""), "code", "STATEMENT_CREATING")
		r.advance(time.Hour)
		_, err := r.ResolveRefund(r.ctx, "R1", sandbox.RefundEnding{Status: sandbox.Succeeded})
		require.NoError(t, err)

		all := w.bill("tradebill?bill_date=" + date)
		require.Len(t, all, 1+3+2)
		require.Contains(t, all[1], "`a\\ \\\"b\\\"\\n\\'c\\'\\`\\\\,`")
		require.Contains(t, all[3], "`ORIGINAL,`PROCESSING,`a\\ \\\"b\\\"\\n'c'\\140\\\\,`,`-0.03000,`0.60%,`0.00,`5.00,`")
		require.Equal(t, "`3,`14.00,`5.00,`0.00,`0.05000,`15.00,`5.00", all[5])
		require.Len(t, w.bill("tradebill?bill_type=SUCCESS&bill_date="+date), 1+2+2)
		require.Len(t, w.bill("tradebill?bill_type=REFUND&bill_date="+date), 1+1+2)

		funds := w.bill("fundflowbill?bill_date=" + date)
		require.Contains(t, funds[6], "`支出,`5.00,`10000008.95,")
		require.Equal(t, "`6,`3,`14.03,`3,`5.08", funds[8])
		require.True(t, strings.HasSuffix(w.bill("fundflowbill?account_type=OPERATION&bill_date=" + date)[1], ",`T1"))

		offer := w.call("/v3/bill/tradebill?bill_date="+date, "")
		r.script(sandbox.Fault{Operation: sandbox.OpDownloadBill, Effect: sandbox.Corrupt})
		damaged, whole := w.download(offer), w.download(offer)
		require.Len(t, damaged, len(whole))
		require.NotEqual(t, whole, damaged)

		quiet := clock.Date(r.Now())
		r.advance(24 * time.Hour)
		r.has(w.call("/v3/bill/tradebill?bill_date="+quiet, ""), "code", "NO_STATEMENT_EXIST")
		r.has(gjson.ParseBytes(w.send(strings.TrimPrefix(offer.Get("download_url").Str, r.wire), "").body), "code", "INVALID_REQUEST")
	})
}

func (a alipay) offerBill(kind, date string) gjson.Result {
	return a.call("data.dataservice.bill.downloadurl.query", `{"bill_type":%q,"bill_date":%q}`, kind, date)
}

func (a alipay) download(offer gjson.Result) []byte {
	link := offer.Get("bill_download_url").Str
	require.True(a.r.t, strings.HasPrefix(link, a.r.wire), offer.Raw)
	request, err := http.NewRequestWithContext(a.r.ctx, http.MethodGet, link, nil)
	require.NoError(a.r.t, err)
	file, err := send(request)
	require.NoError(a.r.t, err)
	return file.body
}

// unzip returns the files of an archive by the end of their names.
func unzip(t *testing.T, archive []byte) (map[string]string, error) {
	reader, err := zip.NewReader(bytes.NewReader(archive), int64(len(archive)))
	require.NoError(t, err)
	files := map[string]string{}
	for _, entry := range reader.File {
		require.True(t, entry.NonUTF8)
		name, err := simplifiedchinese.GBK.NewDecoder().String(entry.Name)
		require.NoError(t, err)
		content, err := entry.Open()
		require.NoError(t, err)
		text, err := io.ReadAll(simplifiedchinese.GBK.NewDecoder().Reader(content))
		if err != nil {
			return nil, err
		}
		files[name[strings.LastIndex(name, "_")+1:]] = string(text)
	}
	return files, nil
}

func TestAlipayBillsAreZipsInGBK(t *testing.T) {
	each(t, func(t *testing.T, r *rig) {
		a, date := r.alipay(), r.trade()
		r.advance(20 * time.Hour)
		r.has(a.offerBill("trade", date), "sub_code", "BILL_NOT_EXIST")
		r.advance(time.Hour)

		files, err := unzip(t, a.download(a.offerBill("trade", date)))
		require.NoError(t, err)
		require.Contains(t, files["业务明细.csv"], "A1\t,退款\t,苹果，一箱,")
		require.Contains(t, files["业务明细.csv"], "\r\n#退款合计：1笔，商家实收退款共-3.00元，")
		require.Contains(t, files["业务明细(汇总).csv"], ",1,1,7.00,7.00,0.00,0.00,0.00,-0.06,0.00,6.94\r\n")

		files, err = unzip(t, a.download(a.offerBill("signcustomer", date)))
		require.NoError(t, err)
		require.Contains(t, files["账务明细.csv"], ",0.00,-1.00,10000005.94,支付宝,转账,")
		require.Contains(t, files["账务明细.csv"], "#支出合计：3笔，共-4.06元\r\n#收入合计：1笔，共10.00元\r\n")

		r.script(sandbox.Fault{Operation: sandbox.OpDownloadBill, Effect: sandbox.Corrupt})
		_, err = unzip(t, a.download(a.offerBill("trade", date)))
		require.ErrorIs(t, err, zip.ErrChecksum)

		quiet := clock.Date(r.Now())
		r.advance(24 * time.Hour)
		r.has(a.offerBill("trade", quiet), "sub_code", "NO_BILL_DATA")
		r.script(sandbox.Fault{Operation: sandbox.OpRequestBill, Effect: sandbox.EmptyBill})
		files, err = unzip(t, a.download(a.offerBill("trade", quiet)))
		require.NoError(t, err)
		require.Contains(t, files["业务明细.csv"], "#交易合计：0笔")
	})
}

func TestBillReadersAgreeWithTheStandIns(t *testing.T) {
	each(t, func(t *testing.T, r *rig) {
		w, a := r.weChat(), r.alipay()
		a.create("A2", "5.00")
		r.pay("A2", sandbox.Paying{Coupon: 100, MerchantCoupon: true})
		date := r.trade()
		r.advance(24 * time.Hour)
		read := func(file []byte) (lines []string) {
			_, err := bill.Read(r.ctx, tabular.Source{Name: "bill", Reader: bytes.NewReader(file)}, func(l bill.Line) error {
				lines = append(lines, fmt.Sprint(l.Kind, " ", l.OrderNo, "/", l.RefundNo, " ", l.Amount, " fee ", l.Fee.Fen(), " ", l.Status))
				return nil
			})
			require.NoError(t, err)
			return lines
		}

		all := []string{"payment ORDER1/ 1000 fee 6 succeeded", "payment ORDER2/ 500 fee 2 succeeded", "refund ORDER1/R1 500 fee -3 pending"}
		for kind, want := range map[string][]string{"ALL": all, "ALL&tar_type=GZIP": all, "SUCCESS": all[:2], "REFUND": all[2:]} {
			require.Equal(t, want, read(w.download(w.call("/v3/bill/tradebill?bill_date="+date+"&bill_type="+kind, ""))), kind)
		}
		require.Equal(t, []string{"payment A2/ 500 fee 2 succeeded", "payment A1/ 1000 fee 6 succeeded", "refund A1/AR1 300 fee 0 succeeded"},
			read(a.download(a.offerBill("trade", date))))

		quiet := clock.Date(r.Now())
		r.advance(24 * time.Hour)
		r.script(sandbox.Fault{Operation: sandbox.OpRequestBill, Effect: sandbox.EmptyBill})
		require.Empty(t, read(a.download(a.offerBill("trade", quiet))))
	})
}
