package app_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/alert"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/event"
)

const (
	retrying = `zhangfang_webhook_deliveries_undelivered{status="retrying"}`
	givenUp  = `zhangfang_webhook_deliveries_undelivered{status="failed"}`
)

func (r *webhookReceiver) resendSince(since time.Time, status event.DeliveryStatus) (count int) {
	r.s.t.Helper()
	body := map[string]string{"since": since.Format(time.RFC3339)}
	if status != "" {
		body["status"] = string(status)
	}
	answer := r.s.post(r.path+"/resend", body)
	require.Equal(r.s.t, http.StatusOK, answer.status, "%s", answer.body)
	return int(gjson.GetBytes(answer.body, "deliveries").Int())
}

func TestDeliveryOutlastsALongOutageWithAnAlertEachDay(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		alerts := func() []alert.Alert { return items[alert.Alert](s, "/v1/alerts") }
		r := s.receiver(http.StatusBadGateway)
		s.open("buyer", ledger.Balance)
		r.attempted(1)
		require.Empty(t, alerts())

		s.clock.Advance(25 * time.Hour)
		require.Equal(t, event.Pending, r.attempted(2).Status)
		s.clock.Advance(time.Hour)
		r.attempted(3)
		require.Len(t, alerts(), 1)
		require.Equal(t, []string{"webhook_failing", r.Number}, []string{string(alerts()[0].Kind), alerts()[0].Subject})
		require.NotContains(t, alerts()[0].Message, r.URL, "it can hold a token")
		s.measures(map[string]float64{retrying: 1, givenUp: 0})

		s.clock.Advance(40 * 24 * time.Hour)
		d := r.attempted(4)
		require.True(t, d.RetryUntil.After(d.NextAttemptAt))
		require.Len(t, alerts(), 2)

		r.status.Store(http.StatusOK)
		s.clock.Set(d.NextAttemptAt)
		require.Equal(t, event.Succeeded, r.attempted(5).Status)
		s.measures(map[string]float64{retrying: 0})
	})
}

func TestDeliveriesAreResentFromATime(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		const many = 1100 // more than one commit takes
		r, other := s.receiver(http.StatusOK), s.receiver(http.StatusOK, "account.*")
		s.open("earlier", ledger.Balance)
		r.attempted(1)
		s.clock.Advance(time.Hour)
		since := s.clock.Now()
		s.emitMany("shop", many)
		r.await(1 + many)
		s.eventually(func() bool { return len(r.log("status=pending")) == 0 })
		first := eventIDs(r.events())

		require.Zero(t, r.resendSince(since, event.Pending))
		require.Equal(t, many, r.resendSince(since, ""))
		r.await(1 + 2*many)
		require.ElementsMatch(t, first[1:], eventIDs(r.events())[1+many:])
		require.Empty(t, other.log("sort=oldest")[0].Resends)

		s.refused("invalid_request", r.path+"/resend", raw(`{}`))
		s.as("other").fails(http.StatusNotFound, "not_found", r.path+"/resend", raw(`{"since":"2026-01-01T00:00:00Z"}`))
	})
}

func TestDeliveriesThatTheFirstReleaseGaveUpAreKeptAndResent(t *testing.T) {
	longAgo := epoch.AddDate(0, -2, 0)
	delivery := func(eventID int, status event.DeliveryStatus) string {
		return fmt.Sprintf(`INSERT INTO webhook_deliveries (webhook_id, event_id, event, type, status, attempts, failures, resends, next_attempt_at, retry_until, created_at)
			VALUES (1, %d, 'EV%[1]d', 'account.opened', '%s', '[]', 13, 0, 0, %d, %[3]d)`, eventID, status, longAgo.UnixMicro())
	}
	eachUpgraded(t, []string{
		storedWebhook(1, releasedSecret, 2),
		storedEvent("account.opened", `{"number":"AC1"}`), delivery(1, event.Succeeded),
		storedEvent("account.opened", `{"number":"AC2"}`), delivery(2, event.Failed),
	}, func(t *testing.T, s *service) {
		r := s.adopt("WH1")
		s.eventually(func() bool { return len(r.log("status=succeeded")) == 0 })
		require.Len(t, r.log("status=failed"), 1)
		s.measures(map[string]float64{givenUp: 1})
		require.Equal(t, 1, r.resendSince(longAgo, event.Failed))
		require.JSONEq(t, `{"number":"AC2"}`, string(r.await(1)[0].Data))
	})
}
