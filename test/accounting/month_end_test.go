package accounting_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/closing"
	"github.com/zhangfang-ledger/zhangfang/internal/accounting/report"
	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
	"github.com/zhangfang-ledger/zhangfang/internal/web/api"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

// playMonths trades for 50 days from late in a month, with a seed, and returns the whole month that lies within.
// That reaches a sale in the third month, however long the second is.
func playMonths(m *harness.Market) (month time.Time) {
	random := rand.New(rand.NewPCG(8, 8))
	month = clock.StartOfMonth(m.Sandbox.Now()).AddDate(0, 2, 0)
	m.Advance(month.AddDate(0, 0, -11).Add(9 * time.Hour).Sub(m.Sandbox.Now()))
	harness.Create[harness.Identity](m.Service, "/v1/fee-rules", harness.Raw(`{"kind":"consume",`+harness.OnePercent+`}`))
	buyer := m.FundedAccount("buyer", 100000)
	seller := m.FundedAccount("seller; x  y", 0)
	points := m.OpenAccount("buyer", ledger.Points)
	wallets := m.OpenMarket(harness.FromWallet, m.Helper)
	var sold []order.Order
	for range 50 {
		switch amount := money.Fen(100 + random.IntN(900)); random.IntN(5) {
		case 0:
			m.RefundTransaction(m.Transact(ledger.Consume, buyer, seller, amount).Number, amount/3)
		case 1:
			m.PaidPayment(buyer, channel.Alipay, amount)
			m.Withdraw(buyer, channel.Alipay, amount/2)
		case 2:
			request := harness.TransactionRequest(ledger.Gift, "", points, amount)
			request.Reference = "a ; b | c (" + request.Reference
			harness.Create[ledger.Transaction](m.Service, "/v1/transactions", request)
		default:
			o := []*harness.Market{m, wallets}[random.IntN(2)].Sell()
			m.PostOK("/v1/orders/"+o.Number+"/complete", nil)
			sold = append(sold, o)
			if amount%3 == 0 {
				m.RefundOrder(sold[random.IntN(len(sold))], harness.OrderRefundRequest(amount))
			}
		}
		m.Advance(harness.Day)
		if m.Sandbox.Now().In(clock.Beijing).Weekday() == time.Wednesday {
			m.RunJob("unfreeze")
			m.RunJob("settle")
			m.RunJob("payout")
			m.RunJob("reconcile")
		}
	}
	closeDays(m.Service)
	return month
}

func TestMonthEnd(t *testing.T) {
	harness.EachMode(t, []harness.PayMode{harness.AlipayPage}, func(t *testing.T, m *harness.Market) {
		start := playMonths(m)
		month := start.Format("2006-01")
		require.Empty(t, m.AllDiscrepancies(nil))
		statement := harness.Get[closing.MonthlyClose](m.Service, "/v1/monthly-closes/"+month)

		t.Run("agrees with its days", func(t *testing.T) { monthAgrees(t, m, statement, start) })
		t.Run("income adds up by month and quarter", func(t *testing.T) { incomeAddsUp(t, m) })
		t.Run("vouchers balance", func(t *testing.T) { vouchersBalance(t, m, statement) })
		t.Run("hledger arrives at our balances", func(t *testing.T) { hledgerAgrees(t, hledgerJournal(m.Service, "?month="+month), statement) })
		t.Run("hledger notices a lost transaction", func(t *testing.T) { hledgerNoticesALostTransaction(t, hledgerJournal(m.Service, "")) })
	})
}

func monthAgrees(t *testing.T, m *harness.Market, statement closing.MonthlyClose, start time.Time) {
	require.Equal(t, "closed", statement.Status)
	require.True(t, statement.Agrees)
	debits := map[string]money.Fen{}
	for _, d := range harness.Items[closing.DailyClose](m.Service, "/v1/daily-closes?month="+statement.Month) {
		require.True(t, d.Balanced, d.Day)
		for _, line := range d.TrialBalance {
			debits[line.Name] += line.Debit
		}
	}
	for _, line := range statement.TrialBalance {
		require.Equal(t, debits[line.Name], line.Debit, line.Name)
	}
	next := harness.Get[closing.MonthlyClose](m.Service, "/v1/monthly-closes/"+start.AddDate(0, 1, 0).Format("2006-01"))
	require.Equal(t, "open", next.Status)
	helper := func(c closing.MonthlyClose) closing.AccountMonth {
		return c.Accounts[slices.IndexFunc(c.Accounts, func(a closing.AccountMonth) bool { return a.Leader == m.Helper.Number })]
	}
	require.NotZero(t, helper(statement).Opening*helper(statement).Debit*helper(statement).Closing)
	require.Equal(t, helper(statement).Closing, helper(next).Opening)
	require.Len(t, reportTable(m.Service, "/v1/reports/monthly-close?month="+statement.Month), len(statement.Accounts)+2)
}

