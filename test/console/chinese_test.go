package console_test

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/net/html"

	"github.com/zhangfang-ledger/zhangfang/internal/app/demo"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
)

var (
	// latinToken is a run that may be a word, or else an identifier such as buyer-101 or user:finance.
	latinToken  = regexp.MustCompile(`[\w.:/@#*=?&…•-]+`)
	englishWord = regexp.MustCompile(`^[A-Za-z][a-z_]+[.:]?$`)
)

// latinInChinese are the words that a Chinese page may have: products, and the names of the demo's users, application and merchant accounts.
var latinInChinese = []string{
	"English", "Zhangfang", "Webhook", "App", "Excel", "openid", "hledger", "xlsx", "zip", "gzip",
	"demo", "shop", "wechat", "alipay", "viewer", "operator", "finance", "administrator",
}

// english returns the English words of a page, each with the text around it. What is set as code is left out.
func (p page) english() map[string]string {
	found := map[string]string{}
	for n := range p.root.Descendants() {
		texts := []string{attribute(n, "placeholder"), attribute(n, "aria-label"), attribute(n, "data-optional")}
		if n.Type == html.TextNode && !isCode(n) {
			texts = append(texts, n.Data)
		}
		for _, text := range texts {
			for _, token := range latinToken.FindAllString(text, -1) {
				if englishWord.MatchString(token) && !slices.Contains(latinInChinese, strings.TrimRight(token, ".:")) {
					found[strings.TrimSpace(text)] = token
				}
			}
		}
	}
	return found
}

func isCode(n *html.Node) bool {
	if strings.Contains(n.Data, "&&") { // the hint that lists the variables of a risk rule's expression
		return true
	}
	for parent := range n.Ancestors() {
		classes := strings.Fields(attribute(parent, "class"))
		if parent.Data == "code" || parent.Data == "textarea" || slices.Contains(classes, "code") || slices.Contains(classes, "key") {
			return true
		}
	}
	return false
}

// testNoEnglish must run before other parts enter English of their own.
func testNoEnglish(t *testing.T, d demo.Demo) {
	if d.DB.Dialect() != db.SQLite {
		t.Skip("the words are the same on either database")
	}
	p := logInAs(t, d, user.Administrator)
	p.header.Set("Accept-Language", "zh-CN")
	reported := map[string]bool{}
	check := func(path string, shown page) {
		for text, word := range shown.english() {
			if !reported[word] {
				t.Errorf("%s has the English %q in %q", path, word, text)
			}
			reported[word] = true
		}
	}
	mistakes := 0
	for path, shown := range p.crawl("/") {
		check(path, shown)
		for _, input := range shown.all("input") {
			if !strings.Contains(path, "/do/") || attribute(input, "inputmode") != "decimal" {
				continue
			}
			refused := p.post(shown.dialog(formValues{attribute(input, "name"): "三"}))
			assert.Equal(t, http.StatusUnprocessableEntity, refused.status, path)
			assert.Regexp(t, `^「\p{Han}`, refused.alert(), "%s: a mistake begins with its field's label", path)
			check(path, refused)
			mistakes++
			break
		}
	}
	require.Greater(t, mistakes, 10)
	for _, path := range []string{"/nowhere", "/payments/1", "/payments?status=1", "/payments?from=1", "/payments?cursor=1", "/calendar?month=1"} {
		check(path, p.get(path))
	}
}
