package api

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
)

const problemType = "application/problem+json"

// Problem is an error as RFC 9457 lays it out.
type Problem struct {
	Status int    `json:"status" example:"422"`
	Title  string `json:"title" example:"Unprocessable Entity"`
	Code   string `json:"code" doc:"Stable; branch on this." example:"insufficient_funds"`
	Detail string `json:"detail" doc:"For people; the wording may change." example:"account AC7K3M9QW2XH5T8B4NRD6VYE0F has ¥1.00 available, and ¥32.00 is needed"`
	Field  string `json:"field,omitempty" doc:"The field at fault." example:"amount"`
	fault.Figures
	Errors    []FieldProblem `json:"errors,omitempty" doc:"Every malformed field, when the request does not fit its schema."`
	RequestID string         `json:"request_id,omitempty" doc:"Finds the call in the service's log."`
}

// FieldProblem is what is wrong with one field.
type FieldProblem struct {
	Field  string `json:"field" example:"amount"`
	Detail string `json:"detail" example:"expected integer"`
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

func codedProblem(e *fault.Error) *Problem {
	status := kindStatuses[e.Kind]
	return &Problem{Status: status, Title: http.StatusText(status), Code: e.Code, Detail: e.Error(), Field: e.Field, Figures: e.Figures}
}

// problemOf is the one place where errors become answers. huma calls it with
// status 500 for a handler's error, and with a 4xx for its own findings.
func problemOf(ctx context.Context, status int, message string, errs ...error) *Problem {
	call := requestOf(ctx)
	err := errors.Join(errs...)
	coded := fault.From(err)
	var p *Problem
	switch {
	case coded != nil:
		p = codedProblem(coded)
	case status < http.StatusInternalServerError:
		p = requestProblem(status, message, errs)
	case db.Unavailable(err):
		call.failure = err
		p = codedProblem(fault.NewEnglish(fault.Unavailable, "unavailable", "the database did not answer in time; "+retryAdvice))
	default:
		call.failure = err
		p = &Problem{Status: status, Title: http.StatusText(status), Code: "internal", Detail: "an internal error; " + retryAdvice}
	}
	call.code = p.Code
	p.RequestID = call.id
	if call.ResponseWriter != nil { // there is none when huma only wants the schema of a problem
		setProblemHeaders(call.Header(), p.Status)
	}
	return p
}

const retryAdvice = "a write may have happened, so retry it under the same reference"

func setProblemHeaders(header http.Header, status int) {
	switch status {
	case http.StatusUnauthorized:
		header.Set("WWW-Authenticate", "Bearer")
	case http.StatusServiceUnavailable, http.StatusTooManyRequests:
		header.Set("Retry-After", "1")
	}
}

const maxFieldProblems = 20

// requestProblem words what huma found wrong with a request, before any handler ran.
func requestProblem(status int, message string, errs []error) *Problem {
	p := &Problem{Status: status, Title: http.StatusText(status), Code: cmp.Or(statusCodes[status], "invalid_request"), Detail: message}
	if status == http.StatusUnsupportedMediaType {
		p.Detail = "send the body with 'Content-Type: application/json'"
		return p
	}
	for _, err := range errs {
		if detail, ok := errors.AsType[*huma.ErrorDetail](err); ok {
			p.Errors = append(p.Errors, fieldProblem(detail))
		}
	}
	slices.SortStableFunc(p.Errors, func(a, b FieldProblem) int { return strings.Compare(a.Field, b.Field) })
	p.Errors = p.Errors[:min(len(p.Errors), maxFieldProblems)]
	if len(p.Errors) > 0 {
		first := p.Errors[0]
		p.Field = first.Field
		p.Detail = first.Field + ": " + first.Detail
	}
	// huma answers 400 to every error in decoding. If the error names a field, the body was valid JSON, and the answer is 422.
	namesField := p.Field != "body" && p.Field != ""
	if p.Status == http.StatusBadRequest && namesField {
		p.Status = http.StatusUnprocessableEntity
		p.Title = http.StatusText(p.Status)
	}
	return p
}

// huma reports these at the enclosing object, with the field only in the text.
var (
	missingField     = regexp.MustCompile(`^expected required property (\S+) to be present$`)
	undecodableField = regexp.MustCompile(`^field (\S+): (.*)$`)
)

func fieldProblem(detail *huma.ErrorDetail) FieldProblem {
	where, field, _ := strings.Cut(detail.Location, ".")
	if match := missingField.FindStringSubmatch(detail.Message); match != nil {
		return FieldProblem{Field: strings.TrimPrefix(field+"."+match[1], "."), Detail: "is required"}
	}
	if match := undecodableField.FindStringSubmatch(detail.Message); match != nil {
		return FieldProblem{Field: match[1], Detail: match[2]}
	}
	return FieldProblem{Field: cmp.Or(field, where), Detail: detail.Message}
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
