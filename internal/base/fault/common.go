package fault

import (
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
)

var (
	ofField     = reason.Define("input.field", "{field} {problem}", "{field}{problem}")
	inPart      = reason.Define("input.part", "{part}: {problem}", "{part}：{problem}")
	notFound    = reason.Define("input.not_found", "{what} {name} does not exist", "{what}{name}不存在，请核对后重试")
	wrongStatus = reason.Define("input.wrong_status",
		"{record} is {status}, which does not allow this; look at it again",
		"{record} 的状态是“{status}”，不能执行此操作，请查看其最新状态")

	required     = reason.Define("input.required", "is required", "必须填写")
	requiredWith = reason.Define("input.required_with", "is required with {other}", "必须与{other}一起填写")
	exclusive    = reason.Define("input.exclusive", "cannot be combined with {other}", "不能与{other}同时填写")
	notPositive  = reason.Define("input.not_positive", "must be positive", "必须大于 0")
	notFuture    = reason.Define("input.not_future", "must be in the future", "必须晚于当前时间")
	notAfter     = reason.Define("input.not_after", "must be after {other}", "必须晚于{other}")
	outOfRange   = reason.Define("input.out_of_range", "must be between {least} and {most}", "必须在 {least} 到 {most} 之间")
	tooLong      = reason.Define("input.too_long", "is longer than {most} characters", "最多 {most} 个字，请缩短")
	notOneOf     = reason.Define("input.not_one_of", "must be one of {choices}", "只能是以下之一：{choices}")
	badAmount    = reason.Define("input.bad_amount", "must be from {least} to {most}, not {given}", "必须在 {least} 到 {most} 之间，不能是 {given}")
	invisible    = reason.Define("input.invisible",
		"must not hold invisible characters, or begin or end with a space",
		"不能含有不可见字符，首尾也不能有空格，请重新输入")
)

// Required reports a field that was left out.
func Required(field string) *Error { return BadField(field, required.With()) }

// RequiredWith reports a field that was left out, although another needs it.
func RequiredWith(field, other string) *Error {
	return BadField(field, requiredWith.With(reason.Field(other)))
}

// Exclusive reports a field that cannot be given together with another.
func Exclusive(field, other string) *Error {
	return BadField(field, exclusive.With(reason.Field(other)))
}

// NotPositive reports a number that is zero or less.
func NotPositive(field string) *Error { return BadField(field, notPositive.With()) }

// NotFuture reports a time that has passed.
func NotFuture(field string) *Error { return BadField(field, notFuture.With()) }

// NotAfter reports a time that is not after that of another field.
func NotAfter(field, other string) *Error {
	return BadField(field, notAfter.With(reason.Field(other)))
}

// OutOfRange reports a count that is outside its bounds.
func OutOfRange[N ~int | ~int64](field string, least, most N) *Error {
	return BadField(field, outOfRange.With(reason.Count(least), reason.Count(most)))
}

// AmountOutOfRange reports an amount that is outside its bounds.
func AmountOutOfRange(field string, least, most money.Fen) *Error {
	return BadField(field, outOfRange.With(reason.Yuan(least), reason.Yuan(most)))
}

// RateOutOfRange reports a rate that is outside its bounds.
func RateOutOfRange(field string, least, most money.Rate) *Error {
	return BadField(field, outOfRange.With(reason.Percent(least), reason.Percent(most)))
}

// TooLong reports a text of more than so many characters.
func TooLong(field string, most int) *Error {
	return BadField(field, tooLong.With(reason.Count(most)))
}

// NotOneOf reports a value that is none of the API's words for its field. They are listed as the API takes them.
func NotOneOf[S ~string](field string, choices ...S) *Error {
	return BadField(field, notOneOf.With(reason.Each(reason.Text, choices)))
}

// WrongStatus refuses what a record's status does not allow.
func WrongStatus[S ~string](number string, status S) *Error {
	return Refuse("wrong_status", wrongStatus.With(reason.Record(number), reason.Term(status))).About(number)
}
