package api

import (
	"cmp"
	"context"
	"net/http"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/auth"
)

// Limits on a call, unless its route says otherwise.
const (
	Timeout = 30 * time.Second
	maxBody = 64 << 10
)

// route describes an operation.
type route struct {
	id           string
	pattern      string // "POST /v1/accounts"
	scope        auth.Scope
	orScope      auth.Scope // a second scope that will do
	summary      string
	about        string
	maxBody      int64
	timeout      time.Duration
	takeFileSlot func(context.Context) error // Uploading or Downloading, for a route that moves a file

	repeatable bool // a second copy of the call changes nothing, and is answered as a success; implied for GET and PUT
}

// routeGroup is a group of operations under one tag.
type routeGroup struct {
	server *Server
	tag    string
}

// answer is the output of a route, in the form that huma expects.
type answer[T any] struct {
	Status int
	Body   T
}

// body is the input of a route that takes nothing else.
type body[T any] struct{ Body T }

// numberPath is the input of a route about one record.
type numberPath struct {
	Number string `path:"number"`
}

// numberedBody is the input of a route that does something to one record.
type numberedBody[T any] struct {
	Number string `path:"number"`
	Body   T
}

// handle adds a route that answers 200.
func handle[In, Out any](g routeGroup, r route, handler func(context.Context, *In) (Out, error)) {
	register(g.server.huma, g.operation(r), func(ctx context.Context, in *In) (*answer[Out], error) {
		out, err := handler(ctx, in)
		if err != nil {
			return nil, err
		}
		return &answer[Out]{Status: http.StatusOK, Body: out}, nil
	})
}

// read adds a route that answers with one of the caller's records.
func read[Out any](g routeGroup, r route, find func(ctx context.Context, application, number string) (Out, error)) {
	r.scope = auth.Read
	handle(g, r, func(ctx context.Context, in *numberPath) (Out, error) {
		return find(ctx, callerOf(ctx).Application, in.Number)
	})
}

// act adds a route that does something to a record, and needs no body.
func act[Out any](g routeGroup, r route, do func(ctx context.Context, caller idempotency.Caller, number string) (Out, error)) {
	handle(g, r, func(ctx context.Context, in *numberPath) (Out, error) { return do(ctx, callerOf(ctx), in.Number) })
}

// actWithReason is act for a decision that goes into the audit log.
func actWithReason[Out any](g routeGroup, r route, do func(ctx context.Context, caller idempotency.Caller, number, reason string) (Out, error)) {
	handle(g, r, func(ctx context.Context, in *numberedBody[*Reason]) (Out, error) {
		return do(ctx, callerOf(ctx), in.Number, in.Body.text())
	})
}

// write adds a route that takes a reference: it answers 201 the first time and 200 after that.
func write[In, Out any](g routeGroup, r route, handler func(context.Context, *In) (idempotency.Written[Out], error)) {
	operation := createOperation[Out](g, r)
	operation.Errors = []int{
		http.StatusUnauthorized,
		http.StatusForbidden,
		http.StatusConflict,
		http.StatusTooManyRequests,
		http.StatusServiceUnavailable,
	}
	register(g.server.huma, operation, func(ctx context.Context, in *In) (*answer[Out], error) {
		written, err := handler(ctx, in)
		if err != nil {
			return nil, err
		}
		return &answer[Out]{Status: writtenStatus(written.Replay), Body: written.Record}, nil
	})
}

// createOperation describes a route that answers 201 the first time and 200 after that.
func createOperation[Out any](g routeGroup, r route) huma.Operation {
	schema := g.server.huma.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[Out](), true, "")
	r.repeatable = true
	operation := g.operation(r)
	operation.DefaultStatus = http.StatusCreated
	operation.Responses = map[string]*huma.Response{"200": {
		Description: "The same request was made before; this is its record.",
		Content:     map[string]*huma.MediaType{"application/json": {Schema: schema}},
	}}
	return operation
}

func writtenStatus(replay bool) int {
	if replay {
		return http.StatusOK
	}
	return http.StatusCreated
}

func (g routeGroup) operation(r route) huma.Operation {
	method, path, _ := strings.Cut(r.pattern, " ")
	operation := huma.Operation{
		OperationID:     r.id,
		Method:          method,
		Path:            path,
		Tags:            []string{g.tag},
		Summary:         r.summary,
		Description:     r.about,
		MaxBodyBytes:    cmp.Or(r.maxBody, maxBody),
		BodyReadTimeout: cmp.Or(r.timeout, Timeout),
		Middlewares:     huma.Middlewares{g.guard(r)},
		Extensions:      map[string]any{},
	}
	if r.repeatable || method == http.MethodGet || method == http.MethodPut {
		operation.Extensions["x-repeatable"] = true
	}
	if r.timeout != 0 {
		operation.Extensions["x-timeout-seconds"] = int(r.timeout / time.Second)
	}
	if r.scope != "" {
		operation.Security = []map[string][]string{{"key": {string(r.scope)}}}
		operation.Description = strings.TrimSpace(r.about + "\n\nScope: `" + string(r.scope) + "`.")
	}
	if r.orScope != "" {
		operation.Security = append(operation.Security, map[string][]string{"key": {string(r.orScope)}})
		operation.Description = strings.TrimSuffix(operation.Description, ".") + " or `" + string(r.orScope) + "`."
	}
	return operation
}

// admit refuses a call before its body is read. A route without a scope chooses one by the request, in its handler.
func (r route) admit(call huma.Context) *Problem {
	ctx := call.Context()
	hasOtherScope := r.orScope != "" && hasAnyScope(ctx, r.orScope)
	if r.scope != "" && !hasOtherScope {
		if err := requestOf(ctx).key.Require(r.scope); err != nil {
			return problemOf(ctx, http.StatusForbidden, "", err)
		}
	}
	most := cmp.Or(r.maxBody, maxBody)
	length, _ := strconv.ParseInt(call.Header("Content-Length"), 10, 64) // a body of unknown length is limited as it is read
	if length > most {
		return statusProblem(ctx, http.StatusRequestEntityTooLarge, bodyTooLong.With(reason.Count(length), reason.Count(most)))
	}
	if r.takeFileSlot != nil {
		if err := r.takeFileSlot(ctx); err != nil {
			return problemOf(ctx, http.StatusServiceUnavailable, "", err)
		}
	}
	return nil
}

// guard admits a call, and bounds its time.
func (g routeGroup) guard(r route) func(huma.Context, func(huma.Context)) {
	return func(call huma.Context, next func(huma.Context)) {
		request := requestOf(call.Context())
		if refusal := r.admit(call); refusal != nil {
			refusal.write(request)
			return
		}
		if r.timeout != 0 {
			_ = http.NewResponseController(request).SetWriteDeadline(time.Now().Add(r.timeout + Timeout)) // fails only where there is no deadline
		}
		ctx, cancel := context.WithTimeout(call.Context(), cmp.Or(r.timeout, Timeout))
		defer cancel()
		next(huma.WithContext(call, ctx))
	}
}

// Reason explains a change, in the audit log.
type Reason struct {
	Reason string `json:"reason,omitempty" maxLength:"256" example:"用户挂失"`
}

func (r *Reason) text() string {
	if r == nil {
		return ""
	}
	return r.Reason
}
