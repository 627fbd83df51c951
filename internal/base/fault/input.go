package fault

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
)

// CheckAmount accepts an amount that can be moved.
func CheckAmount(field string, amount money.Fen) error {
	if amount <= 0 || amount > money.Max {
		return BadField(field, "must be a whole number of fen from 1 to %d, not %d", money.Max, amount)
	}
	return nil
}

// CheckName accepts text that identifies something. Two names that look the same
// must be the same, so invisible characters and outer spaces are refused.
func CheckName(field, name string, maxLength int) error {
	unreadable := func(r rune) bool { return !unicode.IsPrint(r) || r == utf8.RuneError }
	switch {
	case name == "":
		return BadField(field, "is required")
	case utf8.RuneCountInString(name) > maxLength:
		return BadField(field, "is longer than %d characters", maxLength)
	case strings.ContainsFunc(name, unreadable) || strings.TrimSpace(name) != name:
		return BadField(field, "must not hold invisible characters, or begin or end with a space")
	}
	return nil
}

// CheckReason accepts a reason or evidence that says something.
func CheckReason(field, text string) error {
	if strings.TrimSpace(text) == "" {
		return BadField(field, "is required")
	}
	return nil
}
