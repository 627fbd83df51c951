package db_test

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db/dbtest"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
)

type note struct {
	ID        int64
	Body      string
	Raw       []byte
	Pinned    bool
	Tags      []string
	CreatedAt time.Time
}

const createNotes = `CREATE TABLE notes (id {{.Key}}, body text NOT NULL, raw bytea NOT NULL,
	pinned boolean NOT NULL, tags text NOT NULL, created_at bigint NOT NULL)`

func schema(scripts ...string) db.Schema {
	files := fstest.MapFS{}
	for i, script := range scripts {
		files["migrations/"+string(rune('1'+i))+"_step.sql"] = &fstest.MapFile{Data: []byte(script)}
	}
	return db.Schema{Files: files, VersionTable: "note_versions"}
}

func insert(t *testing.T, d *db.DB, notes ...note) {
	t.Helper()
	require.NoError(t, d.Write(t.Context(), func(tx *db.Tx) error { return db.Insert(t.Context(), tx, "notes", notes...) }))
}

func TestRecordsComeBackAsStored(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, location string) {
		d := dbtest.Open(t, location, clock.Wall{}, schema(createNotes))
		notes := []note{
			{1, `'); DROP TABLE notes; -- $1 {set} 账房`, []byte{0, 255}, true, []string{"a"}, time.UnixMicro(1766000000123456).UTC()},
			{ID: 1<<53 + 1, Body: "007", Raw: []byte("1")},
		}
		insert(t, d, notes...)

		got, err := db.All[note](t.Context(), d, db.Select[note]("notes")+" WHERE id = ANY($1) ORDER BY id", []int64{1, 1<<53 + 1, 7})
		require.NoError(t, err)
		require.Equal(t, notes, got)

		_, err = db.One[string](t.Context(), d, "SELECT body FROM notes WHERE body = ANY($1)", []string(nil))
		require.ErrorIs(t, err, db.ErrNoRows)
	})
}

func TestInstancesThatStartTogetherMigrateOnce(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, location string) {
		var instances errgroup.Group
		for range 4 {
			instances.Go(func() error {
				d, err := db.Open(t.Context(), location, clock.Wall{})
				if err != nil {
					return err
				}
				return errors.Join(d.Migrate(t.Context(), db.Books), d.Close())
			})
		}
		require.NoError(t, instances.Wait())

		applied, err := db.One[int](t.Context(), dbtest.Open(t, location, clock.Wall{}), "SELECT count(*) FROM schema_versions WHERE version_id = 1")
		require.NoError(t, err)
		require.Equal(t, 1, applied)
	})
}

func TestNewerDatabaseIsRefused(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, location string) {
		d := dbtest.Open(t, location, clock.Wall{}, schema(createNotes, "ALTER TABLE notes ADD COLUMN extra text"))
		require.ErrorContains(t, d.Migrate(t.Context(), schema(createNotes)), "run a newer zhangfang")
	})
}

func TestPartitionsFollowTheClockInBeijingMonths(t *testing.T) {
	c := clock.NewManual(time.Date(2026, 12, 31, 23, 59, 59, 0, clock.Beijing))
	d := dbtest.Open(t, dbtest.Postgres(t), c, db.Books)
	for _, step := range []struct {
		advance time.Duration
		want    string
	}{{0, "entries_2026_12"}, {time.Second, "entries_2027_01"}, {400 * 24 * time.Hour, "entries_2028_02"}} {
		c.Advance(step.advance)
		require.NoError(t, d.Write(t.Context(), func(tx *db.Tx) error {
			got, err := db.One[string](t.Context(), tx, `INSERT INTO entries VALUES (1, $1, 1, 1, 1, 1, '') RETURNING tableoid::regclass::text`, tx.Now())
			require.Equal(t, step.want, got)
			return err
		}))
	}
	for _, table := range []string{"entries", "entries_2027_01"} {
		_, err := d.Pool().ExecContext(t.Context(), "TRUNCATE "+table)
		require.ErrorContains(t, err, "append-only")
	}
}

