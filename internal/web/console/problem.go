package console

import (
	"cmp"
	"net/http"
	"net/url"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/web/api"
)

const codeChoosePassword = "choose_password"

// problem is an error as a person reads it.
type problem struct {
	status int
	advice words  // what it means, and what to do next
	detail string // the service's own message, which is English and counts in fen
	field  string
}

// problemOf turns an error into what the user reads. An error without a code is internal: it is logged, and its text is not shown.
func (v *visit) problemOf(err error) problem {
	coded := fault.From(err)
	if coded == nil {
		v.logFailure(err)
		return problem{
			status: http.StatusInternalServerError,
			advice: words{
				"Something went wrong here, and the action may or may not have happened. Sending the same form again is safe. If it keeps failing, tell an administrator: request %s.",
				"系统出错，操作可能已执行，也可能未执行。重新提交同一表单是安全的；若持续失败，请告知管理员：请求编号 %s。",
			}.format(v.w.Header().Get("X-Request-Id")),
		}
	}
	p := problem{
		status: api.StatusOf(coded),
		advice: cmp.Or(advice[coded.Code], words{"It was refused, and nothing changed.", "操作被拒绝，未做任何更改。"}),
		detail: coded.Error(),
		field:  coded.Field,
	}
	if figures := coded.Figures; figures.Requested != nil && figures.Available != nil {
		inYuan := words{"Asked for: %s. Possible: %s.", "本次 %s，可用 %s。"}.format(figures.Requested.Display(), figures.Available.Display())
		p.advice = p.advice.join(" ", inYuan)
		p.detail = "" // it has the same figures in fen
	}
	if coded.Kind == fault.Unauthenticated {
		p.detail = ""
	}
	return p
}

func (v *visit) logFailure(err error) {
	v.Log.Error("console", "request_id", v.w.Header().Get("X-Request-Id"), "user", v.user.Name, "error", err)
}

// fail answers a request that ended in an error: with the login page, the password page or a page that explains it.
func (v *visit) fail(err error) {
	switch fault.Code(err) {
	case "no_session":
		next := "/"
		if v.r.Method == http.MethodGet {
			next = v.r.URL.RequestURI()
		}
		_ = v.redirect("/login?" + url.Values{"next": {next}}.Encode())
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
