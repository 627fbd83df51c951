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

// action is something that a person can do to a record, after a page that shows what.
type action[T any] struct {
	name   string
	title  words
	about  words // what it will do
	result words // what it has done, where "done" would mislead
	role   user.Role
	alone  bool  // it needs no record, and is given the zero T
	bulk   bool  // it can take the records that were ticked in a list
	danger bool  // it cannot be undone
	upload int64 // the most bytes that its file may have
	when   func(T) bool

	fields  func(*visit, T) []field
	shows   func(T, []field) (section, error)     // beside the form
	preview func(*visit, T, *form) (table, error) // once the form is filled in, and before it is confirmed
	do      func(*visit, T, *form) (outcome, error)
}

// outcome is what an action leaves to be shown. With neither, the person goes back to where they were.
type outcome struct {
	next string
	once []section // what is shown only now, such as a new secret
}

func (a action[T]) fits(record T) bool { return a.when == nil || a.when(record) }

func (r register[T, F]) pathOf(a action[T]) string { return "/" + r.path + "/do/" + a.name }

// done drops a call's result.
func done[R any](_ R, err error) (outcome, error) { return outcome{}, err }

// request is an action being carried through, from its form to its receipt.
type request[T any] struct {
	action[T]
	*visit
	register string
	targets  []target[T]
	form     *form
	dialog   dialog
}

type target[T any] struct {
	record           T
	key, application string
}

// dialog is an action's page.
type dialog struct {
	title, about words
	danger       bool
	token, back  string
	sections     []section
	skipped      []string
	fields       []field
	needsPreview bool
	previewed    bool
	problem      *problem
}

var validToken = regexp.MustCompile(`^[A-Z2-7]{26}$`)

func (r register[T, F]) act(v *visit, a action[T]) error {
	q := &request[T]{action: a, visit: v, register: r.path, form: &form{}}
	q.dialog = dialog{title: a.title, about: a.about, danger: a.danger, token: rand.Text(), needsPreview: a.preview != nil}
	if v.r.Method == http.MethodPost {
		if q.dialog.token = v.query.Get("token"); !validToken.MatchString(q.dialog.token) {
			return fault.BadField("token", "is missing; open the form again")
		}
		// The first copy of the form may have removed its record.
		if receipt, err := v.Users.Receipt(v.ctx, v.user, q.dialog.token); err != nil {
			return err
		} else if receipt.Next != "" {
			return q.goOn(receipt)
		}
	}
	if err := r.findTargets(q); err != nil {
		return err
	}
	if v.r.Method != http.MethodPost {
		return q.ask(nil)
	}
	f, err := v.readForm(a.upload + maxForm)
	if err != nil {
		return q.ask(err)
	}
	q.form = f
	q.dialog.fields = f.filled(q.dialog.fields)
	switch err := f.check(q.dialog.fields); {
	case err != nil || f.text("step") == "edit":
		return q.ask(err)
	case a.preview != nil && f.text("step") != "confirm":
		return q.showPreview()
	}
	return q.submit()
}

// findTargets loads the records that the query names, and draws up the dialog for them.
func (r register[T, F]) findTargets(q *request[T]) error {
	keys := slices.Compact(q.query["id"])
	q.dialog.back = local(q.query.Get("back"), "/"+r.path)
	switch {
	case !r.shared && q.application == "":
		return fault.Refuse("no_application", "no application has a key")
	case r.list == nil:
		keys = []string{""}
	case q.alone:
		q.targets, keys = []target[T]{{application: q.application}}, nil
	case len(keys) == 0 || len(keys) > 1 && !q.bulk || len(keys) > pageSize:
		return fault.BadField("id", "names no record, or too many: go back, and tick the rows first")
	case len(keys) == 1:
		q.dialog.back = local(q.query.Get("back"), q.address(pathTo(r.path, keys[0]), nil))
	}
	var records []T
	for _, key := range keys {
		record, err := r.locate(q.visit, key)
		if err != nil {
			return err
		}
		// Once the form is sent it is for the service to refuse, since a copy may have to wait for the first's receipt.
		if !q.fits(record) && q.r.Method != http.MethodPost {
			q.dialog.skipped = append(q.dialog.skipped, key+": "+q.say(advice["wrong_status"]))
			continue
		}
		records, q.targets = append(records, record), append(q.targets, target[T]{record, r.key(record), q.application})
	}
	if len(q.targets) == 0 {
		return fault.Refuse("wrong_status", "%s cannot take this action now", strings.Join(keys, ", "))
	}
	if len(records) > 0 && r.list != nil {
		q.dialog.sections = []section{{title: words{"Records: %d", "共 %d 条"}.with(len(records)), table: tableOf(records, r.columns...)}}
	}
	if q.fields != nil {
		var record T // several records have no one set of values to start from
		if len(q.targets) == 1 {
			record = q.targets[0].record
		}
		q.dialog.fields = q.fields(q.visit, record)
	}
	return nil
}

