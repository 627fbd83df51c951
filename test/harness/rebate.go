package harness

import (
	"net/http"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate/network"
)

// AddRebateRule adds a rule that gives promoters a rate of the network commission.
func (s *Service) AddRebateRule(r rebate.Rule) {
	s.T.Helper()
	Create[Identity](s, "/v1/rebate-rules", r)
}

// AddPromoter adds a promoter (推广者) who has one id as their relation at Taobao and their sub-union at JD.
func (s *Service) AddPromoter(id string) rebate.Promoter {
	s.T.Helper()
	return Create[rebate.Promoter](s, "/v1/promoters", rebate.PromoterRequest{
		Reference: "user-" + id, Name: "王芳", Tags: []rebate.Tag{{Kind: "relation", Value: id}, {Kind: "sub_union", Value: id}},
	})
}

// SetUpPromoter gives every promoter a rate of 70%, and adds promoter 7.
func (s *Service) SetUpPromoter() rebate.Promoter {
	s.T.Helper()
	s.AddRebateRule(rebate.Rule{RateBP: 7000})
	return s.AddPromoter("7")
}

// OrderRow moves the clock by a second, and returns a network's row for a sub-order of promoter 7 that changed just now.
// The network keeps a tenth of a settled network commission as its service fee.
func (s *Service) OrderRow(id string, state network.State, commission money.Fen) network.OrderRow {
	s.advanceAnyClock(time.Second)
	now := s.DB.Clock().Now().Truncate(time.Second)
	row := network.OrderRow{
		RowID:      id,
		OrderNo:    "9" + id,
		Item:       "500",
		Title:      "橙子",
		Tags:       network.PromoterTags{Relation: "7", SubUnion: "7"},
		OrderedAt:  now,
		ModifiedAt: now,
		Facts:      network.Facts{State: state, Price: 10000, Estimate: commission},
	}
	if state == network.Settled {
		row.Commission = commission
		row.ServiceFee = commission / 10
		row.SettledAt = now
	}
	return row
}

// PushRows sends rows to the service as updates from Taobao.
func (s *Service) PushRows(rows ...network.OrderRow) rebate.RowCounts {
	s.T.Helper()
	return s.PushUpdates(rebate.Updates{Network: network.Taobao, Orders: rows})
}

// PushUpdates sends a network's updates to the service, and returns what it made of them.
func (s *Service) PushUpdates(u rebate.Updates) rebate.RowCounts {
	s.T.Helper()
	return Decode[rebate.RowCounts](s.Post("/v1/rebates/updates", u), http.StatusOK)
}

// PromoterEarnings returns a promoter's earnings.
func (s *Service) PromoterEarnings(p rebate.Promoter) rebate.PromoterEarnings {
	s.T.Helper()
	return Get[rebate.PromoterEarnings](s, "/v1/promoters/"+p.Number+"/earnings")
}

// NetworkPayoutRequest returns a request to book what a network has paid us for a month (联盟回款).
func NetworkPayoutRequest(via network.Name, month string, amount money.Fen) rebate.NetworkPayoutRequest {
	return rebate.NetworkPayoutRequest{Reference: NewReference(), Network: via, Month: month, Amount: amount, Evidence: "银行流水 0001"}
}

// TaobaoExport returns an export of promoter 7's orders that has no sub-order ids.
// A row has the order, item, status, price, estimate, network commission and time of settlement.
func TaobaoExport(rows ...string) Raw {
	text := "订单编号,商品ID,订单状态,付款金额,效果预估,预估收入,结算时间,渠道关系ID\n"
	for _, row := range rows {
		text += row + ",7\n"
	}
	return Raw(text)
}
