package taobao

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate/network"
)

var noon = time.Date(2026, 1, 5, 12, 0, 0, 0, clock.Beijing)

func answering(t *testing.T, reply string) *Client {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, reply) }))
	t.Cleanup(server.Close)
	return New(network.Account{Endpoint: server.URL}, time.Hour, []int{1})
}

func TestOrdersAreReadWhetherWrittenAsNumbersOrStrings(t *testing.T) {
	rows, err := answering(t, `{"tbk_order_details_get_response":{"data":{"has_next":false,"results":{"publisher_order_dto":[
		{"trade_id":2918374650192837465,"trade_parent_id":"2918374650192837001","item_id":"x-1","tk_status":3,"pub_share_pre_fee":"19.90","pub_share_fee":19.9,
			"alimama_share_fee":"1.99","adzone_id":110409450123,"relation_id":0,"tk_create_time":"--","tk_earning_time":"2026-01-05 12:00:00"},
		{"trade_id":"2","trade_parent_id":"2","tk_status":12,"pub_share_pre_fee":"0.125"}]}}}}`).Orders(t.Context(), network.ByUpdate, noon, noon)
	require.NoError(t, err)
	require.Len(t, rows, 2)
	unreadable := rows[1].Unreadable
	require.Equal(t, `pub_share_pre_fee "0.125" is not a usable amount`, unreadable.String())
	require.Equal(t, []network.OrderRow{
		{RowID: "2918374650192837465", OrderNo: "2918374650192837001", Item: "x-1", Tags: network.PromoterTags{AdSlot: "110409450123"},
			Facts: network.Facts{State: network.Settled, Estimate: 1990, Commission: 1990, ServiceFee: 199, SettledAt: noon.UTC()}},
		{RowID: "2", OrderNo: "2", Facts: network.Facts{State: network.Unknown}, Unreadable: unreadable},
	}, rows)
}

func TestFailureIsNeverTakenForAnEmptyWindow(t *testing.T) {
	for reply, want := range map[string]string{
		`{"error_response":{"code":11,"sub_code":"isv.permission-api-package-limit"}}`: "isv.permission",
		`<xml/>`: "not JSON",
		`{}`:     "the reply has no",
		`{"tbk_order_refund_get_response":{"result_code":200,"biz_error_code":102,"data":{}}}`: "refund report failed",
	} {
		_, err := answering(t, reply).Claims(t.Context(), noon, noon)
		require.ErrorContains(t, err, want)
	}
}

func TestClaimGivesBackCommissionAndSubsidy(t *testing.T) {
	const claim = `{"refund_suit_id":7,"tb_trade_id":"1","refund_status":13,"refund_fee":"99.00","tk_commission_fee_refund":"1.80","tk_subsidy_fee_refund":"0.45"}`
	for _, list := range []string{"[" + claim + "]", `{"refund_dto":[` + claim + "]}"} {
		claims, err := answering(t, `{"tbk_order_refund_get_response":{"data":{"result":`+list+"}}}").Claims(t.Context(), noon, noon)
		require.NoError(t, err)
		require.Equal(t, []network.ClaimRow{{ClaimID: "7", RowID: "1", Upheld: true, Amount: 225}}, claims)
	}
}

func TestWindowWithMoreRowsThanTaobaoServesIsSplit(t *testing.T) {
	const perSecond = 30 // 18,030 in ten minutes
	rows, err := readAllPages(noon, noon.Add(10*time.Minute), func(p page) (gjson.Result, error) {
		require.LessOrEqual(t, p.number, maxPages)
		first, end := int(p.from.Sub(noon)/time.Second)*perSecond+(p.number-1)*pageSize, int(p.to.Sub(noon)/time.Second+1)*perSecond
		var ids []string
		for id := first; id < min(first+pageSize, end); id++ {
			ids = append(ids, strconv.Itoa(id))
		}
		return gjson.Parse(fmt.Sprintf(`{"has_next":%t,"rows":[%s]}`, first+pageSize < end && p.number < maxPages, strings.Join(ids, ","))), nil
	}, "rows", "@this")
	require.NoError(t, err)
	require.Len(t, rows, 601*perSecond)
	for i, row := range rows {
		require.EqualValues(t, i, row.Int())
	}
}

func TestErrorCodeHasItsOutcomeWhereverItComes(t *testing.T) {
	for failure, want := range map[string]network.Outcome{
		`{"code":15,"sub_code":"9100"}`: network.RateLimited,
		`{"code":9100}`:                 network.RateLimited,
		`{"code":15,"sub_code":3000}`:   network.Throttled,
		`{"code":"2007"}`:               network.ShorterWindow,
		`{"code":7,"sub_code":"accesscontrol.limited-by-api-access-count"}`: network.RateLimited,
		`{"code":11,"sub_code":"isv.permission-api-package-limit"}`:         network.Misconfigured,
		`{"code":15,"sub_code":"isp.top-remote-connection-timeout"}`:        network.Busy,
		`{"code":50,"sub_code":"isv.invalid-parameter"}`:                    network.BadRequest,
		`{"code":15,"sub_code":"4711"}`:                                     network.UnlistedCode,
	} {
		require.NotNil(t, network.RefusalIn(orderAPI.refusalOf(gjson.Parse(failure)), want), failure)
	}
}

func TestPenaltyIsFrozenUnlessTaobaoSaysReleased(t *testing.T) {
	rows, err := answering(t, `{"tbk_dg_punish_order_get_response":{"result":{"result_code":200,"data":{"total_count":"3","results":{"result":[
		{"tb_trade_id":2918374650192837465,"punish_status":"0","violation_type":"店铺淘宝客"},
		{"tb_trade_id":2,"punish_status":1},{"tb_trade_id":3,"punish_status":"2"}]}}}}}`).Penalties(t.Context(), noon)
	require.NoError(t, err)
	require.Equal(t, []network.PenaltyRow{
		{RowID: "2918374650192837465", Frozen: true, Violation: "店铺淘宝客"}, {RowID: "2"}, {RowID: "3", Frozen: true},
	}, rows)

	_, err = answering(t, `{"tbk_dg_punish_order_get_response":{"result":{"result_code":200,"biz_error_code":103}}}`).Penalties(t.Context(), noon)
	require.NotNil(t, network.RefusalIn(err, network.Misconfigured))
}
