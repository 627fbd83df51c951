package console

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/tabular"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
)

// cell is one value, for a page or an export. The zero cell is empty.
type cell struct {
	text   words
	look   look
	href   string
	value  tabular.Cell // what is exported, if not the text
	number string       // a record's, which its name replaces on the page
	secret string       // what the text masks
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

	// Badges.
	neutral look = "badge"
	good    look = "badge good"
	busy    look = "badge busy"
	wanting look = "badge wanting"
	bad     look = "badge bad"
)

func text[S ~string](s S) cell { return cell{text: plain(string(s))} }

func said(en, zh string) cell { return cell{text: words{en, zh}} }

// prose is text that may run to several lines.
func prose(s string) cell { return cell{text: plain(s), look: asProse} }

func code(s string) cell { return cell{text: plain(s), look: asCode} }

func badge(l look, en, zh string) cell { return cell{text: words{en, zh}, look: l} }

func either(condition bool, yes, no cell) cell {
	if condition {
		return yes
	}
	return no
}

func yuan(amount money.Fen) cell {
	return cell{text: plain(amount.Display()), look: asFigure, value: tabular.AmountCell(amount)}
}

// someYuan leaves a zero out.
func someYuan(amount money.Fen) cell { return either(amount != 0, yuan(amount), cell{look: asFigure}) }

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
	c.text = words{"%s pts", "%s 积分"}.with(c.text.en)
	return c
}

func count[N ~int | ~int64](n N) cell {
	digits := strconv.FormatInt(int64(n), 10)
	for i := len(digits) - 3; i > 0 && digits[i-1] != '-'; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return cell{text: plain(digits), look: asFigure, value: tabular.CountCell(int(n))}
}

func percentOf(rate money.Rate) string {
	return strings.TrimSuffix(strings.TrimRight(fmt.Sprintf("%d.%02d", rate/100, rate%100), "0"), ".")
}

func percent(rate money.Rate) cell { return cell{text: plain(percentOf(rate) + "%"), look: asFigure} }

func when(t time.Time) cell {
	if t.IsZero() {
		return cell{}
	}
	return cell{text: plain(t.In(clock.Beijing).Format(time.DateTime)), look: asTime, value: tabular.TimeCell(t)}
}

func day(date string) cell {
	return cell{text: plain(date), look: asTime, value: tabular.DayCell(date)}
}

// span words a length of time in its largest whole unit.
func span(d time.Duration) cell {
	switch {
	case d%time.Hour == 0:
		return cell{text: words{"%d h", "%d 小时"}.with(d / time.Hour)}
	case d%time.Minute == 0:
		return cell{text: words{"%d min", "%d 分钟"}.with(d / time.Minute)}
	}
	return cell{text: words{"%d s", "%d 秒"}.with(d / time.Second)}
}

func (c cell) to(href string) cell {
	c.href = href
	return c
}

// brief is the text in a table, where a number's two ends are enough.
func (c cell) brief() words {
	if n := c.text.en; c.look == asNumber && len(n) == idempotency.NumberLength && strings.Trim(n, "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ") == "" {
		return plain(n[:6] + "…" + n[len(n)-4:])
	}
	return c.text
}
