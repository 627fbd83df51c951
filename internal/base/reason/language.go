package reason

import (
	"cmp"
	"strings"

	"golang.org/x/text/language"
)

// Language is a tag such as HTML's lang takes.
type Language string

// The languages of the catalogue.
const (
	English Language = "en"
	Chinese Language = "zh-Hans"
)

// Accepted returns the first of our languages that an Accept-Language header asks for, or else English.
func Accepted(header string) Language {
	preferred, _, _ := language.ParseAcceptLanguage(header)
	for _, tag := range preferred {
		base, _ := tag.Base()
		switch base.String() {
		case "zh":
			return Chinese
		case "en":
			return English
		}
	}
	return English
}

// OfLocale returns the language of a terminal, from its environment as POSIX reads it.
func OfLocale(getenv func(string) string) Language {
	locale := cmp.Or(getenv("LC_ALL"), getenv("LC_MESSAGES"), getenv("LANG"))
	if strings.HasPrefix(locale, "zh") {
		return Chinese
	}
	return English
}

func (l Language) choose(english, chinese string) string {
	if l == Chinese {
		return chinese
	}
	return english
}
