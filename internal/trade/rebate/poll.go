package rebate

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate/network"
)

const (
	day              = 24 * time.Hour
	networkRetention = 89 * day // the networks keep about 90 days of orders
	pollActor        = "job:poll-rebates"
)

// NetworkCursor is how far a network has been polled.
type NetworkCursor struct {
	Application string        `json:"-"`
	Network     network.Name  `json:"network" enum:"taobao,jd"`
	PolledTo    time.Time     `json:"polled_to"`
	PausedUntil time.Time     `json:"paused_until,omitzero" doc:"The end of the network's last ban."`
	LastError   reason.Reason `json:"last_error,omitzero"`
	RecheckedAt time.Time     `json:"-"` // when the rows in doubt were last asked for

	PenaltiesPausedUntil time.Time `json:"-"`
}

var selectCursors = db.Select[NetworkCursor]("network_cursors")

// Cursors lists how far an application's networks have been polled.
func (s *Service) Cursors(ctx context.Context, application string) (db.Page[NetworkCursor], error) {
	cursors, err := db.All[NetworkCursor](ctx, s.DB, selectCursors+" WHERE application = $1 ORDER BY network", application)
	if err != nil {
		return db.Page[NetworkCursor]{}, fmt.Errorf("list the networks' cursors: %w", err)
	}
	return db.Page[NetworkCursor]{Items: cursors}, nil
}

// polledApplication returns the application that owns the polled orders, or "" if there is none yet.
func (s *Service) polledApplication(ctx context.Context) (string, error) {
	if s.Application != "" || len(s.Clients) == 0 {
		return s.Application, nil
	}
	application, err := db.One[string](ctx, s.DB, `SELECT application FROM promoters ORDER BY id LIMIT 1`)
	if errors.Is(err, db.ErrNoRows) {
		return "", nil
	}
	if err != nil {
		return "", fmt.Errorf("find the application with the first promoter: %w", err)
	}
	return application, nil
}

// clientOf returns the client with which an application reads a network, or nil.
func (s *Service) clientOf(ctx context.Context, application string, via network.Name) (network.Client, error) {
	polled, err := s.polledApplication(ctx)
	if err != nil {
		return nil, err
	}
	var found network.Client
	for _, client := range s.Clients {
		if client.Network() == via && polled == application {
			found = client
		}
	}
	return found, nil
}

// Poll asks each network what has changed, and then sweeps. One failure does not stop the other steps.
// It returns how many sub-orders it dealt with.
func (s *Service) Poll(ctx context.Context) (int, error) {
	application, err := s.polledApplication(ctx)
	errs := []error{err}
	var counts RowCounts
	if application != "" {
		caller := idempotency.Caller{Application: application, Actor: pollActor}
		for _, client := range s.Clients {
			o := origin{Caller: caller, network: client.Network(), source: Poll}
			if err := s.pollNetwork(ctx, o, client, &counts); err != nil {
				errs = append(errs, fmt.Errorf("poll %s: %w", o.network, err))
			}
		}
	}
	swept, err := s.sweep(ctx, pollActor)
	errs = append(errs, err)
	return counts.Created + counts.Updated + swept, errors.Join(errs...)
}

// pollNetwork reads one network's changes and penalties, unless it is paused, and records on its cursor how that went.
func (s *Service) pollNetwork(ctx context.Context, o origin, client network.Client, counts *RowCounts) error {
	now := s.DB.Clock().Now()
	cursor, err := s.loadCursor(ctx, o, now)
	if err != nil {
		return err
	}
	if now.Before(cursor.PausedUntil) {
		return nil
	}
	failure := s.pollWindows(ctx, o, client, &cursor, counts)
	if failure == nil {
		failure = s.recheck(ctx, o, client, &cursor, counts)
	}
	cursor.LastError = reason.Reason{}
	failedCalls := allCalls
	switch {
	case failure != nil:
	case now.Before(cursor.PenaltiesPausedUntil):
		cursor.LastError = penaltyCallsPaused.With(reason.Time(cursor.PenaltiesPausedUntil))
	default:
		failedCalls = penaltyCalls
		failure = s.readPenalties(ctx, o, client, "", counts)
	}
	if failure != nil {
		cursor.LastError = reason.Of(failure)
	}
	saveErr := s.saveCursor(ctx, cursor)
	refusalErr := s.recordRefusal(ctx, o, failedCalls, failure)
	return errors.Join(failure, saveErr, refusalErr)
}

