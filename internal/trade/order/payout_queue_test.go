package order

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"golang.org/x/time/rate"

	"github.com/zhangfang-ledger/zhangfang/internal/channel"
)

var queueEpoch = time.Date(2026, 1, 5, 9, 0, 0, 0, time.UTC)

func TestAnOrderKeepsItsTurnOnlyThroughAShortWait(t *testing.T) {
	now := queueEpoch
	earlier := now.Add(-time.Hour)
	later := now.Add(time.Hour)
	queued := QueuePlace{NextStepAt: earlier, QueuedAt: earlier}
	for _, tc := range []struct {
		name      string
		place     QueuePlace
		due, turn time.Time
	}{
		{"a new order goes to the back", QueuePlace{}, now, now},
		{"the gap between two calls", queued, now.Add(time.Second), earlier},
		{"a poll in a minute", queued, now.Add(time.Minute), now.Add(time.Minute)},
		{"one that was to wait is woken", QueuePlace{NextStepAt: later, QueuedAt: later}, now, now},
		{"it leaves the queue", queued, time.Time{}, time.Time{}},
	} {
		tc.place.schedule(now, tc.due)
		assert.Equal(t, QueuePlace{NextStepAt: tc.due, QueuedAt: tc.turn}, tc.place, tc.name)
	}
}

func TestPollsBecomeRarerWithAge(t *testing.T) {
	for waited, want := range map[time.Duration]time.Duration{0: time.Minute, time.Hour: 6 * time.Minute, 48 * time.Hour: 15 * time.Minute} {
		assert.Equal(t, want, pollAfter(waited), waited)
	}
}

func newTestLane() *lane { return (&lanes{byName: map[string]*lane{}}).get("wechat") }

func TestAFullLaneStillTakesRefunds(t *testing.T) {
	l := newTestLane()
	for id := range int64(laneWorkers) {
		assert.True(t, l.admit(Key{ID: id}, routine, queueEpoch))
	}
	assert.False(t, l.admit(Key{ID: -1}, forDeadline, queueEpoch))
	assert.False(t, l.admit(Key{ID: 0}, forRefund, queueEpoch), "it has a worker already")
	assert.True(t, l.admit(Key{ID: -1}, forRefund, queueEpoch))
	l.leave(Key{ID: 0})
	assert.Equal(t, 1, l.room(routine, queueEpoch))
}

func TestACancellationTakesNoWorkerFromOthers(t *testing.T) {
	l := newTestLane()
	for id := range int64(cancellationWorkers) {
		assert.True(t, l.admit(Key{ID: id}, forCancellation, queueEpoch))
	}
	assert.False(t, l.admit(Key{ID: -1}, forCancellation, queueEpoch))
	assert.Equal(t, refundWorkers, l.room(forRefund, queueEpoch))
	assert.Equal(t, laneWorkers, l.room(routine, queueEpoch))

	l.leave(Key{ID: 0})
	l.limiter = rate.NewLimiter(0, 0)
	assert.False(t, l.admit(Key{ID: -1}, forCancellation, queueEpoch), "it keeps to the rate")
	assert.True(t, l.admit(Key{ID: -1}, forRefund, queueEpoch))
}

func TestABuyersOwnRefundLiftsAnOrderAboveItsCancellation(t *testing.T) {
	f := &orderFunds{refunds: []OrderRefund{{Status: Succeeded}, {Status: Created, Cancellation: "CN1"}}}
	assert.Equal(t, forCancellation, f.urgency(queueEpoch))
	f.refunds[0].Status = Processing
	assert.Equal(t, forRefund, f.urgency(queueEpoch))
}

func TestALaneAdmitsNoMoreThanItsRate(t *testing.T) {
	l := newTestLane()
	l.limiter = rate.NewLimiter(0, 2) // it never refills
	assert.True(t, l.admit(Key{ID: 1}, routine, queueEpoch))
	assert.True(t, l.admit(Key{ID: 2}, routine, queueEpoch))
	assert.False(t, l.admit(Key{ID: 3}, routine, queueEpoch))
}

func TestABreakerOpensOnSilenceAndClosesOnAnyAnswer(t *testing.T) {
	l := newTestLane()
	for range breakerFailures - 1 {
		l.noteCall(errors.New("timeout"), queueEpoch)
	}
	assert.Equal(t, laneWorkers, l.room(routine, queueEpoch))
	assert.True(t, l.noteCall(errors.New("timeout"), queueEpoch))
	assert.Zero(t, l.room(forDeadline, queueEpoch))
	assert.Equal(t, refundWorkers, l.room(forRefund, queueEpoch))

	afterPause := queueEpoch.Add(breakerPause)
	assert.Equal(t, 1, l.room(routine, afterPause))
	l.noteCall(&channel.Error{Outcome: channel.Throttled}, afterPause)
	assert.Equal(t, laneWorkers, l.room(routine, afterPause))
}
