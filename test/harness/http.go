package harness

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/web/api"
)

// Raw is a request body that is sent as it is, and not encoded as JSON.
type Raw string

// Response is an HTTP response that has been read to its end.
type Response struct {
	T      *testing.T
	Status int
	Header http.Header
	Body   []byte
}

// Identity is what names a record in a response: its number, or a rule's version.
type Identity struct {
	Number  string
	Version int
}

// Call sends a request with the service's key. It may be used from any goroutine.
func (s *Service) Call(method, path string, body any) Response {
	content, err := encodeBody(body)
	if !assert.NoError(s.T, err) {
		return Response{T: s.T}
	}
	request, err := http.NewRequestWithContext(s.T.Context(), method, s.URL()+path, bytes.NewReader(content))
	if !assert.NoError(s.T, err) {
		return Response{T: s.T}
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept-Language", "en") // or alerts would be in Chinese
	request.Header.Set("Authorization", "Bearer "+s.Key)
	return s.Send(request)
}

func encodeBody(body any) ([]byte, error) {
	switch body := body.(type) {
	case nil:
		return nil, nil
	case Raw:
		return []byte(body), nil
	default:
		return json.Marshal(body)
	}
}

// Send sends a request as it is. It may be used from any goroutine.
func (s *Service) Send(request *http.Request) Response {
	answer, err := s.Client.Do(request)
	if !assert.NoError(s.T, err) {
		return Response{T: s.T}
	}
	defer answer.Body.Close()
	body, err := io.ReadAll(answer.Body)
	assert.NoError(s.T, err)
	return Response{T: s.T, Status: answer.StatusCode, Header: answer.Header, Body: body}
}

// Post sends a POST request with the service's key. It may be used from any goroutine.
func (s *Service) Post(path string, body any) Response { return s.Call(http.MethodPost, path, body) }

// PostOK posts a request and requires the status 200.
func (s *Service) PostOK(path string, body any) {
	s.T.Helper()
	answer := s.Post(path, body)
	require.Equal(s.T, http.StatusOK, answer.Status, "%s", answer.Body)
}

// Decode requires that a response has a status, and returns its JSON body.
func Decode[T any](r Response, status int) (value T) {
	r.T.Helper()
	require.Equal(r.T, status, r.Status, "%s", r.Body)
	require.NoError(r.T, json.Unmarshal(r.Body, &value), "%s", r.Body)
	return value
}

// Create posts a request, requires the status 201, and returns the new record.
func Create[T any](s *Service, path string, body any) T {
	s.T.Helper()
	return Decode[T](s.Post(path, body), http.StatusCreated)
}

// Get requires the status 200 from a path, and returns the record there.
func Get[T any](s *Service, path string) T {
	s.T.Helper()
	return Decode[T](s.Call(http.MethodGet, path, nil), http.StatusOK)
}

// Items returns the first page of a list.
func Items[T any](s *Service, path string) []T {
	s.T.Helper()
	return Get[db.Page[T]](s, path).Items
}

// Fails posts a request that must fail with a status and a code, and must change nothing.
func (s *Service) Fails(status int, code, path string, body any) api.Problem {
	s.T.Helper()
	before := s.Dump()
	answer := s.Post(path, body)
	problem := Decode[api.Problem](answer, status)
	require.Equal(s.T, code, problem.Code, problem.Detail)
	require.Equal(s.T, "application/problem+json", answer.Header.Get("Content-Type"))
	require.Equal(s.T, before, s.Dump())
	return problem
}

// Refused is like [Service.Fails] for the status 422, with which a business rule refuses a request.
func (s *Service) Refused(code, path string, body any) api.Problem {
	s.T.Helper()
	return s.Fails(http.StatusUnprocessableEntity, code, path, body)
}

// NewReference returns a reference (业务单号) that no other request has.
func NewReference() string { return "ref-" + strings.ToLower(rand.Text()) }
