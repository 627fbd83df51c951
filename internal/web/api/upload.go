package api

import (
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"os"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
)

// Upload is the part of a route's input that reads a file as it arrives: the body itself, or the one file of a multipart form.
type Upload struct {
	name    string
	content io.Reader
	form    *multipart.Reader // until its end has been seen
	failure error             // what was wrong with the request, as against the file
}

type uploadInput[In any] interface {
	*In
	refusal(context.Context) error
}

// upload adds a route whose input embeds an Upload. It answers 201 for a new file, and 200 for one that it has had.
// The handler must read the file to its end before it changes anything.
func upload[In, Out any, P uploadInput[In]](g routes, r route, handler func(context.Context, *In) (idempotency.Written[Out], error)) {
	r.timeout, r.turn = FileTimeout, Uploading
	operation := creating[Out](g, r)
	register(g.server.huma, operation, func(ctx context.Context, in *In) (*answer[Out], error) {
		written, err := handler(ctx, in)
		if refusal := P(in).refusal(ctx); refusal != nil {
			return nil, refusal
		}
		return &answer[Out]{writtenStatus(written.Replay), written.Record}, err
	})
	g.server.huma.OpenAPI().Paths[operation.Path].Post.RequestBody = &huma.RequestBody{Required: true, Content: binary()}
}

// Resolve implements huma.Resolver.
func (u *Upload) Resolve(call huma.Context) []error {
	_ = call.SetReadDeadline(time.Now().Add(FileTimeout)) // fails only where there is no deadline
	u.name, u.content = "the file", http.MaxBytesReader(nil, io.NopCloser(call.BodyReader()), call.Operation().MaxBodyBytes)
	kind, parameters, _ := mime.ParseMediaType(call.Header("Content-Type"))
	if kind != "multipart/form-data" || parameters["boundary"] == "" {
		return nil
	}
	u.form = multipart.NewReader(u.content, parameters["boundary"])
	part, err := u.nextFile()
	if err != nil {
		return []error{&huma.ErrorDetail{Location: "body", Message: "must be the file itself, or a form that holds it"}}
	}
	u.name, u.content = part.FileName(), part
	return nil
}

func (u *Upload) nextFile() (*multipart.Part, error) {
	for {
		if part, err := u.form.NextPart(); err != nil || part.FileName() != "" {
			return part, err
		}
	}
}

// errUnread stops a handler's reading; refusal has the cause. It wraps nothing, so that none can take it for io.EOF.
var errUnread = errors.New("the request cannot be read")

// Read gives the file. It ends in an error if the form has another, which would otherwise be dropped unseen.
func (u *Upload) Read(p []byte) (int, error) {
	if u.failure != nil {
		return 0, errUnread
	}
	n, err := u.content.Read(p)
	if errors.Is(err, io.EOF) && u.form != nil {
		if _, err = u.nextFile(); err == nil {
			err = errors.New("a form may hold only one file")
		}
		u.form = nil
	}
	if err == nil || err == io.EOF { //nolint:errorlint // a form that is cut off after its file wraps io.EOF
		return n, err
	}
	u.failure = err
	return n, errUnread
}

func (u *Upload) refusal(ctx context.Context) error {
	if large, ok := errors.AsType[*http.MaxBytesError](u.failure); ok {
		return problemOf(ctx, http.StatusRequestEntityTooLarge, fmt.Sprintf("the body may have %d bytes", large.Limit))
	}
	if errors.Is(u.failure, os.ErrDeadlineExceeded) {
		return problemOf(ctx, http.StatusRequestTimeout, "the body came too slowly")
	}
	if u.failure != nil {
		return fault.BadField("body", "cannot be read: %v", u.failure)
	}
	return nil
}
