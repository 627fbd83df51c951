package app_test

import (
	"bytes"
	"errors"
	"io/fs"
	"mime/multipart"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"

	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate/network"
)

const taobaoImports = "/v1/rebates/imports?network=taobao"

// taobaoExport is an export without sub-order ids. A row has order, item, status, price, estimate, commission and time of settlement.
func taobaoExport(rows ...string) raw {
	text := "订单编号,商品ID,订单状态,付款金额,效果预估,预估收入,结算时间,渠道关系ID\n"
	for _, row := range rows {
		text += row + ",7\n"
	}
	return raw(text)
}

func (s *service) importExport(path string, file raw) rebate.Intake {
	s.t.Helper()
	answer := s.post(path, file)
	require.Contains(s.t, []int{http.StatusOK, http.StatusCreated}, answer.status, "%s", answer.body)
	return decode[rebate.ImportedExport](answer, answer.status).Intake
}

func TestRealAffiliateExportsImportWithTheirTotals(t *testing.T) {
	for via, want := range map[network.Name]rebate.ImportedExport{
		network.Taobao: {Intake: rebate.Intake{Rows: 176, Created: 176}, Orders: 150, Estimated: 50623, Actual: 42552,
			States: map[network.State]int{network.Settled: 115, network.Void: 42, network.Paid: 19}},
		network.JD: {Intake: rebate.Intake{Rows: 22, Created: 22}, Orders: 20, Estimated: 22623, Actual: 15173,
			States: map[network.State]int{network.Completed: 12, network.Void: 6, network.Settled: 3, network.Paid: 1}},
	} {
		t.Run(string(via), func(t *testing.T) {
			file, err := os.ReadFile("../../../shared/samples/affiliate/" + string(via) + "-export.csv")
			if errors.Is(err, fs.ErrNotExist) {
				t.Skip("the real exports are not in ../shared/samples")
			}
			require.NoError(t, err)
			each(t, func(t *testing.T, s *service) {
				path := "/v1/rebates/imports?network=" + string(via)
				got := create[rebate.ImportedExport](s, path, raw(file))
				require.Equal(t, want, rebate.ImportedExport{Intake: got.Intake, Orders: got.Orders, Estimated: got.Estimated, Actual: got.Actual, States: got.States})
				require.Len(t, items[rebate.SubOrder](s, subOrders+"?unattributed=true&limit=1000"), want.Rows)

				lines := strings.Split(strings.TrimSpace(string(file)), "\n")
				slices.Reverse(lines[1:])
				require.Equal(t, rebate.Intake{Rows: want.Rows, Duplicates: want.Rows}, s.importExport(path, raw(strings.Join(lines, "\n")+"\n")))
			})
		})
	}
}

func TestOverlappingExportsKeepEveryRowAndBookNoneTwice(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		p := s.promoting()
		const paid, settled, void = "1,5,订单付款,20,1.00,0,", "1,5,订单结算,20,1.00,1.00,2026-01-02 10:00:00", "1,5,订单失效,0,0,0,"
		first, later := taobaoExport(paid, settled, paid), taobaoExport(void, settled, settled, "2,5,订单付款,20,1.00,0,")
		require.Equal(t, rebate.Intake{Rows: 3, Created: 3}, s.importExport(taobaoImports, first))
		require.Equal(t, rebate.Intake{Rows: 4, Created: 1, Updated: 2, Duplicates: 1}, s.importExport(taobaoImports, later))
		require.Equal(t, rebate.Intake{Rows: 3, Duplicates: 1, Stale: 2}, s.importExport(taobaoImports, first))
		require.Zero(t, s.importExport(taobaoImports, first+later).Created, "two reports in one file")
		s.has(p.Account, 0, 140)

		// Exports by day of settlement show one twin each.
		s.importExport(taobaoImports, taobaoExport("3,5,订单结算,20,1.00,1.00,2026-01-02 23:59:00"))
		s.importExport(taobaoImports, taobaoExport("3,5,订单结算,20,1.00,1.00,2026-01-03 00:01:00"))
		s.has(p.Account, 0, 280)
	})
}

