package finder

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestSpellingsBeginWithTheTextAsGiven(t *testing.T) {
	for text, want := range map[string][]string{
		"":                  nil,
		" \u3000":           nil,
		"10023":             {"10023"},
		"`4200001":          {"`4200001", "4200001"},
		`="4200001",`:       {`="4200001",`, "4200001"},
		"\ufeff42\u200b001": {"\ufeff42\u200b001", "42001"},
		"１００２３。":            {"１００２３。", "10023"},
		" 4200 0012\n":      {"4200 0012", "42000012"},
		"Order-7":           {"Order-7", "ORDER-7", "order-7"},
		"王芳":                {"王芳"},
	} {
		assert.Equal(t, want, Spellings(text), "%q", text)
	}
}

func TestOurNumberIsReadAsPagesAndExportsShowIt(t *testing.T) {
	const number = "LD0123456789ABCDEFGHJKMNPQ"
	for text, want := range map[string][3]string{
		number:                         {"", number, ""},
		"`ld0123456789 abcdefghjkmnpq": {"", number, ""},
		Shorten(number):                {"", "LD0123", "MNPQ"},
		"LD0123...MNPQ":                {"", "LD0123", "MNPQ"},
		"王芳 (" + number + ")":          {"王芳", number, ""},
		"果园（二店）（" + Shorten(number) + "）": {"果园(二店)", "LD0123", "MNPQ"},
		"LD01…MNPQ": {},
		"王芳":        {},
	} {
		got := read(text)
		assert.Equal(t, want, [3]string{got.name, got.start, got.end}, text)
	}
}