func incomeAddsUp(t *testing.T, m *harness.Market) {
	e := m.Earnings(m.Helper)
	for _, by := range []string{"", "&by=day", "&by=month", "&by=quarter"} {
		rows := reportTable(m.Service, "/v1/reports/earnings?leader="+m.Helper.Number+by)
		require.Equal(t, e.Frozen+e.Settleable+e.Paying+e.Paid, sumOf(t, rows, "net"), by)
		require.Equal(t, sumOf(t, rows, "gross")-sumOf(t, rows, "refunded"), sumOf(t, rows, "net"))
		require.Equal(t, e.Paid+e.Owes-e.Receivables, sumOf(t, rows, "paid"))
		require.Positive(t, sumOf(t, rows, "refunded"))
	}
	require.Len(t, reportTable(m.Service, "/v1/reports/earnings?by=month&leader="+m.Helper.Number), 3)
}

func vouchersBalance(t *testing.T, m *harness.Market, statement closing.MonthlyClose) {
	var debits money.Fen
	for _, line := range statement.TrialBalance {
		if line.Unit == ledger.Yuan {
			debits += line.Debit
		}
	}
	for _, by := range []string{"day", "month"} {
		rows := reportTable(m.Service, "/v1/reports/vouchers?format=xlsx&by="+by+"&month="+statement.Month)
		vouchers := map[string][]exported{}
		for _, row := range rows {
			require.Contains(t, row["日期"], statement.Month)
			vouchers[row["凭证号"]] = append(vouchers[row["凭证号"]], row)
		}
		for _, lines := range vouchers {
			require.Equal(t, sumOf(t, lines, "借方金额"), sumOf(t, lines, "贷方金额"), lines)
		}
		require.Equal(t, debits, sumOf(t, rows, "借方金额"))
	}
	m.Reporter.Subjects = report.Chart{"clearing:" + m.MerchantAccount: {Code: "1012.02", Name: "渠道"}}
	require.True(t, slices.ContainsFunc(reportTable(m.Service, "/v1/reports/vouchers?by=month&month="+statement.Month), func(row exported) bool {
		return row["科目代码"] == "1012.02" && row["日期"] == statement.Through
	}))
	answer := m.Call(http.MethodGet, "/v1/reports/vouchers?month="+clock.Date(m.Sandbox.Now())[:7], nil)
	require.Equal(t, "not_closed", harness.Decode[api.Problem](answer, http.StatusUnprocessableEntity).Code)
}

func hledgerJournal(s *harness.Service, query string) string {
	answer := s.Call(http.MethodGet, "/v1/journal/hledger"+query, nil)
	require.Equal(s.T, http.StatusOK, answer.Status, "%s", answer.Body)
	return string(answer.Body)
}

func hledger(t *testing.T, journal string, args ...string) (string, error) {
	if _, err := exec.LookPath("hledger"); err != nil {
		t.Skip("hledger is not installed")
	}
	command := exec.CommandContext(t.Context(), "hledger", append([]string{"-f", "-"}, args...)...)
	command.Stdin = strings.NewReader(journal)
	command.Env = append(os.Environ(), "LC_ALL=C.UTF-8")
	out, err := command.CombinedOutput()
	return string(out), err
}

func hledgerAgrees(t *testing.T, journal string, statement closing.MonthlyClose) {
	balances, err := hledger(t, journal, "balance", "--empty", "--output-format", "csv")
	require.NoError(t, err, balances)
	for _, a := range statement.Accounts {
		if a.Unit == ledger.Yuan && a.Closing != 0 {
			require.Contains(t, balances, fmt.Sprintf(`:%s","%s CNY"`, a.Name, (-a.Closing).Yuan()))
		}
	}
	customers, err := hledger(t, journal, "balance", "liabilities:customers", "--depth", "3", "--output-format", "csv")
	require.NoError(t, err, customers)
	for _, line := range statement.TrialBalance {
		if strings.HasPrefix(line.Name, "customers:") && line.Unit == ledger.Yuan && line.Closing != 0 {
			require.Contains(t, customers, fmt.Sprintf(`:%s","%s CNY"`, line.Name, (-line.Closing).Yuan()))
		}
	}
}

func hledgerNoticesALostTransaction(t *testing.T, journal string) {
	out, err := hledger(t, journal, "check", "ordereddates")
	require.NoError(t, err, out)

	paragraphs := strings.Split(journal, "\n\n")
	one := slices.IndexFunc(paragraphs, func(p string) bool { return strings.Contains(p, ") order |") })
	out, err = hledger(t, strings.Join(slices.Delete(paragraphs, one, one+1), "\n\n"), "check")
	require.Error(t, err)
	require.Contains(t, strings.ToLower(out), "balance assertion")
}
