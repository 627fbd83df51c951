package console_test

import (
	"bytes"
	"context"
	"io"
	"log/slog"
	"mime/multipart"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/net/html"

	"github.com/zhangfang-ledger/zhangfang/internal/app"
	"github.com/zhangfang-ledger/zhangfang/internal/app/demo"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db/dbtest"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
)

// TestConsole plays the demo once for each database, since that takes seconds. Its parts run in this order on the same books.
func TestConsole(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, location string) {
		d := serveDemo(t, location)
		for _, part := range []struct {
			name string
			test func(*testing.T, demo.Demo)
		}{
			{"the demo has a believable month", testDemo},
			{"the demo has an open debt on any day of the week", testDemoDebtStaysOpen},
			{"every route admits exactly its roles", testRoles},
			{"other sites are refused", testOtherSites},
			{"payout identifiers are masked", testMasks},
			{"nobody approves their own correction", testOwnApproval},
			{"a leader's money is changed by hand only with a second person", testSecondApproval},
			{"a proposal that no longer fits is not posted", testOvertakenProposal},
			{"an interrupted approval is finished, and posts once", testInterruptedApproval},
			{"a form sent many times acts once", testDoubleClick},
			{"bad input is explained and kept", testBadInput},
			{"an amount is never guessed", testAmountsAreNotGuessed},
			{"an unexpected payout needs what was expected, and a reason", testUnexpectedPayout},
			{"only finance exempts from risk rules", testAllowList},
			{"lists page, filter and export", testLists},
			{"in a browser", testInBrowser},
			{"every action works and is audited", testActions},
			{"an approver sees the gap, and a replaced bill is put back", testGapAndReplacedBill},
			{"a changed rule keeps its future start", testScheduledRule},
			{"a new application takes nothing over", testNewApplicationTakesNothingOver},
			{"a record of another application is found", testOtherApplication},
			{"every page opens, and markup stays text", testEveryPage},
		} {
			t.Run(part.name, func(t *testing.T) { part.test(t, d) })
		}
		findings, err := app.Verify(t.Context(), d.DB)
		require.NoError(t, err)
		for _, f := range findings {
			require.Empty(t, f.Breaches, f.Invariant)
		}
	})
}

func serveDemo(t *testing.T, location string) demo.Demo {
	ctx, stop := context.WithCancel(context.WithoutCancel(t.Context()))
	ready, ended := make(chan demo.Demo, 1), make(chan error, 1)
	log := slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn}))
	go func() { ended <- demo.Serve(ctx, location, "127.0.0.1:0", log, func(d demo.Demo) { ready <- d }) }()
	select {
	case err := <-ended:
		stop()
		require.FailNow(t, "the demo ended", "%v", err)
		panic(err)
	case d := <-ready:
		t.Cleanup(func() {
			stop()
			assert.NoError(t, <-ended)
		})
		return d
	}
}

// one returns the first value of a query on the demo's books.
func one[T any](t *testing.T, d demo.Demo, query string, args ...any) T {
	t.Helper()
	value, err := db.One[T](t.Context(), d.DB, query, args...)
	require.NoError(t, err, query)
	return value
}

// person is a browser without scripts, which follows no redirect by itself.
type person struct {
	t      *testing.T
	site   string
	client *http.Client
	header http.Header
}

