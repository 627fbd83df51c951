package tabular

import (
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/width"
)

// Printable escapes control characters and invisible ones, so that text from a
// file cannot forge a line of a report or send commands to a terminal.
func Printable(text string) string {
	hidden := func(r rune) bool { return !unicode.IsGraphic(r) }
	if !strings.ContainsFunc(text, hidden) {
		return text
	}
	var escaped strings.Builder
	for _, r := range text {
		if hidden(r) {
			escaped.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		} else {
			escaped.WriteRune(r)
		}
	}
	return escaped.String()
}

// Padding returns the spaces that fill text up to so many columns of a terminal, where a Chinese character takes two.
func Padding(text string, columns int) string {
	for _, r := range text {
		columns--
		kind := width.LookupRune(r).Kind()
		if kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
			columns--
		}
	}
	return strings.Repeat(" ", max(columns, 0))
}
