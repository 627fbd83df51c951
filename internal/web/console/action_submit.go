package console

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"net/url"

	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
	"github.com/zhangfang-ledger/zhangfang/internal/web/api"
)

// errNotTried ends a submission whose only record was stale. It leaves no receipt, so the form can be sent again.
var errNotTried = errors.New("the form is stale")

// submit carries the action out once, however often its form is sent.
func (run *actionRun[T]) submit() error {
	patience, cancel := context.WithTimeout(run.ctx, api.Timeout) // how long a second copy waits for the first
	defer cancel()
	var outcomes []outcome // stays empty for a second copy
	receipt, err := run.Users.Once(patience, run.user, run.dialog.token, func() (_ user.Receipt, err error) {
		outcomes, err = run.forEachTarget(run.carryOut)
		if err != nil {
			return user.Receipt{}, err
		}
		if len(outcomes) == 1 && !outcomes[0].kind.Tried() {
			return user.Receipt{}, errNotTried
		}
		return run.receiptFor(outcomes), nil
	})
	switch {
	case errors.Is(err, errNotTried):
		return run.showStale(outcomes[0])
	case err != nil:
		return run.showForm(err)
	case len(outcomes) == 1 && outcomes[0].shownOnce != nil:
		return run.showOnce(outcomes[0].shownOnce, receipt.Next)
	default:
		return run.redirectWithReceipt(receipt)
	}
}

// recordLocks is how many locks all records share. SQLite keeps a file for each lock, so there cannot be one for each record.
const recordLocks = 256

// carryOut does the action to one record. Users take turns at a record, on all instances, so that no other
// user's action comes between the check of its version and the write.
func (run *actionRun[T]) carryOut(t *target[T]) (result outcome, err error) {
	if run.repeatable {
		return run.checkAndDo(t)
	}
	lock := fmt.Sprint("console-", crc32.ChecksumIEEE([]byte(cmp.Or(t.key, run.register)))%recordLocks)
	err = run.DB.Exclusively(run.ctx, lock, func() (err error) {
		result, err = run.checkAndDo(t)
		return err
	})
	return result, err
}

func (run *actionRun[T]) checkAndDo(t *target[T]) (outcome, error) {
	if !run.needsNoRecord {
		present, err := run.locate(run.visit, t.key)
		if err != nil {
			return outcome{}, fmt.Errorf("load %s again: %w", t.key, err)
		}
		t.record = present
	}
	for _, check := range []func(*target[T]) (bool, error){run.isStale, run.previewIsStale} {
		stale, err := check(t)
		if err != nil {
			return outcome{}, err
		}
		if stale {
			return run.staleOutcome(t)
		}
	}
	result, err := run.do(run.visit, t.record, run.form)
	if err != nil {
		return result, fmt.Errorf("carry out %s: %w", auditName(run.register, run.name), err)
	}
	if !result.kind.Tried() {
		return result, nil
	}
	return result, run.auditOutcome(t, result)
}

// auditOutcome notes what the user entered, and what came of it.
func (run *actionRun[T]) auditOutcome(t *target[T], result outcome) error {
	noted := url.Values{}
	if !run.personal {
		noted = run.form.entered(run.dialog.fields)
	}
	noted.Set(auditedOutcome, string(result.resultFor(t.key).Outcome))
	if !result.why.IsZero() && !run.personal {
		noted.Set(auditedWhy, result.why.Stored())
	}
	return run.audit(auditName(run.register, run.name), cmp.Or(t.key, run.register), run.form.reason(), noted)
}

func (run *actionRun[T]) receiptFor(outcomes []outcome) user.Receipt {
	receipt := user.Receipt{Next: run.dialog.back, Action: run.title.stored()}
	if len(outcomes) == 1 {
		receipt.Next = cmp.Or(outcomes[0].next, receipt.Next)
	}
	for i, o := range outcomes {
		if o.shownOnce != nil {
			o.note = words{"Its result is shown only once. If you missed it, do it again.", "结果仅显示一次；如未看到，请重新操作。"}
		}
		receipt.Results = append(receipt.Results, o.resultFor(run.targets[i].key))
	}
	return receipt
}

// redirectWithReceipt leads to the next page, which shows the receipt.
func (run *actionRun[T]) redirectWithReceipt(receipt user.Receipt) error {
	next, err := url.Parse(receipt.Next)
	if err != nil {
		return fmt.Errorf("parse the address of the next page: %w", err)
	}
	query := next.Query()
	query.Set(receiptParam, run.dialog.token)
	next.RawQuery = query.Encode()
	return run.redirect(next.String())
}
