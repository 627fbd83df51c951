package event

import "github.com/zhangfang-ledger/zhangfang/internal/base/reason"

var (
	badCursor = reason.Define("event.bad_cursor",
		"must be a next_cursor of this feed, or an event's id",
		"必须是本事件流返回的 next_cursor，或某个事件的 id")
	lostCursor = reason.Define("event.lost_cursor",
		"this database has no such event, perhaps because a backup was restored; go on from an earlier event's id, or without a cursor",
		"数据库中没有这个事件，可能是恢复过备份。请从更早的事件 id 继续读取，或不带 cursor 从头读取")
	webhookFailing = reason.Define("event.webhook_failing",
		"This webhook has not taken event {event}, which was queued at {since}. It is retried until it does; the webhook's delivery log has the answers.",
		"该 Webhook 一直未接收事件 {event}（{since} 入队）。系统会持续重试；对方的应答见推送记录。")
	brokerFailing = reason.Define("event.broker_failing",
		"Events since {since} have not been published to RabbitMQ. They wait; the service's log says why.",
		"{since} 以来的事件未能发布到 RabbitMQ，仍在排队。原因见服务日志。")
	tooManyTypes = reason.Define("event.too_many_types", "has more than {most} types", "最多 {most} 种")
	badType      = reason.Define("event.bad_type",
		"must hold types such as hold.created or hold.*, not {given}",
		"应为 hold.created 或 hold.* 这样的事件类型，不能是{given}")
	notWebAddress = reason.Define("event.not_web_address",
		"must be an http:// or https:// address",
		"必须是以 http:// 或 https:// 开头的地址")
	passwordInURL = reason.Define("event.password_in_url",
		"must not hold a user or password, which the audit log would show; check the signature instead",
		"不能含有用户名或密码，否则会出现在审计日志中。请改为校验签名")
	reservedAddress = reason.Define("event.reserved_address",
		"must not be a link-local or reserved address",
		"不能是链路本地地址或保留地址")
	webhookExists = reason.Define("event.webhook_exists",
		"webhook {webhook} has this URL already; if you lack its secret, rotate it",
		"Webhook {webhook} 已使用该地址。如果丢失了它的签名密钥，请更换密钥")
	tooManyWebhooks = reason.Define("event.too_many_webhooks",
		"an application can have {most} webhooks; delete one first",
		"每个接入方最多 {most} 个 Webhook，请先删除一个")
)
