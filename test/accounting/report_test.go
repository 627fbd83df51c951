package accounting_test

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"

	"github.com/zhangfang-ledger/zhangfang/internal/app"
	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db/dbtest"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/tabular"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/auth"
	"github.com/zhangfang-ledger/zhangfang/internal/web/api"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

// exported is a row of a report, by the last word of each column's title.
type exported map[string]string

// reportTable reads a report back as a spreadsheet's user would see it.
func reportTable(s *harness.Service, path string) (rows []exported) {
	s.T.Helper()
	answer := s.Call(http.MethodGet, path, nil)
	require.Equal(s.T, http.StatusOK, answer.Status, "%s", answer.Body)
	require.NoError(s.T, tabular.Source{Reader: bytes.NewReader(answer.Body)}.Each(s.T.Context(), func(table *tabular.Table) error {
		if _, err := table.FindHeader(func(tabular.Header) bool { return true }); err != nil {
			return err
		}
		for row := range table.Rows() {
			cells := exported{}
			for _, column := range table.Header {
				_, english, _ := strings.Cut(column.Title, " ")
				cells[cmp.Or(english, column.Title)] = row.Text(column)
			}
			rows = append(rows, cells)
		}
		return table.Err()
	}))
	return rows
}

func sumOf(t *testing.T, rows []exported, column string) (sum money.Fen) {
	for _, row := range rows {
		amount, err := money.ParseYuan(cmp.Or(row[column], "0"))
		require.NoError(t, err)
		sum += amount
	}
	return sum
}

func TestReportsKeepTextAsTextAndNumbersWhole(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		request := harness.TransactionRequest(ledger.Recharge, "", s.FundedAccount("@SUM(1)", 0), 123456)
		request.Reference = "20260105000000000000001"
		request.Remark = "=HYPERLINK(\"x\"),\n-1"
		harness.Create[ledger.Transaction](s, "/v1/transactions", request)

		answer := s.Call(http.MethodGet, "/v1/reports/transactions", nil)
		require.Equal(t, `attachment; filename=transactions.csv`, answer.Header.Get("Content-Disposition"))
		require.True(t, bytes.HasPrefix(answer.Body, []byte("\uFEFF")))
		cells, err := csv.NewReader(bytes.NewReader(answer.Body)).ReadAll()
		require.NoError(t, err)
		require.Subset(t, cells[1], []string{"2026-01-05 09:00:00", request.Reference + "\t", "'@SUM(1)", "1234.56", "'" + request.Remark})

		book, err := excelize.OpenReader(bytes.NewReader(s.Call(http.MethodGet, "/v1/reports/transactions?format=xlsx", nil).Body))
		require.NoError(t, err)
		rows, err := book.GetRows("交易明细")
		require.NoError(t, err)
		require.Subset(t, rows[1], []string{request.Reference, "@SUM(1)", "1,234.56", request.Remark})
		formula, err := book.GetCellFormula("交易明细", "N2")
		require.NoError(t, err)
		require.Empty(t, formula)
	})
}

func TestLongReportHasEveryRowOnceAndOnlyTheCallers(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		buyer := s.FundedAccount("buyer", 0)
		for range 3 {
			var batch api.BatchRequest
			for range 700 {
				batch.Transactions = append(batch.Transactions, harness.TransactionRequest(ledger.Recharge, "", buyer, 3))
			}
			s.PostOK("/v1/transactions/batch", batch)
		}
		other := s.As("other", auth.Read, auth.Accounts, auth.Recharge)
		other.FundedAccount("theirs", 5)
		require.Equal(t, money.Fen(6300), sumOf(t, reportTable(s, "/v1/reports/transactions"), "amount"))
		require.Len(t, reportTable(other, "/v1/reports/transactions"), 1)
		require.Equal(t, "63.00", reportTable(s, "/v1/reports/statement?account="+buyer)[2099]["after"])
		require.Equal(t, money.Fen(6305), sumOf(t, reportTable(s, "/v1/reports/journal?day=2026-01-05"), "credit"))
		require.Empty(t, reportTable(s, "/v1/reports/journal?day=2026-01-04"))

		for _, account := range []string{buyer, s.Ledger.Platform.Clearing} {
			require.Equal(t, http.StatusNotFound, other.Call(http.MethodGet, "/v1/reports/statement?account="+account, nil).Status)
		}
		for query, field := range map[string]string{
			"statement": "account", "transactions?status=failed": "status", "transactions?kind=refnud": "kind", "monthly-close": "month",
			"fees?since=2026-01-05T01:00:00Z": "since", "journal?month=2026-13": "month", "vouchers?by=quarter": "by", "fees?account=x": "account",
		} {
			require.Equal(t,
				field,
				harness.Decode[api.Problem](s.Call(http.MethodGet, "/v1/reports/"+query, nil), http.StatusUnprocessableEntity).Field,
				query,
			)
		}
	})
}

