package events_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/audit"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/event"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

func TestWebhookGetsItsApplicationsNewEventsSigned(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		buyer := s.OpenAccount("buyer", ledger.Balance)
		all := s.AddReceiver(http.StatusOK)
		holds := s.AddReceiver(http.StatusNoContent, "hold.*")
		s.As("other").FundedAccount("stranger", 5)
		s.Transact(ledger.Recharge, "", buyer, 100)
		s.Hold(buyer, 10)

		for _, request := range all.Await(2) {
			require.True(t, request.SignedWith(t, all.Shown), "by the wall's time, though the business clock stands at the epoch")
			require.False(t, request.SignedWith(t, holds.Shown))
			require.Equal(t, request.ID, request.Header.Get("webhook-id"))
		}
		feed := s.AwaitFeed(3, "")
		require.ElementsMatch(t, feed[1:], all.Events())
		delivery := holds.AwaitAttempts(1)
		require.Equal(t, feed[2:], holds.Events())
		require.Equal(t, event.Succeeded, delivery.Status)
		require.Equal(t, http.StatusNoContent, delivery.Attempts[0].Status)
	})
}

func TestWebhookSettingsAreAuditedWithoutTheirSecrets(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		r := s.AddReceiver(http.StatusOK, "hold.*")
		changed := r.Change(`{"types":[],"remark":"订单"}`)
		require.Equal(t, []string{r.URL, "订单"}, append(changed.Types, changed.URL, changed.Remark))
		rotated := harness.Decode[event.WebhookSecret](s.Post(r.Path+"/rotate", nil), http.StatusOK)
		require.Equal(t, []event.Webhook{rotated.Webhook}, harness.Items[event.Webhook](s, "/v1/webhooks"))
		shown := string(s.Call(http.MethodGet, r.Path, nil).Body)

		other := s.As("other")
		require.Empty(t, harness.Items[event.Webhook](other, "/v1/webhooks"))
		for _, call := range []string{"GET ", "PATCH ", "DELETE ", "POST /rotate", "GET /deliveries", "POST /deliveries/X/resend"} {
			method, rest, _ := strings.Cut(call, " ")
			require.Equal(t, http.StatusNotFound, other.Call(method, r.Path+rest, harness.Raw(`{}`)).Status, call)
		}
		shown += string(s.Call(http.MethodDelete, r.Path, nil).Body)
		require.Empty(t, harness.Items[event.Webhook](s, "/v1/webhooks"))

		log, err := audit.List(t.Context(), s.DB, audit.Filter{Subject: r.Number}, db.Paging{OldestFirst: true})
		require.NoError(t, err)
		var actions []string
		for _, record := range log.Items {
			actions = append(actions, record.Action)
			shown += string(record.Before) + string(record.After)
		}
		require.Equal(t, []string{"webhook.created", "webhook.changed", "webhook.rotated", "webhook.deleted"}, actions)
		require.NotContains(t, shown, "whsec_")
	})
}

func TestBadWebhooksAreRefused(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		r := s.AddReceiver(http.StatusOK)
		for _, url := range []string{"", "/in", "ftp://127.0.0.1/", "http://", "http://a:b@127.0.0.1/", r.URL + "\n", r.URL + strings.Repeat("x", 500)} {
			require.Equal(t, "url", s.Refused("invalid_request", "/v1/webhooks", event.WebhookRequest{URL: url}).Field, url)
			require.Equal(t, http.StatusUnprocessableEntity, s.Call(http.MethodPatch, r.Path, event.WebhookChange{URL: &url}).Status, url)
		}
		require.Equal(t, "types", s.Refused("invalid_request", "/v1/webhooks", event.WebhookRequest{URL: r.URL + "2", Types: []string{"hold"}}).Field)
		require.Equal(t, r.Number, s.Refused("webhook_exists", "/v1/webhooks", event.WebhookRequest{URL: r.URL}).Record)
		require.Equal(t, map[int]int{201: 19, 422: 6}, harness.Race(25, func(i int) harness.Response {
			return s.Post("/v1/webhooks", event.WebhookRequest{URL: fmt.Sprint(r.URL, i)})
		}))
		s.Refused("too_many_webhooks", "/v1/webhooks", event.WebhookRequest{URL: r.URL + "/more"})
	})
}

func TestOldSecretSignsForADayAfterRotation(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		r := s.AddReceiver(http.StatusOK)
		rotated := harness.Decode[event.WebhookSecret](s.Post(r.Path+"/rotate", nil), http.StatusOK)
		s.OpenAccount("first", ledger.Balance)
		first := r.Await(1)[0]
		s.Clock.Advance(24 * time.Hour)
		s.OpenAccount("second", ledger.Balance)
		second := r.Await(2)[1]
		require.Equal(t, []bool{true, true, false, true}, []bool{
			first.SignedWith(t, r.Shown), first.SignedWith(t, rotated.Shown), second.SignedWith(t, r.Shown), second.SignedWith(t, rotated.Shown),
		})
	})
}

func TestDisabledWebhookCatchesUpAndDeletedOneGetsNothing(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		paused := s.AddReceiver(http.StatusOK)
		deleted := s.AddReceiver(http.StatusOK)
		witness := s.AddReceiver(http.StatusOK)
		s.OpenAccount("first", ledger.Balance)
		paused.AwaitAttempts(1)
		deleted.AwaitAttempts(1)
		require.False(t, paused.Change(`{"enabled":false}`).Enabled)
		require.Equal(t, http.StatusOK, s.Call(http.MethodDelete, deleted.Path, nil).Status)
		s.OpenAccount("second", ledger.Balance)
		witness.Await(2)
		witness.AwaitAttempts(1)
		require.Len(t, paused.Received(), 1)

		paused.Change(harness.Raw(`{"enabled":true,"url":"` + paused.URL + `/moved"}`))
		require.Equal(t, "/in/moved", paused.Await(2)[1].Path)
		require.Equal(t, s.AwaitFeed(2, ""), paused.Events())
		require.Len(t, deleted.Received(), 1)
	})
}
