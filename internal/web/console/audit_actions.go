package console

import (
	"strings"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/audit"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/auth"
)

// mountedAction is what the audit log's readers need to know of one of the console's actions.
type mountedAction struct {
	register   string
	title      words // with the type of its record
	repeatable bool
}

// auditName is what the audit log calls one of the console's actions.
func auditName(register, action string) string { return "console." + register + "." + action }

// actionWords names an action of the audit log. One that this version does not know keeps its code.
func (c *Console) actionWords(action string) words {
	if mounted, ok := c.actions[action]; ok {
		return mounted.title
	}
	if known, ok := serviceActions[action]; ok {
		return known
	}
	return plain(action)
}

// didAt says who did what, and when.
func (c *Console) didAt(r audit.Record) words {
	action := c.actionWords(r.Action)
	who := strings.TrimPrefix(r.Actor, auth.UserPrefix)
	when := r.CreatedAt.In(clock.Beijing).Format(time.DateTime)
	return words{who + " did “" + action.en + "” at " + when + ".", who + " 已于 " + when + " 执行“" + action.zh + "”。"}
}

// serviceActions are the actions that the services audit, whoever calls them.
var serviceActions = map[string]words{
	"account.closed":                {"Account closed", "销户"},
	"account.resumed":               {"Account resumed", "恢复账户"},
	"account.suspended":             {"Account suspended", "暂停账户"},
	"advance.allowed":               {"Advance allowed", "允许垫付退款"},
	"approval.applied":              {"Proposal approved", "复核通过"},
	"approval.rejected":             {"Proposal rejected", "复核驳回"},
	"approval.requested":            {"Proposal made", "提交复核"},
	"auto_withdrawal.changed":       {"Automatic withdrawal changed", "设置自动提现"},
	"bill.restored":                 {"Bill put back", "恢复账单"},
	"bill.uploaded":                 {"Bill uploaded", "上传账单"},
	"bill.waived":                   {"Bill waived", "放弃账单"},
	"campaign.cancelled":            {"Campaign cancelled", "取消团购"},
	"campaign.changed":              {"Campaign changed", "修改团购"},
	"campaign.helper_set":           {"Helper's terms set", "设置帮卖条件"},
	"campaign.sku_set":              {"Goods set", "设置团购商品"},
	"cancellation.retried":          {"Cancellation retried", "重试取消单"},
	"close.signed":                  {"Daily close signed", "日结签字"},
	"commission.adjusted":           {"Commission adjusted", "调整佣金"},
	"commission.paid_outside":       {"Commission paid outside", "登记线下支付"},
	"configuration.reloaded":        {"Configuration reloaded", "重新加载配置"},
	"consent.close_requested":       {"Consent's closing requested", "申请解除授权"},
	"console.downloaded":            {"File downloaded", "下载文件"},
	"correction.applied":            {"Correction posted", "调账入账"},
	"correction.proposed":           {"Correction proposed", "提交调账"},
	"correction.rejected":           {"Correction rejected", "驳回调账"},
	"deliveries.resent":             {"Deliveries sent again", "按时间重新推送"},
	"delivery.resent":               {"Delivery sent again", "重新推送"},
	"discrepancy.dismissed":         {"Discrepancy dismissed", "忽略差异"},
	"enrolment.amended":             {"Enrolment amended", "修改进件资料"},
	"enrolment.resubmitted":         {"Enrolment sent again", "重新提交进件"},
	"entries.archived":              {"Entries archived", "归档分录"},
	"failover.accepted":             {"Failover accepted", "确认数据库切换"},
	"file.imported":                 {"File imported", "导入文件"},
	"group.cancelled":               {"Group cancelled", "按团号取消"},
	"instruction.ended":             {"Instruction ended", "终止分账指令"},
	"key.created":                   {"Key made", "创建密钥"},
	"key.revoked":                   {"Key revoked", "吊销密钥"},
	"leader.changed":                {"Leader changed", "修改团长"},
	"leader.dispute_ended":          {"Leader's dispute ended", "解除团长争议"},
	"leader.disputed":               {"Leader disputed", "团长争议冻结"},
	"leader.enrolled":               {"Leader enrolled", "团长进件完成"},
	"list_entry.put":                {"Added to a list", "加入名单"},
	"list_entry.removed":            {"Removed from a list", "移出名单"},
	"merchant_account.changed":      {"Routing changed", "修改路由"},
	"order.dispute_ended":           {"Order's dispute ended", "解除订单争议"},
	"order.disputed":                {"Order disputed", "订单争议冻结"},
	"order.refund_waived":           {"Refund waived", "放弃退款"},
	"owner.level_changed":           {"Owner's level changed", "修改用户等级"},
	"promoter.changed":              {"Promoter changed", "修改推广者"},
	"recovery.begun":                {"Recovery begun", "开始备份恢复"},
	"recovery.ended":                {"Recovery ended", "结束备份恢复"},
	"redirection.abandoned":         {"Redirection abandoned", "放弃异常退款"},
	"redirection.requested":         {"Redirection requested", "发起异常退款"},
	"refund.abandoned":              {"Refund abandoned", "放弃退款单"},
	"rule.added":                    {"Rule added", "新增规则"},
	"rule.ended":                    {"Rule ended", "结束规则"},
	"rule.resumed":                  {"Rule resumed", "规则恢复生效"},
	"settlement.retried":            {"Sheet retried", "重试结算单"},
	"sub_order.forfeited":           {"Rebate forfeited", "处罚扣除"},
	"sub_order.lifted":              {"Penalty lifted", "解除处罚"},
	"sub_order.penalised":           {"Penalty recorded", "处罚冻结"},
	"sub_order.assigned":            {"Affiliate order assigned", "指派推广者"},
	"supplier_withdrawal.cancelled": {"Supplier's withdrawal cancelled", "撤销供货团长提现"},
	"user.changed":                  {"User's access changed", "修改用户权限"},
	"user.codes_started":            {"One-time codes turned on", "启用动态验证码"},
	"user.codes_stopped":            {"One-time codes turned off", "停用动态验证码"},
	"user.created":                  {"User added", "添加用户"},
	"user.logged_in":                {"Logged in", "登录"},
	"user.login_refused":            {"Login refused", "登录被拒"},
	"user.password_changed":         {"Password changed", "修改密码"},
	"user.reset":                    {"Password reset", "重置密码"},
	"webhook.changed":               {"Webhook changed", "修改 Webhook"},
	"webhook.created":               {"Webhook added", "添加 Webhook"},
	"webhook.deleted":               {"Webhook deleted", "删除 Webhook"},
	"webhook.rotated":               {"Webhook's secret replaced", "更换 Webhook 密钥"},
	"withdrawal.abandoned":          {"Withdrawal abandoned", "放弃提现"},
	"withdrawal.approved":           {"Withdrawal approved", "批准提现"},
	"withdrawal.cancel_requested":   {"Withdrawal's cancel requested", "申请撤销转账"},
	"withdrawal.recorded":           {"Withdrawal's result recorded", "登记付款结果"},
	"withdrawal.rejected":           {"Withdrawal rejected", "驳回提现"},
}
