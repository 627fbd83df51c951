package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/money"
	"github.com/zhangfang-ledger/zhangfang/internal/recon/daily"
)

// wrongEvery is how many lines of a bill come to one whose amount is not the payment's.
const wrongEvery = 1000

// tradeDay is a made-up day of WeChat payments, as a file to import and as the channel's bill.
type tradeDay struct {
	startsAt       time.Time
	lines          int
	payments, bill string
}

// measureBills gives a sandbox two days of payments, and uploads each day's bill to a service that has done nothing else.
func measureBills(ctx context.Context, s settings, location string, r *report) error {
	r.heading("Reconciling a trade bill against " + engineOf(location))
	key, err := output(exec.CommandContext(ctx, s.binary, "key", "create", "shop", "--db", location))
	if err != nil {
		return err
	}
	wallet := filepath.Join(s.folder, "wallet.csv")
	if err := os.WriteFile(wallet, []byte("owner,type,available\nbuyer,balance,0\n"), 0o600); err != nil {
		return err
	}
	if _, err := output(exec.CommandContext(ctx, s.binary, "import", "balances", wallet, "--db", location, "--sandbox")); err != nil {
		return err
	}
	var days []tradeDay
	for i, lines := range []int{100_000, 1_000_000} {
		day, err := s.writeTradeDay(clock.StartOfDay(time.Now()).AddDate(0, 0, i-3), lines)
		if err != nil {
			return err
		}
		if _, err := output(exec.CommandContext(ctx, s.binary, "import", "payments", day.payments, "--db", location)); err != nil {
			return err
		}
		days = append(days, day)
	}
	for i := 0; i < len(days) && err == nil; i++ {
		err = s.measureBill(ctx, location, key, days[i])
	}
	return err
}

// measureFiles compares two files of a million lines with the command that needs no database.
func measureFiles(ctx context.Context, s settings, _ string, r *report) error {
	const lines = 1_000_000
	r.heading(fmt.Sprintf("Reconciling two files of %d lines", lines))
	day, err := s.writeTradeDay(clock.StartOfDay(time.Now()).AddDate(0, 0, -1), lines)
	if err != nil {
		return err
	}
	var seconds []float64
	var peak int64
	for range s.Rounds {
		command, start := exec.CommandContext(ctx, s.binary, "reconcile", "--bill", day.bill, "--orders", day.payments, "--json"), time.Now()
		printed, failure := command.Output() // differences make it exit 1
		var result struct{ Matched int }
		if err := json.Unmarshal(printed, &result); err != nil || result.Matched != lines-lines/wrongEvery {
			return errors.Join(fmt.Errorf("it matched %d lines", result.Matched), failure)
		}
		seconds, peak = append(seconds, time.Since(start).Seconds()), max(peak, peakMemory(command.ProcessState))
	}
	fmt.Printf("  %.1f s, peak memory %d MB\n", median(seconds), peak>>20)
	return nil
}

func (s settings) measureBill(ctx context.Context, location, key string, day tradeDay) error {
	running, err := s.startService(ctx, location, "--sandbox")
	if err != nil {
		return err
	}
	start := time.Now()
	run, err := running.upload(ctx, key, day)
	took := time.Since(start)
	if err := errors.Join(err, running.stop()); err != nil {
		return err
	}
	if got, wrong := run.Summary, day.lines/wrongEvery; got.Matched != day.lines-wrong || got.Differences != wrong {
		return fmt.Errorf("a bill of %d lines with %d wrong ones gave %+v", day.lines, wrong, got)
	}
	fmt.Printf("  %9d lines %8.1f s   %5.1f µs a line   peak memory %4d MB\n", day.lines, took.Seconds(), took.Seconds()*1e6/float64(day.lines), peakMemory(running.process.ProcessState)>>20)
	return nil
}

func (s *service) upload(ctx context.Context, key string, day tradeDay) (run daily.Reconciliation, err error) {
	file, err := os.Open(day.bill)
	if err != nil {
		return run, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://"+s.address+"/v1/bills?merchant_account=wechat&date="+clock.Date(day.startsAt), file)
	if err != nil {
		return run, errors.Join(err, file.Close())
	}
	request.Header.Set("Authorization", "Bearer "+key)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return run, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusCreated {
		return run, errors.Join(err, fmt.Errorf("the upload answered %d: %s", response.StatusCode, body))
	}
	err = json.Unmarshal(body, &run)
	return run, err
}

func (s settings) writeTradeDay(startsAt time.Time, lines int) (day tradeDay, err error) {
	name := filepath.Join(s.folder, clock.Date(startsAt))
	day = tradeDay{startsAt, lines, name + "-payments.csv", name + "-bill.csv"}
	return day, writeFile(day.payments, func(payments io.Writer) error {
		return writeFile(day.bill, func(bill io.Writer) error {
			day.write(payments, bill)
			return nil
		})
	})
}

func (d tradeDay) write(payments, bill io.Writer) {
	fmt.Fprint(payments, "out_trade_no,channel_number,merchant_account,owner,amount,refunded,paid_at\n")
	fmt.Fprint(bill, "交易时间,公众账号ID,商户号,特约商户号,设备号,微信订单号,商户订单号,用户标识,交易类型,交易状态,付款银行,货币种类,应结订单金额,代金券金额,"+
		"微信退款单号,商户退款单号,退款金额,充值券退款金额,退款类型,退款状态,商品名称,商户数据包,手续费,费率,订单金额,申请退款金额,费率备注\r\n")
	random := rand.New(rand.NewPCG(1, uint64(d.lines)))
	var total, fees money.Fen
	for i := range d.lines {
		at := d.startsAt.Add(24 * time.Hour / time.Duration(d.lines) * time.Duration(i)).In(clock.Beijing).Format(time.DateTime)
		number, theirs := fmt.Sprintf("%016X%010X", random.Uint64(), i), fmt.Sprintf("42%s%018d", d.startsAt.In(clock.Beijing).Format("20060102"), i)
		amount := 1 + money.Fen(random.IntN(300_000))
		fmt.Fprintf(payments, "%s,%s,wechat,buyer,%s,0,%s\n", number, theirs, amount.Yuan(), at)
		if i%wrongEvery == 0 {
			amount++
		}
		fee := money.Rate(60).Of(amount, money.HalfUp)
		total, fees = total+amount, fees+fee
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
	return errors.Join(write(buffered), buffered.Flush(), file.Close())
}
