package money

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// Why a text is no amount.
var (
	ErrSyntax   = errors.New("is not an amount")
	ErrFraction = errors.New("has a fraction of a fen")
)

// Yuan formats f as channels write it: "-1200.50".
func (f Fen) Yuan() string {
	sign := ""
	if f < 0 {
		sign = "-"
	}
	return fmt.Sprintf("%s%d.%02d", sign, f.Abs()/100, f.Abs()%100)
}

// Display formats f for people: "-¥1,200.50".
func (f Fen) Display() string {
	text := f.Abs().Yuan()
	for i := len(text) - len("000.00"); i > 0; i -= 3 {
		text = text[:i] + "," + text[i:]
	}
	if f < 0 {
		return "-¥" + text
	}
	return "¥" + text
}

// ParseYuan reads a plain decimal such as "12", "-0.5" or "0.01000".
func ParseYuan(text string) (Fen, error) {
	n, err := ParseDecimal(text, 2)
	return Fen(n), err
}

// ParseDecimal reads a plain decimal as a count of 10^-places. Further places
// must be zeros: nothing is rounded.
func ParseDecimal(text string, places int) (int64, error) {
	digits, negative := strings.CutPrefix(text, "-")
	whole, fraction, _ := strings.Cut(digits, ".")
	if whole == "" || !allDigits(whole) || !allDigits(fraction) {
		return 0, fmt.Errorf("%q %w", text, ErrSyntax)
	}
	fraction = strings.TrimRight(fraction, "0")
	if len(fraction) > places {
		return 0, fmt.Errorf("%q %w", text, ErrFraction)
	}
	n, err := strconv.ParseInt(whole+fraction+strings.Repeat("0", places-len(fraction)), 10, 64)
	tooLarge := errors.Is(err, strconv.ErrRange) || n > int64(Max)
	if tooLarge {
		return 0, fmt.Errorf("%q: %w", text, ErrOverflow)
	}
	if negative {
		n = -n
	}
	return n, nil
}

func allDigits(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r < '0' || r > '9' })
}
