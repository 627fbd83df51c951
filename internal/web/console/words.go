package console

import (
	"cmp"
	"fmt"

	textlanguage "golang.org/x/text/language"
)

// language is a tag for HTML's lang.
type language string

const (
	english language = "en"
	chinese language = "zh-Hans"
)

// words is one text in both languages. They stand side by side where they are used, so neither can be forgotten.
type words struct{ en, zh string }

// plain is a text that is not translated, such as a user's.
func plain(text string) words { return words{text, text} }

// format formats both texts with the same arguments, as fmt.Sprintf does.
func (w words) format(args ...any) words {
	return words{fmt.Sprintf(w.en, args...), fmt.Sprintf(w.zh, args...)}
}

// join joins two texts with a separator. If one is empty, it returns the other.
func (w words) join(separator string, next words) words {
	if w.en == "" || next.en == "" {
		return cmp.Or(w, next)
	}
	return words{w.en + separator + next.en, w.zh + separator + next.zh}
}

// localize returns a text in the user's language.
func (v *visit) localize(w words) string { return v.t(w.en, w.zh) }

// t is the short form of localize for templates. It falls back to English if there is no Chinese.
func (v *visit) t(en, zh string) string {
	if v.language == chinese {
		return cmp.Or(zh, en)
	}
	return en
}

// chooseLanguage uses the language that the user chose, or else the first of our two that the browser asks for.
func (v *visit) chooseLanguage() {
	v.language = english
	preferred, _, _ := textlanguage.ParseAcceptLanguage(cmp.Or(v.preference("lang"), v.r.Header.Get("Accept-Language")))
	v.query.Del("lang")
	for _, tag := range preferred {
		base, _ := tag.Base()
		switch base.String() {
		case "zh":
			v.language = chinese
			return
		case "en":
			return
		}
	}
}
