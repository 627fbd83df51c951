package rebates_test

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
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

func importExport(s *harness.Service, path string, file harness.Raw) rebate.RowCounts {
	s.T.Helper()
	answer := s.Post(path, file)
	require.Contains(s.T, []int{http.StatusOK, http.StatusCreated}, answer.Status, "%s", answer.Body)
	return harness.Decode[rebate.ImportedExport](answer, answer.Status).RowCounts
}

func TestRealAffiliateExportsImportWithTheirTotals(t *testing.T) {
	for via, want := range map[network.Name]rebate.ImportedExport{
		network.Taobao: {RowCounts: rebate.RowCounts{Rows: 176, Created: 176, WithoutRule: 134}, Orders: 150, Estimated: 50623, Actual: 42552,
			States: map[network.State]int{network.Settled: 115, network.Void: 42, network.Paid: 19}},
		network.JD: {RowCounts: rebate.RowCounts{Rows: 22, Created: 22, WithoutRule: 16}, Orders: 20, Estimated: 22623, Actual: 15173,
			States: map[network.State]int{network.Completed: 12, network.Void: 6, network.Settled: 3, network.Paid: 1}},
	} {
		t.Run(string(via), func(t *testing.T) {
			file, err := os.ReadFile("../../../shared/samples/affiliate/" + string(via) + "-export.csv")
			if errors.Is(err, fs.ErrNotExist) {
				t.Skip("the real exports are not in ../shared/samples")
			}
			require.NoError(t, err)
			harness.Each(t, func(t *testing.T, s *harness.Service) {
				path := "/v1/rebates/imports?network=" + string(via)
				got := harness.Create[rebate.ImportedExport](s, path, harness.Raw(file))
				require.Equal(t, want, rebate.ImportedExport{
					RowCounts: got.RowCounts,
					Orders:    got.Orders,
					Estimated: got.Estimated,
					Actual:    got.Actual,
					States:    got.States,
				})
				require.Len(t, harness.Items[rebate.SubOrder](s, "/v1/sub-orders?unattributed=true&limit=1000"), want.Rows)

				lines := strings.Split(strings.TrimSpace(string(file)), "\n")
				slices.Reverse(lines[1:])
				require.Equal(t, rebate.RowCounts{Rows: want.Rows, Duplicates: want.Rows, WithoutRule: want.WithoutRule},
					importExport(s, path, harness.Raw(strings.Join(lines, "\n")+"\n")))
			})
		})
	}
}

func TestOverlappingExportsKeepEveryRowAndBookNoneTwice(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		p := s.SetUpPromoter()
		const paid, settled, void = "1,5,订单付款,20,1.00,0,", "1,5,订单结算,20,1.00,1.00,2026-01-02 10:00:00", "1,5,订单失效,0,0,0,"
		first := harness.TaobaoExport(paid, settled, paid)
		later := harness.TaobaoExport(void, settled, settled, "2,5,订单付款,20,1.00,0,")
		require.Equal(t, rebate.RowCounts{Rows: 3, Created: 3}, importExport(s, "/v1/rebates/imports?network=taobao", first))
		require.Equal(t, rebate.RowCounts{
			Rows:       4,
			Created:    1,
			Updated:    2,
			Duplicates: 1,
		}, importExport(s, "/v1/rebates/imports?network=taobao", later))
		require.Equal(t, rebate.RowCounts{Rows: 3, Duplicates: 1, Stale: 2}, importExport(s, "/v1/rebates/imports?network=taobao", first))
		require.Zero(t, importExport(s, "/v1/rebates/imports?network=taobao", first+later).Created, "two reports in one file")
		s.RequireBalance(p.Account, 0, 140)

		// Exports by day of settlement show one twin each.
		importExport(s, "/v1/rebates/imports?network=taobao", harness.TaobaoExport("3,5,订单结算,20,1.00,1.00,2026-01-02 23:59:00"))
		importExport(s, "/v1/rebates/imports?network=taobao", harness.TaobaoExport("3,5,订单结算,20,1.00,1.00,2026-01-03 00:01:00"))
		s.RequireBalance(p.Account, 0, 280)
	})
}

