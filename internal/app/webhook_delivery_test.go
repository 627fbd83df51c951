package app_test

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
)

func TestDeliveryIsRetriedAndCanBeResent(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		r := s.receiver(http.StatusInternalServerError)
		s.open("buyer", ledger.Balance)
		d := r.attempted(1)
		require.Equal(t, event.Pending, d.Status)
		require.Equal(t, 5*time.Second, d.NextAttemptAt.Sub(epoch))

		r.status.Store(http.StatusTemporaryRedirect)
		s.clock.Set(d.NextAttemptAt)
		require.Equal(t, 35*time.Second, r.attempted(2).NextAttemptAt.Sub(epoch))
		s.restart()
		s.clock.Set(epoch.Add(24 * time.Hour))
		d = r.attempted(3)
		require.Equal(t, []event.Delivery{d}, r.log("status=pending&event="+d.Event))

		r.status.Store(http.StatusOK)
		s.fails(http.StatusNotFound, "not_found", r.path+"/deliveries/EV0/resend", nil)
		require.Equal(t, event.Pending, decode[event.Delivery](s.post(r.path+"/deliveries/"+d.Event+"/resend", nil), http.StatusOK).Status)
		d = r.attempted(4)
		require.Equal(t, event.Succeeded, d.Status)
		require.Len(t, r.received(), 4)
		for i, status := range []int{500, 307, 307, 200} {
			request := r.received()[i]
			require.Equal(t, status, d.Attempts[i].Status)
			require.Equal(t, []string{d.Event, "/in"}, []string{request.ID, request.path}, "the same event, and no redirect")
		}
	})
}

func TestHangingReceiverHoldsUpNothingElse(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		hanging, healthy := s.receiver(noAnswer), s.receiver(http.StatusOK)
		s.sibling()
		s.emitMany("shop", 700)
		hanging.await(8)
		s.funded("buyer", 100)

		s.eventually(func() bool { return len(healthy.log("status=succeeded")) == 702 })
		require.ElementsMatch(t, eventIDs(s.feedOf(702, "limit=1000")), eventIDs(healthy.events()), "once each, from one of the instances")
		require.Less(t, len(hanging.log("")), 702, "the rest are left in the events table")
	})
}

func TestFailingReceiverGetsATrickleAndEverythingOnceItRecovers(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		failing, witness := s.receiver(http.StatusServiceUnavailable), s.receiver(http.StatusOK)
		s.open("buyer", ledger.Balance)
		failing.attempted(1)
		s.emitMany("shop", 900)
		witness.await(901)
		require.Less(t, len(failing.received()), 901)

		failing.status.Store(http.StatusOK)
		s.eventually(func() bool {
			s.clock.Advance(5 * time.Second)
			return len(failing.log("status=succeeded")) == 901
		})
	})
}

func TestUnreachableReceiverIsLoggedWithTheCause(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		r := s.receiver(http.StatusOK)
		r.change(raw(`{"url":"https` + r.URL[len("http"):] + `"}`))
		s.open("buyer", ledger.Balance)
		attempt := r.attempted(1).Attempts[0]
		require.Zero(t, attempt.Status)
		require.Contains(t, attempt.Error, "HTTP response to HTTPS client")
	})
}

func TestAnotherInstanceDeliversWhatAKilledOneWasSending(t *testing.T) {
	const variable = "ZHANGFANG_TEST_VICTIM_DB"
	if location := os.Getenv(variable); location != "" {
		start(t, app.Options{Database: location, Clock: clock.NewManual(epoch), NoTimetable: true})
		time.Sleep(2 * time.Minute) // it is killed long before
		return
	}
	name := t.Name()
	each(t, func(t *testing.T, s *service) {
		r := s.receiver(noAnswer)
		s.open("buyer", ledger.Balance)
		r.await(1)
		s.stop()

		victim := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+name+"$")
		victim.Env = append(os.Environ(), variable+"="+s.options.Database)
		require.NoError(t, victim.Start())
		sent := len(r.await(len(r.received()) + 1))
		s.restart()
		r.status.Store(http.StatusOK)
		require.NoError(t, victim.Process.Kill())
		require.Error(t, victim.Wait())

		s.eventually(func() bool {
			s.clock.Advance(time.Second) // in case an attempt had time to fail
			return len(r.log("status=succeeded")) == 1
		})
		require.Equal(t, r.received()[0].Event, r.await(sent + 1)[sent].Event)
	})
}

func TestOldDeliveriesArePrunedUnlessTheyAreStillOwed(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		done, deleted, paused := s.receiver(http.StatusOK), s.receiver(http.StatusBadGateway), s.receiver(http.StatusBadGateway)
		s.open("buyer", ledger.Balance)
		for _, r := range []*webhookReceiver{done, deleted, paused} {
			r.attempted(1)
		}
		s.call(http.MethodDelete, deleted.path, nil)
		paused.change(`{"enabled":false}`)
		s.restart() // no round is under way with the old settings

		s.clock.Advance(32 * 24 * time.Hour)
		s.eventually(func() bool { return len(s.dumpTable("webhook_deliveries")) == 1 })
		require.Len(t, paused.log("status=pending"), 1)
	})
}

func TestIdleDeliveryNeedsNoWriter(t *testing.T) {
	t.Parallel()
	s := start(t, app.Options{Database: filepath.Join(t.TempDir(), "books.db"), Clock: clock.NewManual(epoch), NoTimetable: true})
	r := s.receiver(http.StatusOK)
	s.open("buyer", ledger.Balance)
	r.attempted(1)
	s.as("other").open("stranger", ledger.Balance)
	s.stop()

	// Delivery runs alone, while the test holds SQLite's one writing connection.
	d, err := app.OpenBooks(t.Context(), s.options.Database, s.clock)
	require.NoError(t, err)
	defer d.Close()
	require.NoError(t, d.Write(t.Context(), func(*db.Tx) error {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		return event.New(d, s.Log, testSecretKey, event.Broker{}).Serve(ctx)
	}))
	require.Zero(t, d.Pool().Stats().WaitCount)
}
