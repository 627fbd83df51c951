package api

import (
	"context"
	"errors"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"os"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
)

// Upload is the part of a route's input that reads a file as it arrives: the body itself, or the one file of a multipart form.
type Upload struct {
	name    string // empty unless the file came in a form
	content io.Reader
	form    *multipart.Reader // until its end has been seen
	failure error             // what was wrong with the request, and not with the file's content
}

type uploadInput[In any] interface {
	*In
	refusal(context.Context) error
}

// upload adds a route whose input embeds an Upload. It answers 201 for a new file, and 200 for one that it has had.
// The handler must read the file to its end before it changes anything.
func upload[In, Out any, P uploadInput[In]](g routeGroup, r route, handler func(context.Context, *In) (idempotency.Written[Out], error)) {
	r.timeout = FileTimeout
	if r.takeFileSlot == nil {
		r.takeFileSlot = Uploading
	}
	operation := createOperation[Out](g, r)
	register(g.server.huma, operation, func(ctx context.Context, in *In) (*answer[Out], error) {
		written, err := handler(ctx, in)
		if refusal := P(in).refusal(ctx); refusal != nil {
			return nil, refusal
		}
		if err != nil {
			return nil, err
		}
		return &answer[Out]{Status: writtenStatus(written.Replay), Body: written.Record}, nil
	})
	g.server.huma.OpenAPI().Paths[operation.Path].Post.RequestBody = &huma.RequestBody{Required: true, Content: binary()}
}

// Resolve implements huma.Resolver.
func (u *Upload) Resolve(call huma.Context) []error {
	_ = call.SetReadDeadline(time.Now().Add(FileTimeout)) // fails only where there is no deadline
	u.content = http.MaxBytesReader(nil, io.NopCloser(call.BodyReader()), call.Operation().MaxBodyBytes)
	kind, parameters, _ := mime.ParseMediaType(call.Header("Content-Type"))
	if kind != "multipart/form-data" || parameters["boundary"] == "" {
		return nil
	}
	u.form = multipart.NewReader(u.content, parameters["boundary"])
	part, err := u.nextFile()
	if err != nil {
		return []error{&huma.ErrorDetail{Location: "body", Message: badValue{why: notFile.With()}.Error()}}
	}
	u.name = part.FileName()
	u.content = part
	return nil
}

// nextFile skips to the form's next file. At the end of the form it returns io.EOF itself, so it wraps no error.
func (u *Upload) nextFile() (*multipart.Part, error) {
	for {
		part, err := u.form.NextPart()
		if err != nil {
			return nil, err
		}
		if part.FileName() != "" {
			return part, nil
		}
	}
}

// errUnread stops a handler that is reading the file; the method refusal then gives the cause.
// It wraps nothing, so that no reader can mistake it for io.EOF.
var errUnread = errors.New("the request cannot be read")

// Read gives the file. It ends in an error if the form has another, which would otherwise be dropped unseen.
func (u *Upload) Read(p []byte) (int, error) {
	if u.failure != nil {
		return 0, errUnread
	}
	n, err := u.content.Read(p)
	fileEnded := errors.Is(err, io.EOF)
	if fileEnded && u.form != nil {
		err = u.finishForm()
	}
	switch err { //nolint:errorlint // a form that is cut off after its file wraps io.EOF, and must not count as complete
	case nil, io.EOF:
		return n, err
	default:
		u.failure = err
		return n, errUnread
	}
}

// finishForm reads what follows the file in a form. It returns io.EOF if the form ends as it should.
func (u *Upload) finishForm() error {
	_, err := u.nextFile()
	u.form = nil
	if err != nil {
		return err
	}
	return secondFile.With().Err()
}

// refusal returns the answer to a request whose body could not be read, or nil.
func (u *Upload) refusal(ctx context.Context) error {
	if large, ok := errors.AsType[*http.MaxBytesError](u.failure); ok {
		return statusProblem(ctx, http.StatusRequestEntityTooLarge, bodyOverLimit.With(reason.Count(large.Limit)))
	}
	if errors.Is(u.failure, os.ErrDeadlineExceeded) {
		return statusProblem(ctx, http.StatusRequestTimeout, bodyTooSlow.With())
	}
	if u.failure != nil {
		return fault.BadField("body", unreadable.With(reason.Of(u.failure)))
	}
	return nil
}
