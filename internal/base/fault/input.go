package fault

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
)

// CheckAmount accepts an amount that can be moved.
func CheckAmount(field string, amount money.Fen) error {
	if amount <= 0 || amount > money.Max {
		return BadField(field, badAmount.With(reason.Yuan(1), reason.Yuan(money.Max), reason.Yuan(amount)))
	}
	return nil
}

// CheckName accepts text that identifies something. Two names that look the same
// must be the same, so invisible characters and outer spaces are refused.
func CheckName(field, name string, maxLength int) error {
	unreadable := func(r rune) bool { return !unicode.IsPrint(r) || r == utf8.RuneError }
	switch {
	case name == "":
		return Required(field)
	case utf8.RuneCountInString(name) > maxLength:
		return TooLong(field, maxLength)
	case strings.ContainsFunc(name, unreadable) || strings.TrimSpace(name) != name:
		return BadField(field, invisible.With())
	}
	return nil
}

// CheckReason accepts a reason or evidence that says something.
func CheckReason(field, text string) error {
	if strings.TrimSpace(text) == "" {
		return Required(field)
	}
	return nil
}
