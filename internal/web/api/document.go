package api

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"sync"

	"github.com/swaggest/swgui"
	"github.com/swaggest/swgui/v5emb"
)

const description = `Amounts are integer fen, and times RFC 3339. A request with an unknown field is refused, and later releases may add
fields and statuses to answers.

A write's ` + "`reference`" + ` is your own number for it, and its idempotency key. The first success answers 201.
The same request again answers 200 with the same record. The same reference with another payload answers 409.
A refusal answers 422, changes nothing and leaves the reference free.
After a time-out, a 429 or a 5xx, send the same request again. That is safe for every operation with ` + "`x-repeatable`."

// docsPolicy lets the page reach nothing but this service.
const docsPolicy = "default-src 'self' 'unsafe-inline' data:; frame-ancestors 'none'"

func (s *Server) documentRoutes() {
	s.mux.Handle("GET /openapi.json", document(func() ([]byte, error) { return json.Marshal(s.huma.OpenAPI()) }))
	s.mux.Handle("GET /openapi-3.0.json", document(s.huma.OpenAPI().Downgrade))

	page := v5emb.NewHandlerWithConfig(swgui.Config{
		Title:       "Zhangfang",
		SwaggerJSON: "/openapi.json",
		BasePath:    "/docs/",
		SettingsUI:  map[string]string{"docExpansion": `"none"`, "filter": "true", "tagsSorter": `"alpha"`},
	})
	s.mux.HandleFunc("GET /docs/", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", docsPolicy)
		page.ServeHTTP(w, r)
	})
}

// document serves an OpenAPI document. It renders it at the first request, because by then every route has been mounted.
func document(render func() ([]byte, error)) http.HandlerFunc {
	rendered := sync.OnceValues(func() ([]byte, error) {
		text, err := render()
		if err != nil {
			return nil, fmt.Errorf("render the OpenAPI document: %w", err)
		}
		// huma forbids unknown fields in every object. A client generated from that would refuse a field that a later release adds.
		return bytes.ReplaceAll(text, []byte(`"additionalProperties":false,`), nil), nil
	})
	return func(w http.ResponseWriter, r *http.Request) {
		text, err := rendered()
		if err != nil {
			writeProblem(w, r, err)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(text) // it fails only if the caller has gone
	}
}
