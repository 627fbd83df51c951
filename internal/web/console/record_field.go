package console

import (
	"cmp"
	"net/url"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/finder"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
)

var (
	nothingNamed = reason.Define("lookup.nothing_named",
		"finds nothing for {text}; enter a name, a reference or a number",
		"找不到{text}，请填写名称、业务单号或单号")
	severalNamed = reason.Define("lookup.several_named",
		"has several matches for {text}; pick one, or enter more of it",
		"有多条记录与{text}相符，请选择一条，或填写得更完整")
	partlyNamed = reason.Define("lookup.partly_named",
		"has only a partial match for {text}; pick it if it is the one you mean",
		"没有与{text}完全一致的记录，请确认后选择，或重新填写")
)

// recordInput is a field that names a record by whatever the search takes, and suggests records as one types.
// By the time an action runs, the form holds the record's number, so read it with form.text. Give withValue a number too.
func recordInput(name, en, zh string, kind recordKind) field {
	f := input(name, en, zh)
	f.record = kind
	return f
}

// pickedName is the name of the radio buttons with which one of a field's candidates is picked.
func (f field) pickedName() string { return f.name + "_picked" }

// resolveRecords puts numbers in place of what was entered in a form's record fields. It never guesses:
// unless a text is all of exactly one record's name, reference or number, the field gets candidates to pick from.
func (v *visit) resolveRecords(sent *form, fields []field) error {
	for i := range fields {
		f := &fields[i]
		picked := sent.text(f.pickedName())
		text := cmp.Or(sent.text(f.name), picked)
		if f.record == "" || text == "" {
			continue
		}
		found, err := v.candidates(f.record, text, false)
		if err != nil {
			return err
		}
		found = closest(found, text)
		// A radio button cannot be cleared, so a pick does not count once another name is typed.
		chosen := slices.IndexFunc(found, func(c candidate) bool { return c.key == picked })
		switch {
		case chosen >= 0:
			f.settle(sent.values, found[chosen])
		case len(found) == 1 && found[0].exact:
			f.settle(sent.values, found[0])
		case lookups[f.record].takesAnyText:
		case len(found) == 0:
			return fault.BadField(f.name, nothingNamed.With(reason.Quoted(text)))
		default:
			return f.offer(found, text)
		}
	}
	return nil
}

// closest keeps the exact candidates, if there are any. A key that was entered letter for letter means only itself.
func closest(all []candidate, text string) []candidate {
	if i := slices.IndexFunc(all, func(c candidate) bool { return c.key == text }); i >= 0 {
		return all[i : i+1]
	}
	exact := slices.DeleteFunc(slices.Clone(all), func(c candidate) bool { return !c.exact })
	if len(exact) > 0 {
		return exact
	}
	return all
}

// settle makes a field mean one candidate. Its text then names no other, so a confirmation acts on the record of its preview.
func (f *field) settle(values url.Values, c candidate) {
	if c.name != "" || values.Has(f.pickedName()) {
		f.value = c.text
	}
	values.Set(f.name, c.key)
}

// offer lists candidates under a field, and returns the refusal that asks for one of them.
func (f *field) offer(found []candidate, text string) error {
	f.candidates = found[:min(len(found), maxCandidates)]
	if len(found) == 1 {
		return fault.BadField(f.name, partlyNamed.With(reason.Quoted(text)))
	}
	return fault.BadField(f.name, severalNamed.With(reason.Quoted(text)))
}

// nameRecords shows names in the record fields that hold a number.
func (v *visit) nameRecords(fields []field) ([]field, error) {
	var numbers []string
	for _, f := range fields {
		if f.record != "" && pageOf(f.value) != "" {
			numbers = append(numbers, f.value)
		}
	}
	described, err := finder.Describe(v.ctx, v.DB, numbers)
	if err != nil {
		return nil, err
	}
	fields = slices.Clone(fields) // many forms share theirs between requests
	for i, f := range fields {
		if h, found := described[f.value]; found && f.record != "" {
			fields[i].value = v.candidateOf(h).text
		}
	}
	return fields, nil
}
