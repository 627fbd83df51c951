package reason

import (
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
)

// The codes of values. They are stored, so they never change. An entry's code has a dot, and cannot be one of them.
const (
	codeText     = "text"
	codeQuoted   = "quoted"
	codeYuan     = "yuan"
	codePoints   = "points"
	codeTerm     = "term"
	codeField    = "field"
	codeRecord   = "record"
	codeTime     = "time"
	codeDuration = "duration"
	codeList     = "list"
	codeLines    = "lines"
)

// Text is shown as it is in either language: a name, a date, a person's words or a channel's. Never give it English of our own.
func Text[S ~string](text S) Reason {
	if strings.HasPrefix(string(text), codedPrefix) {
		return node{Code: codeText, Text: string(text)}.encode()
	}
	return Reason{string(text)}
}

// Quoted is what somebody entered, in quotation marks and with invisible characters escaped.
func Quoted[S ~string](text S) Reason {
	return node{Code: codeQuoted, Text: string(text)}.encode()
}

// Yuan is an amount of money.
func Yuan(amount money.Fen) Reason { return number(codeYuan, int64(amount)) }

// Points is an amount of points (积分).
func Points(amount money.Fen) Reason { return number(codePoints, int64(amount)) }

// Percent is a rate.
func Percent(rate money.Rate) Reason {
	return Text(strconv.FormatFloat(float64(rate)/100, 'f', -1, 64) + "%")
}

// Count is a whole number.
func Count[N ~int | ~int64](n N) Reason { return Text(strconv.FormatInt(int64(n), 10)) }

// Term is one of the API's words, such as a status or a kind. English shows it as it is, and Chinese as [ChineseTerm] does.
func Term[S ~string](word S) Reason { return node{Code: codeTerm, Text: string(word)}.encode() }

// Field is the name of a request's field. A form shows its label instead.
func Field(name string) Reason { return node{Code: codeField, Text: name}.encode() }

// Record is one of our numbers. The console shows the record's name instead, if it has one.
func Record(number string) Reason { return node{Code: codeRecord, Text: number}.encode() }

// Time is an instant, shown to the minute in Beijing time.
func Time(t time.Time) Reason { return number(codeTime, t.Unix()) }

// Duration is a length of time, shown in its largest whole unit.
func Duration(d time.Duration) Reason { return number(codeDuration, int64(d/time.Second)) }

// List is several values, with commas between them.
func List(items ...Reason) Reason { return sequence(codeList, items) }

// Lines is several reasons, one on each line.
func Lines(items ...Reason) Reason { return sequence(codeLines, items) }

// Each makes a list, as in Each(Term, statuses).
func Each[T any](value func(T) Reason, items []T) Reason {
	values := make([]Reason, len(items))
	for i, item := range items {
		values[i] = value(item)
	}
	return List(values...)
}

// Explained is an error that has a reason.
type Explained interface {
	error
	Why() Reason
}

// Of returns the reason inside an error. An error without one, such as a driver's or the network's, gives its text.
func Of(err error) Reason {
	if err == nil {
		return Reason{}
	}
	if explained, ok := errors.AsType[Explained](err); ok {
		return explained.Why()
	}
	return Text(err.Error())
}

// Err returns r as an error, for a failure that a person will read but that is no refusal of their request.
func (r Reason) Err() error { return failure{r} }

type failure struct{ why Reason }

func (f failure) Error() string { return f.why.String() }

func (f failure) Why() Reason { return f.why }

func number(code string, n int64) Reason {
	return node{Code: code, Text: strconv.FormatInt(n, 10)}.encode()
}

// sequence leaves out the items that say nothing.
func sequence(code string, items []Reason) Reason {
	list := node{Code: code}
	for _, item := range items {
		if !item.IsZero() {
			list.Items = append(list.Items, item.decode())
		}
	}
	if len(list.Items) == 0 {
		return Reason{}
	}
	return list.encode()
}
