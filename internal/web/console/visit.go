package console

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/a-h/templ"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/audit"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/auth"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
	"github.com/zhangfang-ledger/zhangfang/internal/web/api"
)

// visit is one HTTP request to the console, with the user who makes it and the choices that they have made.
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
	receiptToken string       // of that form
	shownOnce    string       // a sealed copy of what this page shows only once
}

const (
	sessionCookie = "zhangfang_session"
	browserCookie = "zhangfang_browser"
	receiptParam  = "done"
	maxForm       = 256 << 10
)

// admit lets the visit in if it comes from our own pages and from a user who has the role.
func (v *visit) admit(role user.Role) error {
	if v.origin.Check(v.r) != nil {
		return fault.New(fault.Forbidden, "cross_site", crossSite.With())
	}
	if err := checkText(v.query); err != nil {
		return err
	}
	if err := checkText(url.Values{"path": {v.r.URL.Path}}); err != nil {
		return err
	}
	if role == Anyone {
		return nil
	}
	if err := v.authenticate(); err != nil {
		return err
	}
	if err := v.chooseApplication(); err != nil {
		return err
	}
	if !v.may(role) {
		return fault.New(fault.Forbidden, "missing_role", lacksRole.With(reason.Term(role), reason.Term(v.user.Role)))
	}
	return v.loadReceipt()
}

// authenticate finds the session's user. A user with a temporary password can only change it or log out.
func (v *visit) authenticate() (err error) {
	v.user, err = v.Users.Authenticate(v.ctx, v.cookie(sessionCookie))
	if err != nil {
		return err
	}
	openToTemporary := v.r.URL.Path == passwordPath || v.r.URL.Path == "/logout"
	if v.user.Temporary && !openToTemporary {
		return fault.New(fault.Forbidden, codeChoosePassword, passwordFirst.With())
	}
	return nil
}

// loadReceipt loads the outcome of the form that redirected to this page, if there was one.
func (v *visit) loadReceipt() (err error) {
	token := v.query.Get(receiptParam)
	if token == "" {
		return nil
	}
	v.receiptToken = token
	v.query.Del(receiptParam) // so that this page's links do not show the receipt again
	v.receipt, err = v.Users.Receipt(v.ctx, v.user, token)
	return err
}

// inLanguage returns the address of this page in another language. It keeps the banner.
func (v *visit) inLanguage(tag string) string {
	query := v.queryWith("lang", tag)
	if v.receiptToken != "" {
		query.Set(receiptParam, v.receiptToken)
	}
	return v.address(v.r.URL.EscapedPath(), query)
}

func (v *visit) may(role user.Role) bool { return v.user.Role.Includes(role) }

// extendDeadlines gives an admitted request its route's time limit, which may be longer than the server's own.
func (v *visit) extendDeadlines(timeout time.Duration) {
	connection := http.NewResponseController(v.w)
	deadline := time.Now().Add(timeout + api.Timeout)
	// These fail only on a connection that has no deadlines.
	_ = connection.SetReadDeadline(deadline)
	_ = connection.SetWriteDeadline(deadline)
}

func (v *visit) cookie(name string) string {
	c, err := v.r.Cookie(name)
	if err != nil {
		return ""
	}
	value, _ := url.QueryUnescape(c.Value)
	return value
}

// setCookie sets a cookie, and marks it Secure if the browser uses HTTPS. Behind a proxy, only the Origin header shows that.
func (v *visit) setCookie(name, value string, life time.Duration) {
	http.SetCookie(v.w, &http.Cookie{
		Name:     name,
		Value:    url.QueryEscape(value),
		Path:     "/",
		MaxAge:   int(life / time.Second),
		HttpOnly: true,
		SameSite: http.SameSiteLaxMode,
		Secure:   v.r.TLS != nil || strings.HasPrefix(v.r.Header.Get("Origin"), "https://"),
	})
}

// preference returns a choice such as the language. A choice in the URL wins, and is remembered in a cookie for later pages.
func (v *visit) preference(name string) string {
	chosen := v.query.Get(name)
	if chosen == "" {
		return v.cookie("zhangfang_" + name)
	}
	v.setCookie("zhangfang_"+name, chosen, 365*24*time.Hour)
	return chosen
}

// chooseApplication selects the application that the user last chose, or else the first.
func (v *visit) chooseApplication() (err error) {
	v.applications, err = auth.Applications(v.ctx, v.DB)
	if err != nil {
		return fmt.Errorf("list the applications: %w", err)
	}
	if len(v.applications) == 0 {
		return nil
	}
	chosen := v.preference("application")
	i := slices.IndexFunc(v.applications, func(a auth.Application) bool { return a.Application == chosen })
	if i < 0 && v.query.Get("application") != "" {
		return fault.Missing("application", chosen)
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

func (v *visit) show(page templ.Component) error { return v.render(http.StatusOK, page) }

func (v *visit) render(status int, page templ.Component) error {
	var text bytes.Buffer
	// The page is rendered even after the time limit, since it may be the page that reports the time-out.
	if err := page.Render(context.WithoutCancel(v.ctx), &text); err != nil {
		return fmt.Errorf("render the page: %w", err)
	}
	v.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	v.w.WriteHeader(status)
	_, _ = text.WriteTo(v.w) // it fails only if the browser has gone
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
	if !begun {
		return err
	}
	if err != nil {
		v.logFailure(err) // part of the file has been sent, so no page can show the error
	}
	return nil
}

// audit notes something that the user did, with what they entered.
func (v *visit) audit(action, subject, why string, entered url.Values) error {
	change := audit.Change{Actor: v.user.Actor(), Action: action, Subject: subject, Reason: reason.Text(why)}
	err := v.DB.Write(v.ctx, func(tx *db.Tx) error { return audit.Write(v.ctx, tx, change, nil, &entered) })
	if err != nil {
		return fmt.Errorf("audit %s: %w", action, err)
	}
	return nil
}
