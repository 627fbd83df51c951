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
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/auth"
	"github.com/zhangfang-ledger/zhangfang/internal/web"
)

// request is what is known about one call, for its handler and its log line.
type request struct {
	http.ResponseWriter
	id      string
	key     auth.Key
	status  int
	code    string // of the problem that was answered, if any
	accepts string // its Accept-Language
	failure error  // an internal error, which the caller is not shown

	load       *load
	memory     reservation // for the call and its body
	listMemory reservation // for the rows of a list
	fileSlot   reservation // for an upload or a download
	body       meteredBody
}

func (r *request) WriteHeader(status int) {
	r.status = status
	r.ResponseWriter.WriteHeader(status)
}

// Unwrap lets http.ResponseController reach the connection.
func (r *request) Unwrap() http.ResponseWriter { return r.ResponseWriter }

// language is the one that the caller asks for. The fallback is for a caller who leaves it open, as fetch does with "*".
func (r *request) language(fallback reason.Language) reason.Language {
	if r.accepts == "" || r.accepts == "*" {
		return fallback
	}
	return reason.Accepted(r.accepts)
}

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
	// ownPaths are the API's. An unknown path under them is answered with a problem in JSON, and not with a page of the console.
	ownPaths = regexp.MustCompile(`^/(v\d+|sandbox|notices|healthz|metrics|docs|openapi[^/]*)(/|$)`)
)

// ServeHTTP gives each call an id and a log line, admits it and measures it.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	call := s.newRequest(w, r)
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
		call.listMemory.release()
		call.fileSlot.release()
		took := time.Since(start)
		s.logRequest(r, call, took)
		measureRequest(r, pattern, call.status, took)
	}()
	if err := s.admit(r, call); err != nil {
		writeProblem(call, r, err)
		return
	}
	// A proxy may publish this prefix, so nothing under it may lead anywhere else, even by "..".
	if s.earnings != nil && strings.HasPrefix(r.URL.Path, web.EarningsPath) {
		pattern = "earnings"
		s.earnings.ServeHTTP(call, r)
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

func (s *Server) newRequest(w http.ResponseWriter, r *http.Request) *request {
	call := &request{
		ResponseWriter: w,
		id:             r.Header.Get("X-Request-Id"),
		status:         http.StatusOK,
		accepts:        r.Header.Get("Accept-Language"),
		load:           s.load,
		memory:         reservation{from: &s.load.public},
		listMemory:     reservation{from: &s.load.lists},
	}
	call.body = meteredBody{ReadCloser: r.Body, memory: &call.memory}
	if !requestID.MatchString(call.id) {
		call.id = rand.Text()
	}
	return call
}

// needsKey decides by the path and not by the route, so that no route can forget to ask for a key.
func needsKey(path string) bool {
	return strings.HasPrefix(path, "/v1/") || strings.HasPrefix(path, "/sandbox/") || path == "/metrics"
}

// admit checks a call's key and its application's rate, and reserves the call's memory.
func (s *Server) admit(r *http.Request, call *request) (err error) {
	if s.keyless {
		if err := checkLocalCaller(r); err != nil {
			return err
		}
	}
	if s.keyless || !needsKey(r.URL.Path) {
		return call.memory.take(callCost)
	}
	scheme, secret, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		secret = ""
	}
	call.key, err = s.authenticator.Authenticate(r.Context(), secret)
	if err != nil {
		return fmt.Errorf("check the key: %w", err)
	}
	if err := s.load.checkRate(call.key.Application); err != nil {
		return err
	}
	call.memory.from = &s.load.keyed
	return call.memory.take(callCost)
}

func checkURL(u *url.URL) error {
	// Go drops a query parameter that it cannot parse, and a dropped filter lists everything.
	parameters, err := url.ParseQuery(u.RawQuery)
	if err != nil {
		return fault.BadField("url", badEncoding.With())
	}
	query, _ := url.QueryUnescape(u.RawQuery) // ParseQuery has checked the escapes
	text := u.Path + query
	if !utf8.ValidString(text) || strings.ContainsRune(text, 0) {
		return fault.BadField("url", badEncoding.With())
	}
	// An empty filter would list everything too. It usually comes from a variable that the caller never set.
	for name, values := range parameters {
		if name != "cursor" && slices.Contains(values, "") {
			return fault.BadField(name, emptyParameter.With())
		}
	}
	return nil
}

// noRoute turns the mux's plain 404 or 405 into a problem.
func noRoute(w http.ResponseWriter, r *http.Request, plain http.Handler) {
	recorder := statusOnly{ResponseWriter: w}
	plain.ServeHTTP(&recorder, r)
	statusProblem(r.Context(), recorder.status, noSuchRoute.With(reason.Text(r.Method), reason.Text(r.URL.Path))).write(w)
}

// statusOnly keeps the status of an answer and discards its body.
type statusOnly struct {
	http.ResponseWriter
	status int
}

func (s *statusOnly) WriteHeader(status int)         { s.status = status }
func (s *statusOnly) Write(body []byte) (int, error) { return len(body), nil }

func (s *Server) logRequest(r *http.Request, call *request, took time.Duration) {
	level := slog.LevelInfo
	attrs := append(make([]slog.Attr, 0, 8),
		slog.String("request_id", call.id),
		slog.String("method", r.Method),
		slog.String("path", r.URL.Path),
		slog.Int("status", call.status),
		slog.Int64("micros", took.Microseconds()),
		slog.String("key", call.key.ID),
	)
	if call.code != "" {
		attrs = append(attrs, slog.String("code", call.code))
	}
	if call.failure != nil {
		level = slog.LevelError
		attrs = append(attrs, slog.String("error", call.failure.Error()))
	} else if isPolling(r) {
		level = slog.LevelDebug
	}
	s.Log.LogAttrs(r.Context(), level, "request", attrs...)
}

// isPolling reports whether a call is one that programs repeat all day, and that would fill the log.
func isPolling(r *http.Request) bool {
	readsClock := r.Method == http.MethodGet && r.URL.Path == "/sandbox/clock"
	return readsClock || r.URL.Path == "/healthz" || r.URL.Path == "/metrics"
}