func TestReportsFilterAndAreTheSameBeforeAndAfterTheClose(t *testing.T) {
	harness.EachMode(t, []harness.PayMode{harness.WeChatDirect}, func(t *testing.T, m *harness.Market) {
		m.AdvanceTo(11 * time.Hour)
		harness.Create[harness.Identity](m.Service, "/v1/fee-rules", harness.Raw(`{"kind":"recharge",`+harness.OnePercent+`}`))
		buyer := m.FundedAccount("buyer", 0)
		m.RefundPayment(m.PaidPayment(buyer, channel.Alipay, 10000).Number, 3000)
		m.StartPayment(buyer, channel.Alipay, 5)
		paidElsewhere(m.Service, "alipay", "STRANGE0001", 100)
		m.SettleAndPayOut(m.Sell())
		m.ReconcileTomorrow()

		totals := func() [][]exported {
			return [][]exported{reportTable(m.Service, "/v1/reports/fees"), reportTable(m.Service, "/v1/reports/earnings?by=day")}
		}
		live := totals()
		m.RunJob("close")
		require.Equal(t, live, totals())
		require.Equal(t, []money.Fen{70, 60 + 60 + 1}, []money.Fen{sumOf(t, live[0], "fee income"), sumOf(t, live[0], "channel fee")})
		for query, count := range map[string]int{
			"fees?channel=wechat": 1, "fees?kind=refund": 1, "transactions?channel=alipay": 2, "transactions?channel=wechat&kind=payout": 3,
			"payments": 3, "payments?channel=alipay&status=succeeded": 1, "refunds?channel=wechat": 0, "withdrawals": 0,
			"sheets?status=completed": 2, "sheets?leader=" + m.Helper.Number: 1, "reconciliations?status=waiting": 0,
			"discrepancies?kind=channel_only&channel=alipay&status=open": 1, "discrepancies?channel=wechat": 0,
		} {
			require.Len(t, reportTable(m.Service, "/v1/reports/"+query), count, query)
		}
		require.Contains(t, reportTable(m.Service, "/v1/reports/discrepancies?kind=channel_only")[0]["cause"], "The bill has it and the books do not")
		inChinese, err := http.NewRequestWithContext(t.Context(), http.MethodGet, m.URL()+"/v1/reports/discrepancies", nil)
		require.NoError(t, err)
		inChinese.Header.Set("Authorization", "Bearer "+m.Key)
		require.Contains(t, string(m.Send(inChinese).Body), "可能是在商户平台手工操作")
		require.Equal(t, money.Fen(10100), sumOf(t, reportTable(m.Service, "/v1/reports/reconciliations?channel=alipay&format=xlsx"), "paid"))
		trial := reportTable(m.Service, "/v1/reports/trial-balance")
		require.Equal(t, sumOf(t, trial, "debit"), sumOf(t, trial, "credit"))
		require.Positive(t, sumOf(t, trial, "debit"))
	})
}

func TestDailyStatementEndsWithItsTotals(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		harness.Create[harness.Identity](s, "/v1/fee-rules", harness.Raw(`{"kind":"consume",`+harness.OnePercent+`}`))
		buyer := s.FundedAccount("buyer", 10000)
		seller := s.FundedAccount("seller", 500)
		s.Clock.Advance(harness.Day)
		s.RefundTransaction(s.Transact(ledger.Consume, buyer, seller, 3000).Number, 1000)
		const path = "/v1/daily-statements/2026-01-06"
		require.Equal(t, "not_closed", harness.Decode[api.Problem](s.Call(http.MethodGet, path, nil), http.StatusUnprocessableEntity).Code)
		s.Clock.Advance(harness.Day)
		s.Transact(ledger.Consume, buyer, seller, 1)
		s.RunJob("close")

		lastOf := func(query string, lines int) string {
			cells, err := csv.NewReader(bytes.NewReader(s.Call(http.MethodGet, path+query, nil).Body)).ReadAll()
			require.NoError(t, err)
			require.Len(t, cells, lines)
			return strings.TrimSpace(strings.Join(cells[lines-1], " "))
		}
		require.Equal(t, "#合计 total all CNY 2 40.00 0.40", lastOf("", 1+2+1+3))
		require.Equal(t, "#合计 total "+seller+" CNY 4 5.00 30.10 10.30 24.80", lastOf("?owner=seller", 1+4+1+1))
	})
}

func TestReportsReadFromAReplicaOfTheseBooksOnly(t *testing.T) {
	location := dbtest.Postgres(t)
	replica, err := url.Parse(location)
	require.NoError(t, err)
	replica.RawQuery = strings.TrimPrefix(replica.RawQuery+"&application_name=replica", "&")
	s := harness.Start(t, app.Options{Database: location, Replica: replica.String(), Clock: clock.NewManual(harness.Epoch), NoTimetable: true})
	s.FundedAccount("buyer", 100)
	require.Len(t, reportTable(s, "/v1/reports/transactions"), 1)
	last, err := db.All[string](
		t.Context(),
		s.DB,
		`SELECT query FROM pg_stat_activity WHERE application_name LIKE '% replica' AND datname = current_database()`,
	)
	require.NoError(t, err)
	require.Contains(t, strings.Join(last, " "), "FROM accounts")

	options := s.Options
	options.Database = dbtest.Postgres(t)
	_, err = app.Open(t.Context(), options)
	require.ErrorContains(t, err, "it holds other books")
}
