package console

import (
	"cmp"
	"fmt"

	tongue "golang.org/x/text/language"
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

// with fills in the verbs of a format.
func (w words) with(args ...any) words {
	return words{fmt.Sprintf(w.en, args...), fmt.Sprintf(w.zh, args...)}
}

func (w words) and(separator string, next words) words {
	if w.en == "" || next.en == "" {
		return cmp.Or(w, next)
	}
	return words{w.en + separator + next.en, w.zh + separator + next.zh}
}

func (v *visit) say(w words) string { return v.t(w.en, w.zh) }

func (v *visit) t(en, zh string) string {
	if v.language == chinese {
		return cmp.Or(zh, en)
	}
	return en
}

// chooseLanguage follows the switch, or else the first of the two that the browser asks for.
func (v *visit) chooseLanguage() {
	v.language = english
	wanted, _, _ := tongue.ParseAcceptLanguage(cmp.Or(v.preference("lang"), v.r.Header.Get("Accept-Language")))
	v.query.Del("lang")
	for _, tag := range wanted {
		switch base, _ := tag.Base(); base.String() {
		case "zh":
			v.language = chinese
			return
		case "en":
			return
		}
	}
}
