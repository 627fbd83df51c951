// Package earnings serves 我的收益, the page on which a leader or promoter sees their own money, and works out what it says first.
//
// The page is read-only and in Chinese. It is one document at one path, with no cookie, script, frame or other file,
// so a proxy can publish it without the console, and a mini-program's web view can show it.
//
// Templates are given only the types of view.go, and never a record. So a buyer's data or a note of staff's cannot slip into a page.
package earnings

//go:generate go tool templ generate

import (
	"bytes"
	"context"
	"crypto/sha256"
	_ "embed" // for the style sheet
	"encoding/base64"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/a-h/templ"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/web"
)

const (
	pageSize = 20
	timeout  = 15 * time.Second
)

//go:embed style.css
var style string

// contentSecurityPolicy allows the page's own style and nothing else. It may be framed: it has nothing that a click could do.
var contentSecurityPolicy = "default-src 'none'; style-src 'sha256-" + digest(style) + "'; img-src data:; form-action 'none'; base-uri 'none'"

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return base64.StdEncoding.EncodeToString(sum[:])
}

// Handler serves the page.
type Handler struct{ web.Services }

// visit is one request with a good link.
type visit struct {
	web.Services
	ctx   context.Context
	query url.Values
	now   time.Time
}

// ServeHTTP answers with a whole page, whatever goes wrong.
func (h Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Security-Policy", contentSecurityPolicy)
	w.Header().Set("Referrer-Policy", "no-referrer")
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Robots-Tag", "noindex")
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		w.Header().Set("Allow", "GET, HEAD")
		h.send(w, r, http.StatusMethodNotAllowed, expiredPage())
		return
	}
	query := r.URL.Query()
	earner, live := h.Links.Check(query.Get(web.TokenParameter))
	if !live || r.URL.Path != web.EarningsPath {
		h.send(w, r, http.StatusForbidden, expiredPage())
		return
	}

	ctx, cancel := context.WithTimeout(r.Context(), timeout)
	defer cancel()
	v := &visit{Services: h.Services, ctx: ctx, query: query, now: h.DB.Clock().Now()}
	shown, err := v.pageOf(earner)
	switch {
	case err == nil:
		h.send(w, r, http.StatusOK, earningsPage(shown))
	case fault.Code(err) == "invalid_request", fault.Code(err) == "not_found": // the rest of the address was altered
		h.send(w, r, http.StatusForbidden, expiredPage())
	default:
		if r.Context().Err() == nil {
			h.Log.Error("the earnings page failed", "earner", earner.Number, "error", err)
		}
		h.send(w, r, http.StatusServiceUnavailable, unavailablePage())
	}
}

func (h Handler) send(w http.ResponseWriter, r *http.Request, status int, page templ.Component) {
	var text bytes.Buffer
	if err := page.Render(context.WithoutCancel(r.Context()), &text); err != nil {
		h.Log.Error("the earnings page could not be rendered", "error", err)
		w.WriteHeader(http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = text.WriteTo(w) // it fails only if the browser has gone
}

func (v *visit) pageOf(earner web.Earner) (page, error) {
	if idempotency.Promoters.Has(earner.Number) {
		return v.promoterPage(earner)
	}
	return v.leaderPage(earner)
}

// parameter returns a parameter of the query, without what a database could not compare.
func (v *visit) parameter(name string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(v.query.Get(name), string(utf8.RuneError)), "\x00", string(utf8.RuneError))
}

// href leads to a tab, with filters as names and values. It is relative, so it holds under any address that a proxy gives the page.
func (v *visit) href(tab string, filters ...string) string {
	query := url.Values{web.TokenParameter: {v.query.Get(web.TokenParameter)}}
	if tab != overviewTab {
		query.Set("tab", tab)
	}
	for i := 0; i < len(filters); i += 2 {
		query.Set(filters[i], filters[i+1])
	}
	return "?" + query.Encode()
}

func (v *visit) paging() db.Paging { return db.Paging{Limit: pageSize, Cursor: v.parameter("cursor")} }

// nextPage leads to the page of this list that a cursor begins. It is empty if the cursor is.
func (v *visit) nextPage(cursor string) string {
	if cursor == "" {
		return ""
	}
	query := maps.Clone(v.query)
	query.Set("cursor", cursor)
	return "?" + query.Encode()
}