func TestPagesContinueOnlyTheirOwnList(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, location string) {
		d := dbtest.Open(t, location, clock.Wall{}, schema(createNotes))
		at := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
		for id := range int64(7) {
			insert(t, d, note{ID: id, Pinned: id != 3, CreatedAt: at.Add(time.Duration(id/3) * time.Second)})
		}
		listing := db.Listing[note]{Select: db.Select[note]("notes"), Time: "created_at", ID: "id",
			Position: func(n note) (time.Time, int64) { return n.CreatedAt, n.ID }}
		pinned := db.Filter{}.If("pinned = ?", true).If("body = ?", "")

		var ids []int64
		for paging := (db.Paging{Limit: 2}); ; {
			page, err := listing.Page(t.Context(), d, pinned, paging)
			require.NoError(t, err)
			for _, n := range page.Items {
				ids = append(ids, n.ID)
			}
			paging.Cursor = page.NextCursor
			if paging.Cursor == "" {
				break
			}
			_, err = listing.Page(t.Context(), d, db.Filter{}, paging)
			require.Equal(t, "cursor", fault.From(err).Field)
		}
		require.Equal(t, []int64{6, 5, 4, 2, 1, 0}, ids)
	})
}

func TestGroupSharesCommitsAndIsolatesFailures(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, location string) {
		d := dbtest.Open(t, location, clock.Wall{}, schema(createNotes))
		const callers, panics, fails = 20, 7, 13
		var largest atomic.Int64
		var group *db.Group[int64, int64]
		group = db.NewGroup(d, func(ctx context.Context, tx *db.Tx, ids []int64) ([]int64, error) {
			for largest.Load() == 0 && group.Waiting() < callers {
				time.Sleep(time.Millisecond) // hold the first commit until everyone else has queued
			}
			largest.Store(max(largest.Load(), int64(len(ids))))
			for _, id := range ids {
				if err := db.Insert(ctx, tx, "notes", note{ID: id}); err != nil {
					return nil, err
				}
			}
			if slices.Contains(ids, panics) {
				panic("bug")
			}
			return ids, nil
		})
		insert(t, d, note{ID: fails})

		var all sync.WaitGroup
		for id := range int64(callers) {
			all.Go(func() {
				out, err := group.Do(t.Context(), id)
				if id == panics || id == fails {
					assert.Error(t, err)
				} else if assert.NoError(t, err) {
					assert.Equal(t, []int64{id}, out)
				}
			})
		}
		all.Wait()

		count, err := db.One[int](t.Context(), d, "SELECT count(*) FROM notes")
		require.NoError(t, err)
		require.Equal(t, callers-1, count)
		require.GreaterOrEqual(t, largest.Load(), int64(callers/2))
	})
}

// Killing a process cannot show this: what it has written is with the kernel, flushed or not.
func TestSQLiteFlushesEveryCommit(t *testing.T) {
	t.Parallel()
	d := dbtest.Open(t, filepath.Join(t.TempDir(), "books.db"), clock.Wall{})
	require.NoError(t, d.Write(t.Context(), func(tx *db.Tx) error {
		const full = 2
		level, err := db.One[int](t.Context(), tx, "PRAGMA synchronous")
		require.Equal(t, full, level)
		return err
	}))
}

func TestGroupNeverBeginsARequestWhoseCallerHasGone(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, location string) {
		var applied []int
		group := db.NewGroup(dbtest.Open(t, location, clock.Wall{}), func(_ context.Context, _ *db.Tx, in []int) ([]int, error) {
			applied = append(applied, in...)
			return in, nil
		})
		gone, cancel := context.WithCancel(t.Context())
		cancel()
		_, err := group.Do(gone, 1)
		require.ErrorIs(t, err, context.Canceled)
		_, err = group.Do(t.Context(), 2)
		require.NoError(t, err)
		require.Equal(t, []int{2}, applied)
	})
}

func TestSweepGoesOnPastAPieceThatFails(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, location string) {
		damaged := errors.New("damaged")
		total, err := db.Sweep(t.Context(), dbtest.Open(t, location, clock.Wall{}), slices.Values([]int{0, 1, 2, 3, 4, 5}), func(n int) (int, error) {
			if n == 0 {
				return 0, damaged
			}
			return n, nil
		})
		require.ErrorIs(t, err, damaged)
		require.Equal(t, 15, total)
	})
}
