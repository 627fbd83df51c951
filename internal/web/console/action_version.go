package console

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/zhangfang-ledger/zhangfang/internal/ops/audit"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
)

// A form's address says what the form showed, in digests. An action does nothing to a record whose digests have changed.
// They guard against mistakes and not against attack: the services check every rule again.
const (
	stateParam    = "state"    // for each record; see actionRun.stateOf
	previewParam  = "preview"  // for each record, once its preview has been shown
	defaultsParam = "defaults" // for each field, its first value
	auditParam    = "since"    // the end of the audit log when the form was opened
)

// noPreview stands for a preview that refused its record.
const noPreview = "refused"

// formVersion is what a form showed of all its records together. Each target has its own digests besides.
type formVersion struct {
	auditPosition int64
	defaults      []string
}

func digestOf(texts ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", texts))
	return hex.EncodeToString(sum[:6])
}

func (t table) digest() string {
	var texts []string
	for _, r := range t.rows {
		for _, c := range r.cells {
			texts = append(texts, c.text.en)
		}
	}
	return digestOf(texts...)
}

// stateOf digests what matters of a record: whether the action applies, the statuses in its row, what its form starts with,
// and whatever else the action depends on. Balances and times are left out, since they move by themselves.
func (run *actionRun[T]) stateOf(record T) (string, error) {
	if run.needsNoRecord || run.repeatable {
		return "", nil
	}
	texts := []string{strconv.FormatBool(run.appliesTo(record))}
	for _, c := range tableOf([]T{record}, run.columns...).rows[0].cells {
		if strings.HasPrefix(string(c.look), string(neutralBadge)) {
			texts = append(texts, c.text.en)
		}
	}
	if run.fields != nil {
		texts = append(texts, defaultsOf(run.fields(run.visit, record))...)
	}
	if run.dependsOn != nil {
		more, err := run.dependsOn(run.visit, record)
		if err != nil {
			return "", err
		}
		texts = append(texts, more)
	}
	return digestOf(texts...), nil
}

// defaultsOf digests each field's first value. A secret or a suggestion says nothing of the record, and differs each time.
func defaultsOf(fields []field) []string {
	digests := make([]string, len(fields))
	for i, f := range fields {
		if f.value != "" && f.kind != hiddenInput && !f.isSuggestion {
			digests[i] = digestOf(f.value)
		}
	}
	return digests
}

// noteVersion makes the records as they are now the version that the form shows.
func (run *actionRun[T]) noteVersion(blank []field) (err error) {
	run.version.defaults = defaultsOf(blank)
	run.version.auditPosition, err = audit.Position(run.ctx, run.DB)
	if err != nil {
		return err
	}
	for _, t := range run.targets {
		t.state, err = run.stateOf(t.record)
		if err != nil {
			return err
		}
	}
	return nil
}

// readVersion takes from a form's address what the form showed.
func (run *actionRun[T]) readVersion() {
	run.version.auditPosition, _ = strconv.ParseInt(run.query.Get(auditParam), 10, 64) // without one, the whole log counts
	run.version.defaults = strings.Split(run.query.Get(defaultsParam), ".")
	states := strings.Split(run.query.Get(stateParam), ".")
	previews := strings.Split(run.query.Get(previewParam), ".")
	for i, t := range run.targets {
		if i < len(states) {
			t.state = states[i]
		}
		if i < len(previews) {
			t.preview = previews[i]
		}
	}
}

// writeVersion is the reverse of readVersion.
func (run *actionRun[T]) writeVersion(query url.Values) {
	var states, previews []string
	for _, t := range run.targets {
		states = append(states, t.state)
		previews = append(previews, t.preview)
	}
	query.Set(auditParam, strconv.FormatInt(run.version.auditPosition, 10))
	query.Set(defaultsParam, strings.Join(run.version.defaults, "."))
	query.Set(stateParam, strings.Join(states, "."))
	query.Del(previewParam)
	if run.dialog.previewed {
		query.Set(previewParam, strings.Join(previews, "."))
	}
}

// isStale reports whether a record is no longer as its form showed it.
func (run *actionRun[T]) isStale(t *target[T]) (bool, error) {
	if t.state == "" {
		return !run.needsNoRecord && !run.appliesTo(t.record), nil
	}
	now, err := run.stateOf(t.record)
	return now != t.state, err
}

