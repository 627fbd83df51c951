package app_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/recon"
	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
)

const (
	discrepancies   = "/v1/discrepancies"
	reconciliations = "/v1/reconciliations"
)

// advanceTo moves the clock on to the next time that it reads so much after midnight, and returns that day.
func (s *service) advanceTo(timeOfDay time.Duration) string {
	s.t.Helper()
	now := s.Sandbox.Now()
	then := clock.StartOfDay(now).Add(timeOfDay)
	if then.Before(now) {
		then = then.Add(day)
	}
	s.advance(then.Sub(now))
	return clock.Date(then)
}

// billsReady is after both channels have the bills of the day before.
const billsReady = 10*time.Hour + 30*time.Minute

// eachDay is eachSandbox, starting at 11:00 on a day whose name it is given.
func eachDay(t *testing.T, test func(t *testing.T, s *service, today string)) {
	t.Helper()
	eachSandbox(t, func(t *testing.T, s *service) { test(t, s, s.advanceTo(11*time.Hour)) })
}

func (s *service) reconcileTomorrow() {
	s.t.Helper()
	s.advance(time.Second)
	s.advanceTo(billsReady)
	s.run("reconcile")
}

func (s *service) reconciliation(account, date string) recon.Reconciliation {
	s.t.Helper()
	found := items[recon.Reconciliation](s, reconciliations+"?merchant_account="+account+"&day="+date)
	require.Len(s.t, found, 1)
	return found[0]
}

// found returns every discrepancy as "record kind status gap", with records called by their names here.
func (s *service) found(names map[string]string) (all []string) {
	s.t.Helper()
	for _, d := range items[discrepancy.Discrepancy](s, discrepancies) {
		name := cmp.Or(names[d.Record], d.Record)
		if d.RecordType == discrepancy.Balance {
			name = string(d.RecordType)
		}
		all = append(all, fmt.Sprint(name, " ", d.Kind, " ", d.Status, " ", d.Gap))
	}
	return all
}

func (s *service) discrepancyOf(record string) discrepancy.Discrepancy {
	s.t.Helper()
	found := items[discrepancy.Discrepancy](s, discrepancies+"?record="+record)
	require.Len(s.t, found, 1)
	return get[discrepancy.Discrepancy](s, discrepancies+"/"+found[0].Number)
}

// paidElsewhere has the channel collect a payment that the service never made.
func (s *service) paidElsewhere(account, number string, amount money.Fen) string {
	s.t.Helper()
	client, err := s.Payments.Client(account)
	require.NoError(s.t, err)
	_, err = client.CreatePayment(s.t.Context(), channel.Payment{Number: number, Method: channel.QR, Amount: amount, Description: "别处", ExpiresAt: s.Sandbox.Now().Add(time.Hour)})
	require.NoError(s.t, err)
	s.pay(number, sandbox.Paying{Sending: lost})
	return number
}

// paidInName returns a payment that a callback has called paid, although nobody paid it.
func (s *service) paidInName(account string, amount money.Fen) string {
	s.t.Helper()
	number := s.startPayment(account, channel.WeChat, amount)
	require.NoError(s.t, s.Payments.Notify(s.t.Context(), "wechat", channel.Notice{
		Payment: &channel.PaymentResult{Number: number, State: channel.Succeeded, Amount: amount, PaidAt: s.Sandbox.Now()},
	}))
	require.Equal(s.t, payment.Succeeded, s.payment(number).Status)
	return number
}

func (s *service) chargeFees(rate money.Rate) {
	s.t.Helper()
	rules, err := s.Sandbox.Rules(s.t.Context())
	require.NoError(s.t, err)
	rules.FeeRateBP = rate
	require.NoError(s.t, s.Sandbox.SetRules(s.t.Context(), rules))
}

func (s *service) channelBill(kind channel.BillKind, date string) string {
	s.t.Helper()
	client, err := s.Payments.Client("wechat")
	require.NoError(s.t, err)
	startsAt, err := clock.ParseDate(date)
	require.NoError(s.t, err)
	var file strings.Builder
	require.NoError(s.t, client.DownloadBill(s.t.Context(), kind, startsAt, &file))
	return file.String()
}

func (s *service) uploadBill(account string, kind channel.BillKind, date, file string) response {
	return s.post(fmt.Sprintf("/v1/bills?merchant_account=%s&kind=%s&day=%s", account, kind, date), raw(file))
}

// billRow is a line of a WeChat trade bill, by its columns' titles.
type billRow map[string]string

// editBill passes each line of a WeChat trade bill through edit, and gives the result a summary that fits.
func editBill(t *testing.T, file string, edit func(billRow) []billRow) string {
	lines := strings.Split(strings.TrimSpace(file), "\r\n")
	titles, edited := strings.Split(strings.TrimPrefix(lines[0], "\uFEFF"), ","), lines[:1:1]
	summed, sums := []string{"应结订单金额", "退款金额", "充值券退款金额", "手续费", "订单金额", "申请退款金额"}, map[string]money.Fen{}
	for _, line := range lines[1 : len(lines)-2] {
		row := billRow{}
		for i, cell := range strings.Split(line[1:], ",`") {
			row[titles[i]] = cell
		}
		for _, row := range edit(row) {
			var cells []string
			for _, title := range titles {
				cells = append(cells, "`"+row[title])
			}
			for _, title := range summed {
				amount, err := money.ParseYuan(row[title])
				require.NoError(t, err)
				sums[title] += amount
			}
			edited = append(edited, strings.Join(cells, ","))
		}
	}
	summary := fmt.Sprint("`", len(edited)-1)
	for _, title := range summed {
		summary += ",`" + sums[title].Yuan()
	}
	return strings.Join(append(edited, lines[len(lines)-2], summary, ""), "\r\n")
}

// dumpWithBills is dump, with what reconciliation adds to.
func (s *service) dumpWithBills() []string {
	return slices.Concat(s.dump(), s.dumpTable("bill_lines"), s.dumpTable("bill_postings"), s.dumpTable("discrepancy_steps"), s.dumpTable("carried_records"))
}

// balanced requires that nothing is unexplained on a day, and returns its first comparison.
func (s *service) balanced(account, date string) recon.BalanceCheck {
	s.t.Helper()
	run := s.reconciliation(account, date)
	require.NotEmpty(s.t, run.Balances, "%+v", run)
	for _, check := range run.Balances {
		require.Zero(s.t, check.Difference, "%s %s: %+v", account, date, check)
	}
	return run.Balances[0]
}

func (s *service) platformBalance(reference string) money.Fen {
	s.t.Helper()
	return get[ledger.Account](s, "/v1/accounts/"+s.platformAccount(reference)).Available
}
