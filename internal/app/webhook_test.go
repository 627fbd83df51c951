package app_test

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
)

func TestWebhookGetsItsApplicationsNewEventsSigned(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		buyer := s.open("buyer", ledger.Balance)
		all, holds := s.receiver(http.StatusOK), s.receiver(http.StatusNoContent, "hold.*")
		s.as("other").funded("stranger", 5)
		s.move(ledger.Recharge, "", buyer, 100)
		s.hold(buyer, 10)

		for _, request := range all.await(2) {
			require.True(t, request.signedWith(t, all.Shown), "by the wall's time, though the business clock stands at the epoch")
			require.False(t, request.signedWith(t, holds.Shown))
			require.Equal(t, request.ID, request.header.Get("webhook-id"))
		}
		feed := s.feedOf(3, "")
		require.ElementsMatch(t, feed[1:], all.events())
		delivery := holds.attempted(1)
		require.Equal(t, feed[2:], holds.events())
		require.Equal(t, event.Succeeded, delivery.Status)
		require.Equal(t, http.StatusNoContent, delivery.Attempts[0].Status)
	})
}

func TestWebhookSettingsAreAuditedWithoutTheirSecrets(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		r := s.receiver(http.StatusOK, "hold.*")
		changed := r.change(`{"types":[],"remark":"订单"}`)
		require.Equal(t, []string{r.URL, "订单"}, append(changed.Types, changed.URL, changed.Remark))
		rotated := decode[event.WebhookSecret](s.post(r.path+"/rotate", nil), http.StatusOK)
		require.Equal(t, []event.Webhook{rotated.Webhook}, items[event.Webhook](s, webhooks))
		shown := string(s.call(http.MethodGet, r.path, nil).body)

		other := s.as("other")
		require.Empty(t, items[event.Webhook](other, webhooks))
		for _, call := range []string{"GET ", "PATCH ", "DELETE ", "POST /rotate", "GET /deliveries", "POST /deliveries/X/resend"} {
			method, rest, _ := strings.Cut(call, " ")
			require.Equal(t, http.StatusNotFound, other.call(method, r.path+rest, raw(`{}`)).status, call)
		}
		shown += string(s.call(http.MethodDelete, r.path, nil).body)
		require.Empty(t, items[event.Webhook](s, webhooks))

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
	each(t, func(t *testing.T, s *service) {
		r := s.receiver(http.StatusOK)
		for _, url := range []string{"", "/in", "ftp://127.0.0.1/", "http://", "http://a:b@127.0.0.1/", r.URL + "\n", r.URL + strings.Repeat("x", 500)} {
			require.Equal(t, "url", s.refused("invalid_request", webhooks, event.WebhookRequest{URL: url}).Field, url)
			require.Equal(t, http.StatusUnprocessableEntity, s.call(http.MethodPatch, r.path, event.WebhookChange{URL: &url}).status, url)
		}
		require.Equal(t, "types", s.refused("invalid_request", webhooks, event.WebhookRequest{URL: r.URL + "2", Types: []string{"hold"}}).Field)
		require.Equal(t, r.Number, s.refused("webhook_exists", webhooks, event.WebhookRequest{URL: r.URL}).Record)
		require.Equal(t, map[int]int{201: 19, 422: 6}, race(25, func(i int) response {
			return s.post(webhooks, event.WebhookRequest{URL: fmt.Sprint(r.URL, i)})
		}))
		s.refused("too_many_webhooks", webhooks, event.WebhookRequest{URL: r.URL + "/more"})
	})
}

func TestOldSecretSignsForADayAfterRotation(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		r := s.receiver(http.StatusOK)
		rotated := decode[event.WebhookSecret](s.post(r.path+"/rotate", nil), http.StatusOK)
		s.open("first", ledger.Balance)
		first := r.await(1)[0]
		s.clock.Advance(24 * time.Hour)
		s.open("second", ledger.Balance)
		second := r.await(2)[1]
		require.Equal(t, []bool{true, true, false, true}, []bool{
			first.signedWith(t, r.Shown), first.signedWith(t, rotated.Shown), second.signedWith(t, r.Shown), second.signedWith(t, rotated.Shown),
		})
	})
}

func TestDisabledWebhookCatchesUpAndDeletedOneGetsNothing(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		paused, deleted, witness := s.receiver(http.StatusOK), s.receiver(http.StatusOK), s.receiver(http.StatusOK)
		s.open("first", ledger.Balance)
		paused.attempted(1)
		deleted.attempted(1)
		require.False(t, paused.change(`{"enabled":false}`).Enabled)
		require.Equal(t, http.StatusOK, s.call(http.MethodDelete, deleted.path, nil).status)
		s.open("second", ledger.Balance)
		witness.await(2)
		witness.attempted(1)
		require.Len(t, paused.received(), 1)

		paused.change(raw(`{"enabled":true,"url":"` + paused.URL + `/moved"}`))
		require.Equal(t, "/in/moved", paused.await(2)[1].path)
		require.Equal(t, s.feedOf(2, ""), paused.events())
		require.Len(t, deleted.received(), 1)
	})
}
