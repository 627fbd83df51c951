package event

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/secret"
)

const (
	pollEvery    = 200 * time.Millisecond
	standbyEvery = 500 * time.Millisecond
	maxBackOff   = 15 * time.Second
)

// errOtherInstance ends a delivery loop whose stored position another instance has moved. That
// happens when a lock is lost with its connection. Both instances then ask for the lock again.
var errOtherInstance = errors.New("another instance is doing the same work")

// Service reads and delivers events.
type Service struct {
	db      *db.DB
	log     *slog.Logger
	horizon *db.Horizon
	key     *secret.Key // seals the webhooks' secrets
	broker  Broker
}

// New returns the service. If the broker has no URL, nothing is published to RabbitMQ.
func New(d *db.DB, log *slog.Logger, key *secret.Key, broker Broker) *Service {
	return &Service{db: d, log: log, horizon: db.NewHorizon(d, "events"), key: key, broker: broker}
}

// Serve delivers events until ctx ends. No receiver's or broker's failure ends it.
func (s *Service) Serve(ctx context.Context) error {
	var loops sync.WaitGroup
	loops.Go(func() { s.runExclusively(ctx, "webhooks", s.dispatch) })
	if s.broker.URL != "" {
		loops.Go(func() { s.runExclusively(ctx, "rabbitmq", s.publishOrAlert) })
	}
	loops.Wait()
	return nil
}

// runExclusively runs a delivery loop whenever no other instance runs it, until ctx ends.
// After a failure it gives up the lock while it backs off, because another instance may do better.
func (s *Service) runExclusively(ctx context.Context, name string, loop func(context.Context) error) {
	wait := standbyEvery
	for ctx.Err() == nil {
		began := time.Now()
		err := s.db.TryExclusively(ctx, "events-"+name, func() error { return loop(ctx) })
		if ctx.Err() != nil {
			return
		}
		if errors.Is(err, db.ErrLocked) {
			wait = standbyEvery
		} else {
			wait = nextBackOff(wait, time.Since(began))
			s.log.Warn("events are waiting", "for", name, "error", err, "retry_in", wait)
		}
		pause(ctx, wait)
	}
}

// nextBackOff doubles the last wait, unless the loop ran long enough before it failed to count as healthy.
func nextBackOff(last, ranFor time.Duration) time.Duration {
	if ranFor > maxBackOff {
		return standbyEvery
	}
	return min(2*last, maxBackOff)
}

// pause waits for a while, or until ctx ends.
func pause(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}
