package api

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/validation"

	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
)

// finding is one way in which a request does not fit its schema.
type finding struct {
	field string
	why   reason.Reason
}

var (
	isRequired     = reason.Define("schema.required", "is required", "必须填写")
	isUnknown      = reason.Define("schema.unknown", "is not a field of this request", "不是该请求的字段，请检查拼写")
	notInteger     = reason.Define("schema.not_integer", "must be an integer", "必须是整数")
	notNumber      = reason.Define("schema.not_number", "must be a number", "必须是数字")
	notString      = reason.Define("schema.not_string", "must be a string", "必须是字符串")
	notBoolean     = reason.Define("schema.not_boolean", "must be true or false", "必须是 true 或 false")
	notArray       = reason.Define("schema.not_array", "must be an array", "必须是数组")
	notObject      = reason.Define("schema.not_object", "must be an object", "必须是对象")
	repeatsItem    = reason.Define("schema.repeats_item", "must not repeat an item", "不能有重复项")
	notInEnum      = reason.Define("schema.not_in_enum", "must be one of {choices}", "只能是以下之一：{choices}")
	belowMinimum   = reason.Define("schema.below_minimum", "must be at least {least}", "不能小于 {least}")
	aboveMaximum   = reason.Define("schema.above_maximum", "must be at most {most}", "不能大于 {most}")
	tooShort       = reason.Define("schema.too_short", "must have at least {least} characters", "至少要有 {least} 个字")
	tooLong        = reason.Define("schema.too_long", "is longer than {most} characters", "最多 {most} 个字，请缩短")
	tooFewItems    = reason.Define("schema.too_few_items", "must have at least {least} items", "至少要有 {least} 项")
	tooManyItems   = reason.Define("schema.too_many_items", "may have {most} items at most", "最多 {most} 项")
	missesPattern  = reason.Define("schema.misses_pattern", "must match {pattern}", "格式不正确，应符合 {pattern}")
	otherwiseUnfit = reason.Define("schema.otherwise_unfit", "is not valid: {detail}", "不符合要求：{detail}")
)

// huma reports a finding as a sentence, and nothing else. These are the formats of its sentences, with our entries for them.
var schemaMessages = []struct {
	format string
	entry  reason.Entry
}{
	{validation.MsgUnexpectedProperty, isUnknown},
	{"unknown query parameter", isUnknown},
	{"required %s parameter is missing", isRequired},
	{validation.MsgExpectedInteger, notInteger},
	{"invalid integer", notInteger},
	{validation.MsgExpectedNumber, notNumber},
	{validation.MsgExpectedString, notString},
	{validation.MsgExpectedBoolean, notBoolean},
	{"invalid boolean", notBoolean},
	{validation.MsgExpectedArray, notArray},
	{validation.MsgExpectedObject, notObject},
	{validation.MsgExpectedArrayItemsUnique, repeatsItem},
	{validation.MsgExpectedRFC3339DateTime, notTime},
	{validation.MsgExpectedOneOf, notInEnum},
	{validation.MsgExpectedMinimumNumber, belowMinimum},
	{validation.MsgExpectedMaximumNumber, aboveMaximum},
	{validation.MsgExpectedMinLength, tooShort},
	{validation.MsgExpectedMaxLength, tooLong},
	{validation.MsgExpectedMinItems, tooFewItems},
	{validation.MsgExpectedMaxItems, tooManyItems},
	{validation.MsgExpectedMaxProperties, tooManyItems},
	{validation.MsgExpectedMatchPattern, missesPattern},
}

// boundWriter shows the least or the most that a field takes.
type boundWriter func(field string, bound int64) reason.Reason

// asSent shows a bound as the API takes it: an amount in fen, and a rate in basis points.
func asSent(_ string, bound int64) reason.Reason { return reason.Count(bound) }

func findingOf(detail *huma.ErrorDetail, showBound boundWriter) finding {
	where, field, _ := strings.Cut(detail.Location, ".")
	// huma reports these two at the enclosing object, with the field only in the text.
	if name, ok := argumentOf(validation.MsgExpectedRequiredProperty, detail.Message); ok {
		return finding{strings.TrimPrefix(field+"."+name, "."), isRequired.With()}
	}
	if ours, ok := strings.CutPrefix(detail.Message, badValueMark); ok {
		path, why, _ := strings.Cut(ours, "\x00")
		return finding{cmp.Or(path, where), reason.FromStored(why)}
	}

	field = cmp.Or(field, where)
	for _, m := range schemaMessages {
		argument, ok := argumentOf(m.format, detail.Message)
		if !ok {
			continue
		}
		value := reason.Text(argument)
		if m.format == validation.MsgExpectedMinimumNumber || m.format == validation.MsgExpectedMaximumNumber {
			bound, _ := strconv.ParseFloat(argument, 64) // huma has just formatted it
			value = showBound(field, int64(bound))
		}
		return finding{field, m.entry.With(value)}
	}
	return finding{field, otherwiseUnfit.With(reason.Text(detail.Message))}
}

// argumentOf is the reverse of fmt.Sprintf, for a format with one verb at most.
func argumentOf(format, message string) (string, bool) {
	before, rest, hasVerb := strings.Cut(format, "%")
	if !hasVerb {
		return "", message == format
	}
	argument, begins := strings.CutPrefix(message, before)
	argument, ends := strings.CutSuffix(argument, rest[1:])
	return argument, begins && ends
}
