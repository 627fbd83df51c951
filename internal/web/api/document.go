package api

import (
	"bytes"
	"encoding/json"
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
		Title: "Zhangfang", SwaggerJSON: "/openapi.json", BasePath: "/docs/",
		SettingsUI: map[string]string{"docExpansion": `"none"`, "filter": "true", "tagsSorter": `"alpha"`},
	})
	s.mux.HandleFunc("GET /docs/", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", docsPolicy)
		page.ServeHTTP(w, r)
	})
}

// document is rendered when it is first asked for, by when every route has been mounted.
func document(render func() ([]byte, error)) http.HandlerFunc {
	rendered := sync.OnceValues(func() ([]byte, error) {
		text, err := render()
		// huma closes every object. A client that was generated from that would refuse an answer with a later release's field.
		return bytes.ReplaceAll(text, []byte(`"additionalProperties":false,`), nil), err
	})
	return func(w http.ResponseWriter, r *http.Request) {
		text, err := rendered()
		if err != nil {
			writeProblem(w, r, err)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(text) // the caller has gone
	}
}
