package recon

import (
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
)

// These are the causes of discrepancies about a supplier's own money. None can be booked, so each ends in a dismissal or repairs itself.
var (
	heldIsShort = reason.Define("recon.cause_held_is_short",
		"WeChat Pay had less frozen for this supplier at midnight than their orders held for sharing. It was released, shared or taken "+
			"outside this service, and the earners may not be paid. Ask the supplier for their fund-flow bill, and dismiss this once it is settled.",
		"该供货团长的日终不可用余额低于其订单的待分账金额：资金可能在本系统之外被解冻、分账或扣划，分佣方可能收不到款。请向供货团长索取资金账单核实，处理完毕后忽略本差异。").With()
	availableFell = reason.Define("recon.cause_available_fell",
		"This supplier withdraws through us, and their balance fell by more than our records explain. They withdrew by themselves, "+
			"or WeChat Pay took the money. Ask them. Once this is dismissed, their falls count as their own withdrawals and are not raised again.",
		"该供货团长通过本系统提现，但其余额的减少超出本地记录：可能是自行提现，也可能被微信支付扣款。请向其核实。忽略本差异后，此后的余额减少均视为自行提现，不再生成差异。").With()
	supplierLineMissing = reason.Define("recon.cause_supplier_line_missing",
		"It succeeded here, and the supplier's fund-flow bill does not list it: the bill is incomplete, or WeChat Pay has yet to post it. "+
			"A later bill that lists it repairs this. Otherwise ask WeChat Pay.",
		"本地已成功，但二级商户资金账单中没有这笔流水：账单可能不完整，或微信支付尚未记账。后续账单列出后会自动修复；否则请向微信支付核实。").With()
	supplierAmountDiffers = reason.Define("recon.cause_supplier_amount_differs",
		"With its fee, it moved another amount in the supplier's account than our record or the trade bill says. Ask WeChat Pay.",
		"该笔业务在二级商户账户中的实际收支（含手续费）与本地记录或交易账单不符。请向微信支付核实。").With()
	supplierLineRepeated = reason.Define("recon.cause_supplier_line_repeated",
		"The supplier's fund-flow bills list it more than once. If their balance shows that the money moved twice, ask WeChat Pay.",
		"二级商户资金账单中出现不止一次。若余额显示资金确实变动两次，请向微信支付核实。").With()
	supplierNotUndone = reason.Define("recon.cause_supplier_not_undone",
		"It did not succeed here, but it moved the supplier's money and no bill shows that being undone. A later bill that does repairs this. "+
			"Otherwise ask WeChat Pay whether it succeeded.",
		"本地未成功，但二级商户账户的资金已变动，且账单中未见退回。后续账单显示退回后会自动修复；否则请向微信支付核实是否实际成功。").With()
	withdrawalCameBack = reason.Define("recon.cause_withdrawal_came_back",
		"The bank has sent this withdrawal back to the supplier's balance (退票), and it still stands as succeeded here. Query again.",
		"银行已将这笔提现退回二级商户余额（退票），但本地仍为成功。请重新查询。").With()
	supplierDebited = reason.Define("recon.cause_supplier_debited",
		"WeChat Pay took this from the supplier's account, and it is no sale, refund, share or withdrawal: perhaps a fine or a compensation. "+
			"Tell the supplier, and dismiss this once it is explained. The bill calls it {word}.",
		"微信支付从二级商户账户扣划了这笔资金，且不属于交易、退款、分账或提现，可能是违约金或赔付。请告知供货团长，核实后忽略本差异。业务类型：{word}。")
	supplierBalanceBroken = reason.Define("recon.cause_supplier_balance_broken",
		"The supplier's closing balance does not follow from their last one and the bill's lines, so lines are missing or repeated. "+
			"Upload a better bill, or ask WeChat Pay.",
		"二级商户的日终余额与此前余额及账单明细不衔接，说明明细有缺漏或重复。请上传完整账单，或向微信支付核实。").With()
	manySuppliersDiffer = reason.Define("recon.cause_many_suppliers_differ",
		"More of the suppliers' money differs than is listed one by one; this stands for the rest. The run's suppliers' days show whose. "+
			"Remove the common cause, such as a wrong fee_account_since, and rerun.",
		"供货团长资金的差异过多，未逐笔列出，本条代表其余部分，明细见本次对账的二级商户资金列表。请排除共同原因（如 fee_account_since 配置有误）后重新对账。").With()
)
