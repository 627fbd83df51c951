package console

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
)

// dialog is everything that an action's page shows.
type dialog struct {
	title        words
	about        words
	danger       bool
	personal     bool   // the browser must not remember what is typed
	token        string // the same for every copy of this form, so that it acts only once
	back         string // where Cancel leads
	sections     []section
	skipped      []user.Result // the records that will be left as they are
	fields       []field
	needsPreview bool
	previewed    bool
	problem      *problem
	stale        *banner // why the form did nothing, if its record has changed
	closed       bool    // no record can take the action any more, so there is nothing to confirm
}

func (d dialog) skippedBanner() banner {
	b := banner{look: "wanting", heading: words{"These will be left as they are.", "以下记录不会被处理。"}}
	for _, r := range d.skipped {
		b.lines = append(b.lines, bannerLine{record: numberOrText(r.Record), text: explanationOf(r)})
	}
	return b
}

// showForm shows the dialog. If the form was sent and refused, cause says why.
func (run *actionRun[T]) showForm(cause error) error {
	status := http.StatusOK
	if run.dialog.stale != nil {
		status = http.StatusConflict
	}
	if cause != nil {
		run.dialog.problem = new(run.problemOf(cause, run.dialog.fields...))
		status = run.dialog.problem.status
	}
	shown, err := run.recordSections()
	if err != nil {
		return err
	}
	run.dialog.sections = slices.Concat(shown, run.dialog.sections)
	if err := run.fillNames(run.dialog.sections...); err != nil {
		return err
	}
	run.dialog.fields, err = run.nameRecords(run.dialog.fields)
	if err != nil {
		return err
	}
	return run.render(status, dialogPage(run.visit, run.dialog, run.formAddress()))
}

// recordSections show the targets as they are now, and what the action has to say of them.
func (run *actionRun[T]) recordSections() (sections []section, err error) {
	if len(run.targets) == 0 {
		return nil, nil
	}
	if run.listed {
		records := make([]T, len(run.targets))
		for i, t := range run.targets {
			records[i] = t.record
		}
		rows := tableOf(records, run.columns...).withTotals()
		title := words{"Records: %d", "共 %d 条"}.format(len(records)).join(" · ", rows.firstTotal())
		if len(records) == 1 {
			title = words{}
		}
		sections = append(sections, section{title: title, table: rows})
	}
	if run.besideForm == nil {
		return sections, nil
	}
	var merged section
	for _, t := range run.targets {
		s, err := run.besideForm(run.visit, t.record, run.dialog.fields)
		if err != nil {
			return nil, err
		}
		s.table.rows = append(merged.table.rows, s.table.rows...)
		merged = s
	}
	if merged.title.en == "" {
		return sections, nil
	}
	return append(sections, merged), nil
}

// formAddress is where the form is sent. It names only the records that were shown, and their version.
func (run *actionRun[T]) formAddress() string {
	query := run.queryWith("id", "")
	query.Set("token", run.dialog.token)
	// The application is named even if it is the only one, since another may be added before the form is sent.
	if run.application != "" {
		query.Set("application", run.application)
	}
	if !run.needsNoRecord {
		for _, t := range run.targets {
			query.Add("id", t.key)
		}
	}
	run.writeVersion(query)
	return run.address(run.r.URL.Path, query)
}

// showPreview shows what the action would do. It leaves out the records that are stale or would be refused.
func (run *actionRun[T]) showPreview() error {
	var all table
	outcomes, err := run.forEachTarget(func(t *target[T]) (outcome, error) {
		t.preview = noPreview
		stale, err := run.isStale(t)
		if err != nil {
			return outcome{}, err
		}
		if stale {
			return run.staleOutcome(t)
		}
		lines, err := run.preview(run.visit, t.record, run.form)
		if err != nil {
			return outcome{}, err
		}
		t.preview = lines.digest()
		all.headings = lines.headings
		all.rows = append(all.rows, lines.rows...)
		return succeeded(), nil
	})
	if err != nil {
		return run.showForm(err)
	}
	if len(outcomes) == 1 && !outcomes[0].kind.Tried() {
		return run.showStale(outcomes[0])
	}
	for i, o := range outcomes {
		if o.kind != user.Succeeded {
			run.dialog.skipped = append(run.dialog.skipped, o.resultFor(run.targets[i].key))
		}
	}
	if len(outcomes) > 1 {
		all = all.withTotals()
	}
	run.dialog.previewed = len(run.dialog.skipped) < len(run.targets)
	if run.dialog.previewed {
		run.dialog.sections = []section{{title: words{"What will happen", "预览"}, table: all}}
	}
	return run.showForm(nil)
}

// showStale shows the form of one record again, for the record as it is now, and says why it did nothing.
func (run *actionRun[T]) showStale(why outcome) error {
	t := run.targets[0]
	run.dialog.stale = new(bannerOf(run.title, []user.Result{why.resultFor(t.key)}))
	run.dialog.closed = why.kind == user.AlreadyDone || (!run.needsNoRecord && !run.appliesTo(t.record))
	if run.dialog.closed {
		run.dialog.back = cmp.Or(why.next, run.dialog.back)
		return run.showForm(nil)
	}
	blank := run.blankFields()
	run.dialog.fields = run.version.rebased(run.form.filled(blank), blank)
	if err := run.noteVersion(blank); err != nil {
		return err
	}
	// The fields that were rebased are not those that were sent, so they are previewed only once they have been sent too.
	asSent := slices.EqualFunc(run.dialog.fields, run.form.filled(blank), func(a, b field) bool { return a.value == b.value })
	if run.preview != nil && asSent {
		return run.showPreview()
	}
	return run.showForm(nil)
}
