package console

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/base/tabular"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
)

// cell is one value, for a page or an export. The zero cell is empty.
type cell struct {
	text   words
	look   look
	href   string
	value  tabular.Cell  // what is exported, if not the text
	number string        // the number of a record whose name fillNames shows instead
	why    reason.Reason // what the text says, so that fillNames can word it with names
	secret string        // the full value, if the text is a mask
	amount money.Fen     // its yuan, for totals
}

// look is a class in the style sheet.
type look string

const (
	asFigure look = "figure"
	asNumber look = "number"
	asTime   look = "time"
	asProse  look = "prose"
	asCode   look = "code"
	asSecret look = "secret"

	// The badges that show a status.
	neutralBadge look = "badge"
	goodBadge    look = "badge good"
	busyBadge    look = "badge busy"
	warningBadge look = "badge wanting"
	badBadge     look = "badge bad"
)

func text[S ~string](s S) cell { return cell{text: plain(string(s))} }

// translated is a text of our own, in both languages.
func translated(en, zh string) cell { return cell{text: words{en, zh}} }

// prose is text that may run to several lines.
func prose(s string) cell { return cell{text: plain(s), look: asProse} }

// because shows a reason as prose.
func because(why reason.Reason) cell { return cell{text: worded(why), look: asProse, why: why} }

func code(s string) cell { return cell{text: plain(s), look: asCode} }

func badge(l look, en, zh string) cell { return cell{text: words{en, zh}, look: l} }

// cellIf picks one of two cells.
func cellIf(condition bool, yes, no cell) cell {
	if condition {
		return yes
	}
	return no
}

func yuan(amount money.Fen) cell {
	return cell{text: plain(amount.Display()), look: asFigure, value: tabular.AmountCell(amount), amount: amount}
}

// yuanOrBlank is an amount that is left blank if it is zero.
func yuanOrBlank(amount money.Fen) cell {
	return cellIf(amount != 0, yuan(amount), cell{look: asFigure})
}

func optionalYuan(amount *money.Fen) cell {
	if amount == nil {
		return cell{look: asFigure}
	}
	return yuan(*amount)
}

// quantity is an amount in its unit.
func quantity(amount money.Fen, unit ledger.Unit) cell {
	if unit != ledger.Point {
		return yuan(amount)
	}
	c := count(amount)
	c.text = words{"%s pts", "%s 积分"}.format(c.text.en)
	return c
}

// count is a whole number, with commas between thousands.
func count[N ~int | ~int64](n N) cell {
	digits := strconv.FormatInt(int64(n), 10)
	for i := len(digits) - 3; i > 0 && digits[i-1] != '-'; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return cell{text: plain(digits), look: asFigure, value: tabular.CountCell(int(n))}
}

// percentOf writes a rate as a percentage without the sign: 60 basis points are "0.6".
func percentOf(rate money.Rate) string {
	return strings.TrimSuffix(strings.TrimRight(fmt.Sprintf("%d.%02d", rate/100, rate%100), "0"), ".")
}

func percent(rate money.Rate) cell { return cell{text: plain(percentOf(rate) + "%"), look: asFigure} }

func timestamp(t time.Time) cell {
	if t.IsZero() {
		return cell{}
	}
	return cell{text: plain(t.In(clock.Beijing).Format(time.DateTime)), look: asTime, value: tabular.TimeCell(t)}
}

func day(date string) cell {
	return cell{text: plain(date), look: asTime, value: tabular.DayCell(date)}
}

// dayOf is for a time of which only the day is meant.
func dayOf(t time.Time) cell { return cellIf(t.IsZero(), cell{}, day(clock.Date(t))) }

// duration shows a length of time in its largest whole unit.
func duration(d time.Duration) cell {
	switch {
	case d%time.Hour == 0:
		return cell{text: words{"%d h", "%d 小时"}.format(d / time.Hour)}
	case d%time.Minute == 0:
		return cell{text: words{"%d min", "%d 分钟"}.format(d / time.Minute)}
	}
	return cell{text: words{"%d s", "%d 秒"}.format(d / time.Second)}
}

// linkedTo makes a cell a link.
func (c cell) linkedTo(href string) cell {
	c.href = href
	return c
}

// brief returns a cell's text for a table, where only the two ends of one of our numbers are shown.
func (c cell) brief() words {
	n := c.text.en
	isOurNumber := len(n) == idempotency.NumberLength && strings.Trim(n, "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ") == ""
	if c.look != asNumber || !isOurNumber {
		return c.text
	}
	return plain(n[:6] + "…" + n[len(n)-4:])
}
