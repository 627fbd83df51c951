// Package books keeps what the stand-in channels know: their merchants' money,
// the payments, refunds, shares and transfers that moved it, and the callbacks that tell of them.
// It knows nothing of either wire format.
package books

import (
	"context"
	"embed"
	"fmt"
	"sync"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
)

//go:embed migrations/*.sql
var migrations embed.FS

// Schema holds every table of the sandbox.
var Schema = db.Schema{Files: migrations, VersionTable: "sandbox_versions"}

// Status is where a payment, refund, share or transfer stands.
type Status string

// The statuses.
const (
	Waiting    Status = "waiting" // for the buyer to pay, or the payee to confirm
	Processing Status = "processing"
	Succeeded  Status = "succeeded"
	Failed     Status = "failed"
	Closed     Status = "closed"   // a payment that was never paid, or a cancelled transfer
	Abnormal   Status = "abnormal" // a WeChat refund that left the merchant and did not reach the buyer
)

// Books is the channels' side of every transaction. As a [db.Querier] it reads what has been committed.
type Books struct {
	*db.DB
	clock   *Clock
	changes *db.Group[change, error]
	// alone makes the changes of a failed commit wait here, and not at the row's lock, where each would hold one of the service's connections.
	alone     sync.Mutex
	platforms sync.Map // of the sub-merchants that have been asked about, by id
}

// Open migrates the database and sets c from it.
func Open(ctx context.Context, d *db.DB, c *Clock) (*Books, error) {
	if err := d.Migrate(ctx, Schema); err != nil {
		return nil, fmt.Errorf("create the sandbox's tables: %w", err)
	}
	err := d.Write(ctx, func(tx *db.Tx) error {
		_, err := tx.Exec(ctx, `INSERT INTO sandbox_state VALUES (1, 0, 0, '') ON CONFLICT DO NOTHING`)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("create the sandbox's state: %w", err)
	}
	b := &Books{DB: d, clock: c}
	b.changes = db.NewGroup(d, b.applyAll)
	return b, b.FollowClock(ctx)
}

// Now is the sandbox's time.
func (b *Books) Now() time.Time { return b.clock.Now() }

// Tx is one change to the books.
type Tx struct {
	*db.Tx
	At    time.Time
	Rules Rules
	*pending
}

// pending is what the changes of one commit keep in memory, and write once at its end.
type pending struct {
	serial   int64
	accounts map[accountKey]*heldAccount
	postings int // how often an account has changed
}

type change func(*Tx) error

type state struct {
	ClockOffset time.Duration
	Serial      int64
	Rules       *Rules
}

func (s state) rules() Rules {
	if s.Rules == nil {
		return DefaultRules
	}
	return *s.Rules
}

// Change runs fn in a transaction, which it shares with the changes that were waiting beside it. Changes
// take turns on one row, on all instances, so fn needs no other lock and the journal is in order of time.
// As in [db.DB.Write], fn may run again, so it must not change what it was asked for.
func (b *Books) Change(ctx context.Context, fn func(*Tx) error) error {
	refusal, err := b.changes.Try(ctx, fn)
	if err == nil {
		return refusal
	}
	b.alone.Lock()
	defer b.alone.Unlock()
	return b.Write(ctx, func(tx *db.Tx) error {
		refusals, err := b.applyAll(ctx, tx, []change{fn})
		if err != nil {
			return err
		}
		return refusals[0]
	})
}

// applyAll runs changes in order. It returns the error of each that has failed before
// it wrote anything. One that fails later can be undone only by failing them all.
func (b *Books) applyAll(ctx context.Context, inner *db.Tx, changes []change) ([]error, error) {
	before, err := lockState(ctx, inner)
	if err != nil {
		return nil, err
	}
	b.clock.raise(before.ClockOffset)
	shared := &pending{serial: before.Serial, accounts: map[accountKey]*heldAccount{}}
	refusals := make([]error, len(changes))
	for i, fn := range changes {
		current, err := lockState(ctx, inner) // the last change may have set the rules
		if err != nil {
			return nil, err
		}
		serial := shared.serial
		writes := inner.Writes() + shared.postings
		refusals[i] = fn(&Tx{Tx: inner, At: b.Now(), Rules: current.rules(), pending: shared})
		if refusals[i] == nil {
			continue
		}
		if inner.Writes()+shared.postings != writes {
			return nil, refusals[i]
		}
		shared.serial = serial
	}

	if err := shared.saveAccounts(ctx, inner); err != nil {
		return nil, err
	}
	if shared.serial == before.Serial {
		return refusals, nil
	}
	if err := inner.Send(ctx, `UPDATE sandbox_state SET serial = $1 WHERE id = 1`, shared.serial); err != nil {
		return nil, fmt.Errorf("save the serial: %w", err)
	}
	return refusals, nil
}

func lockState(ctx context.Context, tx *db.Tx) (state, error) {
	s, err := db.Recall(tx, "sandbox_state", 1, func() (state, error) {
		return db.One[state](ctx, tx, db.Select[state]("sandbox_state")+` WHERE id = 1 FOR UPDATE`)
	})
	if err != nil {
		return state{}, fmt.Errorf("lock the sandbox's state: %w", err)
	}
	return s, nil
}

// NextSerial returns a number that has not been given out before.
func (tx *Tx) NextSerial() int64 {
	tx.serial++
	return tx.serial
}

// channelNumber makes a number in the channels' style: digits around today's date.
func (tx *Tx) channelNumber(before, after string) string {
	return fmt.Sprintf("%s%s%s%010d", before, tx.At.In(clock.Beijing).Format("20060102"), after, tx.NextSerial())
}
