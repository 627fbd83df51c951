package network

import (
	"errors"
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
)

// Outcome is what we do about a network's error code. No outcome gives a window up: it is asked for again later.
type Outcome string

// The outcomes.
const (
	UnlistedCode  Outcome = ""               // alert, and ask again at the next run
	Busy          Outcome = "busy"           // ask again at the next run
	RateLimited   Outcome = "rate_limited"   // pause for the refusal's Wait
	Throttled     Outcome = "throttled"      // alert, and pause until the next Beijing day
	ShorterWindow Outcome = "shorter_window" // read the window in parts
	Misconfigured Outcome = "misconfigured"  // alert, and ask again at the next run
	BadRequest    Outcome = "bad_request"    // likewise
)

// Refusal is a network's answer with an error code.
type Refusal struct {
	Outcome Outcome
	Code    string
	Reason  reason.Reason // the code and the network's own words
	Wait    time.Duration // if it is RateLimited
	Longest time.Duration // if it asks for a ShorterWindow: the length that the network allows, or 0 if that is not known
}

// Error implements error.
func (r *Refusal) Error() string { return r.Why().String() }

// Why implements [reason.Explained].
func (r *Refusal) Why() reason.Reason {
	switch r.Outcome {
	case RateLimited:
		return limitedFor.With(reason.Duration(r.Wait), r.Reason)
	case Throttled:
		return limitedForDay.With(r.Reason)
	default:
		return r.Reason
	}
}

// PausesUntil returns when the network may be called again. It is the zero time if the refusal asks for no pause.
func (r *Refusal) PausesUntil(now time.Time) time.Time {
	switch r.Outcome {
	case RateLimited:
		return now.Add(r.Wait)
	case Throttled:
		return clock.StartOfDay(now).Add(24 * time.Hour)
	default:
		return time.Time{}
	}
}

// NeedsOperator reports whether the refusal may not end by itself.
func (r *Refusal) NeedsOperator() bool { return r.Outcome != Busy && r.Outcome != RateLimited }

// RefusalIn returns the refusal that an error holds, if it has one of some outcomes. Otherwise it returns nil.
func RefusalIn(err error, outcomes ...Outcome) *Refusal {
	refusal, refused := errors.AsType[*Refusal](err)
	if refused && slices.Contains(outcomes, refusal.Outcome) {
		return refusal
	}
	return nil
}