// each calls fn for every target. With several, a refusal is noted and the others go on.
func (q *request[T]) each(fn func(target[T]) error) (refused []string, err error) {
	for _, t := range q.targets {
		q.application, q.form.reference = t.application, "console-"+q.dialog.token+"-"+t.key[:min(len(t.key), idempotency.NumberLength)]
		switch err := fn(t); {
		case err == nil:
		case len(q.targets) == 1 || q.form.err != nil || fault.Internal(err) != nil:
			return nil, err
		default:
			p := q.problemOf(err)
			refused = append(refused, strings.TrimSpace(t.key+": "+q.say(p.advice)+" "+p.detail))
		}
	}
	return refused, nil
}

// ask shows the form, with the reason if it has come back.
func (q *request[T]) ask(cause error) error {
	status, d := http.StatusOK, &q.dialog
	if cause != nil {
		d.problem = new(q.problemOf(cause))
		status = d.problem.status
	}
	if q.shows != nil {
		var merged section
		for _, t := range q.targets {
			s, err := q.shows(t.record, d.fields)
			if err != nil {
				return err
			}
			s.table.rows = append(merged.table.rows, s.table.rows...)
			merged = s
		}
		d.sections = append(d.sections, merged)
	}
	if err := q.fillNames(d.sections...); err != nil {
		return err
	}
	// The address names only the records that were shown.
	query := q.queryWith("id", "")
	query.Set("token", d.token)
	if q.application != "" { // even the only one: another may come before the form is sent
		query.Set("application", q.application)
	}
	for _, t := range q.targets {
		if !q.alone {
			query.Add("id", t.key)
		}
	}
	return q.answer(status, dialogPage(q.visit, *d, q.address(q.r.URL.Path, query)))
}

func (q *request[T]) showPreview() error {
	preview := section{title: words{"What will happen", "预览"}}
	refused, err := q.each(func(t target[T]) error {
		lines, err := q.preview(q.visit, t.record, q.form)
		if err == nil {
			preview.table = table{headings: lines.headings, rows: append(preview.table.rows, lines.rows...)}
		}
		return err
	})
	if err == nil {
		q.dialog.sections, q.dialog.skipped, q.dialog.previewed = append(q.dialog.sections, preview), refused, len(refused) < len(q.targets)
	}
	return q.ask(err)
}

// submit carries the action out once, however often its form is sent.
func (q *request[T]) submit() error {
	var result outcome
	waiting, cancel := context.WithTimeout(q.ctx, api.Timeout)
	defer cancel()
	receipt, err := q.Users.Once(waiting, q.user, q.dialog.token, func() (user.Receipt, error) {
		refused, err := q.each(func(t target[T]) (err error) {
			if result, err = q.do(q.visit, t.record, q.form); err != nil {
				return err
			}
			return q.audit("console."+q.register+"."+q.name, cmp.Or(t.key, q.register), q.form.reason(), q.form.entered(q.dialog.fields))
		})
		return q.receiptFor(result, refused), err
	})
	switch {
	case err != nil:
		return q.ask(err)
	case result.once != nil:
		return q.showSections(heading{title: q.title, buttons: []link{{title: words{"Done", "完成"}, href: receipt.Next}}}, result.once...)
	}
	return q.goOn(receipt)
}

// goOn leads to the next page, which shows the receipt.
func (q *request[T]) goOn(receipt user.Receipt) error {
	next, err := url.Parse(receipt.Next)
	if err != nil {
		return err
	}
	query := next.Query()
	query.Set("done", q.dialog.token)
	next.RawQuery = query.Encode()
	return q.redirect(next.String())
}

func (q *request[T]) receiptFor(result outcome, refused []string) user.Receipt {
	receipt := user.Receipt{Next: cmp.Or(result.next, q.dialog.back), Summary: q.say(q.title) + q.t(": done.", "：已完成。"), Refused: refused}
	taken := len(q.targets) - len(refused)
	if len(q.targets) > 1 {
		receipt.Next = q.dialog.back
	}
	switch {
	case q.result != words{} && len(q.targets) > 1:
		receipt.Summary = q.say(q.title) + fmt.Sprintf(q.t(": %d of %d ", "：共 %[2]d 条，其中 %[1]d 条"), taken, len(q.targets)) + q.say(q.result)
	case q.result != words{}:
		receipt.Summary = q.say(q.title) + q.t(": ", "：") + q.say(q.result)
	case len(q.targets) > 1:
		receipt.Summary = q.say(q.title) + fmt.Sprintf(q.t(": %d of %d done.", "：已完成 %d 条，共 %d 条。"), taken, len(q.targets))
	case result.once != nil:
		receipt.Summary += q.t(" Its result is shown only once. If you missed it, do it again.", "结果仅显示一次；如未看到，请重新操作。")
	}
	return receipt
}
