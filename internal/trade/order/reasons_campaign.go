package order

import "github.com/zhangfang-ledger/zhangfang/internal/base/reason"

// Why a campaign, or a change to one, is refused.
var (
	repeatedSKU    = reason.Define("campaign.repeated_sku", "is given twice", "重复，每个商品只能填写一次")
	campaignClosed = reason.Define("campaign.closed",
		"campaign {campaign} is closed for good",
		"团购 {campaign} 已结束，不能再开启或修改，请新建团购")
	incompleteSKU = reason.Define("campaign.incomplete_sku",
		"supply_price and stock are all required for a new SKU",
		"、供货价和库存在新增商品时都必须填写")
	tooManySKUs    = reason.Define("campaign.too_many_skus", "a campaign can have {most} SKUs", "一个团购最多 {most} 个商品")
	notOneSKU      = reason.Define("campaign.not_one_sku", "must name one of the campaign's SKUs, once", "必须是该团购中的商品，且不能重复")
	ownHelper      = reason.Define("campaign.own_helper", "a supplier cannot be their own helper", "供货团长不能为自己帮卖")
	termsTooCostly = reason.Define("campaign.terms_too_costly",
		"on SKU {sku} (price {price}, supply price {supply_price}, markup {markup}, "+
			"rate {rate}) the platform would keep less than the {floor} that its minimum and the channel's fee come to",
		"商品{sku}（售价 {price}，供货价 {supply_price}，加价 {markup}，"+
			"佣金比例 {rate}）的平台分成低于平台最低分成与渠道手续费之和 {floor}，请提高售价，或降低供货价、佣金")
	termsTooCostlyWithInviter = reason.Define("campaign.terms_too_costly_with_inviter",
		"on SKU {sku} (price {price}, supply price {supply_price}, markup {markup}, rate {rate}), "+
			"after an inviter's {inviter_rate} of the helper's commission, "+
			"the platform would keep less than the {floor} that its minimum and the channel's fee come to",
		"商品{sku}（售价 {price}，供货价 {supply_price}，加价 {markup}，"+
			"佣金比例 {rate}）扣除邀请人佣金（帮卖佣金的 {inviter_rate}）后，平台分成低于平台最低分成与渠道手续费之和 {floor}，请提高售价，"+
			"或降低供货价、佣金")
)

// Why a campaign or a group does not sell what an order asks for.
var (
	unknownCampaign = reason.Define("campaign.unknown", "campaign {campaign} does not exist", "团购{campaign}不存在，请核对团购编号")
	campaignNotOpen = reason.Define("campaign.not_open",
		"campaign {campaign} is paused, closed or past its cut-off",
		"团购 {campaign} 已暂停、已结束或已截单，不能下单")
	unknownSKU     = reason.Define("campaign.unknown_sku", "the campaign has no SKU {sku}", "该团购中没有商品{sku}")
	outOfStock     = reason.Define("campaign.out_of_stock", "only {left} of SKU {sku} are left", "商品{sku}库存仅剩 {left} 件")
	skuCancelled   = reason.Define("campaign.sku_cancelled", "SKU {sku} has been cancelled for good", "商品{sku}已取消，不能再销售")
	groupCancelled = reason.Define("campaign.group_cancelled",
		"group {group} has been cancelled for good",
		"团号{group}已取消，不能再下单")
	noTerms = reason.Define("campaign.no_terms",
		"{helper} has no terms for SKU {sku}, and the campaign has none for all",
		"{helper} 没有商品{sku}的帮卖条件，该团购也未设置通用的帮卖条件")
)
