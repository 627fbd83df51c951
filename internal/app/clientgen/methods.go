package main

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/zhangfang-ledger/zhangfang/internal/web/api"
)

const jsonType = "application/json"

// method is one route. All but its names are pieces of Go.
type method struct {
	Name, Doc, Verb, Path string
	Parameters, Arguments string
	Query                 *goStruct
	Body, Result          string
	Repeatable            string
	Seconds               int
	Iterator, Item        string // for a list with pages
}

func methodOf(verb, route string, op *openapi3.Operation) method {
	m := method{
		Name:       goName(op.OperationID),
		Verb:       verb,
		Parameters: "ctx context.Context",
		Arguments:  "ctx",
		Seconds:    int(api.Timeout / time.Second),
	}
	m.Doc = fmt.Sprintf("%s calls %s %s. %s.\n\n%s", m.Name, verb, route, op.Summary, op.Description)
	m.Repeatable = strconv.FormatBool(verb == http.MethodGet || op.Extensions["x-repeatable"] == true)
	if seconds, ok := op.Extensions["x-timeout-seconds"].(float64); ok {
		m.Seconds = int(seconds)
	}
	m.setPath(route, op)
	m.setQuery(op)
	m.setBody(op)
	m.setResult(op)
	if m.Repeatable == "false" {
		m.Doc = strings.TrimSpace(m.Doc) + "\n\nIt is not sent again after an unclear answer."
	}
	return m
}

func (m *method) addParameter(name, goType string) {
	m.Parameters += ", " + name + " " + goType
	m.Arguments += ", " + name
}

var pathParameter = regexp.MustCompile(`\{\w+\}`)

func (m *method) setPath(route string, op *openapi3.Operation) {
	m.Path = strings.TrimSuffix(pathParameter.ReplaceAllStringFunc(strconv.Quote(route), func(braced string) string {
		name := strings.Trim(braced, "{}")
		goType := typeOf(op.Parameters.GetByInAndName(openapi3.ParameterInPath, name).Schema)
		m.addParameter(name, goType)
		if goType == "int64" {
			return `" + strconv.FormatInt(` + name + `, 10) + "`
		}
		return `" + url.PathEscape(` + name + `) + "`
	}), ` + ""`)
}

func (m *method) setQuery(op *openapi3.Operation) {
	query := goStruct{Name: m.Name + "Query"}
	for _, ref := range op.Parameters {
		p := ref.Value
		if p.In != openapi3.ParameterInQuery {
			continue
		}
		f := field{Name: goName(p.Name), Doc: docOf(p.Schema.Value), Type: typeOf(p.Schema), Tag: fmt.Sprintf(`url:"%s,omitempty"`, p.Name)}
		if p.Required {
			f.Doc = "Required. " + strings.TrimSpace(f.Doc)
		}
		query.Fields = append(query.Fields, f)
	}
	if query.Fields != nil {
		query.Doc = fmt.Sprintf("%s is for [Client.%s]. An empty field is not sent, and so narrows nothing.", query.Name, m.Name)
		m.Query = &query
		m.addParameter("query", query.Name)
	}
}

func (m *method) setBody(op *openapi3.Operation) {
	if op.RequestBody == nil {
		return
	}
	content := op.RequestBody.Value.Content[jsonType]
	if content == nil {
		m.Body = "file: io.NewSectionReader(file, 0, size)"
		m.addParameter("file", "io.ReaderAt")
		m.addParameter("size", "int64")
		return
	}
	m.Body = "json: asJSON(body)"
	m.addParameter("body", typeOf(content.Schema))
	// A rule's reference is optional, and without one a second copy is a second rule.
	keyed := op.Responses.Status(http.StatusConflict) != nil
	if keyed && !slices.Contains(content.Schema.Value.Required, "reference") {
		m.Repeatable = `body.Reference != ""`
	}
}

func (m *method) setResult(op *openapi3.Operation) {
	content := cmp.Or(op.Responses.Status(http.StatusOK), op.Responses.Status(http.StatusCreated)).Value.Content[jsonType]
	if content == nil {
		m.Result = "io.ReadCloser"
		return
	}
	m.Result = typeOf(content.Schema)
	if isPage(content.Schema.Value) && op.Parameters.GetByInAndName(openapi3.ParameterInQuery, "cursor") != nil {
		m.Iterator = "All" + strings.TrimPrefix(m.Name, "List")
		m.Item = itemOf(content.Schema.Value)
	}
}
