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

// errRival ends a duty whose stored position was moved by someone else, which
// happens when a lock is lost with its connection. Both then ask for the lock again.
var errRival = errors.New("another instance is doing the same work")

// Service reads and delivers events.
type Service struct {
	db      *db.DB
	log     *slog.Logger
	horizon *db.Horizon
	key     *secret.Key // seals the webhooks' secrets
	broker  Broker
}

// New returns the service. A broker without a URL is not published to.
func New(d *db.DB, log *slog.Logger, key *secret.Key, broker Broker) *Service {
	return &Service{db: d, log: log, horizon: db.NewHorizon(d, "events"), key: key, broker: broker}
}

// Serve delivers events until ctx ends. No receiver's or broker's failure ends it.
func (s *Service) Serve(ctx context.Context) error {
	var duties sync.WaitGroup
	duties.Go(func() { s.keep(ctx, "webhooks", s.dispatch) })
	if s.broker.URL != "" {
		duties.Go(func() { s.keep(ctx, "rabbitmq", s.publishOrWarn) })
	}
	duties.Wait()
	return nil
}

// keep does a duty whenever no other instance does. After a failure it lets go
// of the lock while it backs off, since another instance may fare better.
func (s *Service) keep(ctx context.Context, name string, duty func(context.Context) error) {
	for wait := standbyEvery; ctx.Err() == nil; pause(ctx, wait) {
		began := time.Now()
		err := s.db.TryExclusively(ctx, "events-"+name, func() error { return duty(ctx) })
		if errors.Is(err, db.ErrLocked) || ctx.Err() != nil {
			wait = standbyEvery
			continue
		}
		if wait = min(2*wait, maxBackOff); time.Since(began) > maxBackOff {
			wait = standbyEvery
		}
		s.log.Warn("events are waiting", "for", name, "error", err, "retry_in", wait)
	}
}

func pause(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}