// pollWindows reads a network's changes window by window. The cursor moves only past windows that are booked, so a failure loses nothing.
func (s *Service) pollWindows(ctx context.Context, o origin, client network.Client, cursor *NetworkCursor, counts *RowCounts) error {
	now := s.DB.Clock().Now()
	oldestKept := now.Add(-networkRetention)
	if cursor.PolledTo.Before(oldestKept) {
		if err := s.reportUnpolled(ctx, *cursor, oldestKept); err != nil {
			return err
		}
	}
	from := cursor.PolledTo.Add(-s.Overlap)
	if from.Before(oldestKept) {
		from = oldestKept
	}
	for start, end := range network.Windows(from, now, client.Window()) {
		if err := s.pollWindow(ctx, o, client, start, end, counts); err != nil {
			return err
		}
		if !end.After(cursor.PolledTo) {
			continue
		}
		cursor.PolledTo = end
		if err := s.saveCursor(ctx, *cursor); err != nil {
			return err
		}
	}
	return nil
}

// pollWindow books the orders and claims that changed in a window. It books the orders even if the claims cannot be read.
// A client's error is not wrapped, because operators read it in the cursor's last_error, and it names the call already.
func (s *Service) pollWindow(ctx context.Context, o origin, client network.Client, from, to time.Time, counts *RowCounts) error {
	rows, err := client.Orders(ctx, network.ByUpdate, from, to)
	if err != nil {
		return err
	}
	claims, claimsErr := client.Claims(ctx, from, to)
	receiveErr := s.receive(ctx, o, counts, rows, claims)
	return errors.Join(receiveErr, claimsErr)
}

// loadCursor loads a network's cursor. A new one starts a day before the first promoter was added, or a day ago if there is none.
func (s *Service) loadCursor(ctx context.Context, o origin, now time.Time) (NetworkCursor, error) {
	cursor, err := db.One[NetworkCursor](ctx, s.DB, selectCursors+" WHERE application = $1 AND network = $2", o.Application, o.network)
	if err == nil {
		return cursor, nil
	}
	if !errors.Is(err, db.ErrNoRows) {
		return NetworkCursor{}, fmt.Errorf("load the cursor: %w", err)
	}
	began, err := db.One[time.Time](ctx, s.DB, `SELECT COALESCE(MIN(created_at), $2) FROM promoters WHERE application = $1`, o.Application, now)
	if err != nil {
		return NetworkCursor{}, fmt.Errorf("find when the first promoter was added: %w", err)
	}
	return NetworkCursor{Application: o.Application, Network: o.network, PolledTo: began.Add(-day)}, nil
}

// saveCursor leaves the pauses as they are stored, since an audit or a payout may have set one meanwhile.
func (s *Service) saveCursor(ctx context.Context, cursor NetworkCursor) error {
	return s.DB.Write(ctx, func(tx *db.Tx) error {
		if err := db.InsertNew(ctx, tx, "network_cursors", cursor); err != nil {
			return fmt.Errorf("insert the cursor: %w", err)
		}
		_, err := tx.Exec(ctx, `UPDATE network_cursors SET polled_to = $3, last_error = $4, rechecked_at = $5 WHERE network = $1 AND application = $2`,
			cursor.Network, cursor.Application, cursor.PolledTo, cursor.LastError, cursor.RecheckedAt)
		if err != nil {
			return fmt.Errorf("update the cursor: %w", err)
		}
		return nil
	})
}
