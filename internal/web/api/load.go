package api

import (
	"cmp"
	"context"
	"io"
	"sync"
	"sync/atomic"

	"golang.org/x/time/rate"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
)

// What one instance takes on at once. Beyond it, a call is turned away before it costs anything.
const (
	// The memory for calls with a key. Those without have as much again, so that neither can crowd the other out.
	callMemory = 128 << 20
	// A call is taken to need callCost, and bodyCost for each byte of its body, which is parsed into a tree.
	callCost = 32 << 10
	bodyCost = 16
	// No body but a file is longer.
	largestBody = 4 << 20
	// The memory for the answers of lists. It is apart, so that long lists cannot crowd payments out.
	listMemory = 192 << 20

	maxUploads   = 2
	maxDownloads = 16
	// An xlsx file counts as several downloads: its writer holds 32 MiB for each long sheet.
	workbookTurns = 4
)

// DefaultRate is how many calls a second an application may make to one instance. It is more than two cores can answer.
const DefaultRate = 50_000

var errOverloaded = fault.New(fault.Unavailable, "overloaded", "the service is taking on all that it can; retry under the same reference")

// allowance is something of which there is only so much.
type allowance struct {
	most int64
	used atomic.Int64
}

// load is what an instance is busy with.
type load struct {
	keyed, public      allowance
	lists              allowance
	uploads, downloads allowance
	rate               int
	rates              sync.Map // application to *rate.Limiter
}

func newLoad(perSecond int) *load {
	return &load{
		keyed: allowance{most: callMemory}, public: allowance{most: callMemory}, lists: allowance{most: listMemory},
		uploads: allowance{most: maxUploads}, downloads: allowance{most: maxDownloads}, rate: cmp.Or(perSecond, DefaultRate),
	}
}

// Load is how many bytes of the memory for calls are taken.
func (s *Server) Load() int { return int(s.load.keyed.used.Load() + s.load.public.used.Load()) }

// pace refuses an application that has called too often. It may use a second's calls at once.
func (l *load) pace(application string) error {
	limiter, ok := l.rates.Load(application)
	if !ok {
		limiter, _ = l.rates.LoadOrStore(application, rate.NewLimiter(rate.Limit(l.rate), l.rate))
	}
	if limiter.(*rate.Limiter).Allow() {
		return nil
	}
	return fault.New(fault.Throttled, "rate_limited", "an application may make %d calls a second; retry under the same reference", l.rate)
}

// ration is one call's part of an allowance.
type ration struct {
	of    *allowance
	taken int64
}

func (r *ration) take(amount int64) error {
	if r.of.used.Add(amount) > r.of.most {
		r.of.used.Add(-amount)
		return errOverloaded
	}
	r.taken += amount
	return nil
}

// takeUpToAll is take for a call that must succeed when it is alone, however much it needs.
func (r *ration) takeUpToAll(amount int64) error { return r.take(min(amount, r.of.most-r.taken)) }

func (r *ration) release() {
	if r.taken > 0 {
		r.of.used.Add(-r.taken)
	}
}

// meteredBody pays for a body as it arrives, so a caller who stalls holds only what they have sent.
type meteredBody struct {
	io.ReadCloser
	ration *ration
	isFile bool // it takes one of the turns for uploads instead
}

func (b *meteredBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if b.isFile {
		return n, err
	}
	if refusal := b.ration.take(int64(n) * bodyCost); refusal != nil {
		// Most clients read no answer until they have sent the whole body, and would see only a broken connection.
		_, _ = io.CopyN(io.Discard, b.ReadCloser, largestBody) // the refusal stands whatever comes
		return n, refusal
	}
	return n, err
}

// Uploading takes one of the turns for reading a file, which the call gives back as it ends. Its body is then not metered.
func Uploading(ctx context.Context) error {
	call := requestOf(ctx)
	call.body.isFile = true
	return call.takeTurn(&call.load.uploads)
}

// Downloading takes one of the turns for writing a file.
func Downloading(ctx context.Context) error {
	call := requestOf(ctx)
	return call.takeTurn(&call.load.downloads)
}

func (r *request) takeTurn(of *allowance) error {
	r.turn.of = of
	return r.turn.take(1)
}
