package job

import "github.com/zhangfang-ledger/zhangfang/internal/base/reason"

var (
	instanceStopping = reason.Define("job.instance_stopping",
		"this instance is stopping, and has interrupted its jobs; ask again",
		"本实例正在停止，任务已中断，请重试")
	foreignCursor = reason.Define("job.foreign_cursor", "does not belong to this list", "不属于这个列表")
)
