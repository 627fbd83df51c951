package event

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestRetriesBackOffAndNeverEnd(t *testing.T) {
	queued := time.Date(2026, 1, 5, 0, 0, 0, 0, time.UTC)
	d := newDelivery(&Webhook{}, Event{}, queued)
	var times []string
	for d.Status == Pending && len(times) < 100 {
		times = append(times, d.NextAttemptAt.Sub(queued).String())
		d = d.afterAttempt(DeliveryAttempt{At: d.NextAttemptAt, Status: http.StatusBadGateway})
	}
	require.Equal(t, []string{"0s", "5s", "35s", "2m35s", "12m35s", "42m35s", "1h42m35s", "3h42m35s",
		"7h42m35s", "11h42m35s", "15h42m35s", "19h42m35s", "23h42m35s", "27h42m35s"}, times[:14])
	require.Len(t, times, 100)
	require.Equal(t, Pending, d.Status)
}

func TestOnlyTheLastAttemptsAreKept(t *testing.T) {
	var d Delivery
	for i := range int64(keptAttempts + 10) {
		d = d.afterAttempt(DeliveryAttempt{Millis: i})
	}
	require.Len(t, d.Attempts, keptAttempts)
	require.EqualValues(t, 10, d.Attempts[0].Millis)
}
