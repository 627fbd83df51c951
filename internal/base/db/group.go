package db

import (
	"context"
	"fmt"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
)

const (
	maxGroupSize = 2000   // requests in one commit
	maxWaiting   = 20_000 // requests in the queue; beyond it callers are turned away
	groupTimeout = 30 * time.Second
)

var errOverloaded = fault.New(fault.Unavailable, "overloaded", tooManyWaiting.With())

// Group lets concurrent requests share a commit. Those that arrive while one
// commit is under way form the next; a lone request waits for nothing.
type Group[In, Out any] struct {
	db    *DB
	apply func(context.Context, *Tx, []In) ([]Out, error)

	mu      sync.Mutex
	queue   []*groupCall[In, Out]
	waiting int
	running bool
}

type groupCall[In, Out any] struct {
	ctxErr func() error // not nil once the caller has stopped waiting
	in     []In
	once   bool // after a failure it is not written again alone
	out    []Out
	err    error
	done   chan struct{}
}

// NewGroup returns a group that writes with apply, which answers each request in
// order. An error from apply undoes the whole transaction, so refusals belong in Out.
// Requests must be safe to repeat: a commit that seemed to fail may have happened.
func NewGroup[In, Out any](d *DB, apply func(context.Context, *Tx, []In) ([]Out, error)) *Group[In, Out] {
	return &Group[In, Out]{db: d, apply: apply}
}

// Do writes the requests in one transaction, perhaps with others', and waits
// for the commit. If ctx ends first, they may still be written by a commit that is under way.
func (g *Group[In, Out]) Do(ctx context.Context, in ...In) ([]Out, error) {
	call := &groupCall[In, Out]{ctxErr: ctx.Err, in: in, done: make(chan struct{})}
	if !g.enqueue(call) {
		return nil, errOverloaded
	}
	select {
	case <-call.done:
		return call.out, call.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// Try is [Group.Do] for a request that its caller writes again, in its own way, if the shared commit fails.
// It waits for that commit even if ctx ends, so apply may use the caller's memory.
func (g *Group[In, Out]) Try(ctx context.Context, in In) (Out, error) {
	var none Out
	call := &groupCall[In, Out]{ctxErr: ctx.Err, in: []In{in}, once: true, done: make(chan struct{})}
	if !g.enqueue(call) {
		return none, errOverloaded
	}
	<-call.done
	if call.err != nil {
		return none, call.err
	}
	return call.out[0], nil
}

// Waiting is the number of requests that are queued or being written.
func (g *Group[In, Out]) Waiting() int {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.waiting
}

func (g *Group[In, Out]) enqueue(call *groupCall[In, Out]) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.waiting+len(call.in) > maxWaiting {
		return false
	}
	g.queue = append(g.queue, call)
	g.waiting += len(call.in)
	if !g.running {
		g.running = true
		go g.drain()
	}
	return true
}

func (g *Group[In, Out]) drain() {
	for calls := g.take(); len(calls) > 0; calls = g.take() {
		calls = slices.DeleteFunc(calls, g.dropIfAbandoned)
		if len(calls) == 0 {
			continue
		}
		if err := g.write(calls, g.db.writeShared); err == nil {
			g.answer(calls...)
			continue
		}
		// One request may have caused the failure, or be waiting for a lock. Written alone, it holds up no other.
		for _, call := range calls {
			if call.once {
				g.answer(call)
				continue
			}
			go g.writeAlone(call)
		}
	}
}

func (g *Group[In, Out]) writeAlone(call *groupCall[In, Out]) {
	if g.dropIfAbandoned(call) {
		return
	}
	_ = g.write([]*groupCall[In, Out]{call}, g.db.Write) // the error is in the call
	g.answer(call)
}

// dropIfAbandoned ends a call whose caller has stopped waiting.
// If it were written late, it could succeed after the caller's repeat of it had been refused.
func (g *Group[In, Out]) dropIfAbandoned(call *groupCall[In, Out]) bool {
	call.err = call.ctxErr()
	if call.err == nil {
		return false
	}
	g.answer(call)
	return true
}

func (g *Group[In, Out]) answer(calls ...*groupCall[In, Out]) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, call := range calls {
		g.waiting -= len(call.in)
		close(call.done)
	}
}

// take removes the next commit's calls from the queue. The first is always taken, however large it is.
func (g *Group[In, Out]) take() []*groupCall[In, Out] {
	g.mu.Lock()
	defer g.mu.Unlock()
	count, size := 0, 0
	for _, call := range g.queue {
		size += len(call.in)
		if count > 0 && size > maxGroupSize {
			break
		}
		count++
	}
	calls := g.queue[:count]
	g.queue = append([]*groupCall[In, Out](nil), g.queue[count:]...)
	g.running = count > 0
	return calls
}

// write commits the calls together, and gives each its results or the error.
func (g *Group[In, Out]) write(calls []*groupCall[In, Out], commit func(context.Context, func(*Tx) error) error) (err error) {
	// The commit is shared, so no one caller's context may end it.
	ctx, cancel := context.WithTimeout(context.Background(), groupTimeout)
	defer cancel()
	var in []In
	var out []Out
	for _, call := range calls {
		in = append(in, call.in...)
	}
	groupSize.Observe(float64(len(in)))
	defer func() {
		// This goroutine is no request's own, so net/http would not catch its panic.
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
		for _, call := range calls {
			call.err = err
			if err == nil {
				call.out = slices.Clip(out[:len(call.in)])
				out = out[len(call.in):]
			}
		}
	}()
	return commit(ctx, func(tx *Tx) (err error) {
		out, err = g.apply(ctx, tx, in)
		return err
	})
}