// previewIsStale runs the preview again, and reports whether it differs from the one that was confirmed.
func (run *actionRun[T]) previewIsStale(t *target[T]) (bool, error) {
	if t.preview == "" || run.preview == nil {
		return false, nil
	}
	lines, err := run.preview(run.visit, t.record, run.form)
	if err != nil {
		return false, err
	}
	if t.preview == noPreview {
		return true, nil
	}
	return !run.previewIsEstimate && lines.digest() != t.preview, nil
}

var (
	notApplicable = words{"Its status does not allow this action.", "当前状态不能执行此操作。"}
	nothingDone   = words{"Nothing was done now.", "本次未做任何更改。"}
)

// unlessDoneByAnother is for a decision that a service takes once, and repeats without an error. A program does not wait its
// turn as users do, so it may have come just after the check. The service's own audit record says whose decision it was.
func (v *visit) unlessDoneByAnother(action, subject string, ours outcome) (outcome, error) {
	records, err := audit.Since(v.ctx, v.DB, subject, 0)
	if err != nil {
		return outcome{}, err
	}
	i := slices.IndexFunc(records, func(r audit.Record) bool { return r.Action == action })
	if i < 0 || records[i].Actor == v.user.Actor() {
		return ours, nil
	}
	return outcome{kind: user.AlreadyDone, note: v.didAt(records[i]).then(nothingDone)}, nil
}

// staleOutcome says that nothing was done to a record, and who has been at it if the audit log knows.
func (run *actionRun[T]) staleOutcome(t *target[T]) (outcome, error) {
	last, err := run.lastChange(t.key)
	if err != nil {
		return outcome{}, err
	}
	switch {
	case run.needsNoRecord || run.appliesTo(t.record):
		again := nothingDone.then(words{"Look at it as it is now, and confirm again.", "请核对最新内容后重新确认。"})
		return outcome{kind: user.Changed, note: last.then(again)}, nil
	case last.en != "":
		return outcome{kind: user.AlreadyDone, note: last.then(nothingDone)}, nil
	default:
		return outcome{kind: user.Changed, note: notApplicable.then(nothingDone)}, nil
	}
}

// lastChange says who last changed a record since its form was opened. It is empty if the audit log has nobody.
func (run *actionRun[T]) lastChange(key string) (words, error) {
	records, err := audit.Since(run.ctx, run.DB, key, run.version.auditPosition)
	if err != nil {
		return words{}, err
	}
	for _, r := range records {
		if run.changedRecord(r) {
			return run.didAt(r), nil
		}
	}
	return words{}, nil
}

// changedRecord leaves out the audit records of looking and of logging in, and those of another register's record with the same key.
func (run *actionRun[T]) changedRecord(r audit.Record) bool {
	known, inConsole := run.actions[r.Action]
	if !inConsole {
		return !slices.Contains([]string{"user.logged_in", "user.login_refused"}, r.Action)
	}
	sameRecord := known.register == run.register || pageOf(r.Subject) != ""
	return sameRecord && !known.repeatable
}

// rebased returns a stale form's fields for another try. What the user typed is kept. A field that they left alone
// takes the record's present value, so that confirming again does not undo a colleague's change.
func (v formVersion) rebased(entered, blank []field) []field {
	if len(v.defaults) != len(blank) {
		return entered
	}
	entered = slices.Clone(entered)
	typed := defaultsOf(entered)
	for i, now := range defaultsOf(blank) {
		if now == v.defaults[i] {
			continue
		}
		if typed[i] == v.defaults[i] {
			entered[i].value = blank[i].value
		}
		entered[i].hint = words{"Changed meanwhile, to", "此项已被改为"}.colon(blank[i].valueWords())
	}
	return entered
}

// valueWords is a field's value as its control shows it.
func (f field) valueWords() words {
	switch {
	case f.kind == checkInput && f.value == "":
		return words{"not ticked", "未勾选"}
	case f.kind == checkInput:
		return words{"ticked", "已勾选"}
	case f.value == "":
		return words{"empty", "空"}
	case f.kind == timeInput:
		return plain(strings.Replace(f.value, "T", " ", 1))
	}
	for _, o := range f.options {
		if o.value == f.value {
			return o.label
		}
	}
	return plain(f.value)
}
