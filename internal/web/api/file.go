package api

import (
	"cmp"
	"context"
	"io"
	"mime"
	"net/http"
	"path"
	"time"

	"github.com/danielgtaylor/huma/v2"
)

// FileTimeout bounds the sending, or the taking and checking, of a file, and other calls that may book a month's orders.
const FileTimeout = 30 * time.Minute

var fileTypes = map[string]string{
	".csv":     "text/csv; charset=utf-8",
	".xlsx":    "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
	".journal": "text/plain; charset=utf-8",
}

const anyFile = "application/octet-stream"

func binary() map[string]*huma.MediaType {
	return map[string]*huma.MediaType{anyFile: {Schema: &huma.Schema{Type: "string", Format: "binary"}}}
}

// file is an answer that is written as it is made.
type file struct {
	name  string
	write func(io.Writer) error
}

// download adds a route that answers with a file.
func download[In any](g routes, r route, handler func(context.Context, *In) (file, error)) {
	r.timeout, r.turn = FileTimeout, Downloading
	operation := g.operation(r)
	operation.Responses = map[string]*huma.Response{"200": {Description: "The file.", Content: binary()}}
	register(g.server.huma, operation, func(ctx context.Context, in *In) (*huma.StreamResponse, error) {
		f, err := handler(ctx, in)
		return &huma.StreamResponse{Body: func(huma.Context) { f.send(ctx) }}, err
	})
}

func (f file) send(ctx context.Context) {
	call := requestOf(ctx)
	if begun, err := SendFile(ctx, call, f.name, f.write); begun {
		call.failure = err
	} else {
		problemOf(ctx, http.StatusInternalServerError, "", err).write(call)
	}
}

// SendFile answers with a file, unless write fails before it has begun. After a later
// error it breaks the connection, so that part of a file cannot pass for the whole.
// The call must have its turn from [Downloading].
func SendFile(ctx context.Context, w http.ResponseWriter, name string, write func(io.Writer) error) (begun bool, err error) {
	if path.Ext(name) == ".xlsx" {
		if err := requestOf(ctx).turn.take(workbookTurns - 1); err != nil {
			return false, err
		}
	}
	out := &attachment{call: w, name: name}
	if err = write(out); err == nil {
		out.begin()
	} else if out.begun {
		_ = http.NewResponseController(w).SetWriteDeadline(time.Now()) // fails only if the connection is gone
	}
	return out.begun, err
}

type attachment struct {
	call  http.ResponseWriter
	name  string
	begun bool
}

func (a *attachment) begin() {
	if !a.begun {
		a.call.Header().Set("Content-Type", cmp.Or(fileTypes[path.Ext(a.name)], anyFile))
		a.call.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": a.name}))
	}
	a.begun = true
}

func (a *attachment) Write(p []byte) (int, error) {
	a.begin()
	return a.call.Write(p)
}
