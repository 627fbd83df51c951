package console

// chineseJobs has each job's name and description in Chinese.
var chineseJobs = map[string]struct{ name, does string }{
	"watch-recovery":              {"备份恢复监测", "发现数据库在运行中被替换时暂停出款，并每天提醒尚未结束的恢复。"},
	"expire-holds":                {"到期解冻", "解冻已到期的冻结。"},
	"query-pending":               {"查询未完结单据", "向渠道查询未完结的记录，补发待发送的请求，关闭过期的支付。"},
	"advance-cancellations":       {"执行取消单", "取消已取消团购的未付款订单，并为已付款订单退款。"},
	"follow-shipments":            {"发货上报", "向微信上报发货和预售信息，并查询确认收货情况。"},
	"follow-enrolments":           {"进件跟踪", "向微信查询二级商户进件的进度。"},
	"check-sub-merchants":         {"二级商户校验", "向微信校验尚未确认的二级商户号，并查询结算账户的验证结果。"},
	"follow-supplier-withdrawals": {"供货团长提现跟踪", "向微信查询供货团长的提现，直至不再可能退票，并补发等待中的提现。"},
	"auto-withdraw":               {"自动提现", "每天一次，为已开启的供货团长提现留存金额以上的余额。"},
	"watch-unshipped":             {"逾期未发货提醒", "订单超过发货期限时，按团购发出告警。"},
	"advance-orders":              {"订单到期处理", "到期后取消未付款订单、完成已付款订单。"},
	"unfreeze":                    {"佣金解冻", "冻结期满后，将佣金转为可结算。"},
	"settle":                      {"生成结算单", "为有可结算佣金的团长生成本期结算单。"},
	"payout":                      {"佣金出款", "校验结算单，将其订单及临近渠道期限的订单排入出款队列。手动运行时会等到出款完成。"},
	"recover-advances":            {"垫付回补", "供货团长余额足够时，回补平台垫付的退款。"},
	"watch-fee-accounts":          {"手续费账户监测", "手续费账户余额不足或与配置不符时告警。"},
	"reconcile":                   {"对账", "下载并核对到期账单，修复丢失的回调，比对余额。"},
	"close":                       {"日结", "为已结束的日期生成日结并封存。"},
	"poll-rebates":                {"拉取联盟订单", "从各联盟拉取有变动的订单。"},
	"audit-rebates":               {"联盟订单核对", "全量拉取前一日的联盟订单，补记漏单。"},
	"send-alerts":                 {"发送告警", "向机器人和 Webhook 发送告警。"},
	"watch-sheets":                {"结算单逾期提醒", "对超过一天未付清的结算单告警。"},
	"verify":                      {"账本校验", "每日校验账本，发现问题时告警。"},
	"tally":                       {"指标汇总", "汇总监控指标所需的计数。"},
}

// jobName keeps the job's own name in English, where it is the one that the manual uses.
func jobName(name string) words { return words{name, chineseJobs[name].name} }
