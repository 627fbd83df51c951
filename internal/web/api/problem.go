package api

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
)

const problemType = "application/problem+json"

// Problem is an error as RFC 9457 lays it out.
type Problem struct {
	Status int    `json:"status" example:"422"`
	Title  string `json:"title" example:"Unprocessable Entity"`
	Code   string `json:"code" doc:"Stable; branch on this." example:"insufficient_funds"`
	Detail string `json:"detail" doc:"For people, in Chinese if Accept-Language asks for it; the wording may change." example:"account AC7K3M9QW2XH5T8B4NRD6VYE0F has ¥1.00 available, and ¥32.00 is needed"`
	Field  string `json:"field,omitempty" doc:"The field at fault." example:"amount"`
	fault.Figures
	Errors    []FieldProblem `json:"errors,omitempty" doc:"Every malformed field, when the request does not fit its schema."`
	RequestID string         `json:"request_id,omitempty" doc:"Finds the call in the service's log."`
}

// FieldProblem is what is wrong with one field.
type FieldProblem struct {
	Field  string `json:"field" example:"amount"`
	Detail string `json:"detail" example:"must be an integer"`
}

// Error implements error.
func (p *Problem) Error() string { return p.Detail }

// GetStatus implements huma.StatusError.
func (p *Problem) GetStatus() int { return p.Status }

// ContentType implements huma.ContentTypeFilter.
func (p *Problem) ContentType(string) string { return problemType }

var kindStatuses = map[fault.Kind]int{
	fault.Invalid:         http.StatusUnprocessableEntity,
	fault.Refused:         http.StatusUnprocessableEntity,
	fault.NotFound:        http.StatusNotFound,
	fault.Conflict:        http.StatusConflict,
	fault.Unauthenticated: http.StatusUnauthorized,
	fault.Forbidden:       http.StatusForbidden,
	fault.Throttled:       http.StatusTooManyRequests,
	fault.Unavailable:     http.StatusServiceUnavailable,
}

var statusCodes = map[int]string{
	http.StatusNotFound:              "not_found",
	http.StatusMethodNotAllowed:      "method_not_allowed",
	http.StatusRequestTimeout:        "request_timeout",
	http.StatusRequestEntityTooLarge: "body_too_large",
	http.StatusUnsupportedMediaType:  "unsupported_media_type",
}

// problemOf is the one place where errors become answers. huma calls it with
// status 500 for a handler's error, and with a 4xx for its own findings.
func problemOf(ctx context.Context, status int, message string, errs ...error) *Problem {
	call := requestOf(ctx)
	err := errors.Join(errs...)
	coded := fault.From(err)
	switch {
	case coded != nil:
		return call.answerWith(call.codedProblem(coded))
	case status < http.StatusInternalServerError:
		return requestProblem(ctx, status, message, errs)
	case db.Unavailable(err):
		call.failure = err
		return call.answerWith(call.newProblem(http.StatusServiceUnavailable, "unavailable", databaseSlow.With()))
	default:
		call.failure = err
		return call.answerWith(call.newProblem(status, "internal", internalError.With()))
	}
}

// statusProblem answers with a problem whose code follows from its status.
func statusProblem(ctx context.Context, status int, why reason.Reason) *Problem {
	call := requestOf(ctx)
	return call.answerWith(call.newProblem(status, cmp.Or(statusCodes[status], "invalid_request"), why))
}

// newProblem words a problem in the caller's language.
func (r *request) newProblem(status int, code string, why reason.Reason) *Problem {
	return &Problem{Status: status, Title: http.StatusText(status), Code: code, Detail: why.In(r.language(reason.English))}
}

func (r *request) codedProblem(e *fault.Error) *Problem {
	p := r.newProblem(StatusOf(e), e.Code, e.Reason)
	p.Field = e.Field
	p.Figures = e.Figures
	return p
}

// answerWith makes p the answer to the whole call, and notes it for the log.
func (r *request) answerWith(p *Problem) *Problem {
	r.code = p.Code
	p.RequestID = r.id
	if r.ResponseWriter != nil { // there is none when huma only wants the schema of a problem
		setProblemHeaders(r.Header(), p.Status)
	}
	return p
}

func setProblemHeaders(header http.Header, status int) {
	header.Set("Vary", "Accept-Language")
	switch status {
	case http.StatusUnauthorized:
		header.Set("WWW-Authenticate", "Bearer")
	case http.StatusServiceUnavailable, http.StatusTooManyRequests:
		header.Set("Retry-After", "1")
	}
}

const maxFieldProblems = 20

// requestProblem words what huma found wrong with a request, before any handler ran.
func requestProblem(ctx context.Context, status int, message string, errs []error) *Problem {
	var findings []finding
	for _, err := range errs {
		if detail, ok := errors.AsType[*huma.ErrorDetail](err); ok {
			findings = append(findings, findingOf(detail, asSent))
		}
	}
	if status == http.StatusUnsupportedMediaType || len(findings) == 0 {
		return statusProblem(ctx, status, whyUnread(status, message))
	}
	slices.SortStableFunc(findings, func(a, b finding) int { return strings.Compare(a.field, b.field) })
	first := findings[0]
	// huma answers 400 to every error in decoding. If the error names a field, the body was valid JSON, and the answer is 422.
	namesField := first.field != "body" && first.field != ""
	if status == http.StatusBadRequest && namesField {
		status = http.StatusUnprocessableEntity
	}
	p := statusProblem(ctx, status, fault.BadField(first.field, first.why).Reason)
	p.Field = first.field
	language := requestOf(ctx).language(reason.English)
	for _, f := range findings[:min(len(findings), maxFieldProblems)] {
		p.Errors = append(p.Errors, FieldProblem{Field: f.field, Detail: f.why.In(language)})
	}
	return p
}

// whyUnread words huma's message about a body that it did not read.
func whyUnread(status int, message string) reason.Reason {
	if limit, ok := argumentOf("request body is too large limit=%d bytes", message); ok {
		return bodyOverLimit.With(reason.Text(limit))
	}
	switch {
	case status == http.StatusUnsupportedMediaType:
		return notJSONType.With()
	case status == http.StatusRequestTimeout:
		return bodyTooSlow.With()
	case message == "request body is required":
		return bodyRequired.With()
	default:
		return fault.BadField("body", otherwiseUnfit.With(reason.Text(message))).Reason
	}
}

func writeProblem(w http.ResponseWriter, r *http.Request, err error) {
	problemOf(r.Context(), http.StatusInternalServerError, "", err).write(w)
}

func (p *Problem) write(w http.ResponseWriter) {
	w.Header().Set("Content-Type", problemType)
	w.WriteHeader(p.Status)
	_ = json.NewEncoder(w).Encode(p) // it fails only if the caller has gone
}

// StatusOf is the HTTP status that goes with a coded error.
func StatusOf(e *fault.Error) int { return kindStatuses[e.Kind] }
