package client

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
)

// ErrUnknownOutcome is for a write that may or may not have happened. Never take it for a failure.
var ErrUnknownOutcome = errors.New("zhangfang: the outcome is unknown")

// Code is a [Problem]'s code. It matches with [errors.Is], whether or not it has a constant here.
type Code string

func (c Code) Error() string { return string(c) }

// The codes that callers most often handle. docs/api.md has them all.
const (
	ErrInvalidRequest    Code = "invalid_request"
	ErrInvalidKey        Code = "invalid_key"
	ErrMissingScope      Code = "missing_scope"
	ErrNotFound          Code = "not_found"
	ErrReferenceConflict Code = "reference_conflict"
	ErrInsufficientFunds Code = "insufficient_funds"
	ErrAccountSuspended  Code = "account_suspended"
	ErrAccountClosed     Code = "account_closed"
	ErrExceedsOriginal   Code = "exceeds_original"
	ErrWrongStatus       Code = "wrong_status"
	ErrAlreadyPaid       Code = "already_paid"
	ErrNoChannel         Code = "no_channel"
	ErrLimitExceeded     Code = "limit_exceeded"
	ErrTooFrequent       Code = "too_frequent"
	ErrBlocked           Code = "blocked"
	ErrRiskDenied        Code = "risk_denied"
	ErrCampaignNotOpen   Code = "campaign_not_open"
	ErrOutOfStock        Code = "out_of_stock"
	ErrRateLimited       Code = "rate_limited"
)

func (p *Problem) Error() string {
	return fmt.Sprintf("zhangfang: %d %s: %s", p.Status, p.Code, p.Detail)
}

// Is reports whether target is the problem's [Code].
func (p *Problem) Is(target error) bool {
	code, ok := target.(Code)
	return ok && string(code) == p.Code
}

// readProblem also takes what a proxy answers in the service's place, which has no code.
func readProblem(response *http.Response) *Problem {
	const longest = 64 << 10
	var p Problem
	if err := json.NewDecoder(io.LimitReader(response.Body, longest)).Decode(&p); err != nil || p.Code == "" {
		p = Problem{Title: http.StatusText(response.StatusCode), Detail: "this answer is not the service's; check its URL, and any proxy"}
	}
	p.Status = int64(response.StatusCode)
	return &p
}
