package console

import (
	"net/http"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/report"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/web/api"
)

const codeChoosePassword = "choose_password"

// problem is an error as a person reads it.
type problem struct {
	status int
	why    words
	field  string // the name of the control at fault, if the form has it
}

// problemOf turns an error into what the user reads, with the labels of the form that they sent and the names of records.
// An error without a code is internal: it is logged, and its text is not shown.
func (v *visit) problemOf(err error, form ...field) problem {
	coded := fault.From(err)
	if coded == nil {
		v.logFailure(err)
		return problem{status: http.StatusInternalServerError, why: worded(wentWrong.With(reason.Text(v.w.Header().Get("X-Request-Id"))))}
	}
	names, err := report.Names(v.ctx, v.DB, recordsIn(coded.Reason))
	if err != nil {
		v.logFailure(err) // the numbers will do
	}
	return problem{status: api.StatusOf(coded), why: wordedFor(coded.Reason, form, names), field: controlFor(coded.Field, form).name}
}

func (v *visit) logFailure(err error) {
	v.Log.Error("console", "request_id", v.w.Header().Get("X-Request-Id"), "user", v.user.Name, "error", err)
}

// fail answers a request that ended in an error: with the login page, the password page or a page that explains it.
func (v *visit) fail(err error) {
	switch fault.Code(err) {
	case "no_session":
		_ = v.redirect(v.loginAddress())
	case codeChoosePassword:
		_ = v.redirect(passwordPath)
	default:
		p := v.problemOf(err)
		if err := v.render(p.status, problemPage(v, p)); err != nil {
			v.logFailure(err)
			v.w.WriteHeader(http.StatusInternalServerError)
		}
	}
}