func TestNewerLayoutGivesIDsToTheRowsOfAnOlderOne(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		p := s.promoting()
		older := taobaoExport("1,5,订单结算,20,1.00,1.00,2026-01-02 10:00:00", "1,6,订单付款,30,2.00,0,")
		s.importExport(taobaoImports, older)
		require.Equal(t, rebate.Intake{Rows: 2, Updated: 1, Duplicates: 1}, s.importExport(taobaoImports, `订单编号,子订单号,商品ID,订单状态,付款金额,付款预估收入,结算预估收入,结算时间
1,12,x-6,已结算,30,2.00,2.00,2026-01-03 10:00:00
1,11,x-5,已结算,20,1.00,1.00,2026-01-02 10:00:00
`))
		require.Zero(t, s.importExport(taobaoImports, older).Created)
		s.has(p.Account, 0, 210)
	})
}

func TestUndatedExportCanOnlyLowerACommission(t *testing.T) {
	each(t, func(_ *testing.T, s *service) {
		p := s.promoting()
		whole, returned := taobaoExport("1,5,订单结算,20,2.00,2.00,2026-01-02 10:00:00"), taobaoExport("1,5,订单结算,20,2.00,1.00,2026-01-02 10:00:00")
		for _, file := range []raw{whole, returned, whole} {
			s.importExport(taobaoImports, file)
		}
		s.has(p.Account, 0, 70)
		s.importExport(taobaoImports+"&exported_at=2026-01-05T00:00:00Z", whole)
		s.importExport(taobaoImports+"&exported_at=2026-01-04T00:00:00Z", returned)
		s.has(p.Account, 0, 140)
	})
}

func TestOrderSeenInAnExportAndAPushIsBookedFromTheFirst(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		p := s.promoting()
		const settled = ",spelt-otherwise,订单结算,100,10.00,10.00,2026-01-05 09:00:00"
		s.pushRows(s.orderRow("1", network.Settled, 1000))
		require.Equal(t, rebate.Intake{Rows: 2, Created: 1, Compared: 1}, s.importExport(taobaoImports, taobaoExport("91"+settled, "92,500,订单付款,100,10.00,0,")))
		require.Empty(t, s.openRebateDifferences())

		require.Equal(t, rebate.Intake{Rows: 1, Compared: 1}, s.pushRows(s.orderRow("2", network.Settled, 1000)))
		s.has(p.Account, 0, 630)
		require.Equal(t, []discrepancy.Kind{discrepancy.StatusMismatch}, s.openRebateDifferences())
		s.importExport(taobaoImports, taobaoExport("92,500,订单结算,100,10.00,10.00,2026-01-05 09:00:00"))
		s.has(p.Account, 0, 630+700)
		require.Empty(t, s.openRebateDifferences())

		s.importExport(taobaoImports, taobaoExport("91"+settled, "91"+settled))
		s.has(p.Account, 0, 630+700)
		require.Equal(t, []discrepancy.Kind{discrepancy.ChannelOnly}, s.openRebateDifferences())
	})
}

func TestPushesTakeOverFromAnExportWithSubOrderIDs(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		p := s.promoting()
		book := excelize.NewFile()
		require.NoError(t, book.SetSheetRow("Sheet1", "A1", &[]string{"淘宝订单编号", "淘宝子订单号", "商品ID", "订单状态", "付款预估收入", "结算预估收入", "技术服务费", "结算时间", "渠道关系ID"}))
		require.NoError(t, book.SetSheetRow("Sheet1", "A2", &[]string{"91", "1", "500", "已结算", "10.00", "10.00", "1.00", "2026-01-05 08:00:00", "7"}))
		var body bytes.Buffer
		form := multipart.NewWriter(&body)
		part, err := form.CreateFormFile("file", "订单.xlsx")
		require.NoError(t, err)
		require.NoError(t, errors.Join(book.Write(part), form.Close()))
		upload := func(status int) rebate.Intake {
			request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, s.URL()+taobaoImports, bytes.NewReader(body.Bytes()))
			require.NoError(t, err)
			request.Header = http.Header{"Authorization": {"Bearer " + s.key}, "Content-Type": {form.FormDataContentType()}}
			return decode[rebate.ImportedExport](s.send(request), status).Intake
		}
		require.Equal(t, rebate.Intake{Rows: 1, Created: 1}, upload(http.StatusCreated))
		s.has(p.Account, 0, 630)
		s.pushRows(s.orderRow("1", network.Void, 0))
		require.Equal(t, rebate.Intake{Rows: 1, Compared: 1}, upload(http.StatusOK))
		s.has(p.Account, 0, 0)
	})
}

