package wire

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Clean returns text on one line, without what channels refuse: characters of four
// bytes (most emoji), the marks that join and style them, and broken UTF-8.
func Clean(text string) string {
	kept := strings.Map(func(r rune) rune {
		switch {
		case unicode.IsControl(r):
			return ' '
		case r > 0xFFFF, r == utf8.RuneError, unicode.In(r, unicode.Cf, unicode.Co, unicode.Variation_Selector):
			return -1
		}
		return r
	}, text)
	return strings.Join(strings.Fields(kept), " ")
}

// FitBytes cleans text and cuts it, between characters, to at most limit bytes.
func FitBytes(text string, limit int) string {
	text = Clean(text)
	cut := text[:min(limit, len(text))]
	// The cut may have split the last character, whose remains are dropped here.
	return strings.TrimSpace(strings.ToValidUTF8(cut, ""))
}

// FitCharacters cleans text and cuts it to at most limit characters.
func FitCharacters(text string, limit int) string {
	runes := []rune(Clean(text))
	return strings.TrimSpace(string(runes[:min(limit, len(runes))]))
}
