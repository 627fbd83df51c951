package earnings

import (
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/debt"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
)

var today = time.Date(2026, 1, 5, 9, 0, 0, 0, clock.Beijing)

func TestOnlyMoneyThatArrivedIsCalledReceived(t *testing.T) {
	v := &visit{now: today}
	for _, c := range []struct {
		commission    order.Commission
		shortfall     debt.Receivable
		badge, detail string
	}{
		{order.Commission{Net: 1000, LineStatus: order.LinePaid}, debt.Receivable{}, "已到账", ""},
		{order.Commission{Net: 1000, LineStatus: order.LinePaid, Netted: 300}, debt.Receivable{}, "部分到账", "已到账 ¥7.00，抵扣欠款 ¥3.00"},
		{order.Commission{Net: 500, LineStatus: order.LinePaid, Netted: 1000}, debt.Receivable{}, "已抵扣欠款", ""},
		{order.Commission{Net: 1000, LineStatus: order.LinePaid}, debt.Receivable{Open: 200}, "暂缓到账", "已到账 ¥8.00，待补付 ¥2.00"},
		{order.Commission{Net: 1000, LineStatus: order.LinePaid}, debt.Receivable{WrittenOff: 200, SetOff: 100}, "部分到账", "已到账 ¥7.00，抵扣欠款 ¥1.00，已核销 ¥2.00"},
		{order.Commission{Net: 1000, LineStatus: order.LinePaid, SetOff: 1000}, debt.Receivable{}, "已抵扣欠款", ""},
		{order.Commission{Net: 1000, LineStatus: order.LineOwed, Owed: 1000}, debt.Receivable{}, "暂缓到账", ""},
		{order.Commission{Net: 1000, LineStatus: order.LineWrittenOff, WrittenOff: 970}, debt.Receivable{}, "部分到账", "已到账 ¥0.30，已核销 ¥9.70"},
		{order.Commission{Net: 1000, LineStatus: order.LineWrittenOff, WrittenOff: 1000}, debt.Receivable{}, "已核销", ""},
		{order.Commission{Net: 1000, LineStatus: order.LineFailed, WaitingCode: order.WaitsForRetry}, debt.Receivable{}, "暂缓到账", ""},
		{order.Commission{Net: 1000, LineStatus: order.LineUnpaid, WaitingCode: order.WaitsForPayout}, debt.Receivable{}, "待到账", ""},
		{order.Commission{Amount: 1000, LineStatus: order.LinePaid}, debt.Receivable{}, "已全部扣回", ""},
		{order.Commission{Net: 1000, Netted: 300, LineStatus: order.LineFailed, WaitingCode: order.WaitsForRetry}, debt.Receivable{}, "暂缓到账", "抵扣欠款 ¥3.00，待到账 ¥7.00"},
		{order.Commission{Amount: 1000, Net: -50, LineStatus: order.LinePaid}, debt.Receivable{}, "已扣回", ""},
	} {
		var e entry
		v.describePayout(&e, c.commission, order.Shortfall{Receivable: c.shortfall})
		require.Equal(t, []string{c.badge, c.detail}, []string{e.badge.text, strings.Join(e.details, "")}, "%+v", c.commission)
	}
}

func TestOutlookJoinsADaysMoneyAndPutsHoldsFirst(t *testing.T) {
	group := func(net money.Fen, code order.WaitingCode, expected time.Time) order.UnpaidGroup {
		return order.UnpaidGroup{Net: net, Count: 1, Example: order.Commission{WaitingCode: code, ExpectedAt: expected}}
	}
	o := leaderOutlook(order.Standing{
		Earnings: order.Earnings{Paid: 5000, Netted: 300},
		Unpaid: []order.UnpaidGroup{
			group(1, order.WaitsForFreeze, today.Add(15*time.Hour)), // midnight, so the next day
			group(20, order.WaitsForPayout, today),
			group(400, order.WaitsForFreeze, today.Add(14*time.Hour)),
			group(9000, order.WaitsForShipping, time.Time{}),
			group(50, order.WaitsForBlockList, time.Time{}),
			group(60, order.WaitsForLeaderDispute, time.Time{}),
		},
		Shortfalls: []order.Shortfall{{Receivable: debt.Receivable{Open: 200}}},
	})
	var parts []money.Fen
	for _, p := range slices.Concat(o.Arrivals, o.Waits) {
		parts = append(parts, p.Amount)
	}
	require.Equal(t, []money.Fen{420, 1, 200, 110, 9000}, parts)
	require.Equal(t, []money.Fen{9731, 310, 4500}, []money.Fen{o.Coming, o.HeldUp(), o.Received})
}

func TestOverviewsTotalIsTheMonthsNet(t *testing.T) {
	o := leaderOutlook(order.Standing{Earnings: order.Earnings{Paid: 1000, Overdrawn: 50}})
	require.Equal(t, []sum{
		{label: "已到账", amount: 1000},
		{label: "扣回超出收益，记为欠款", amount: -50},
		{label: "合计", amount: 950, total: true},
	}, totalEarned(o).sums)
}

func TestEveryWaitingCodeHasWordsForItsEarner(t *testing.T) {
	field, _ := reflect.TypeFor[order.Commission]().FieldByName("WaitingCode")
	var general []string
	for code := range strings.SplitSeq(field.Tag.Get("enum"), ",") {
		if waitOf(order.WaitingCode(code)).Why.Is(platformChecking) {
			general = append(general, code)
		}
	}
	require.Equal(t, []string{"sheet_failed", "payouts_paused"}, general)
}
