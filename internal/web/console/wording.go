package console

import (
	"cmp"
	"slices"
	"strings"

	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
)

// worded is a reason in both languages.
func worded(why reason.Reason) words { return wordedFor(why, nil, nil) }

// wordedFor is worded with a form's labels in place of the API's fields, and with names, by their numbers, in place of records.
func wordedFor(why reason.Reason, form []field, names map[string]string) words {
	in := func(l reason.Language, pick func(words) string) string {
		return why.For(reason.Reader{
			Language: l,
			Label:    func(name string) string { return pick(labelOf(name, form)) },
			Name:     func(number string) string { return pick(shownName(names[number])) },
		})
	}
	return words{
		en: in(reason.English, func(w words) string { return w.en }),
		zh: in(reason.Chinese, func(w words) string { return w.zh }),
	}
}

// recordsIn returns the numbers of the records that a reason speaks of.
func recordsIn(why reason.Reason) (numbers []string) {
	why.For(reason.Reader{Name: func(number string) string {
		numbers = append(numbers, number)
		return ""
	}})
	return numbers
}

// shownName is a record's name as pages show it.
func shownName(name string) words { return cmp.Or(platformName(name), plain(name)) }

// labelOf returns what a form calls one of the API's fields. For a field that it lacks, that is the field's Chinese term.
func labelOf(name string, form []field) words {
	return cmp.Or(controlFor(name, form).label, words{zh: reason.ChineseTerm(name)})
}

// controlFor returns the control in which one of the API's fields is entered, or the zero field.
// A nested field, such as payee.account or tiers[0].from, has a control of its own or shares that of its outermost part.
func controlFor(name string, form []field) field {
	steps := strings.FieldsFunc(name, func(r rune) bool { return r == '.' || r == '[' })
	if len(steps) == 0 {
		return field{}
	}
	for _, candidate := range []string{name, strings.Join(steps[1:], "."), steps[0], steps[len(steps)-1]} {
		i := slices.IndexFunc(form, func(f field) bool { return f.name == candidate })
		if i >= 0 {
			return form[i]
		}
	}
	return field{}
}
