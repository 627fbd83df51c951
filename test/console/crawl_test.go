package console_test

import (
	"iter"
	"net/http"
	"regexp"
	"strings"

	"github.com/stretchr/testify/assert"
)

// shape matches the parts of a link that differ between records of one kind, such as numbers and days.
var shape = regexp.MustCompile(`\b([A-Z]{2})[0-9A-Z]{24}\b|(cursor|back|to|from|month)=[^&]*|\d{4}-\d\d(-\d\d)?|\.evt\w+|(q=)[\w-]*\d{6}[\w-]*`)

// crawl follows links, and yields one page of each shape with its address. Every link must open.
func (p *visitor) crawl(queue ...string) iter.Seq2[string, page] {
	return func(yield func(string, page) bool) {
		seen := map[string]bool{}
		for ; len(queue) > 0; queue = queue[1:] {
			shown := p.get(queue[0])
			if shown.status == http.StatusSeeOther {
				shown = p.get(shown.location())
			}
			if !assert.Equal(p.t, http.StatusOK, shown.status, "%s: %s", queue[0], shown.text("main")) {
				continue
			}
			if !strings.HasPrefix(shown.header.Get("Content-Type"), "text/html") {
				continue
			}
			if !yield(queue[0], shown) {
				return
			}
			for _, a := range shown.all("a") {
				href := attribute(a, "href")
				kind := shape.ReplaceAllString(href, "$1$2$4")
				changesPreference := strings.Contains(href, "lang=") || strings.Contains(href, "annex")
				if !seen[kind] && strings.HasPrefix(href, "/") && !changesPreference {
					seen[kind] = true
					queue = append(queue, href)
				}
			}
		}
		assert.Greater(p.t, len(seen), 150)
	}
}
