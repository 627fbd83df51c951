package console

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
	"github.com/zhangfang-ledger/zhangfang/internal/web/api"
)

// actionRun is one request to an action's page: it shows the form, previews it, or carries it out.
type actionRun[T any] struct {
	action[T]
	*visit
	register string // the register's path
	targets  []target[T]
	form     *form
	dialog   dialog
}

// target is a record that an action is to be done to.
type target[T any] struct {
	record      T
	key         string
	application string
}

// dialog is everything that an action's page shows.
type dialog struct {
	title        words
	about        words
	danger       bool
	personal     bool   // the browser must not remember what is typed
	token        string // the same for every copy of this form, so that it acts only once
	back         string // where Cancel leads
	sections     []section
	skipped      []string // the records that will be left as they are, each with the reason
	fields       []field
	needsPreview bool
	previewed    bool
	problem      *problem
}

var validToken = regexp.MustCompile(`^[A-Z2-7]{26}$`)

func (r register[T, F]) newRun(v *visit, a action[T], token string) *actionRun[T] {
	return &actionRun[T]{
		action:   a,
		visit:    v,
		register: r.path,
		form:     &form{},
		dialog:   dialog{title: a.title, about: a.about, danger: a.danger, personal: a.personal, token: token, needsPreview: a.preview != nil},
	}
}

// openForm shows an action's form, with a new token.
func (r register[T, F]) openForm(v *visit, a action[T]) error {
	run := r.newRun(v, a, rand.Text())
	if err := r.prepare(run); err != nil {
		return err
	}
	return run.showForm(nil)
}

// receiveForm takes an action's form. By the button that was pressed, it shows the form again, previews it or carries it out.
func (r register[T, F]) receiveForm(v *visit, a action[T]) error {
	token := v.query.Get("token")
	if !validToken.MatchString(token) {
		return fault.BadFieldEnglish("token", "is missing; open the form again")
	}
	run := r.newRun(v, a, token)

	// Look for a receipt before the records, since the first copy of this form may have removed its record.
	receipt, err := v.Users.Receipt(v.ctx, v.user, token)
	if err != nil {
		return err
	}
	if receipt.Next != "" {
		return run.redirectWithReceipt(receipt)
	}
	if err := r.prepare(run); err != nil {
		return err
	}

	limit := a.maxUpload + maxForm
	var inMemory int64 = maxForm
	if a.personal {
		inMemory = limit
	}
	f, err := v.readFormWithFiles(limit, inMemory)
	if err != nil {
		return run.showForm(err)
	}
	run.form = f
	run.dialog.fields = f.filled(run.dialog.fields)
	if err := f.check(run.dialog.fields); err != nil {
		return run.showForm(err)
	}
	if err := v.resolveRecords(f, run.dialog.fields); err != nil {
		return run.showForm(err)
	}
	step := f.text("step")
	switch {
	case step == "edit":
		return run.showForm(nil)
	case a.preview != nil && step != "confirm":
		return run.showPreview()
	default:
		return run.submit()
	}
}

// prepare loads the records that the query names, and fills in the dialog for them.
func (r register[T, F]) prepare(run *actionRun[T]) error {
	if !r.installationWide && run.application == "" {
		return fault.RefuseEnglish("no_application", "no application has a key")
	}
	back := "/" + r.path
	switch {
	case r.list == nil: // the register has one record, which needs no key
		if err := r.loadTargets(run, []string{""}); err != nil {
			return err
		}
	case run.needsNoRecord:
		run.targets = []target[T]{{application: run.application}}
	default:
		keys := slices.Compact(run.query["id"])
		tooMany := len(keys) > pageSize || (len(keys) > 1 && !run.bulk)
		if len(keys) == 0 || tooMany {
			return fault.BadFieldEnglish("id", "names no record, or too many: go back, and tick the rows first")
		}
		if len(keys) == 1 {
			back = run.address(pathTo(r.path, keys[0]), nil)
		}
		if err := r.loadTargets(run, keys); err != nil {
			return err
		}
		run.dialog.sections = []section{r.targetSection(run.targets)}
	}
	run.dialog.back = localPath(run.query.Get("back"), back)

	if run.fields != nil {
		var record T // with several records, the fields start empty
		if len(run.targets) == 1 {
			record = run.targets[0].record
		}
		run.dialog.fields = run.fields(run.visit, record)
	}
	return nil
}

