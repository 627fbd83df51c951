package console

import (
	"github.com/zhangfang-ledger/zhangfang/internal/accounting/correction"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
)

// isCorrectable leaves out a wrong fee, which is already booked as it was charged.
func isCorrectable(d discrepancyRow) bool {
	return discrepancyIsOpen(d) && !d.OutsideClearing() && d.Kind != discrepancy.FeeMismatch
}

// correctionFields offers the ways that the discrepancy allows, and starts with the suggested one.
// For several discrepancies at once it offers every way, and each books its own gap.
func correctionFields(_ *visit, d discrepancyRow) []field {
	several := d.Number == ""
	var ways []option
	if several || d.Clearing != "" {
		ways = append(ways, option{string(correction.Book), words{"Book the gap between the clearing account and suspense", "补记：在清算账户与挂账之间记入差额"}})
	}
	ways = append(ways, option{string(correction.Adjust), words{"Move money between suspense and an account", "调整挂账：在挂账与指定账户之间划转"}})
	if several || d.next.Reversible {
		ways = append(ways, option{string(correction.Reverse), words{"Reverse the payment or withdrawal", "冲正：撤销该笔支付或提现的入账"}})
	}

	suggested := d.next.Proposal
	amount := correctionAmountField(suggested.Amount)
	account := recordInput("account", "Account", "账户", anyAccountRecord).withValue(suggested.Account).withHint(
		"Whose money it is. A gap that is booked without one stays in suspense.",
		"款项归属的账户；补记时留空则留在挂账。",
	)
	// Only an adjustment needs both, so they are required where it is the only way.
	amount.isOptional = len(ways) > 1
	account.isOptional = len(ways) > 1
	return []field{
		choice("action", "What to do", "调账方式", suggested.Action, ways),
		amount,
		account,
		reasonField.withHint("It also appears on the account's statement.", "同时会显示在账户明细中。"),
	}
}

func correctionAmountField(suggested money.Fen) field {
	return yuanInput("amount", "Amount", "金额", suggested).withHint(
		"Negative moves it the other way. Booking takes the gap if this is empty, and a reversal takes no amount.",
		"负数表示反向。补记时留空即为差额；冲正时请留空。",
	)
}
