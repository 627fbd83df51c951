package events_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/auth"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/event"
	"github.com/zhangfang-ledger/zhangfang/internal/web/api"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

func eventTypes(events []event.Event) (types []event.Type) {
	for _, e := range events {
		types = append(types, e.Type)
	}
	return types
}

func eventIDs(events []event.Event) (ids []string) {
	for _, e := range events {
		ids = append(ids, e.ID)
	}
	return ids
}

// emitMany records n events in one commit.
func emitMany(s *harness.Service, application string, n int) {
	s.T.Helper()
	require.NoError(s.T, s.Exec(fmt.Sprintf(`
		WITH RECURSIVE counter(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM counter WHERE n < %d)
		INSERT INTO events (created_at, transaction_id, application, type, data) SELECT %d, 0, '%s', 'test.filler', '{}' FROM counter`,
		n, s.Clock.Now().UnixMicro(), application)))
}

// emitSlowly leaves an event's transaction open until commit is called.
func emitSlowly(s *harness.Service, t event.Type) (commit func()) {
	emitted := make(chan struct{})
	release := make(chan struct{})
	ended := make(chan error, 1)
	go func() {
		ended <- s.DB.Write(s.T.Context(), func(tx *db.Tx) error {
			err := emitNow(s.T.Context(), tx, t, 0)
			close(emitted)
			select {
			case <-release:
			case <-s.T.Context().Done():
			}
			return err
		})
	}()
	<-emitted
	return func() {
		close(release)
		require.NoError(s.T, <-ended)
	}
}

func TestFeedShowsAnApplicationsRecordsAsTheyWere(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		empty := s.FeedPage("")
		require.Empty(t, empty.Items)
		buyer := s.OpenAccount("buyer", ledger.Balance)
		s.As("other").FundedAccount("stranger", 5)
		posted := s.Post("/v1/transactions", harness.TransactionRequest(ledger.Recharge, "", buyer, 100))
		s.RefundTransaction(harness.Decode[ledger.Transaction](posted, http.StatusCreated).Number, 30)
		s.Post(s.Hold(buyer, 10)+"/release", harness.ReleaseRequest(4))

		all := s.As("shop", auth.Read).AwaitFeed(5, "limit=2")
		require.Equal(t, []event.Type{"account.opened", "transaction.posted", "transaction.posted", "hold.created", "hold.released"}, eventTypes(all))
		require.JSONEq(t, string(posted.Body), string(all[1].Data))
		require.True(t, harness.Epoch.Equal(all[1].Timestamp))
		require.Equal(t, all, s.FeedPage("cursor="+empty.NextCursor).Items)
		require.Equal(t, all[2:], s.FeedPage("cursor="+all[1].ID).Items)
		require.Equal(t, []event.Event{all[0], all[3], all[4]}, s.AwaitFeed(3, "type=hold.*&type=account.opened"))

		end := s.FeedPage("cursor=" + all[4].ID)
		require.Equal(t, event.Feed{Items: []event.Event{}, NextCursor: all[4].ID}, end)
		for query, field := range map[string]string{
			"cursor=x":    "cursor",
			"cursor=EV00": "cursor",
			"type=hold":   "type",
			"type=%25.*":  "type",
			"limit=0":     "limit",
		} {
			require.Equal(t, field, harness.Decode[api.Problem](s.Call(http.MethodGet, "/v1/events?"+query, nil), 422).Field, query)
		}
	})
}

func TestFeedCrossesOthersEventsInBoundedSteps(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		emitMany(s, "other", 12_000)
		s.OpenAccount("buyer", ledger.Balance)
		first := s.FeedPage("")
		require.Empty(t, first.Items)
		require.True(t, first.More)
		second := s.FeedPage("cursor=" + first.NextCursor)
		require.Len(t, second.Items, 1)
		require.False(t, second.More)
	})
}

func TestFeedWaitsForAnEarlierEventThatCommitsLater(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		if s.DB.Dialect() != db.Postgres {
			t.Skip("SQLite's one writer commits in order")
		}
		s.OpenAccount("first", ledger.Balance)
		cursor := s.AwaitFeed(1, "")[0].ID
		commitSecond := emitSlowly(s, "test.second")
		s.OpenAccount("third", ledger.Balance)
		for _, reader := range []*harness.Service{s, s.StartSibling()} {
			page := reader.FeedPage("cursor=" + cursor)
			require.Empty(t, page.Items)
			require.Equal(t, cursor, page.NextCursor)
		}

		// There is never a moment without a slow writer, and the feed still moves.
		commitFourth := emitSlowly(s, "test.fourth")
		s.OpenAccount("fifth", ledger.Balance)
		commitSecond()
		require.Equal(t, []event.Type{"account.opened", "test.second", "account.opened"}, eventTypes(s.AwaitFeed(3, "")))
		commitFourth()
		s.AwaitFeed(5, "")
	})
}

func TestFeedSkipsNothingUnderWritersOnTwoInstances(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		const writers, turns = 8, 30
		instances := []*harness.Service{s, s.StartSibling()}
		undo := errors.New("undo")
		var writing sync.WaitGroup
		defer writing.Wait()
		for w := range writers {
			writing.Go(func() {
				random := rand.New(rand.NewPCG(1, uint64(w)))
				for turn := range turns {
					err := instances[w%2].DB.Write(t.Context(), func(tx *db.Tx) error {
						err := emitNow(t.Context(), tx, "test.written", w*turns+turn)
						time.Sleep(time.Duration(random.IntN(12)) * time.Millisecond)
						if turn%3 == 0 {
							return undo // leaves a gap in the ids
						}
						return err
					})
					if !errors.Is(err, undo) {
						assert.NoError(t, err)
					}
				}
			})
		}
		var want, got []int
		for n := range writers * turns {
			if n%3 != 0 {
				want = append(want, n)
			}
		}
		written := make(chan struct{})
		go func() { writing.Wait(); close(written) }()
		var page event.Feed
		for call, last := 0, false; !last; call++ {
			select {
			case <-written:
				last = true
			default:
			}
			page = instances[call%2].FeedPage("limit=1000&cursor=" + page.NextCursor)
			for _, e := range page.Items {
				var n int
				require.NoError(t, json.Unmarshal(e.Data, &n))
				got = append(got, n)
			}
		}
		require.ElementsMatch(t, want, got)
	})
}

func TestRestoredBackupReusesNoEventIDAndRefusesLaterCursors(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		emitMany(s, "shop", 3)
		before := s.AwaitFeed(3, "")
		require.NoError(t, s.Exec(`DELETE FROM events WHERE id > 1`))
		require.NoError(t, s.Exec(`INSERT INTO events SELECT 2, created_at + 1, transaction_id, application, type, data FROM events`))

		after := s.AwaitFeed(2, "")
		require.Equal(t, before[0], after[0])
		require.NotContains(t, eventIDs(before), after[1].ID)
		for _, undone := range before[1:] {
			require.Equal(t, "unknown_cursor", harness.Decode[api.Problem](s.Call(http.MethodGet, "/v1/events?cursor="+undone.ID, nil), 422).Code)
		}
	})
}

// emitNow inserts an event at once, as a transaction does just before it commits; event.Emit would keep it back.
func emitNow(ctx context.Context, tx *db.Tx, t event.Type, n int) error {
	_, err := db.One[int64](ctx, tx, `INSERT INTO events (created_at, transaction_id, application, type, data)
		VALUES ($1, 0, 'shop', $2, $3) RETURNING id`, tx.Now(), t, strconv.Itoa(n))
	return err
}