// loadTargets finds the records with some keys. A new form skips those that the action does not apply to.
// A form that has been sent keeps them all, and leaves any refusal to the service: it may be a second copy,
// whose records the first copy has just changed, and then it must wait for the first copy's receipt.
func (r register[T, F]) loadTargets(run *actionRun[T], keys []string) error {
	sent := run.r.Method == http.MethodPost
	for _, key := range keys {
		record, err := r.locate(run.visit, key)
		if err != nil {
			return fmt.Errorf("find a record in %s: %w", r.path, err)
		}
		if !sent && !run.appliesTo(record) {
			run.dialog.skipped = append(run.dialog.skipped, key+": "+run.localize(advice["wrong_status"]))
			continue
		}
		run.targets = append(run.targets, target[T]{record: record, key: r.key(record), application: run.application})
	}
	if len(run.targets) == 0 {
		return fault.RefuseEnglish("wrong_status", "%s cannot take this action now", strings.Join(keys, ", "))
	}
	return nil
}

func (r register[T, F]) targetSection(targets []target[T]) section {
	records := make([]T, len(targets))
	for i, t := range targets {
		records[i] = t.record
	}
	return section{title: words{"Records: %d", "共 %d 条"}.format(len(records)), table: tableOf(records, r.columns...)}
}

// forEachTarget calls do for every target, in the target's application. If there are several and one is refused,
// the refusal is noted and the others go on. A mistake in the form or an internal error stops them all.
func (run *actionRun[T]) forEachTarget(do func(target[T]) error) (refused []string, err error) {
	for _, t := range run.targets {
		run.application = t.application
		run.form.reference = "console-" + run.dialog.token + "-" + t.key[:min(len(t.key), idempotency.NumberLength)]
		err := do(t)
		if err == nil {
			continue
		}
		onlyThisRecord := run.form.err == nil && fault.Internal(err) == nil
		if len(run.targets) == 1 || !onlyThisRecord {
			return nil, err
		}
		p := run.problemOf(err)
		refused = append(refused, strings.TrimSpace(t.key+": "+run.localize(p.advice)+" "+p.detail))
	}
	return refused, nil
}

// showForm shows the dialog. If the form was sent and refused, cause says why.
func (run *actionRun[T]) showForm(cause error) error {
	status := http.StatusOK
	if cause != nil {
		run.dialog.problem = new(run.problemOf(cause))
		status = run.dialog.problem.status
	}
	if run.besideForm != nil {
		beside, err := run.sectionBesideForm()
		if err != nil {
			return err
		}
		run.dialog.sections = append(run.dialog.sections, beside)
	}
	if err := run.fillNames(run.dialog.sections...); err != nil {
		return err
	}
	named, err := run.nameRecords(run.dialog.fields)
	if err != nil {
		return err
	}
	run.dialog.fields = named
	return run.render(status, dialogPage(run.visit, run.dialog, run.formAddress()))
}

// sectionBesideForm joins what the action shows for each target into one section.
func (run *actionRun[T]) sectionBesideForm() (section, error) {
	var merged section
	for _, t := range run.targets {
		s, err := run.besideForm(t.record, run.dialog.fields)
		if err != nil {
			return section{}, err
		}
		s.table.rows = append(merged.table.rows, s.table.rows...)
		merged = s
	}
	return merged, nil
}

// formAddress is where the form is sent. It names only the records that were shown.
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
	return run.address(run.r.URL.Path, query)
}

