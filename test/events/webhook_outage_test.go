package events_test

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
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

const (
	retrying = `zhangfang_webhook_deliveries_undelivered{status="retrying"}`
	givenUp  = `zhangfang_webhook_deliveries_undelivered{status="failed"}`
)

func resendSince(r *harness.Receiver, since time.Time, status event.DeliveryStatus) (count int) {
	r.Service.T.Helper()
	body := map[string]string{"since": since.Format(time.RFC3339)}
	if status != "" {
		body["status"] = string(status)
	}
	answer := r.Service.Post(r.Path+"/resend", body)
	require.Equal(r.Service.T, http.StatusOK, answer.Status, "%s", answer.Body)
	return int(gjson.GetBytes(answer.Body, "deliveries").Int())
}

func TestDeliveryOutlastsALongOutageWithAnAlertEachDay(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		alerts := func() []alert.Alert { return harness.Items[alert.Alert](s, "/v1/alerts") }
		r := s.AddReceiver(http.StatusBadGateway)
		s.OpenAccount("buyer", ledger.Balance)
		r.AwaitAttempts(1)
		require.Empty(t, alerts())

		s.Clock.Advance(25 * time.Hour)
		require.Equal(t, event.Pending, r.AwaitAttempts(2).Status)
		s.Clock.Advance(time.Hour)
		r.AwaitAttempts(3)
		require.Len(t, alerts(), 1)
		require.Equal(t, []string{"webhook_failing", r.Number}, []string{string(alerts()[0].Kind), alerts()[0].Subject})
		require.NotContains(t, alerts()[0].Message.String(), r.URL, "it can hold a token")
		s.RequireMetrics(map[string]float64{retrying: 1, givenUp: 0})

		s.Clock.Advance(40 * 24 * time.Hour)
		d := r.AwaitAttempts(4)
		require.True(t, d.RetryUntil.After(d.NextAttemptAt))
		require.Len(t, alerts(), 2)

		r.Status.Store(http.StatusOK)
		s.Clock.Set(d.NextAttemptAt)
		require.Equal(t, event.Succeeded, r.AwaitAttempts(5).Status)
		s.RequireMetrics(map[string]float64{retrying: 0})
	})
}

func TestDeliveriesAreResentFromATime(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		const many = 1100 // more than one commit takes
		r := s.AddReceiver(http.StatusOK)
		other := s.AddReceiver(http.StatusOK, "account.*")
		s.OpenAccount("earlier", ledger.Balance)
		r.AwaitAttempts(1)
		s.Clock.Advance(time.Hour)
		since := s.Clock.Now()
		emitMany(s, "shop", many)
		r.Await(1 + many)
		s.Eventually(func() bool { return len(r.Deliveries("status=pending")) == 0 })
		first := eventIDs(r.Events())

		require.Zero(t, resendSince(r, since, event.Pending))
		require.Equal(t, many, resendSince(r, since, ""))
		r.Await(1 + 2*many)
		require.ElementsMatch(t, first[1:], eventIDs(r.Events())[1+many:])
		require.Empty(t, other.Deliveries("sort=oldest")[0].Resends)

		s.Refused("invalid_request", r.Path+"/resend", harness.Raw(`{}`))
		s.As("other").Fails(http.StatusNotFound, "not_found", r.Path+"/resend", harness.Raw(`{"since":"2026-01-01T00:00:00Z"}`))
	})
}

func TestDeliveriesThatTheFirstReleaseGaveUpAreKeptAndResent(t *testing.T) {
	longAgo := harness.Epoch.AddDate(0, -2, 0)
	delivery := func(eventID int, status event.DeliveryStatus) string {
		return fmt.Sprintf(
			`INSERT INTO webhook_deliveries (webhook_id, event_id, event, type, status, attempts, failures, resends, next_attempt_at, retry_until, created_at)
			VALUES (1, %d, 'EV%[1]d', 'account.opened', '%s', '[]', 13, 0, 0, %d, %[3]d)`,
			eventID,
			status,
			longAgo.UnixMicro(),
		)
	}
	eachUpgraded(t, []string{
		storedWebhook(1, releasedSecret, 2),
		storedEvent("account.opened", `{"number":"AC1"}`), delivery(1, event.Succeeded),
		storedEvent("account.opened", `{"number":"AC2"}`), delivery(2, event.Failed),
	}, func(t *testing.T, s *harness.Service) {
		r := adoptStoredEvents(s, "WH1")
		s.Eventually(func() bool { return len(r.Deliveries("status=succeeded")) == 0 })
		require.Len(t, r.Deliveries("status=failed"), 1)
		s.RequireMetrics(map[string]float64{givenUp: 1})
		require.Equal(t, 1, resendSince(r, longAgo, event.Failed))
		require.JSONEq(t, `{"number":"AC2"}`, string(r.Await(1)[0].Data))
	})
}
