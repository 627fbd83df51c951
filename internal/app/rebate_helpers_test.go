package app_test

import (
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate/network"
)

const (
	rebateUpdates  = "/v1/rebates/updates"
	networkPayouts = "/v1/network-payouts"
	subOrders      = "/v1/sub-orders"
)

func (s *service) shareRebates(r rebate.Rule) {
	s.t.Helper()
	create[identity](s, "/v1/rebate-rules", r)
}

// addPromoter adds one who has an id as their relation at Taobao and their sub-union at JD.
func (s *service) addPromoter(id string) rebate.Promoter {
	s.t.Helper()
	return create[rebate.Promoter](s, "/v1/promoters", rebate.PromoterRequest{
		Reference: "user-" + id, Name: "王芳", Tags: []rebate.Tag{{Kind: "relation", Value: id}, {Kind: "sub_union", Value: id}},
	})
}

// promoting adds promoter 7, and gives everyone 70%.
func (s *service) promoting() rebate.Promoter {
	s.t.Helper()
	s.shareRebates(rebate.Rule{ShareBP: 7000})
	return s.addPromoter("7")
}

// orderRow is one of promoter 7's, changed just now. The network keeps a tenth of a settled commission.
func (s *service) orderRow(id string, state network.State, commission money.Fen) network.OrderRow {
	if s.clock != nil {
		s.clock.Advance(time.Second)
	} else {
		s.advance(time.Second)
	}
	now := s.DB.Clock().Now().Truncate(time.Second)
	row := network.OrderRow{
		RowID: id, OrderNo: "9" + id, Item: "500", Title: "橙子", Tags: network.PromoterTags{Relation: "7", SubUnion: "7"}, OrderedAt: now, ModifiedAt: now,
		Facts: network.Facts{State: state, Price: 10000, Estimate: commission},
	}
	if state == network.Settled {
		row.Commission, row.ServiceFee, row.SettledAt = commission, commission/10, now
	}
	return row
}

func (s *service) pushRows(rows ...network.OrderRow) rebate.Intake {
	s.t.Helper()
	return s.pushUpdates(rebate.Updates{Network: network.Taobao, Orders: rows})
}

func (s *service) pushUpdates(u rebate.Updates) rebate.Intake {
	s.t.Helper()
	return decode[rebate.Intake](s.post(rebateUpdates, u), http.StatusOK)
}

// rebatesOf describes an order's rebates as type, status, amount and what is booked.
func (s *service) rebatesOf(orderNo string) (all []string) {
	s.t.Helper()
	for _, r := range items[rebate.Rebate](s, "/v1/rebates?order_no="+orderNo) {
		all = append(all, fmt.Sprint(r.Type, " ", r.Status, " ", r.Amount, " ", r.Booked))
	}
	slices.Sort(all)
	return all
}

func (s *service) promoterEarnings(p rebate.Promoter) rebate.PromoterEarnings {
	s.t.Helper()
	return get[rebate.PromoterEarnings](s, "/v1/promoters/"+p.Number+"/earnings")
}

func payingOut(via network.Name, month string, amount money.Fen) rebate.NetworkPayoutRequest {
	return rebate.NetworkPayoutRequest{Reference: reference(), Network: via, Month: month, Amount: amount, Evidence: "银行流水 0001"}
}

// openRebateDifferences lists the kinds of the open discrepancies.
func (s *service) openRebateDifferences() (kinds []discrepancy.Kind) {
	s.t.Helper()
	for _, d := range items[discrepancy.Discrepancy](s, "/v1/discrepancies?status=open&sort=oldest") {
		require.Equal(s.t, discrepancy.Rebate, d.RecordType)
		require.Regexp(s.t, `^\p{Han}.*。$`, d.CauseZh, d.Cause)
		kinds = append(kinds, d.Kind)
	}
	return kinds
}

func (s *service) platformHas(reference string, balance money.Fen) {
	s.t.Helper()
	account, err := ledger.FindAccount(s.t.Context(), s.DB, "", s.platformAccount(reference))
	require.NoError(s.t, err)
	require.Equal(s.t, balance, account.Total(), reference)
}
