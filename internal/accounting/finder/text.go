package finder

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// pasted is a text, taken apart.
type pasted struct {
	spellings  []string
	start, end string // of one of our numbers, if the text holds one. A whole number has no end.
	name       string // what stands before that number
	isKnownID  bool   // it is a record's or a person's id, and so no part of a name
}

// ourNumber matches a number, whole or as tables shorten it, alone or in brackets after a name as exports have it.
var ourNumber = regexp.MustCompile(`^(?:(.*)\()?([A-Z]{2}[0-9A-Z]{4,24})(?:\.{2,}([0-9A-Z]{4,20}))?\)?$`)

// idLike matches what systems make up, and people would not put in a name: ASCII without spaces, with a digit.
var idLike = regexp.MustCompile(`^[!-~]*[0-9][!-~]*$`)

func read(text string) pasted {
	p := pasted{spellings: Spellings(text)}
	parts := ourNumber.FindStringSubmatch(fold(text))
	if parts != nil {
		p.name, p.start, p.end = parts[1], parts[2], parts[3]
	}
	return p
}

// Spellings returns the texts that a person may have meant, the likeliest first. The first is the text as it was given,
// since a reference may really hold a space, a full-width character or a lower-case letter.
func Spellings(text string) []string {
	cleaned := clean(text)
	joined := withoutSpaces(cleaned)
	var all []string
	for _, s := range []string{strings.TrimSpace(text), cleaned, joined, strings.ToUpper(joined), strings.ToLower(joined)} {
		if s != "" && !slices.Contains(all, s) {
			all = append(all, s)
		}
	}
	return all
}

// wrapping is what bills, spreadsheets and sentences put around a value: `123, ="123", '123 or “123”。
const wrapping = "`'\"=,;“”‘’「」。、"

// clean makes full-width characters plain, and removes invisible ones and the wrapping.
func clean(text string) string {
	visible := strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Cf, r) {
			return -1
		}
		return r
	}, norm.NFKC.String(text))
	return strings.TrimFunc(visible, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(wrapping, r) })
}

func withoutSpaces(text string) string { return strings.Join(strings.Fields(text), "") }

func fold(text string) string { return strings.ToUpper(withoutSpaces(clean(text))) }

// Same reports whether two texts differ only in how they were typed or pasted.
func Same(a, b string) bool { return fold(a) == fold(b) }

// Contains reports whether a text holds a part, however either was typed or pasted.
func Contains(text, part string) bool { return strings.Contains(fold(text), fold(part)) }

// Shorten returns the two ends of one of our numbers, which are enough to find it.
func Shorten(number string) string { return number[:6] + "…" + number[len(number)-4:] }
