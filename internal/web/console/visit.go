package console

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/a-h/templ"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/audit"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/auth"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
	"github.com/zhangfang-ledger/zhangfang/internal/web/api"
)

// visit is one request, and who makes it.
type visit struct {
	*Console
	ctx      context.Context
	w        http.ResponseWriter
	r        *http.Request
	query    url.Values
	language language

	user         user.User
	applications []auth.Application
	application  string       // whose records are shown; "" only if there is none
	receipt      user.Receipt // of the form that led here
}

const (
	sessionCookie = "zhangfang_session"
	browserCookie = "zhangfang_browser"
	maxForm       = 256 << 10
)

// admit lets the visit in if it comes from our own pages and from a user who has the role.
func (v *visit) admit(role user.Role) (err error) {
	if v.origin.Check(v.r) != nil {
		return fault.New(fault.Forbidden, "cross_site", "this request came from another site")
	}
	if err := cmp.Or(checkText(v.query), checkText(url.Values{"path": {v.r.URL.Path}})); err != nil || role == Anyone {
		return err
	}
	if v.user, err = v.Users.Recognise(v.ctx, v.cookie(sessionCookie)); err != nil {
		return err
	}
	if v.user.Temporary && v.r.URL.Path != passwordPath && v.r.URL.Path != "/logout" {
		return fault.New(fault.Forbidden, codeChoosePassword, "choose a password first")
	}
	if err := v.chooseApplication(); err != nil {
		return err
	}
	if !v.may(role) {
		return fault.New(fault.Forbidden, "missing_role", "this needs the role %s, and you are %s", role, v.user.Role)
	}
	if token := v.query.Get("done"); token != "" {
		v.query.Del("done")
		v.receipt, err = v.Users.Receipt(v.ctx, v.user, token)
	}
	return err
}

func (v *visit) may(role user.Role) bool { return v.user.Role.Includes(role) }

// allow gives an admitted visit longer than the server's own limits.
func (v *visit) allow(timeout time.Duration) {
	connection, until := http.NewResponseController(v.w), time.Now().Add(timeout+api.Timeout)
	_, _ = connection.SetReadDeadline(until), connection.SetWriteDeadline(until) // they fail only where there is no deadline
}

func (v *visit) cookie(name string) string {
	c, err := v.r.Cookie(name)
	if err != nil {
		return ""
	}
	value, _ := url.QueryUnescape(c.Value)
	return value
}

// setCookie marks a cookie secure if the browser is on HTTPS, which behind a proxy only its Origin shows.
func (v *visit) setCookie(name, value string, life time.Duration) {
	http.SetCookie(v.w, &http.Cookie{
		Name: name, Value: url.QueryEscape(value), Path: "/", MaxAge: int(life / time.Second), HttpOnly: true, SameSite: http.SameSiteLaxMode,
		Secure: v.r.TLS != nil || strings.HasPrefix(v.r.Header.Get("Origin"), "https://"),
	})
}

// preference returns a choice that the URL makes, and remembers it; or else the last one.
func (v *visit) preference(name string) string {
	chosen := v.query.Get(name)
	if chosen == "" {
		return v.cookie("zhangfang_" + name)
	}
	v.setCookie("zhangfang_"+name, chosen, 365*24*time.Hour)
	return chosen
}

func (v *visit) chooseApplication() (err error) {
	if v.applications, err = auth.Applications(v.ctx, v.DB); err != nil || len(v.applications) == 0 {
		return err
	}
	wanted := v.preference("application")
	i := slices.IndexFunc(v.applications, func(a auth.Application) bool { return a.Application == wanted })
	if i < 0 && v.query.Get("application") != "" {
		return fault.Missing("application", wanted)
	}
	v.application = v.applications[max(i, 0)].Application
	return nil
}

func (v *visit) caller() idempotency.Caller {
	return idempotency.Caller{Application: v.application, Actor: v.user.Actor()}
}

func (v *visit) now() time.Time { return v.DB.Clock().Now() }

func (v *visit) redirect(to string) error {
	v.w.Header().Set("Location", to)
	v.w.WriteHeader(http.StatusSeeOther)
	return nil
}

func (v *visit) show(page templ.Component) error { return v.answer(http.StatusOK, page) }

func (v *visit) answer(status int, page templ.Component) error {
	var text bytes.Buffer
	if err := page.Render(context.WithoutCancel(v.ctx), &text); err != nil { // a time-out has a page too
		return err
	}
	v.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	v.w.WriteHeader(status)
	_, _ = text.WriteTo(v.w) // the browser has gone
	return nil
}

// download sends a file, and notes who took it.
func (v *visit) download(name string, write func(io.Writer) error) error {
	if err := v.audit("console.downloaded", name, "", v.queryWith("", "")); err != nil {
		return err
	}
	if err := api.Downloading(v.ctx); err != nil {
		return err
	}
	begun, err := api.SendFile(v.ctx, v.w, name, write)
	if begun && err != nil {
		v.logFailure(err)
		return nil
	}
	return err
}

// audit notes something that the user did, with what they entered.
func (v *visit) audit(action, subject, reason string, entered url.Values) error {
	return v.DB.Write(v.ctx, func(tx *db.Tx) error {
		return audit.Write(v.ctx, tx, audit.Change{Actor: v.user.Actor(), Action: action, Subject: subject, Reason: reason}, nil, &entered)
	})
}
