package harness

import (
	"sync"
	"time"

	"github.com/stretchr/testify/require"
)

// Race makes n calls at once, and counts their responses by status.
func Race(n int, call func(i int) Response) map[int]int {
	var all sync.WaitGroup
	statuses, gate := make([]int, n), make(chan struct{})
	for i := range n {
		all.Go(func() {
			<-gate
			statuses[i] = call(i).Status
		})
	}
	close(gate)
	all.Wait()
	counts := map[int]int{}
	for _, status := range statuses {
		counts[status]++
	}
	return counts
}

// Eventually waits for something that happens in the background. Its deadline only keeps a failure from hanging.
func (s *Service) Eventually(done func() bool) {
	s.T.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(20 * time.Millisecond) {
		require.True(s.T, time.Now().Before(deadline), "it never happened")
	}
}

// ErrorOf returns the error of a call whose result the test does not need.
func ErrorOf[T any](_ T, err error) error { return err }
