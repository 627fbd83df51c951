package console

import (
	"cmp"

	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
)

// outcome is what came of an action on one record. Make one with succeeded, waiting or refused.
//
// An action that is refused before it changes anything returns an error instead, and its form is shown again.
type outcome struct {
	kind      user.Outcome
	note      words         // where things stand, and what to do next
	why       reason.Reason // the service's or the channel's reason
	next      string        // the page to go on to; without one, the user goes back to where they were
	shownOnce []section     // what is shown only now, such as a new secret
}

// succeeded says that all that the action promised has happened.
func succeeded() outcome { return outcome{kind: user.Succeeded} }

// waiting says that the action has begun, and what it waits for.
func waiting(note words) outcome { return outcome{kind: user.Waiting, note: note} }

// refused says that the action was tried, and did not achieve what it promised.
func refused(note words) outcome { return outcome{kind: user.Refused, note: note} }

func (o outcome) saying(note words) outcome {
	o.note = note
	return o
}

func (o outcome) because(why reason.Reason) outcome {
	o.why = why
	return o
}

func (o outcome) leadingTo(page string) outcome {
	o.next = page
	return o
}

// outcomeOf is the outcome of a call that ends in our own database, so that no error means success.
// A call that reaches a channel, a webhook or a job needs a function that reads its record, such as refundOutcome.
func outcomeOf[R any](_ R, err error) (outcome, error) { return succeeded(), err }

// resultFor returns the outcome as a receipt keeps it. An outcome that names no kind is never taken for a success.
func (o outcome) resultFor(key string) user.Result {
	return user.Result{Record: key, Outcome: cmp.Or(o.kind, user.Waiting), Note: o.note.stored(), Why: o.why.Stored()}
}

func (w words) stored() user.Text { return user.Text{English: w.en, Chinese: w.zh} }

func storedWords(t user.Text) words { return words{t.English, t.Chinese} }
