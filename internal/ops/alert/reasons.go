package alert

import "github.com/zhangfang-ledger/zhangfang/internal/base/reason"

var (
	testMessage    = reason.Define("alert.test_message", "This is a test. Nothing is wrong.", "这是一条测试告警，系统一切正常。")
	summaryHeading = reason.Define("alert.summary_heading",
		"{title}: {count} alerts. Here is the latest of each kind; GET /v1/alerts has all.",
		"{title}：共 {count} 条告警。以下是每类最新的一条，全部告警见控制台。")
	robotBusy      = reason.Define("alert.robot_busy", "WeCom is busy", "企业微信繁忙")
	robotThrottled = reason.Define("alert.robot_throttled",
		"over the robot's limit; does something else use it?",
		"超出机器人的频率限制，请确认是否有其他系统也在使用它")
	robotGone      = reason.Define("alert.robot_gone", "the URL is wrong, or the robot has been removed", "地址有误，或机器人已被移除")
	typeRefused    = reason.Define("alert.type_refused", "the message's type was refused", "消息类型被拒绝")
	refusedAsLong  = reason.Define("alert.refused_as_long", "the message was refused as too long", "消息过长，被拒绝")
	refusedAsEmpty = reason.Define("alert.refused_as_empty", "the message was refused as empty", "消息为空，被拒绝")
	otherErrcode   = reason.Define("alert.other_errcode", "see WeCom's list of error codes", "请查阅企业微信的错误码表")
	withErrcode    = reason.Define("alert.with_errcode", "errcode {code}: {meaning}", "错误码 {code}：{meaning}")
	badStatus      = reason.Define("alert.bad_status", "HTTP {status}", "对方应答 HTTP {status}")
	notRobot       = reason.Define("alert.not_robot",
		"the answer has no errcode, so it is not a robot's",
		"应答中没有 errcode，该地址不是群机器人")
	cannotSign       = reason.Define("alert.cannot_sign", "the secret cannot sign", "该密钥无法用于签名")
	malformedURL     = reason.Define("alert.malformed_url", "the URL is malformed", "地址格式有误")
	unknownHost      = reason.Define("alert.unknown_host", "the host's name cannot be resolved", "无法解析域名")
	untrustedHost    = reason.Define("alert.untrusted_host", "the host's certificate is not trusted", "对方的证书不受信任")
	noAnswer         = reason.Define("alert.no_answer", "no answer in {wait}", "{wait}内未收到应答")
	connectionFailed = reason.Define("alert.connection_failed", "the connection failed: {cause}", "连接失败：{cause}")
	connectionEnded  = reason.Define("alert.connection_ended", "the connection ended without a valid answer", "连接中断，未收到有效应答")
)