func (run *actionRun[T]) showPreview() error {
	preview := section{title: words{"What will happen", "预览"}}
	refused, err := run.forEachTarget(func(t target[T]) error {
		lines, err := run.preview(run.visit, t.record, run.form)
		if err != nil {
			return err
		}
		preview.table.headings = lines.headings
		preview.table.rows = append(preview.table.rows, lines.rows...)
		return nil
	})
	if err != nil {
		return run.showForm(err)
	}
	run.dialog.sections = append(run.dialog.sections, preview)
	run.dialog.skipped = refused
	run.dialog.previewed = len(refused) < len(run.targets)
	return run.showForm(nil)
}

// submit carries the action out once, however often its form is sent.
func (run *actionRun[T]) submit() error {
	waiting, cancel := context.WithTimeout(run.ctx, api.Timeout) // how long a second copy waits for the first
	defer cancel()
	var result outcome
	receipt, err := run.Users.Once(waiting, run.user, run.dialog.token, func() (user.Receipt, error) {
		refused, err := run.forEachTarget(func(t target[T]) (err error) {
			result, err = run.doAndAudit(t)
			return err
		})
		if err != nil {
			return user.Receipt{}, err
		}
		return run.receiptFor(result, refused), nil
	})
	if err != nil {
		return run.showForm(err)
	}
	if result.shownOnce != nil {
		doneButton := link{title: words{"Done", "完成"}, href: receipt.Next}
		return run.showSections(heading{title: run.title, buttons: []link{doneButton}}, result.shownOnce...)
	}
	return run.redirectWithReceipt(receipt)
}

func (run *actionRun[T]) doAndAudit(t target[T]) (outcome, error) {
	name := run.register + "." + run.name
	result, err := run.do(run.visit, t.record, run.form)
	if err != nil {
		return result, fmt.Errorf("carry out %s: %w", name, err)
	}
	subject := cmp.Or(t.key, run.register)
	entered := url.Values{}
	if !run.personal {
		entered = run.form.entered(run.dialog.fields)
	}
	return result, run.audit("console."+name, subject, run.form.reason(), entered)
}

// redirectWithReceipt leads to the next page, which shows the receipt.
func (run *actionRun[T]) redirectWithReceipt(receipt user.Receipt) error {
	next, err := url.Parse(receipt.Next)
	if err != nil {
		return fmt.Errorf("parse the address of the next page: %w", err)
	}
	query := next.Query()
	query.Set("done", run.dialog.token)
	next.RawQuery = query.Encode()
	return run.redirect(next.String())
}

func (run *actionRun[T]) receiptFor(result outcome, refused []string) user.Receipt {
	receipt := user.Receipt{Next: run.dialog.back, Summary: run.localize(run.title), Refused: refused}
	if len(run.targets) > 1 {
		receipt.Summary += run.bulkSummary(len(run.targets) - len(refused))
		return receipt
	}
	receipt.Next = cmp.Or(result.next, run.dialog.back)
	receipt.Summary += run.singleSummary(result)
	return receipt
}

func (run *actionRun[T]) bulkSummary(succeeded int) string {
	total := len(run.targets)
	if run.result != (words{}) {
		return run.localize(words{": %d of %d ", "：共 %[2]d 条，其中 %[1]d 条"}.format(succeeded, total)) + run.localize(run.result)
	}
	return run.localize(words{": %d of %d done.", "：已完成 %d 条，共 %d 条。"}.format(succeeded, total))
}

func (run *actionRun[T]) singleSummary(result outcome) string {
	said := cmp.Or(result.result, run.result)
	if said != (words{}) {
		return run.t(": ", "：") + run.localize(said)
	}
	summary := run.t(": done.", "：已完成。")
	if result.shownOnce != nil {
		summary += run.t(" Its result is shown only once. If you missed it, do it again.", "结果仅显示一次；如未看到，请重新操作。")
	}
	return summary
}
