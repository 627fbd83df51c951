package console

import (
	"context"
	"crypto/rand"
	"fmt"
	"regexp"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
	"github.com/zhangfang-ledger/zhangfang/internal/web/api"
)

// actionRun is one request to an action's page: it shows the form, previews it, or carries it out.
type actionRun[T any] struct {
	action[T]
	*visit
	register string // the register's path
	columns  []column[T]
	locate   func(v *visit, key string) (T, error)
	listed   bool // the page lists its targets
	targets  []*target[T]
	version  formVersion
	form     *form
	dialog   dialog
}

// target is a record that an action is to be done to.
type target[T any] struct {
	record      T
	key         string
	application string
	state       string // a digest of the record as the form showed it
	preview     string // a digest of its preview, if one was shown
}

var validToken = regexp.MustCompile(`^[A-Z2-7]{26}$`)

func (r register[T, F]) newRun(v *visit, a action[T], token string) *actionRun[T] {
	return &actionRun[T]{
		action:   a,
		visit:    v,
		register: r.path,
		columns:  r.columns,
		locate:   r.locate,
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
	if len(run.targets) == 1 && a.checkKind != nil {
		if err := a.checkKind(run.targets[0].record); err != nil {
			return err
		}
	}
	if len(run.targets) > 1 {
		run.skipInapplicable()
	} else if !run.needsNoRecord && !run.appliesTo(run.targets[0].record) { // the page with its button was out of date
		why, err := run.staleOutcome(run.targets[0])
		if err != nil {
			return err
		}
		return run.showStale(why)
	}
	run.dialog.fields = run.blankFields()
	if err := run.noteVersion(run.dialog.fields); err != nil {
		return err
	}
	return run.showForm(nil)
}

// skipInapplicable leaves out the ticked records that the action does not apply to.
func (run *actionRun[T]) skipInapplicable() {
	var kept []*target[T]
	for _, t := range run.targets {
		if run.appliesTo(t.record) {
			kept = append(kept, t)
		} else {
			run.dialog.skipped = append(run.dialog.skipped, refused(notApplicable).resultFor(t.key))
		}
	}
	run.targets = kept
	run.dialog.closed = len(kept) == 0
}

// receiveForm takes an action's form. By the button that was pressed, it shows the form again, previews it or carries it out.
func (r register[T, F]) receiveForm(v *visit, a action[T]) error {
	token := v.query.Get("token")
	if !validToken.MatchString(token) {
		return fault.New(fault.Invalid, "invalid_request", formWithoutToken.With())
	}
	run := r.newRun(v, a, token)

	// Look for a receipt only after the records. If the first copy of this form has changed or removed them, it then has one.
	unprepared := r.prepare(run)
	receipt, err := run.earlierReceipt()
	switch {
	case err != nil:
		return err
	case receipt.Next != "" && v.query.Has(showAgainParam):
		return run.showOnceAgain(receipt.Next)
	case receipt.Next != "":
		return run.redirectWithReceipt(receipt)
	case unprepared != nil:
		return unprepared
	}
	run.readVersion()
	run.dialog.fields = run.blankFields()
	if err := run.readSentForm(); err != nil {
		return run.showForm(err)
	}
	step := run.form.text("step")
	switch {
	case step == "edit":
		return run.showForm(nil)
	case a.preview != nil && step != "confirm":
		return run.showPreview()
	default:
		return run.submit()
	}
}

// earlierReceipt returns the receipt of an earlier copy of the form, and waits for it if that copy is under way.
func (run *actionRun[T]) earlierReceipt() (user.Receipt, error) {
	patience, cancel := context.WithTimeout(run.ctx, api.Timeout)
	defer cancel()
	return run.Users.AwaitReceipt(patience, run.user, run.dialog.token)
}

// readSentForm reads and checks what was entered.
func (run *actionRun[T]) readSentForm() error {
	limit := run.maxUpload + maxForm
	var inMemory int64 = maxForm
	if run.personal {
		inMemory = limit
	}
	f, err := run.readFormWithFiles(limit, inMemory)
	if err != nil {
		return err
	}
	run.form = f
	run.dialog.fields = f.filled(run.dialog.fields)
	if err := f.check(run.dialog.fields); err != nil {
		return err
	}
	return run.resolveRecords(f, run.dialog.fields)
}

// prepare loads the records that the query names.
func (r register[T, F]) prepare(run *actionRun[T]) error {
	if !r.installationWide && run.application == "" {
		return fault.Refuse("no_application", noApplicationYet.With())
	}
	back := "/" + r.path
	switch {
	case r.list == nil: // the register has one record, which needs no key
		if err := r.loadTargets(run, []string{""}); err != nil {
			return err
		}
	case run.needsNoRecord:
		run.targets = []*target[T]{{application: run.application}}
	default:
		keys := slices.Compact(run.query["id"])
		tooMany := len(keys) > pageSize || (len(keys) > 1 && !run.bulk)
		if len(keys) == 0 || tooMany {
			return fault.New(fault.Invalid, "invalid_request", noRecordsTicked.With())
		}
		if len(keys) == 1 {
			back = run.address(pathTo(r.path, keys[0]), nil)
		}
		if err := r.loadTargets(run, keys); err != nil {
			return err
		}
		run.listed = true
	}
	run.dialog.back = localPath(run.query.Get("back"), back)
	return nil
}

func (r register[T, F]) loadTargets(run *actionRun[T], keys []string) error {
	for _, key := range keys {
		record, err := r.locate(run.visit, key)
		if err != nil {
			return fmt.Errorf("find a record in %s: %w", r.path, err)
		}
		run.targets = append(run.targets, &target[T]{record: record, key: r.key(record), application: run.application})
	}
	return nil
}

// blankFields returns the form as it starts. With several records, the fields start empty.
func (run *actionRun[T]) blankFields() []field {
	if run.fields == nil {
		return nil
	}
	var record T
	if len(run.targets) == 1 {
		record = run.targets[0].record
	}
	return run.fields(run.visit, record)
}

// forEachTarget calls do for every target, in the target's application, and returns an outcome for each. If there are
// several and one is refused, that is its outcome and the others go on. A mistake in the form or an internal error stops them all.
func (run *actionRun[T]) forEachTarget(do func(*target[T]) (outcome, error)) ([]outcome, error) {
	outcomes := make([]outcome, len(run.targets))
	for i, t := range run.targets {
		run.application = t.application
		run.form.reference = "console-" + run.dialog.token + "-" + t.key[:min(len(t.key), idempotency.NumberLength)]
		result, err := do(t)
		if err != nil {
			onlyThisRecord := run.form.err == nil && fault.Internal(err) == nil
			if len(run.targets) == 1 || !onlyThisRecord {
				return nil, err
			}
			result = refused(words{}).because(reason.Of(err))
		}
		outcomes[i] = result
	}
	return outcomes, nil
}
