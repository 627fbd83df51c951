package rebate

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate/network"
)

const (
	day       = 24 * time.Hour
	history   = 89 * day // the networks keep about 90
	pollActor = "job:poll-rebates"
)

// NetworkCursor is how far a network has been polled.
type NetworkCursor struct {
	Application string       `json:"-"`
	Network     network.Name `json:"network" enum:"taobao,jd"`
	PolledTo    time.Time    `json:"polled_to"`
	PausedUntil time.Time    `json:"paused_until,omitzero" doc:"The end of the network's last ban."`
	LastError   string       `json:"last_error,omitempty"`
}

var selectCursors = db.Select[NetworkCursor]("network_cursors")

// Cursors lists how far an application's networks have been polled.
func (d *Service) Cursors(ctx context.Context, application string) (db.Page[NetworkCursor], error) {
	cursors, err := db.All[NetworkCursor](ctx, d.DB, selectCursors+" WHERE application = $1 ORDER BY network", application)
	return db.Page[NetworkCursor]{Items: cursors}, err
}

// polledApplication is the one whose orders the clients bring, or "" if there is none yet.
func (d *Service) polledApplication(ctx context.Context) (string, error) {
	if d.Application != "" || len(d.Clients) == 0 {
		return d.Application, nil
	}
	application, err := db.One[string](ctx, d.DB, `SELECT application FROM promoters ORDER BY id LIMIT 1`)
	return application, db.OrMissing(err, nil)
}

// Poll asks each network what has changed, and then does the work that waits for no news. It says how many sub-orders it dealt with.
func (d *Service) Poll(ctx context.Context) (int, error) {
	application, err := d.polledApplication(ctx)
	var in Intake
	for i := 0; i < len(d.Clients) && application != ""; i++ {
		client := d.Clients[i]
		o := origin{Caller: idempotency.Caller{Application: application, Actor: pollActor}, network: client.Network(), source: Poll}
		if failure := d.poll(ctx, o, client, &in); failure != nil {
			err = errors.Join(err, fmt.Errorf("poll %s: %w", o.network, failure))
		}
	}
	swept, failure := d.sweep(ctx, pollActor)
	return in.Created + in.Updated + swept, errors.Join(err, failure)
}

// poll moves a cursor only past windows that are booked, so a failure loses nothing.
func (d *Service) poll(ctx context.Context, o origin, client network.Client, in *Intake) error {
	now := d.DB.Clock().Now()
	cursor, err := d.cursor(ctx, o, now)
	if err != nil || now.Before(cursor.PausedUntil) {
		return err
	}
	from := cursor.PolledTo.Add(-d.Overlap)
	oldest := now.Add(-history)
	if from.Before(oldest) {
		from = oldest
	}
	if cursor.PolledTo.Before(oldest) {
		if err := d.reportUnpolled(ctx, cursor, oldest); err != nil {
			return err
		}
	}
	for start, end := range windows(from, now, client.Window()) {
		failure := d.pullChanges(ctx, o, client, start, end, in)
		cursor.LastError = ""
		if limit, limited := errors.AsType[*network.LimitError](failure); limited {
			cursor.PausedUntil = d.DB.Clock().Now().Add(limit.Wait)
		}
		if failure != nil {
			cursor.LastError = failure.Error()
		} else if end.After(cursor.PolledTo) {
			cursor.PolledTo = end
		}
		if err := errors.Join(failure, d.saveCursor(ctx, cursor)); err != nil {
			return err
		}
	}
	return nil
}

func (d *Service) pullChanges(ctx context.Context, o origin, client network.Client, from, to time.Time, in *Intake) error {
	rows, err := client.Orders(ctx, network.ByUpdate, from, to)
	if err != nil {
		return err
	}
	claims, err := client.Claims(ctx, from, to)
	return errors.Join(d.receive(ctx, o, in, rows, claims), err)
}

// cursor loads a cursor. The first poll reaches back to a day before the first promoter was added, or before now.
func (d *Service) cursor(ctx context.Context, o origin, now time.Time) (NetworkCursor, error) {
	cursor, err := db.One[NetworkCursor](ctx, d.DB, selectCursors+" WHERE application = $1 AND network = $2", o.Application, o.network)
	if !errors.Is(err, db.ErrNoRows) {
		return cursor, err
	}
	began, err := db.One[time.Time](ctx, d.DB, `SELECT COALESCE(MIN(created_at), $2) FROM promoters WHERE application = $1`, o.Application, now)
	return NetworkCursor{Application: o.Application, Network: o.network, PolledTo: began.Add(-day)}, err
}

func (d *Service) saveCursor(ctx context.Context, cursor NetworkCursor) error {
	return d.DB.Write(ctx, func(tx *db.Tx) error {
		if err := db.InsertNew(ctx, tx, "network_cursors", cursor); err != nil {
			return err
		}
		return db.Update(ctx, tx, "network_cursors", cursor, "application", "network")
	})
}

// windows cuts a stretch of time into pieces. Neighbours share a second, as neither network says whether a window includes its end.
func windows(from, to time.Time, longest time.Duration) iter.Seq2[time.Time, time.Time] {
	return func(yield func(start, end time.Time) bool) {
		to := to.Truncate(time.Second)
		for start := from.Truncate(time.Second); start.Before(to); start = start.Add(longest) {
			if !yield(start, start.Add(min(longest, to.Sub(start)))) {
				return
			}
		}
	}
}