func TestNewerLayoutGivesIDsToTheRowsOfAnOlderOne(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		p := s.SetUpPromoter()
		older := harness.TaobaoExport("1,5,订单结算,20,1.00,1.00,2026-01-02 10:00:00", "1,6,订单付款,30,2.00,0,")
		importExport(s, "/v1/rebates/imports?network=taobao", older)
		require.Equal(t, rebate.RowCounts{
			Rows:       2,
			Updated:    1,
			Duplicates: 1,
		}, importExport(s, "/v1/rebates/imports?network=taobao", `订单编号,子订单号,商品ID,订单状态,付款金额,付款预估收入,结算预估收入,结算时间
1,12,x-6,已结算,30,2.00,2.00,2026-01-03 10:00:00
1,11,x-5,已结算,20,1.00,1.00,2026-01-02 10:00:00
`))
		require.Zero(t, importExport(s, "/v1/rebates/imports?network=taobao", older).Created)
		s.RequireBalance(p.Account, 0, 210)
	})
}

func TestUndatedExportCanOnlyLowerACommission(t *testing.T) {
	harness.Each(t, func(_ *testing.T, s *harness.Service) {
		p := s.SetUpPromoter()
		whole := harness.TaobaoExport("1,5,订单结算,20,2.00,2.00,2026-01-02 10:00:00")
		returned := harness.TaobaoExport("1,5,订单结算,20,2.00,1.00,2026-01-02 10:00:00")
		for _, file := range []harness.Raw{whole, returned, whole} {
			importExport(s, "/v1/rebates/imports?network=taobao", file)
		}
		s.RequireBalance(p.Account, 0, 70)
		importExport(s, "/v1/rebates/imports?network=taobao&exported_at=2026-01-05T00:00:00Z", whole)
		importExport(s, "/v1/rebates/imports?network=taobao&exported_at=2026-01-04T00:00:00Z", returned)
		s.RequireBalance(p.Account, 0, 140)
	})
}

func TestOrderSeenInAnExportAndAPushIsBookedFromTheFirst(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		p := s.SetUpPromoter()
		const settled = ",spelt-otherwise,订单结算,100,10.00,10.00,2026-01-05 09:00:00"
		s.PushRows(s.OrderRow("1", network.Settled, 1000))
		require.Equal(t, rebate.RowCounts{
			Rows:     2,
			Created:  1,
			Compared: 1,
		}, importExport(s, "/v1/rebates/imports?network=taobao", harness.TaobaoExport("91"+settled, "92,500,订单付款,100,10.00,0,")))
		require.Empty(t, openRebateDifferences(s))

		require.Equal(t, rebate.RowCounts{Rows: 1, Compared: 1}, s.PushRows(s.OrderRow("2", network.Settled, 1000)))
		s.RequireBalance(p.Account, 0, 630)
		require.Equal(t, []discrepancy.Kind{discrepancy.StatusMismatch}, openRebateDifferences(s))
		importExport(s, "/v1/rebates/imports?network=taobao", harness.TaobaoExport("92,500,订单结算,100,10.00,10.00,2026-01-05 09:00:00"))
		s.RequireBalance(p.Account, 0, 630+700)
		require.Empty(t, openRebateDifferences(s))

		importExport(s, "/v1/rebates/imports?network=taobao", harness.TaobaoExport("91"+settled, "91"+settled))
		s.RequireBalance(p.Account, 0, 630+700)
		require.Equal(t, []discrepancy.Kind{discrepancy.ChannelOnly}, openRebateDifferences(s))
	})
}

func TestPushesTakeOverFromAnExportWithSubOrderIDs(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		p := s.SetUpPromoter()
		book := excelize.NewFile()
		require.NoError(t, book.SetSheetRow("Sheet1", "A1", &[]string{"淘宝订单编号", "淘宝子订单号", "商品ID", "订单状态", "付款预估收入", "结算预估收入", "技术服务费", "结算时间", "渠道关系ID"}))
		require.NoError(t, book.SetSheetRow("Sheet1", "A2", &[]string{"91", "1", "500", "已结算", "10.00", "10.00", "1.00", "2026-01-05 08:00:00", "7"}))
		var body bytes.Buffer
		form := multipart.NewWriter(&body)
		part, err := form.CreateFormFile("file", "订单.xlsx")
		require.NoError(t, err)
		require.NoError(t, errors.Join(book.Write(part), form.Close()))
		upload := func(status int) rebate.RowCounts {
			request, err := http.NewRequestWithContext(
				t.Context(),
				http.MethodPost,
				s.URL()+"/v1/rebates/imports?network=taobao",
				bytes.NewReader(body.Bytes()),
			)
			require.NoError(t, err)
			request.Header = http.Header{"Authorization": {"Bearer " + s.Key}, "Content-Type": {form.FormDataContentType()}}
			return harness.Decode[rebate.ImportedExport](s.Send(request), status).RowCounts
		}
		require.Equal(t, rebate.RowCounts{Rows: 1, Created: 1}, upload(http.StatusCreated))
		s.RequireBalance(p.Account, 0, 630)
		s.PushRows(s.OrderRow("1", network.Void, 0))
		require.Equal(t, rebate.RowCounts{Rows: 1, Compared: 1}, upload(http.StatusOK))
		s.RequireBalance(p.Account, 0, 0)
	})
}

