package events_test

import (
	"context"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/app"
	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/event"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

func TestDeliveryIsRetriedAndCanBeResent(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		r := s.AddReceiver(http.StatusInternalServerError)
		s.OpenAccount("buyer", ledger.Balance)
		d := r.AwaitAttempts(1)
		require.Equal(t, event.Pending, d.Status)
		require.Equal(t, 5*time.Second, d.NextAttemptAt.Sub(harness.Epoch))

		r.Status.Store(http.StatusTemporaryRedirect)
		s.Clock.Set(d.NextAttemptAt)
		require.Equal(t, 35*time.Second, r.AwaitAttempts(2).NextAttemptAt.Sub(harness.Epoch))
		s.Restart()
		s.Clock.Set(harness.Epoch.Add(24 * time.Hour))
		d = r.AwaitAttempts(3)
		require.Equal(t, []event.Delivery{d}, r.Deliveries("status=pending&event="+d.Event))

		r.Status.Store(http.StatusOK)
		s.Fails(http.StatusNotFound, "not_found", r.Path+"/deliveries/EV0/resend", nil)
		require.Equal(t, event.Pending, harness.Decode[event.Delivery](s.Post(r.Path+"/deliveries/"+d.Event+"/resend", nil), http.StatusOK).Status)
		d = r.AwaitAttempts(4)
		require.Equal(t, event.Succeeded, d.Status)
		require.Len(t, r.Received(), 4)
		for i, status := range []int{500, 307, 307, 200} {
			request := r.Received()[i]
			require.Equal(t, status, d.Attempts[i].Status)
			require.Equal(t, []string{d.Event, "/in"}, []string{request.ID, request.Path}, "the same event, and no redirect")
		}
	})
}

func TestHangingReceiverHoldsUpNothingElse(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		hanging := s.AddReceiver(harness.NoAnswer)
		healthy := s.AddReceiver(http.StatusOK)
		s.StartSibling()
		emitMany(s, "shop", 700)
		hanging.Await(8)
		s.FundedAccount("buyer", 100)

		s.Eventually(func() bool { return len(healthy.Deliveries("status=succeeded")) == 702 })
		require.ElementsMatch(t, eventIDs(s.AwaitFeed(702, "limit=1000")), eventIDs(healthy.Events()), "once each, from one of the instances")
		require.Less(t, len(hanging.Deliveries("")), 702, "the rest are left in the events table")
	})
}

func TestFailingReceiverGetsATrickleAndEverythingOnceItRecovers(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		failing := s.AddReceiver(http.StatusServiceUnavailable)
		witness := s.AddReceiver(http.StatusOK)
		s.OpenAccount("buyer", ledger.Balance)
		failing.AwaitAttempts(1)
		emitMany(s, "shop", 900)
		witness.Await(901)
		require.Less(t, len(failing.Received()), 901)

		failing.Status.Store(http.StatusOK)
		s.Eventually(func() bool {
			s.Clock.Advance(5 * time.Second)
			return len(failing.Deliveries("status=succeeded")) == 901
		})
	})
}

func TestUnreachableReceiverIsLoggedWithTheCause(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		r := s.AddReceiver(http.StatusOK)
		r.Change(harness.Raw(`{"url":"https` + r.URL[len("http"):] + `"}`))
		s.OpenAccount("buyer", ledger.Balance)
		attempt := r.AwaitAttempts(1).Attempts[0]
		require.Zero(t, attempt.Status)
		require.Contains(t, attempt.Error, "HTTP response to HTTPS client")
	})
}

func TestAnotherInstanceDeliversWhatAKilledOneWasSending(t *testing.T) {
	const variable = "ZHANGFANG_TEST_VICTIM_DB"
	if location := os.Getenv(variable); location != "" {
		harness.Start(t, app.Options{Database: location, Clock: clock.NewManual(harness.Epoch), NoTimetable: true})
		time.Sleep(2 * time.Minute) // it is killed long before
		return
	}
	name := t.Name()
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		r := s.AddReceiver(harness.NoAnswer)
		s.OpenAccount("buyer", ledger.Balance)
		r.Await(1)
		s.Stop()

		victim := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+name+"$")
		victim.Env = append(os.Environ(), variable+"="+s.Options.Database)
		require.NoError(t, victim.Start())
		sent := len(r.Await(len(r.Received()) + 1))
		s.Restart()
		r.Status.Store(http.StatusOK)
		require.NoError(t, victim.Process.Kill())
		require.Error(t, victim.Wait())

		s.Eventually(func() bool {
			s.Clock.Advance(time.Second) // in case an attempt had time to fail
			return len(r.Deliveries("status=succeeded")) == 1
		})
		require.Equal(t, r.Received()[0].Event, r.Await(sent + 1)[sent].Event)
	})
}

func TestOldDeliveriesArePrunedUnlessTheyAreStillOwed(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		done := s.AddReceiver(http.StatusOK)
		deleted := s.AddReceiver(http.StatusBadGateway)
		paused := s.AddReceiver(http.StatusBadGateway)
		s.OpenAccount("buyer", ledger.Balance)
		for _, r := range []*harness.Receiver{done, deleted, paused} {
			r.AwaitAttempts(1)
		}
		s.Call(http.MethodDelete, deleted.Path, nil)
		paused.Change(`{"enabled":false}`)
		s.Restart() // no round is under way with the old settings

		s.Clock.Advance(32 * 24 * time.Hour)
		s.Eventually(func() bool { return len(s.DumpTable("webhook_deliveries")) == 1 })
		require.Len(t, paused.Deliveries("status=pending"), 1)
	})
}

func TestIdleDeliveryNeedsNoWriter(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, app.Options{
		Database:    filepath.Join(t.TempDir(), "books.db"),
		Clock:       clock.NewManual(harness.Epoch),
		NoTimetable: true,
	})
	r := s.AddReceiver(http.StatusOK)
	s.OpenAccount("buyer", ledger.Balance)
	r.AwaitAttempts(1)
	s.As("other").OpenAccount("stranger", ledger.Balance)
	s.Stop()

	// Delivery runs alone, while the test holds SQLite's one writing connection.
	d, err := app.OpenBooks(t.Context(), s.Options.Database, s.Clock)
	require.NoError(t, err)
	defer d.Close()
	require.NoError(t, d.Write(t.Context(), func(*db.Tx) error {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		return event.New(d, s.Log, harness.SecretKey, event.Broker{}).Serve(ctx)
	}))
	require.Zero(t, d.Pool().Stats().WaitCount)
}
