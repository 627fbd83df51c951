package metrics

import (
	"context"
	"errors"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
)

// tallyStep is how many ids of a log one query covers.
const tallyStep = 100_000

// tally is a figure's counts over the rows of its log up to an id.
type tally struct {
	Figure  string
	LastID  int64
	Samples []Sample
}

func (f Figure) stored(ctx context.Context, q db.Querier) (tally, error) {
	t, err := db.One[tally](ctx, q, db.Select[tally]("tallies")+" WHERE figure = $1", f.Name)
	if errors.Is(err, db.ErrNoRows) {
		return tally{Figure: f.Name}, nil
	}
	if err != nil {
		return tally{}, fmt.Errorf("load the tally: %w", err)
	}
	return t, nil
}

// countOn adds to a tally's counts the later rows, up to an id.
func (f Figure) countOn(ctx context.Context, q db.Querier, t tally, through int64) ([]Sample, error) {
	samples, err := db.All[Sample](ctx, q, f.Query, t.LastID, through)
	if err != nil {
		return nil, fmt.Errorf("count the rows of %s after id %d: %w", f.Log, t.LastID, err)
	}
	for _, s := range t.Samples {
		samples = add(samples, s)
	}
	return samples, nil
}

// Tallies stores the counts of the figures that have a Log, so that a scrape has only the newest rows left to count.
type Tallies struct {
	db       *db.DB
	figures  []Figure
	horizons map[string]*db.Horizon
}

// NewTallies keeps the tallies of those figures that have a Log.
func NewTallies(d *db.DB, figures []Figure) *Tallies {
	t := &Tallies{db: d, horizons: map[string]*db.Horizon{}}
	for _, f := range figures {
		if f.Log != "" {
			t.figures = append(t.figures, f)
			t.horizons[f.Log] = db.NewHorizon(d, f.Log)
		}
	}
	return t
}

// Update brings the tallies up to date, and says how many it moved.
func (t *Tallies) Update(ctx context.Context) (count int, err error) {
	for _, f := range t.figures {
		moved, err := t.update(ctx, f)
		if err != nil {
			return count, fmt.Errorf("%s: %w", f.Name, err)
		}
		if moved {
			count++
		}
	}
	return count, nil
}

// update saves a position together with its counts, so a second runner can set a tally back but never make it wrong.
func (t *Tallies) update(ctx context.Context, f Figure) (moved bool, err error) {
	horizon, err := t.horizons[f.Log].Read(ctx)
	if err != nil {
		return false, err
	}
	kept, err := f.stored(ctx, t.db)
	if err != nil {
		return false, err
	}
	for kept.LastID < horizon {
		through := min(kept.LastID+tallyStep, horizon)
		kept.Samples, err = f.countOn(ctx, t.db, kept, through)
		if err != nil {
			return false, err
		}
		kept.LastID = through
		if err := t.save(ctx, kept); err != nil {
			return false, fmt.Errorf("save the tally: %w", err)
		}
		moved = true
	}
	return moved, nil
}

func (t *Tallies) save(ctx context.Context, kept tally) error {
	return t.db.Write(ctx, func(tx *db.Tx) error {
		return db.ExecSet(ctx, tx, `INSERT INTO tallies (figure, last_id, samples) SELECT figure, last_id, samples FROM {set} WHERE true
			ON CONFLICT (figure) DO UPDATE SET last_id = excluded.last_id, samples = excluded.samples`, []tally{kept})
	})
}
