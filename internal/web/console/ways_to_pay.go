package console

import "github.com/zhangfang-ledger/zhangfang/internal/trade/order"

// waysToPaySection shows what routing would say of an order, or of a campaign's goods.
func waysToPaySection(ways []order.WayToPay, more ...column[order.WayToPay]) section {
	columns := []column[order.WayToPay]{
		col("Way to pay", "支付途径", func(w order.WayToPay) cell { return cellIf(w.Way == order.ByWallet, term(w.Way), term(w.Channel)) }),
		col("Merchant account", "商户账户", func(w order.WayToPay) cell { return text(w.MerchantAccount) }),
		col("Verdict", "结果", func(w order.WayToPay) cell { return status(w.Verdict) }),
	}
	return section{
		title: words{"Ways to pay", "可用支付方式"},
		empty: words{"Nothing can be sold.", "没有可售商品。"},
		table: tableOf(ways, append(columns, more...)...),
	}
}

func campaignWaysSection(c order.Campaign) section {
	s := waysToPaySection(c.Payable,
		col("SKU at fault", "不符合的 SKU", func(w order.WayToPay) cell { return text(w.SKU) }),
		col("When sold by", "销售方", func(w order.WayToPay) cell { return term(w.SoldBy) }),
	)
	s.note = words{
		"For one item of each SKU, sold by the supplier or on the terms for all helpers.",
		"按每个 SKU 各买一件试算，包括供货团长自卖和按默认佣金帮卖。",
	}
	return s
}
