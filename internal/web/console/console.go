// Package console serves the pages on which finance and operations staff work. Like the API, it decides nothing about money.
//
// Most pages come from a register, which describes one type of record once. The record's list, filters,
// exports, page and actions are all made from that description. Every route states the role that it needs.
package console

//go:generate go tool templ generate

import (
	"cmp"
	"context"
	"embed"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
	"github.com/zhangfang-ledger/zhangfang/internal/web"
	"github.com/zhangfang-ledger/zhangfang/internal/web/api"
)

//go:embed static
var static embed.FS

// Options are what the console works with.
type Options struct {
	web.Services
	Users   *user.Service
	Sandbox bool

	TrustedProxies []netip.Prefix // the proxies whose X-Forwarded-For is believed; loopback always is
}

// Console is the handler of every page.
type Console struct {
	Options
	mux    *http.ServeMux
	origin *http.CrossOriginProtection
	routes []Route
	areas  []area

	searchables map[string]searchable    // by the paths of their registers
	actions     map[string]mountedAction // by their names in the audit log
}

// Route is a pattern, and who may use it.
type Route struct {
	Pattern string
	Role    user.Role // or Anyone
}

// Anyone is the role of the routes that need no login.
const Anyone user.Role = "anyone"

// New returns the console.
func New(o Options) *Console {
	c := &Console{Options: o, mux: http.NewServeMux(), origin: http.NewCrossOriginProtection(), searchables: map[string]searchable{}, actions: map[string]mountedAction{}}
	c.mux.Handle("GET /static/{file}", http.FileServerFS(static))
	c.mux.Handle("/", c.serve(user.Viewer, api.Timeout, func(*visit) error { return fault.New(fault.NotFound, "not_found", noSuchPage.With()) }))
	c.handle("GET /login", Anyone, showLogin)
	c.handle("POST /login", Anyone, logIn)
	c.handle("POST /logout", user.Viewer, logOut)
	c.handle("GET /search", user.Viewer, search)
	c.handle("GET /suggestions/{kind}", user.Viewer, suggest)
	for _, a := range siteMap() {
		c.mount(a)
	}
	return c
}

// Routes lists the routes.
func (c *Console) Routes() []Route { return c.routes }

func (c *Console) handle(pattern string, role user.Role, handler func(*visit) error) {
	c.handleFor(api.Timeout, pattern, role, handler)
}

// handleFor adds a route with its own time limit. A route that names no role is for every user who has logged in.
func (c *Console) handleFor(timeout time.Duration, pattern string, role user.Role, handler func(*visit) error) {
	role = cmp.Or(role, user.Viewer)
	c.routes = append(c.routes, Route{Pattern: pattern, Role: role})
	c.mux.Handle(pattern, c.serve(role, timeout, handler))
}

// contentSecurityPolicy lets a page load nothing from other sites, and run no inline script or style.
// So if a user's text ever reached a page as markup, it could do no harm.
const contentSecurityPolicy = "default-src 'none'; style-src 'self'; script-src 'self'; connect-src 'self'; img-src 'self' data:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// ServeHTTP sets the security headers, and serves a page.
func (c *Console) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Security-Policy", contentSecurityPolicy)
	w.Header().Set("Referrer-Policy", "same-origin")
	w.Header().Set("Cache-Control", "no-store")
	if strings.HasPrefix(r.URL.Path, "/static/") {
		w.Header().Set("Cache-Control", "max-age=300")
	}
	c.mux.ServeHTTP(w, r)
}

func (c *Console) serve(role user.Role, timeout time.Duration, handler func(*visit) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		ctx := r.Context()
		if r.Method == http.MethodPost {
			// A second click makes the browser drop its first request, whose action must still finish.
			ctx = context.WithoutCancel(ctx)
		}
		ctx, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		v := &visit{Console: c, ctx: ctx, w: w, r: r, query: r.URL.Query()}
		v.chooseLanguage()
		if err := v.admit(role); err != nil {
			v.fail(err)
			return
		}
		v.extendDeadlines(timeout)
		if err := handler(v); err != nil {
			v.fail(err)
		}
	}
}

// checkText refuses what a database could not store or compare.
func checkText(values url.Values) error {
	for name, texts := range values {
		text := strings.Join(texts, " ")
		if !utf8.ValidString(text) || strings.ContainsRune(text, 0) {
			return fault.BadField(name, notText.With())
		}
	}
	return nil
}
