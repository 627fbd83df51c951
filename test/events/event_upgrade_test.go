package events_test

import (
	"fmt"
	"io/fs"
	"log/slog"
	"net/http"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/zhangfang-ledger/zhangfang/internal/app"
	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db/dbtest"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/event"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

// eachUpgraded runs statements on books with the first release's schema, and then serves them.
func eachUpgraded(t *testing.T, statements []string, test func(t *testing.T, s *harness.Service)) {
	t.Parallel()
	files, err := fs.Glob(db.Books.Files, "migrations/00?_*.sql")
	require.NoError(t, err)
	released := fstest.MapFS{}
	for _, name := range files {
		content, err := fs.ReadFile(db.Books.Files, name)
		require.NoError(t, err)
		released[name] = &fstest.MapFile{Data: content}
	}
	run := func(t *testing.T, location string) {
		old, err := db.Open(t.Context(), location, clock.NewManual(harness.Epoch))
		require.NoError(t, err)
		require.NoError(t, old.Migrate(t.Context(), db.Schema{Files: released, VersionTable: db.Books.VersionTable}))
		for _, statement := range statements {
			_, err := old.Pool().ExecContext(t.Context(), statement)
			require.NoError(t, err, statement)
		}
		require.NoError(t, old.Close())
		test(t, harness.Start(t, app.Options{
			Database:    location,
			Clock:       clock.NewManual(harness.Epoch),
			NoTimetable: true,
			Log:         slog.New(slog.DiscardHandler),
		}))
	}
	t.Run("sqlite", func(t *testing.T) { run(t, filepath.Join(t.TempDir(), "books.db")) })
	t.Run("postgres", func(t *testing.T) { run(t, dbtest.Postgres(t)) })
}

const releasedSecret = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw"

// storedWebhook is disabled, until a test has given it a receiver.
func storedWebhook(id int, secret string, lastEvent int) string {
	return fmt.Sprintf(
		`INSERT INTO webhooks (number, application, url, types, remark, enabled, secret, old_secret, old_secret_until, last_event_id, created_at, updated_at)
		VALUES ('WH%d', 'shop', 'http://127.0.0.1/%[1]d', '[]', '', false, '%s', '', 0, %d, 1, 1)`,
		id,
		secret,
		lastEvent,
	)
}

func storedEvent(t event.Type, data string) string {
	return fmt.Sprintf(
		`INSERT INTO events (created_at, transaction_id, application, type, data) VALUES (%d, 0, 'shop', '%s', '%s')`,
		harness.Epoch.UnixMicro(),
		t,
		data,
	)
}

// adoptStoredEvents points a stored webhook at a new receiver.
func adoptStoredEvents(s *harness.Service, number string) *harness.Receiver {
	r := s.AddReceiver(http.StatusOK)
	require.Equal(s.T, http.StatusOK, s.Call(http.MethodDelete, r.Path, nil).Status)
	r.Path = "/v1/webhooks/" + number
	r.Change(harness.Raw(`{"enabled":true,"url":"` + r.URL + `"}`))
	return r
}

func TestStoredWithdrawalEventsAreMaskedAndKeepTheirIDs(t *testing.T) {
	eachUpgraded(t, []string{
		storedWebhook(1, releasedSecret, 0),
		storedEvent(
			"withdrawal.review",
			`{"number":"WD1","amount":9007199254740991,"payee":{"account":"6222000000000001234","name":"欧阳娜娜","bank":"工商银行"},"remark":"\u003c一月\u003e"}`,
		),
		storedEvent("withdrawal.succeeded", `{"number":"WD2","payee":{"account":"13800138000"}}`),
		storedEvent("withdrawal.failed", `{"number":"WD3","payee":{"account":"ab","name":"张三"}}`),
		storedEvent("account.opened", `{"number":"AC1"}`),
	}, func(t *testing.T, s *harness.Service) {
		feed := s.AwaitFeed(4, "")
		for i, payee := range []string{
			`{"account":"****1234","name":"****娜","bank":"工商银行"}`, `{"account":"****000"}`, `{"account":"****","name":"****"}`,
		} {
			require.JSONEq(t, payee, gjson.GetBytes(feed[i].Data, "payee").Raw)
		}
		require.Equal(t, "9007199254740991", gjson.GetBytes(feed[0].Data, "amount").Raw)
		require.Equal(t, "<一月>", gjson.GetBytes(feed[0].Data, "remark").String())

		// These are the ids that the first release gave, which receivers hold as cursors.
		ids := []string{"EV00000000076W3K6F2XZXRQ7F", "EV000000000B8TT6R7HS57MTQD", "EV000000000E1QEEMYTC4N915Z", "EV000000000GEDNPAJ6Y4C4WD0"}
		require.Equal(t, ids, eventIDs(feed))
		require.Equal(t, feed[1:], s.FeedPage("cursor="+ids[0]).Items)

		r := adoptStoredEvents(s, "WH1")
		r.Await(4)
		require.ElementsMatch(t, feed, r.Events())
	})
}