func stranger(t *testing.T, d demo.Demo) *person {
	jar, err := cookiejar.New(nil)
	require.NoError(t, err)
	client := &http.Client{Jar: jar, Transport: &http.Transport{}, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	t.Cleanup(client.CloseIdleConnections)
	return &person{t, d.URL(), client, http.Header{}}
}

func as(t *testing.T, d demo.Demo, role user.Role) *person {
	return logIn(t, d, string(role), d.Password)
}

func logIn(t *testing.T, d demo.Demo, name, password string) *person {
	p := stranger(t, d)
	require.Equal(t, "/", p.post("/login", entry{"name": name, "password": password}).location())
	return p
}

type page struct {
	status int
	header http.Header
	body   string
	root   *html.Node
}

func (p page) location() string { return p.header.Get("Location") }

func (p *person) send(method, path, contentType string, body io.Reader) page {
	request, err := http.NewRequestWithContext(p.t.Context(), method, p.site+path, body)
	if !assert.NoError(p.t, err) {
		return page{}
	}
	request.Header = p.header.Clone()
	request.Header.Set("Content-Type", contentType)
	response, err := p.client.Do(request)
	if !assert.NoError(p.t, err) {
		return page{}
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	assert.NoError(p.t, err)
	root, err := html.Parse(bytes.NewReader(text))
	assert.NoError(p.t, err)
	return page{response.StatusCode, response.Header, string(text), root}
}

func (p *person) get(path string) page { return p.send(http.MethodGet, path, "", nil) }

func (p *person) open(path string) page {
	p.t.Helper()
	got := p.get(path)
	require.Equal(p.t, http.StatusOK, got.status, "%s: %s", path, got.text("main"))
	return got
}

// entry is what is typed into a form. The value of "file" is a file's content.
type entry map[string]string

func (p *person) post(path string, values entry) page {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	for name, value := range values {
		create := form.CreateFormField
		if name == "file" {
			create = func(name string) (io.Writer, error) { return form.CreateFormFile(name, "upload.csv") }
		}
		part, _ := create(name)
		_, _ = io.WriteString(part, value)
	}
	_ = form.Close()
	return p.send(http.MethodPost, path, form.FormDataContentType(), &body)
}

// dialog returns where a page's form goes, and what it would send as it stands with some things entered.
func (p page) dialog(entered entry) (address string, values entry) {
	values = entry{"step": "confirm"}
	for _, form := range p.all("form") {
		if !strings.Contains(attribute(form, "class"), "dialog") {
			continue
		}
		address = attribute(form, "action")
		for n := range form.Descendants() {
			switch name := attribute(n, "name"); {
			case n.Data == "input" && attribute(n, "type") != "file" && (attribute(n, "type") != "checkbox" || has(n, "checked")):
				values[name] = attribute(n, "value")
			case n.Data == "textarea":
				values[name] = textOf(n)
			case n.Data == "option" && (n.PrevSibling == nil || has(n, "selected")):
				values[attribute(n.Parent, "name")] = attribute(n, "value")
			}
		}
	}
	for name, value := range entered {
		values[name] = value
	}
	return address, values
}

// submit opens an action's form, fills it in and confirms it.
func (p *person) submit(path string, entered entry) page {
	p.t.Helper()
	return p.post(p.open(path).dialog(entered))
}

// do is submit for an action that must succeed, and returns the page that follows.
func (p *person) do(path string, entered entry) page {
	p.t.Helper()
	answer := p.submit(path, entered)
	if answer.status == http.StatusOK && strings.Contains(answer.body, `class="secret"`) {
		return answer
	}
	require.Equal(p.t, http.StatusSeeOther, answer.status, "%s: %s", path, answer.alert())
	return p.open(answer.location())
}

func acting(register, action string, keys ...string) string {
	return "/" + register + "/do/" + action + "?" + url.Values{"id": keys}.Encode()
}

func (p page) all(element string) (found []*html.Node) {
	for n := range p.root.Descendants() {
		if n.Type == html.ElementNode && n.Data == element {
			found = append(found, n)
		}
	}
	return found
}

func (p page) text(element string) string {
	var texts []string
	for _, n := range p.all(element) {
		texts = append(texts, textOf(n))
	}
	return strings.Join(texts, "\n")
}

// marked returns the text of the first element that has an attribute's value.
func (p page) marked(name, value string) string {
	for n := range p.root.Descendants() {
		if attribute(n, name) == value {
			return textOf(n)
		}
	}
	return ""
}

func (p page) alert() string { return p.marked("role", "alert") }

func textOf(n *html.Node) string {
	var texts []string
	for d := range n.Descendants() {
		if d.Type == html.TextNode && strings.TrimSpace(d.Data) != "" {
			texts = append(texts, strings.TrimSpace(d.Data))
		}
	}
	return strings.Join(texts, " ")
}

func attribute(n *html.Node, name string) string {
	if i := slices.IndexFunc(n.Attr, func(a html.Attribute) bool { return a.Key == name }); i >= 0 {
		return n.Attr[i].Val
	}
	return ""
}

func has(n *html.Node, name string) bool {
	return slices.ContainsFunc(n.Attr, func(a html.Attribute) bool { return a.Key == name })
}
