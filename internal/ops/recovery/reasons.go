package recovery

import "github.com/zhangfang-ledger/zhangfang/internal/base/reason"

var (
	payoutsPaused = reason.Define("recovery.payouts_paused",
		"payouts are paused until the recovery from a backup is ended",
		"备份恢复结束前暂停出款")
	nothingIsSent = reason.Define("recovery.nothing_is_sent",
		"No withdrawal, refund or share is being sent, because {cause}. End the recovery when reconciliation has shown what was lost.",
		"提现、退款和分账均已暂停，原因：{cause}。请先通过对账查清丢失的记录，再结束恢复。")
	replicasSynchronous = reason.Define("recovery.replicas_synchronous", "the replicas are synchronous", "备库为同步复制")
	isBackup            = reason.Define("recovery.is_backup", "the database is a backup", "数据库来自备份")
	filePutBack         = reason.Define("recovery.file_put_back", "the database file has been put back or moved", "数据库文件被还原或移动过")
	databaseChanged     = reason.Define("recovery.database_changed",
		"the database has been restored, moved or failed over",
		"数据库经过恢复、迁移或主备切换")
)
