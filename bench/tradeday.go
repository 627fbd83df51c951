package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
)

// wrongEvery is how many lines of a bill come to one whose amount is not the payment's.
const wrongEvery = 1000

// tradeDay is a made-up day of WeChat payments, as a file to import and as the channel's bill.
type tradeDay struct {
	startsAt       time.Time
	lines          int
	payments, bill string
}

func (s settings) writeTradeDay(startsAt time.Time, lines int) (day tradeDay, err error) {
	name := filepath.Join(s.folder, clock.Date(startsAt))
	day = tradeDay{startsAt, lines, name + "-payments.csv", name + "-bill.csv"}
	err = writeFile(day.payments, func(payments io.Writer) error {
		return writeFile(day.bill, func(bill io.Writer) error {
			day.write(payments, bill)
			return nil
		})
	})
	return day, err
}

func (d tradeDay) write(payments, bill io.Writer) {
	fmt.Fprint(payments, "out_trade_no,channel_number,merchant_account,owner,amount,refunded,paid_at\n")
	fmt.Fprint(bill, "交易时间,公众账号ID,商户号,特约商户号,设备号,微信订单号,商户订单号,用户标识,交易类型,交易状态,付款银行,货币种类,应结订单金额,代金券金额,"+
		"微信退款单号,商户退款单号,退款金额,充值券退款金额,退款类型,退款状态,商品名称,商户数据包,手续费,费率,订单金额,申请退款金额,费率备注\r\n")
	random := rand.New(rand.NewPCG(1, uint64(d.lines)))
	var total, fees money.Fen
	for i := range d.lines {
		at := d.startsAt.Add(24 * time.Hour / time.Duration(d.lines) * time.Duration(i)).In(clock.Beijing).Format(time.DateTime)
		number := fmt.Sprintf("%016X%010X", random.Uint64(), i)
		theirs := fmt.Sprintf("42%s%018d", d.startsAt.In(clock.Beijing).Format("20060102"), i)
		amount := 1 + money.Fen(random.IntN(300_000))
		fmt.Fprintf(payments, "%s,%s,wechat,buyer,%s,0,%s\n", number, theirs, amount.Yuan(), at)
		if i%wrongEvery == 0 {
			amount++
		}
		fee := money.Rate(60).Of(amount, money.HalfUp)
		total += amount
		fees += fee
		fmt.Fprintf(bill, "`%s,`wx5a0d0b0c00000001,`1900000001,`0,`,`%s,`%s,`oUpF8uMuAJO_M2pxb1Q9zNjWeS6o,`JSAPI,`SUCCESS,`OTHERS,`CNY,`%[4]s,`0.00,"+
			"`0,`0,`0.00,`0.00,`,`,`余额充值,`,`%[5]s000,`0.60%%,`%[4]s,`0.00,`\r\n", at, theirs, number, amount.Yuan(), fee.Yuan())
	}
	fmt.Fprint(bill, "总交易单数,应结订单总金额,退款总金额,充值券退款总金额,手续费总金额,订单总金额,申请退款总金额\r\n")
	fmt.Fprintf(bill, "`%d,`%[2]s,`0.00,`0.00,`%[3]s000,`%[2]s,`0.00\r\n", d.lines, total.Yuan(), fees.Yuan())
}

// writeFile buffers, so a failed write shows at the end.
func writeFile(path string, write func(io.Writer) error) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriter(file)
	err = write(buffered)
	err = errors.Join(err, buffered.Flush())
	return errors.Join(err, file.Close())
}
