package harness

import (
	"bytes"
	"net/http"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"
	"golang.org/x/net/html"

	"github.com/zhangfang-ledger/zhangfang/internal/web"
)

// EarningsPage is a page of 我的收益.
type EarningsPage struct {
	Response
	URL  string
	Text string // what a reader sees, with one space between elements

	service *Service
	links   []*html.Node
}

// EarningsLink asks for a link to the page of the leader or promoter at a path.
func (s *Service) EarningsLink(path string) web.EarningsLink {
	s.T.Helper()
	return Decode[web.EarningsLink](s.Post(path+"/links", nil), http.StatusOK)
}

// OpenEarnings opens a link as a phone does, with no key and no cookie.
func (s *Service) OpenEarnings(address string) EarningsPage {
	s.T.Helper()
	request, err := http.NewRequestWithContext(s.T.Context(), http.MethodGet, address, http.NoBody)
	require.NoError(s.T, err)
	p := EarningsPage{Response: s.Send(request), URL: address, service: s}
	root, err := html.Parse(bytes.NewReader(p.Body))
	require.NoError(s.T, err)
	for n := range root.Descendants() {
		if n.Type != html.ElementNode {
			continue
		}
		switch n.Data {
		case "body":
			p.Text = visibleText(n)
		case "a":
			p.links = append(p.links, n)
		}
	}
	return p
}

func visibleText(element *html.Node) string {
	var words []string
	for n := range element.Descendants() {
		if n.Type == html.TextNode {
			words = append(words, strings.Fields(n.Data)...)
		}
	}
	return strings.Join(words, " ")
}

// Shows requires that the page opened, and has these texts.
func (p EarningsPage) Shows(texts ...string) {
	p.T.Helper()
	require.Equal(p.T, http.StatusOK, p.Status, p.Text)
	for _, text := range texts {
		require.Contains(p.T, p.Text, text)
	}
}

// Follow opens the first link that has a text.
func (p EarningsPage) Follow(text string) EarningsPage {
	p.T.Helper()
	i := slices.IndexFunc(p.links, func(a *html.Node) bool { return strings.Contains(visibleText(a), text) })
	require.NotEqual(p.T, -1, i, "no link says %s: %s", text, p.Text)
	return p.service.OpenEarnings(p.target(p.links[i]))
}

func (p EarningsPage) target(a *html.Node) string {
	path, _, _ := strings.Cut(p.URL, "?")
	return path + a.Attr[slices.IndexFunc(a.Attr, func(attribute html.Attribute) bool { return attribute.Key == "href" })].Val
}

// Crawl opens every page that can be reached from this one.
func (p EarningsPage) Crawl() []EarningsPage {
	p.T.Helper()
	all := []EarningsPage{p}
	for i := 0; i < len(all); i++ {
		all[i].Shows()
		for _, a := range all[i].links {
			address := all[i].target(a)
			if !slices.ContainsFunc(all, func(seen EarningsPage) bool { return seen.URL == address }) {
				all = append(all, p.service.OpenEarnings(address))
			}
		}
	}
	return all
}