func TestLatePushDoesNotUndoAReturnThatAnExportShowed(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		p := s.promoting()
		late := s.orderRow("1", network.Settled, 1000)
		s.clock.Advance(time.Hour)
		s.importExport(taobaoImports, `订单编号,子订单号,商品ID,订单状态,付款预估收入,结算预估收入,技术服务费,结算时间,渠道关系ID
91,1,500,已结算,10.00,5.00,0.50,2026-01-05 09:00:00,7
`)
		require.Equal(t, rebate.Intake{Rows: 1, Stale: 1}, s.pushRows(late))
		s.has(p.Account, 0, 315)
		s.pushRows(s.orderRow("1", network.Settled, 1000))
		s.has(p.Account, 0, 630)
	})
}

func TestJDsSettlementDateIsHeldAgainstAnOrderBookedFromExports(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		p := s.promoting()
		importJD := func(row string) {
			s.importExport("/v1/rebates/imports?network=jd", raw("订单号,商品ID,订单状态,预估佣金,实际佣金,结算时间,子联盟ID\n"+row+",7\n"))
		}
		lastWord := func(id string) { // JD says no more when the date comes
			row := s.orderRow(id, network.Completed, 1000)
			row.Commission, row.SettledAt = 1000, row.ModifiedAt.Add(15*day)
			s.pushUpdates(rebate.Updates{Network: network.JD, Orders: []network.OrderRow{row}})
		}
		lastWord("2")
		importJD("92,500,已完成,10.00,10.00,")
		require.Empty(t, s.openRebateDifferences(), "an export that lags is no difference")

		importJD("91,500,已完成,10.00,10.00,")
		lastWord("1")
		s.clock.Advance(16 * day)
		s.run("poll-rebates")
		s.has(p.Account, 0, 700)
		require.Equal(t, []discrepancy.Kind{discrepancy.StatusMismatch}, s.openRebateDifferences())
		importJD("91,500,已结算,10.00,10.00,2026-01-20 10:00:00")
		s.has(p.Account, 0, 1400)
		require.Empty(t, s.openRebateDifferences())
	})
}

func TestBadExportIsRefusedWholeWithItsCause(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		const good = "1,5,订单付款,20,1.00,0,"
		for cause, file := range map[string]raw{
			"Save As":               "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1",
			"network=jd":            "订单号,商品ID,订单状态,预估佣金,实际佣金,结算时间\n",
			"no order report":       "a,b\n1,2\n",
			"line 3: 订单状态":          taobaoExport(good, "2,5,维权中,20,1.00,0,"),
			"scientific notation":   taobaoExport(good, "1.75896E+17,5,订单付款,20,1.00,0,"),
			"keeps only 15 digits":  taobaoExport("175895858069018000,5,订单付款,20,1.00,0,", "158824117520052000,5,订单付款,20,1.00,0,"),
			"numbers end in zeros":  taobaoExport(good, "175895858069018000,5,订单付款,20,1.00,0,", "158824117520052000,5,订单付款,20,1.00,0,", "158824117520052028,5,订单付款,20,1.00,0,"),
			"formatted as a number": taobaoExport(good, "175.895.858.069.018.028,5,订单付款,20,1.00,0,"),
			"more than 1000 rows":   taobaoExport(slices.Repeat([]string{good}, 1001)...),
			"fraction of a fen":     taobaoExport(good, "2,5,订单付款,20,1.005,0,"),
			"but has no 结算时间":       taobaoExport(good, "2,5,订单结算,20,1.00,1.00,"),
			"the file is cut off":   taobaoExport(good) + "2,5,订单付款,2",
			"must be from 0 to":     taobaoExport(good, "2,5,订单付款,20,-1.00,0,"),
			"column 结算预估收入 or 预估收入": "订单编号,商品ID,订单状态,效果预估,结算时间\n",
		} {
			require.Contains(t, s.refused("bad_file", taobaoImports, file).Detail, cause)
		}
	})
}
