// Package console serves the pages on which finance and operations staff work. Like the API, it decides nothing about money.
//
// Most pages come from a register, which describes one type of record once: its list, filters,
// export, page and actions follow from that. Every route states the role that it needs.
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

	TrustedProxies []netip.Prefix // besides loopback, whose X-Forwarded-For is believed
}

// Console is the handler of every page.
type Console struct {
	Options
	mux    *http.ServeMux
	origin *http.CrossOriginProtection
	routes []Route
	areas  []area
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
	c := &Console{Options: o, mux: http.NewServeMux(), origin: http.NewCrossOriginProtection()}
	c.mux.Handle("GET /static/{file}", http.FileServerFS(static))
	c.mux.Handle("/", c.serve(user.Viewer, api.Timeout, func(v *visit) error { return fault.Missing("page", v.r.URL.Path) }))
	c.handle("GET /login", Anyone, showLogin)
	c.handle("POST /login", Anyone, logIn)
	c.handle("POST /logout", user.Viewer, logOut)
	c.handle("GET /search", user.Viewer, search)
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

func (c *Console) handleFor(timeout time.Duration, pattern string, role user.Role, handler func(*visit) error) {
	role = cmp.Or(role, user.Viewer)
	c.routes = append(c.routes, Route{pattern, role})
	c.mux.Handle(pattern, c.serve(role, timeout, handler))
}

// policy allows nothing from elsewhere and nothing inline, so markup that slipped through could do nothing.
const policy = "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self' data:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

func (c *Console) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Security-Policy", policy)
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
		if r.Method == http.MethodPost { // a second click makes the browser hang up on the first, which must still finish
			ctx = context.WithoutCancel(ctx)
		}
		ctx, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		v := &visit{Console: c, ctx: ctx, w: w, r: r, query: r.URL.Query()}
		v.chooseLanguage()
		err := v.admit(role)
		if err == nil {
			v.allow(timeout)
			err = handler(v)
		}
		if err != nil {
			v.fail(err)
		}
	}
}

// checkText refuses what a database could not store or compare.
func checkText(values url.Values) error {
	for name, texts := range values {
		if text := strings.Join(texts, " "); !utf8.ValidString(text) || strings.ContainsRune(text, 0) {
			return fault.BadField(name, "must be UTF-8 text")
		}
	}
	return nil
}
