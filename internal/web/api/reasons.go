package api

import "github.com/zhangfang-ledger/zhangfang/internal/base/reason"

var (
	internalError = reason.Define("api.internal_error",
		"an internal error; a write may have happened, so retry it under the same reference",
		"系统内部错误。写入可能已经生效，请用同一 reference 重试")
	databaseSlow = reason.Define("api.database_slow",
		"the database did not answer in time; a write may have happened, so retry it under the same reference",
		"数据库未及时应答。写入可能已经生效，请用同一 reference 重试")
	databaseDown = reason.Define("api.database_down", "the database does not answer", "数据库没有应答")
	overloaded   = reason.Define("api.overloaded",
		"the service is taking on all that it can; retry under the same reference",
		"服务已满负荷，请稍后用同一 reference 重试")
	rateLimited = reason.Define("api.rate_limited",
		"an application may make {most} calls a second; retry under the same reference",
		"每个接入方每秒最多调用 {most} 次，请稍后用同一 reference 重试")
	notLoopback = reason.Define("api.not_loopback",
		"call this server by a loopback address, such as 127.0.0.1",
		"请通过 127.0.0.1 等本机回环地址访问本服务")
	otherOrigin = reason.Define("api.other_origin",
		"a web page of another origin cannot call this server",
		"其他来源的网页不能调用本服务")
	noSuchRoute = reason.Define("api.no_such_route",
		"there is no route {method} {path}; /docs lists them",
		"没有 {method} {path} 这个接口，接口列表见 /docs")
	noDestination = reason.Define("api.no_destination",
		"no robot or webhook is configured under [alerts]",
		"配置文件的 [alerts] 下没有任何群机器人或 Webhook")
	notJSONType = reason.Define("api.not_json_type",
		"send the body with 'Content-Type: application/json'",
		"请求体须以 Content-Type: application/json 发送")
	bodyTooLong = reason.Define("api.body_too_long",
		"the body has {length} bytes, and may have {most}",
		"请求体有 {length} 字节，最多只能有 {most} 字节")
	bodyOverLimit  = reason.Define("api.body_over_limit", "the body may have {most} bytes", "请求体最多只能有 {most} 字节")
	bodyTooSlow    = reason.Define("api.body_too_slow", "the body came too slowly", "请求体传输过慢，请重试")
	bodyRequired   = reason.Define("api.body_required", "request body is required", "缺少请求体")
	unreadable     = reason.Define("api.unreadable", "cannot be read: {cause}", "无法读取：{cause}")
	notFile        = reason.Define("api.not_file", "must be the file itself, or a form that holds it", "必须是文件本身，或含有该文件的表单")
	secondFile     = reason.Define("api.second_file", "a form may hold only one file", "一个表单只能含一个文件")
	badEncoding    = reason.Define("api.bad_encoding", "must be percent-encoded UTF-8 text", "必须是经百分号编码的 UTF-8 文本")
	emptyParameter = reason.Define("api.empty_parameter", "must have a value, or be left out", "必须有值，否则请不要传")
	dayWithSpan    = reason.Define("api.day_with_span",
		"cannot be combined with since, until or month",
		"不能与 since、until 或 month 同时使用")
	monthWithSpan = reason.Define("api.month_with_span",
		"cannot be combined with since or until",
		"不能与 since 或 until 同时使用")
	notTime = reason.Define("api.not_time",
		"must be a time with its offset, such as 2026-01-05T09:30:00+08:00",
		"必须是带时区的时间，如 2026-01-05T09:30:00+08:00")
	yearOutOfRange = reason.Define("api.year_out_of_range",
		"must be from the year 1971 to 9998",
		"必须在 1971 年到 9998 年之间")
	notUnicode     = reason.Define("api.not_unicode", "is not UTF-8", "不是 UTF-8 编码")
	notJSON        = reason.Define("api.not_json", "is not valid JSON: {cause}", "不是有效的 JSON：{cause}")
	holdsNUL       = reason.Define("api.holds_nul", "holds a NUL character, which cannot be stored", "含有无法保存的 NUL 字符")
	isNull         = reason.Define("api.is_null", "cannot be null", "不能为 null")
	notPlainDigits = reason.Define("api.not_plain_digits",
		"must be a whole number, written as plain digits",
		"必须是整数，且只用数字书写")
	tooManyValues = reason.Define("api.too_many_values", "may hold {most} values at most", "最多只能含 {most} 个值")
	tooManyFields = reason.Define("api.too_many_fields", "may have {most} fields at most", "最多只能有 {most} 个字段")
	listTooLong   = reason.Define("api.list_too_long",
		"is too long: no list may have more than {most} items",
		"过长：列表最多 {most} 项")
)
