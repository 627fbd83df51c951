package closing

import "github.com/zhangfang-ledger/zhangfang/internal/base/reason"

var (
	waitsForBills = reason.Define("closing.waits_for_bills",
		"the bills of {day}, or of a day before it, have not all been checked; upload or waive them",
		"{day} 或更早日期的账单尚未全部核对，暂不能签字。请先上传或放弃缺少的账单")
	remarkNeeded = reason.Define("closing.remark_needed",
		"is required, since the day does not balance or has discrepancies open",
		"必须填写：当日账目不平，或仍有未处理的差异")
	noClosedDay = reason.Define("closing.no_closed_day", "no day of {month} has been closed", "{month} 还没有任何一天完成日结")
)