func TestLatePushDoesNotUndoAReturnThatAnExportShowed(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		p := s.SetUpPromoter()
		late := s.OrderRow("1", network.Settled, 1000)
		s.Clock.Advance(time.Hour)
		importExport(s, "/v1/rebates/imports?network=taobao", `订单编号,子订单号,商品ID,订单状态,付款预估收入,结算预估收入,技术服务费,结算时间,渠道关系ID
91,1,500,已结算,10.00,5.00,0.50,2026-01-05 09:00:00,7
`)
		require.Equal(t, rebate.RowCounts{Rows: 1, Stale: 1}, s.PushRows(late))
		s.RequireBalance(p.Account, 0, 315)
		s.PushRows(s.OrderRow("1", network.Settled, 1000))
		s.RequireBalance(p.Account, 0, 630)
	})
}

func TestJDsSettlementDateIsHeldAgainstAnOrderBookedFromExports(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		p := s.SetUpPromoter()
		importJD := func(row string) {
			importExport(s, "/v1/rebates/imports?network=jd", harness.Raw("订单号,商品ID,订单状态,预估佣金,实际佣金,结算时间,子联盟ID\n"+row+",7\n"))
		}
		lastWord := func(id string) { // JD says no more when the date comes
			row := s.OrderRow(id, network.Completed, 1000)
			row.Commission = 1000
			row.SettledAt = row.ModifiedAt.Add(15 * harness.Day)
			s.PushUpdates(rebate.Updates{Network: network.JD, Orders: []network.OrderRow{row}})
		}
		lastWord("2")
		importJD("92,500,已完成,10.00,10.00,")
		require.Empty(t, openRebateDifferences(s), "an export that lags is no difference")

		importJD("91,500,已完成,10.00,10.00,")
		lastWord("1")
		s.Clock.Advance(16 * harness.Day)
		s.RunJob("poll-rebates")
		s.RequireBalance(p.Account, 0, 700)
		require.Equal(t, []discrepancy.Kind{discrepancy.StatusMismatch}, openRebateDifferences(s))
		importJD("91,500,已结算,10.00,10.00,2026-01-20 10:00:00")
		s.RequireBalance(p.Account, 0, 1400)
		require.Empty(t, openRebateDifferences(s))
	})
}

func TestBadExportIsRefusedWholeWithItsCause(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		const good = "1,5,订单付款,20,1.00,0,"
		for cause, file := range map[string]harness.Raw{
			"Save As":               "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1",
			"network=jd":            "订单号,商品ID,订单状态,预估佣金,实际佣金,结算时间\n",
			"no order report":       "a,b\n1,2\n",
			"line 3: 订单状态":          harness.TaobaoExport(good, "2,5,维权中,20,1.00,0,"),
			"scientific notation":   harness.TaobaoExport(good, "1.75896E+17,5,订单付款,20,1.00,0,"),
			"keeps only 15 digits":  harness.TaobaoExport("175895858069018000,5,订单付款,20,1.00,0,", "158824117520052000,5,订单付款,20,1.00,0,"),
			"numbers end in zeros":  harness.TaobaoExport(good, "175895858069018000,5,订单付款,20,1.00,0,", "158824117520052000,5,订单付款,20,1.00,0,", "158824117520052028,5,订单付款,20,1.00,0,"),
			"formatted as a number": harness.TaobaoExport(good, "175.895.858.069.018.028,5,订单付款,20,1.00,0,"),
			"more than 1000 rows":   harness.TaobaoExport(slices.Repeat([]string{good}, 1001)...),
			"fraction of a fen":     harness.TaobaoExport(good, "2,5,订单付款,20,1.005,0,"),
			"but has no 结算时间":       harness.TaobaoExport(good, "2,5,订单结算,20,1.00,1.00,"),
			"the file is cut off":   harness.TaobaoExport(good) + "2,5,订单付款,2",
			"must be from 0 to":     harness.TaobaoExport(good, "2,5,订单付款,20,-1.00,0,"),
			"column 结算预估收入 or 预估收入": "订单编号,商品ID,订单状态,效果预估,结算时间\n",
		} {
			require.Contains(t, s.Refused("bad_file", "/v1/rebates/imports?network=taobao", file).Detail, cause)
		}
	})
}
