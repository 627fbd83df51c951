package console_test

import (
	"net/http"
	"slices"
	"strings"

	"golang.org/x/net/html"
)

// page is an answer of the console, with its HTML parsed.
type page struct {
	status int
	header http.Header
	body   string
	root   *html.Node
}

func (p page) location() string { return p.header.Get("Location") }

// dialog returns where a page's form goes, and what it would send as it stands with some things entered.
func (p page) dialog(entered formValues) (address string, values formValues) {
	values = formValues{"step": "confirm"}
	for _, form := range p.all("form") {
		if !strings.Contains(attribute(form, "class"), "dialog") {
			continue
		}
		address = attribute(form, "action")
		for n := range form.Descendants() {
			name := attribute(n, "name")
			switch {
			case n.Data == "input" && sendsValue(n):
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

// sendsValue reports whether a browser would send an input's value as it stands.
func sendsValue(input *html.Node) bool {
	switch attribute(input, "type") {
	case "file":
		return false
	case "checkbox", "radio":
		return has(input, "checked")
	default:
		return true
	}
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
