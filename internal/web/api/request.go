package api

import (
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/auth"
)

// request is what is known about one call, for its handler and its log line.
type request struct {
	http.ResponseWriter
	id      string
	key     auth.Key
	status  int
	code    string
	failure error // an internal error, which the caller is not shown

	load                 *load
	memory, answer, turn ration
	body                 meteredBody
}

func (r *request) WriteHeader(status int) {
	r.status = status
	r.ResponseWriter.WriteHeader(status)
}

// Unwrap lets http.ResponseController reach the connection.
func (r *request) Unwrap() http.ResponseWriter { return r.ResponseWriter }

type requestKey struct{}

func requestOf(ctx context.Context) *request {
	if r, ok := ctx.Value(requestKey{}).(*request); ok {
		return r
	}
	return &request{}
}

func callerOf(ctx context.Context) idempotency.Caller { return requestOf(ctx).key.Caller() }

var (
	requestID = regexp.MustCompile(`^[\w.-]{1,64}$`)
	// Under these, a mistake is answered as a problem and not as a page.
	ownPaths = regexp.MustCompile(`^/(v\d+|sandbox|notices|healthz|metrics|docs|openapi[^/]*)(/|$)`)
)

// ServeHTTP gives each call an id and a log line, admits it and measures it.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	call := &request{
		ResponseWriter: w, id: r.Header.Get("X-Request-Id"), status: http.StatusOK,
		load: s.load, memory: ration{of: &s.load.public}, answer: ration{of: &s.load.lists},
	}
	call.body = meteredBody{ReadCloser: r.Body, ration: &call.memory}
	if !requestID.MatchString(call.id) {
		call.id = rand.Text()
	}
	w.Header().Set("X-Request-Id", call.id)
	w.Header().Set("X-Content-Type-Options", "nosniff")
	r = r.WithContext(context.WithValue(r.Context(), requestKey{}, call))
	r.Body = &call.body

	start := time.Now()
	handler, pattern := s.mux.Handler(r)
	defer func() {
		if cause := recover(); cause != nil {
			writeProblem(call, r, fmt.Errorf("panic: %v\n%s", cause, debug.Stack()))
		}
		call.memory.release()
		call.answer.release()
		call.turn.release()
		took := time.Since(start)
		s.logRequest(r, call, took)
		measureRequest(r, pattern, call.status, took)
	}()
	if err := s.admit(r, call); err != nil {
		writeProblem(call, r, err)
		return
	}
	if pattern == "" && s.pages != nil && !ownPaths.MatchString(r.URL.Path) {
		pattern = "console"
		s.pages.ServeHTTP(call, r)
		return
	}
	if err := checkURL(r.URL); err != nil {
		writeProblem(call, r, err)
		return
	}
	if pattern == "" {
		noRoute(call, r, handler)
		return
	}
	s.mux.ServeHTTP(call, r)
}

// admit asks for a key by path, not by route, so that no route can forget to.
func (s *Server) admit(r *http.Request, call *request) (err error) {
	if !strings.HasPrefix(r.URL.Path, "/v1/") && !strings.HasPrefix(r.URL.Path, "/sandbox/") && r.URL.Path != "/metrics" {
		return call.memory.take(callCost)
	}
	scheme, secret, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		secret = ""
	}
	if call.key, err = s.gate.Admit(r.Context(), secret); err != nil {
		return err
	}
	if err := s.load.pace(call.key.Application); err != nil {
		return err
	}
	call.memory.of = &s.load.keyed
	return call.memory.take(callCost)
}

func checkURL(u *url.URL) error {
	// Go drops a query parameter that it cannot parse, and a dropped filter lists everything.
	parameters, badQuery := url.ParseQuery(u.RawQuery)
	query, _ := url.QueryUnescape(u.RawQuery)
	if text := u.Path + query; badQuery != nil || !utf8.ValidString(text) || strings.ContainsRune(text, 0) {
		return fault.BadField("url", "must be percent-encoded UTF-8 text")
	}
	// So does an empty one, which is usually a variable that was never set.
	for name, values := range parameters {
		if name != "cursor" && slices.Contains(values, "") {
			return fault.BadField(name, "must have a value, or be left out")
		}
	}
	return nil
}

// noRoute turns the mux's plain 404 or 405 into a problem.
func noRoute(w http.ResponseWriter, r *http.Request, plain http.Handler) {
	verdict := statusOnly{ResponseWriter: w}
	plain.ServeHTTP(&verdict, r)
	problemOf(r.Context(), verdict.status, fmt.Sprintf("there is no route %s %s; /docs lists them", r.Method, r.URL.Path)).write(w)
}

type statusOnly struct {
	http.ResponseWriter
	status int
}

func (s *statusOnly) WriteHeader(status int)         { s.status = status }
func (s *statusOnly) Write(body []byte) (int, error) { return len(body), nil }

func (s *Server) logRequest(r *http.Request, call *request, took time.Duration) {
	level := slog.LevelInfo
	attrs := append(make([]slog.Attr, 0, 8),
		slog.String("request_id", call.id), slog.String("method", r.Method), slog.String("path", r.URL.Path),
		slog.Int("status", call.status), slog.Int64("micros", took.Microseconds()), slog.String("key", call.key.ID))
	if call.code != "" {
		attrs = append(attrs, slog.String("code", call.code))
	}
	if call.failure != nil {
		level, attrs = slog.LevelError, append(attrs, slog.String("error", call.failure.Error()))
	} else if r.URL.Path == "/healthz" || r.URL.Path == "/metrics" {
		level = slog.LevelDebug
	}
	s.Log.LogAttrs(r.Context(), level, "request", attrs...)
}
