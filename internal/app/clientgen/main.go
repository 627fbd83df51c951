// Command clientgen writes the Go client's types and methods from the service's OpenAPI document.
//
// It stands in for a general generator because those know nothing of which calls may be repeated, or of how lists are paged.
package main

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"go/format"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"text/template"

	"github.com/zhangfang-ledger/zhangfang/internal/app"
	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
)

//go:embed client.tmpl
var source string

var templates = template.Must(template.New("").Funcs(template.FuncMap{"comment": comment}).Parse(source))

var files = []string{"types.gen.go", "routes.gen.go"}

func main() {
	if err := write(context.Background()); err != nil {
		fmt.Fprintln(os.Stderr, "clientgen:", err)
		os.Exit(1)
	}
}

func write(ctx context.Context) error {
	document, err := currentDocument(ctx)
	if err != nil {
		return fmt.Errorf("get the OpenAPI document: %w", err)
	}
	p, err := readDocument(document)
	if err != nil {
		return fmt.Errorf("read the OpenAPI document: %w", err)
	}
	for _, name := range files {
		code, err := render(name, p)
		if err != nil {
			return fmt.Errorf("render %s: %w", name, err)
		}
		if err := os.WriteFile(name, code, 0o644); err != nil {
			return err
		}
	}
	return nil
}

// currentDocument asks a sandbox, which has every route.
func currentDocument(ctx context.Context) (_ []byte, err error) {
	folder, err := os.MkdirTemp("", "clientgen")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(folder)
	service, err := app.Open(ctx, app.Options{
		Database: filepath.Join(folder, "books.db"),
		Listen:   "127.0.0.1:0",
		Sandbox:  true,
		Clock:    clock.Wall{},
		Log:      slog.New(slog.DiscardHandler),
	})
	if err != nil {
		return nil, fmt.Errorf("start a sandbox: %w", err)
	}
	defer func() { err = errors.Join(err, service.Close()) }()
	answer := httptest.NewRecorder()
	service.Handler().ServeHTTP(answer, httptest.NewRequestWithContext(ctx, http.MethodGet, "/openapi-3.0.json", nil))
	return answer.Body.Bytes(), nil
}

func render(name string, p goPackage) ([]byte, error) {
	var code strings.Builder
	if err := templates.ExecuteTemplate(&code, name, p); err != nil {
		return nil, err
	}
	return format.Source([]byte(code.String()))
}

// comment gives text as lines of a comment, and nothing for none.
func comment(text string) (lines string) {
	for line := range strings.Lines(strings.TrimSpace(text)) {
		lines += "// " + strings.TrimSpace(line) + "\n"
	}
	return lines
}
