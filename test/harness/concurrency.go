package harness

import (
	"sync"
	"time"

	"github.com/stretchr/testify/require"
)

// Race makes n calls at once, and counts their responses by status.
func Race(n int, call func(i int) Response) map[int]int {
	var calls sync.WaitGroup
	statuses := make([]int, n)
	start := make(chan struct{})
	for i := range n {
		calls.Go(func() {
			<-start
			statuses[i] = call(i).Status
		})
	}
	close(start)
	calls.Wait()
	counts := map[int]int{}
	for _, status := range statuses {
		counts[status]++
	}
	return counts
}

// Eventually waits for something that happens in the background. Its deadline only keeps a failure from hanging.
func (s *Service) Eventually(done func() bool) {
	s.T.Helper()
	deadline := time.Now().Add(time.Minute)
	for !done() {
		require.True(s.T, time.Now().Before(deadline), "the condition was not met within a minute")
		time.Sleep(20 * time.Millisecond)
	}
}
