package console

import "github.com/zhangfang-ledger/zhangfang/internal/base/reason"

var (
	notText      = reason.Define("form.not_text", "must be UTF-8 text", "含有无法识别的字符（须为 UTF-8 文本），请重新输入")
	fileTooLarge = reason.Define("form.file_too_large", "may be {most} MiB at most", "最大 {most} MB")
	formCutOff   = reason.Define("form.form_cut_off", "the form did not arrive whole; send it again", "表单未完整送达，请重新提交")
	leftEmpty    = reason.Define("form.left_empty", "is required", "必须填写")
	noFileChosen = reason.Define("form.no_file_chosen", "is required: choose a file", "必须选择文件")
	notOffered   = reason.Define("form.not_offered", "is none of the choices", "不在可选范围内，请重新选择")
	lineTooLong  = reason.Define("form.line_too_long", "may have {most} characters at most", "最多 {most} 个字，请缩短")
	notYuan      = reason.Define("form.not_yuan",
		"must be yuan with up to two decimals, such as 1200.50",
		"应为以元计的金额，最多两位小数，如 1200.50")
	notPercentage = reason.Define("form.not_percentage",
		"must be a percentage with up to two decimals, such as 0.6",
		"应为百分比，最多两位小数，如 0.6")
	notWholeNumber = reason.Define("form.not_whole_number", "must be a whole number", "必须是整数")
	typedZero      = reason.Define("form.typed_zero", "must not be zero", "不能为 0")
	notDayAndTime  = reason.Define("form.not_day_and_time", "must be a day and a time", "必须包含日期和时间")
	badTiers       = reason.Define("form.bad_tiers",
		"must have an amount and a rate on each line, such as: 1000 0.5%",
		"每行须有起始金额和费率，如：1000 0.5%")
	cardForMerchant = reason.Define("form.card_for_merchant",
		"is the merchant, so leave the card's number and holder empty",
		"选的是商户，请清空银行卡号和持卡人")
	startsTooLate = reason.Define("form.starts_too_late",
		"is later than the rule's; to postpone it, end it and add another",
		"晚于原规则的生效时间。如需推迟，请先终止原规则，再新增一条")
	yuanForPoints   = reason.Define("form.yuan_for_points", "is in yuan, and this transaction is in points", "以元计，而该交易以积分计")
	passwordsDiffer = reason.Define("form.passwords_differ", "is not the same as the new password", "与新密码不一致")
	nothingToResend = reason.Define("form.nothing_to_resend", "has no such deliveries after it", "之后没有符合条件的推送记录")
)
