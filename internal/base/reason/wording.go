package reason

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
)

// Reader is somebody for whom a reason is worded.
type Reader struct {
	Language Language
	Label    func(field string) string  // what their form calls a field, or ""; may be nil
	Name     func(number string) string // a record's name, or ""; may be nil
}

// In words r for somebody who knows fields by the API's names, and records by their numbers.
func (r Reason) In(l Language) string { return r.For(Reader{Language: l}) }

// For words r for a reader.
func (r Reason) For(reader Reader) string { return reader.word(r.decode()) }

func (r Reader) word(n node) string {
	number, _ := strconv.ParseInt(n.Text, 10, 64) // only for the values that are numbers
	switch n.Code {
	case codeText:
		return n.Text
	case codeQuoted:
		quoted := strconv.Quote(n.Text)
		return r.Language.choose(quoted, "“"+quoted[1:len(quoted)-1]+"”")
	case codeYuan:
		return money.Fen(number).Display()
	case codePoints:
		return n.Text + r.Language.choose(" points", " 积分")
	case codeTerm:
		return r.Language.choose(n.Text, cmp.Or(ChineseTerm(n.Text), n.Text))
	case codeField:
		return r.field(n.Text)
	case codeRecord:
		return r.record(n.Text)
	case codeTime:
		return time.Unix(number, 0).In(clock.Beijing).Format("2006-01-02 15:04")
	case codeDuration:
		return r.duration(time.Duration(number) * time.Second)
	case codeList:
		return r.join(n.Items, r.Language.choose(", ", "、"))
	case codeLines:
		return r.join(n.Items, "\n")
	default:
		return r.entry(n)
	}
}

// entry fills in all placeholders in one pass, so that braces inside a value stay as they are.
func (r Reader) entry(n node) string {
	e := catalogue[n.Code]
	wording := cmp.Or(r.Language.choose(e.english, e.chinese), unknownWording(n))
	return placeholder.ReplaceAllStringFunc(wording, func(found string) string {
		value, given := n.Values[strings.Trim(found, "{}")]
		if !given {
			return "?"
		}
		return r.word(value)
	})
}

func (r Reader) field(name string) string {
	label := ""
	if r.Label != nil {
		label = r.Label(name)
	}
	if label == "" {
		return r.Language.choose(name, "「"+name+"」")
	}
	return r.Language.choose("“"+label+"”", "「"+label+"」")
}

func (r Reader) record(number string) string {
	if r.Name == nil {
		return number
	}
	return cmp.Or(r.Name(number), number)
}

func (r Reader) join(items []node, separator string) string {
	worded := make([]string, len(items))
	for i, item := range items {
		worded[i] = r.word(item)
	}
	return strings.Join(worded, separator)
}

type unit struct {
	length           time.Duration
	english, chinese string
}

var units = []unit{{24 * time.Hour, "day", "天"}, {time.Hour, "hour", "小时"}, {time.Minute, "minute", "分钟"}}

func (r Reader) duration(d time.Duration) string {
	whole := unit{time.Second, "second", "秒"}
	for _, u := range units {
		if d != 0 && d%u.length == 0 {
			whole = u
			break
		}
	}
	count := int64(d / whole.length)
	if count != 1 {
		whole.english += "s"
	}
	return strconv.FormatInt(count, 10) + " " + r.Language.choose(whole.english, whole.chinese)
}
