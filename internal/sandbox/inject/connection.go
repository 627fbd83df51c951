package inject

import (
	"io"
	"net/http"
	"slices"
	"sync"
	"time"
)

const longestHang = 5 * time.Minute

// HungCall is a call that is being left without an answer.
type HungCall struct {
	Call
	Executed bool `json:"executed" doc:"The channel has carried it out, and committed."`
}

type hungCalls struct {
	sync.Mutex
	calls []HungCall
}

// Hanging lists the calls that hang in this process now.
func (s *Script) Hanging() []HungCall {
	s.hung.Lock()
	defer s.hung.Unlock()
	return append([]HungCall{}, s.hung.calls...)
}

// Interrupt hangs or drops a call if the effect says so, and reports whether it did.
// The request's body must have been read, or the server cannot see the caller leave.
func (s *Script) Interrupt(w http.ResponseWriter, r *http.Request, call Call, effect Effect) bool {
	switch effect {
	case Hang, ExecuteThenHang:
		s.hang(r, HungCall{call, effect.Executes()})
	case Drop, ExecuteThenDrop:
	default:
		return false
	}
	conn, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	defer conn.Close()
	// Without a first byte, Go's client would quietly send a GET again and the caller would see nothing.
	_, _ = io.WriteString(conn, "HTTP/1.1 200 OK\r\n")
	return true
}

func (s *Script) hang(r *http.Request, call HungCall) {
	s.hung.Lock()
	s.hung.calls = append(s.hung.calls, call)
	s.hung.Unlock()

	select {
	case <-r.Context().Done():
	case <-time.After(longestHang):
	}

	s.hung.Lock()
	defer s.hung.Unlock()
	i := slices.Index(s.hung.calls, call)
	s.hung.calls = slices.Delete(s.hung.calls, i, i+1)
}

// Corrupting returns a writer that changes the first digit written to it.
func Corrupting(w io.Writer) io.Writer { return &corrupter{to: w} }

type corrupter struct {
	to   io.Writer
	done bool
}

func (c *corrupter) Write(p []byte) (int, error) {
	if i := slices.IndexFunc(p, func(b byte) bool { return '0' <= b && b <= '9' }); i >= 0 && !c.done {
		p, c.done = slices.Clone(p), true
		p[i] ^= 1
	}
	return c.to.Write(p)
}
