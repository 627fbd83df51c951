package console

import (
	"slices"
	"strconv"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
)

// field is a control in a form. Its name is that of the API's field, so that a refusal can point at it.
type field struct {
	name       string
	label      words
	hint       words
	kind       inputKind
	options    []option
	value      string
	isOptional bool
	record     recordKind  // what it names, if its text is looked up
	candidates []candidate // what its text may mean, if that is not certain

	isUnanswered bool // it is a choice with no safe default
	isSuggestion bool // its first value comes from the clock, and not from the record
	isPersonal   bool // the audit log does not keep its value
}

type option struct {
	value string
	label words
}

type inputKind string

const (
	textInput     inputKind = ""
	linesInput    inputKind = "lines"
	decimalInput  inputKind = "decimal"
	selectInput   inputKind = "select"
	severalInput  inputKind = "several"
	checkInput    inputKind = "checkbox"
	dateInput     inputKind = "date"
	monthInput    inputKind = "month"
	timeInput     inputKind = "datetime-local"
	passwordInput inputKind = "password"
	fileInput     inputKind = "file"
	hiddenInput   inputKind = "hidden"
)

const (
	ticked    = "yes"              // the value of a ticked checkbox
	localTime = "2006-01-02T15:04" // the layout of a datetime-local input
)

func input(name, en, zh string) field { return field{name: name, label: words{en, zh}} }

func (f field) ofKind(kind inputKind) field {
	f.kind = kind
	return f
}

func (f field) offers(value string) bool {
	return slices.ContainsFunc(f.options, func(o option) bool { return o.value == value })
}

func (f field) optional() field {
	f.isOptional = true
	return f
}

func (f field) unanswered() field {
	f.isUnanswered = true
	return f
}

func (f field) asSuggestion() field {
	f.isSuggestion = true
	return f
}

func (f field) asPersonal() field {
	f.isPersonal = true
	return f
}

func (f field) withHint(en, zh string) field {
	f.hint = words{en, zh}
	return f
}

func (f field) withOptions(options ...option) field {
	f.kind = selectInput
	f.options = options
	return f
}

func (f field) withValue(value string) field {
	f.value = value
	return f
}

// The following make a field of one kind, with its first value. A zero amount or time leaves the field empty.

func yuanInput(name, en, zh string, amount money.Fen) field {
	f := input(name, en+" (¥)", zh+"（元）").ofKind(decimalInput)
	if amount != 0 {
		f.value = amount.Yuan()
	}
	return f
}

func percentInput(name, en, zh string, rate money.Rate) field {
	return input(name, en+" (%)", zh+"（%）").ofKind(decimalInput).withValue(percentOf(rate))
}

func countInput(name, en, zh string, n int) field {
	return input(name, en, zh).ofKind(decimalInput).withValue(strconv.Itoa(n))
}

func checkbox(name, en, zh string, on bool) field {
	f := input(name, en, zh).ofKind(checkInput).optional()
	if on {
		f.value = ticked
	}
	return f
}

func timeField(name, en, zh string, t time.Time) field {
	f := input(name, en+" (Beijing time)", zh+"（北京时间）").ofKind(timeInput)
	if !t.IsZero() {
		f.value = t.In(clock.Beijing).Format(localTime)
	}
	return f
}

func choice[S ~string](name, en, zh string, chosen S, options []option) field {
	return input(name, en, zh).withOptions(options...).withValue(string(chosen))
}

var (
	reasonField   = input("reason", "Reason", "原因").withHint("It goes into the audit log.", "将记入审计日志。")
	evidenceField = input("evidence", "Evidence", "凭据").withHint("Such as the bank's receipt number.", "如银行回单号。")
	remarkField   = input("remark", "Remark", "备注").optional()
)

// fields is for an action whose form is the same for every record.
func fields[T any](all ...field) func(*visit, T) []field {
	return func(*visit, T) []field { return all }
}
