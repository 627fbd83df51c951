package demo

import (
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
)

// failGroup opens a campaign that too few buyers join, and cancels it. One has paid through WeChat Pay, one from a wallet, and one not at all.
func (s *story) failGroup() {
	c := recordOf(s.Orders.AddCampaign(s.ctx, s.caller, order.CampaignRequest{
		Reference:   s.reference("TG"),
		Leader:      s.campaigns[0].Leader,
		Title:       "丹东草莓 满 20 份成团",
		Category:    "水果",
		EndsAt:      s.Sandbox.Now().Add(24 * time.Hour),
		HelperTerms: &split.Terms{RateBP: 1000},
		SKUs:        []order.SKU{{Code: "3斤装", Offer: order.Offer{Price: 89_00, SupplyPrice: 72_00, Stock: 200}}},
	}))(s)
	if s.err != nil {
		return
	}
	s.sellOf(c, s.helpers, ledger.Account{})
	s.sellOf(c, s.helpers, s.canteen)
	s.check(errorOf(s.Orders.Place(s.ctx, s.caller, order.OrderRequest{
		Reference: s.reference("DD"),
		Campaign:  c.Number,
		Buyer:     pick(s, s.buyers).Owner,
		Items:     []split.Item{{SKU: "3斤装", Quantity: 1}},
	})))
	s.check(errorOf(s.Orders.CancelAll(s.ctx, s.caller, order.CancellationRequest{
		Campaign:  c.Number,
		Reference: s.reference("QX"),
		Reason:    "未达到成团人数",
	})))
	s.pass(2 * time.Minute)
	s.run("advance-cancellations")
}
