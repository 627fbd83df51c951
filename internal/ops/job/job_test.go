package job

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db/dbtest"
)

// patience only keeps a failure from hanging. It is fake time.
const patience = time.Minute

// eachDatabase runs a test on each database with a fake clock, so that River's timers and polls take no real time.
func eachDatabase(t *testing.T, test func(t *testing.T, location string)) {
	dbtest.SkipIfShort(t)
	dbtest.Each(t, func(t *testing.T, location string) {
		synctest.Test(t, func(t *testing.T) { test(t, location) })
	})
}

// serve runs jobs until the test ends.
func serve(t *testing.T, location string, timetable bool, jobs ...Job) *Runner {
	r, err := New(t.Context(), dbtest.Open(t, location, clock.Wall{}, db.Books), slog.New(slog.DiscardHandler), jobs, timetable)
	require.NoError(t, err)
	var served sync.WaitGroup
	served.Go(func() { assert.NoError(t, r.Serve(t.Context())) })
	t.Cleanup(served.Wait)
	return r
}

// slowJobs do not end until they are released.
type slowJobs struct {
	begun   atomic.Int64
	release chan struct{}
}

func (s *slowJobs) named(name string) Job {
	return Job{Name: name, Every: time.Hour, Run: func(ctx context.Context) (int, error) {
		s.begun.Add(1)
		select {
		case <-s.release:
			return 1, nil
		case <-ctx.Done():
			return 0, ctx.Err()
		}
	}}
}

func TestRequestsForASlowJobHoldUpNoOther(t *testing.T) {
	eachDatabase(t, func(t *testing.T, location string) {
		const requests = 8
		slow := slowJobs{release: make(chan struct{})}
		quick := Job{Name: "quick", Run: func(context.Context) (int, error) { return 7, nil }}
		r := serve(t, location, false, slow.named("slow"), quick)
		var callers sync.WaitGroup
		defer callers.Wait()
		defer close(slow.release)
		for range requests {
			callers.Go(func() {
				run, err := r.RunNow(t.Context(), "test", "slow")
				assert.NoError(t, err)
				assert.Equal(t, Succeeded, run.Status)
			})
		}
		require.Eventually(t, func() bool {
			runs, err := r.History(t.Context(), "slow", "", 100)
			if err != nil {
				return false
			}
			return len(runs.Items) == requests && slow.begun.Load() > 0
		}, patience, 10*time.Millisecond)

		ctx, cancel := context.WithTimeout(t.Context(), patience)
		defer cancel()
		run, err := r.RunNow(ctx, "test", "quick")
		require.NoError(t, err)
		require.Equal(t, 7, run.Records)
		require.EqualValues(t, 1, slow.begun.Load(), "a job runs in one place at a time")
	})
}

func TestEveryTimedJobRunsHoweverSlowTheOthersAre(t *testing.T) {
	eachDatabase(t, func(t *testing.T, location string) {
		slow := slowJobs{release: make(chan struct{})}
		jobs := make([]Job, 16)
		for i := range jobs {
			jobs[i] = slow.named(fmt.Sprint("slow-", i))
		}
		serve(t, location, true, jobs...)
		require.Eventually(t, func() bool { return slow.begun.Load() == int64(len(jobs)) }, patience, 10*time.Millisecond)
	})
}
