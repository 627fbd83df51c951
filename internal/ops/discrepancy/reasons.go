package discrepancy

import "github.com/zhangfang-ledger/zhangfang/internal/base/reason"

var (
	notOpen = reason.Define("discrepancy.not_open",
		"discrepancy {discrepancy} is {status}, not open",
		"差异 {discrepancy} 的状态是“{status}”，只有待处理的差异才能这样操作，请查看其最新状态")
	bookedByHand = reason.Define("discrepancy.booked_by_hand",
		"the channel has already moved this money, and it was booked by hand under discrepancy {discrepancy}",
		"渠道已划转这笔款项，并已通过差异 {discrepancy} 手工入账，不能再次发起")
	revised = reason.Define("discrepancy.revised",
		"Since {discrepancy} was closed, the bills or the record have changed, and it no longer differs by the same amount. "+
			"Book this gap, to the same account if that one was corrected.",
		"差异 {discrepancy} 处理后，账单或本地记录已有变化，差额与当时不同。请补记本差额；若当时已调账，请记入同一账户。")

	addUpToNothing = reason.Define("discrepancy.add_up_to_nothing",
		"{discrepancies} add up to nothing.",
		"{discrepancies} 的差额正负相抵，合计为零。")
	correctionsLeft = reason.Define("discrepancy.corrections_left",
		"{resolution} Its corrections booked {amount}, which must be undone.",
		"{resolution}此前已调账 {amount}，须再调账冲回。")
	fullyBooked = reason.Define("discrepancy.fully_booked",
		"The sides now differ by just what its corrections booked.",
		"双方现在的差额恰好等于已调账的金额。")
)
