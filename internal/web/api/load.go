package api

import (
	"cmp"
	"context"
	"io"
	"sync"
	"sync/atomic"

	"golang.org/x/time/rate"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
)

// Limits on what one instance does at once. A call beyond them is refused before it costs anything.
const (
	// The memory for calls with a key. Those without have as much again, so that neither can crowd the other out.
	callMemory = 128 << 20
	// A call is assumed to need callCost, and bodyCost for each byte of its body, which is parsed into a tree.
	callCost = 32 << 10
	bodyCost = 16
	// largestBody is the longest body of any call, apart from uploaded files.
	largestBody = 4 << 20
	// The memory for the answers of lists. It is apart, so that long lists cannot crowd payments out.
	listMemory = 192 << 20

	maxUploads   = 2
	maxDownloads = 16
	// A picture for an enrolment is held in memory, in up to three copies. These slots are apart, so that a long import stops none.
	maxMediaUploads = 4
	// An xlsx file counts as several downloads: its writer holds 32 MiB for each long sheet.
	workbookSlots = 4
)

// DefaultRate is how many calls a second an application may make to one instance. It is more than two cores can answer.
const DefaultRate = 50_000

var errOverloaded = fault.New(fault.Unavailable, "overloaded", overloaded.With())

// quota is a limited resource that calls share: bytes of memory, or slots for files.
type quota struct {
	limit int64
	used  atomic.Int64
}

// load counts what the calls in progress on this instance are using.
type load struct {
	keyed     quota // memory for calls with a key
	public    quota // memory for calls without one
	lists     quota // memory for the answers of lists
	uploads   quota
	media     quota
	downloads quota
	rate      int      // calls a second for each application
	rates     sync.Map // application to *rate.Limiter
}

func newLoad(perSecond int) *load {
	return &load{
		keyed:     quota{limit: callMemory},
		public:    quota{limit: callMemory},
		lists:     quota{limit: listMemory},
		uploads:   quota{limit: maxUploads},
		media:     quota{limit: maxMediaUploads},
		downloads: quota{limit: maxDownloads},
		rate:      cmp.Or(perSecond, DefaultRate),
	}
}

// Load is how many bytes of the memory for calls are taken.
func (s *Server) Load() int { return int(s.load.keyed.used.Load() + s.load.public.used.Load()) }

// checkRate refuses an application that has called too often. It may use a second's calls at once.
func (l *load) checkRate(application string) error {
	limiter, ok := l.rates.Load(application)
	if !ok {
		limiter, _ = l.rates.LoadOrStore(application, rate.NewLimiter(rate.Limit(l.rate), l.rate))
	}
	if limiter.(*rate.Limiter).Allow() {
		return nil
	}
	return fault.New(fault.Throttled, "rate_limited", rateLimited.With(reason.Count(l.rate)))
}

// reservation is what one call has taken of a quota. The call releases it when it ends.
type reservation struct {
	from  *quota
	taken int64
}

func (r *reservation) take(amount int64) error {
	if r.from.used.Add(amount) > r.from.limit {
		r.from.used.Add(-amount)
		return errOverloaded
	}
	r.taken += amount
	return nil
}

// takeUpToAll is take for a call that must succeed when it is alone, however much it needs.
func (r *reservation) takeUpToAll(amount int64) error {
	return r.take(min(amount, r.from.limit-r.taken))
}

func (r *reservation) release() {
	if r.taken > 0 {
		r.from.used.Add(-r.taken)
	}
}

// meteredBody reserves memory for a body as its bytes arrive, so a caller who stalls holds only what they have sent.
type meteredBody struct {
	io.ReadCloser
	memory *reservation
	isFile bool // it takes one of the slots for uploads instead
}

func (b *meteredBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if b.isFile {
		return n, err
	}
	if refusal := b.memory.take(int64(n) * bodyCost); refusal != nil {
		// Most clients read no answer until they have sent the whole body, and would see only a broken connection.
		_, _ = io.CopyN(io.Discard, b.ReadCloser, largestBody) // the refusal stands whatever comes
		return n, refusal
	}
	return n, err
}

// Uploading takes one of the slots for reading a file, which the call gives back as it ends. Its body is then not metered.
func Uploading(ctx context.Context) error {
	call := requestOf(ctx)
	call.body.isFile = true
	return call.takeFileSlot(&call.load.uploads)
}

// uploadingMedia is Uploading for a picture that is passed on to a channel.
func uploadingMedia(ctx context.Context) error {
	call := requestOf(ctx)
	call.body.isFile = true
	return call.takeFileSlot(&call.load.media)
}

// Downloading takes one of the slots for writing a file.
func Downloading(ctx context.Context) error {
	call := requestOf(ctx)
	return call.takeFileSlot(&call.load.downloads)
}

func (r *request) takeFileSlot(slots *quota) error {
	r.fileSlot.from = slots
	return r.fileSlot.take(1)
}
