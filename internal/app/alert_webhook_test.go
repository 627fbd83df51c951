package app_test

import (
	"encoding/json"
	"net/http"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/app/config"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/alert"
)

func TestAlertWebhookIsSignedAndRetriedUnderOneID(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		const secret, text = "whsec_c2VjcmV0", "账单\n<@all>"
		hook, robot := newInbox(t), newInbox(t)
		s.alertTo(config.Alerts{
			Title: "生产", Robots: []config.AlertDestination{robot.named("robot")},
			Webhooks: []config.AlertWebhook{{AlertDestination: hook.named("pager"), Secret: config.SecretOf(secret)}},
		})
		hook.answers(answering(http.StatusBadRequest, ""))
		s.raise(lateBill("wechat", text), lateBill("alipay", text))
		s.run(alert.SendJob)
		require.Len(t, robot.texts(), 1, "one destination's trouble holds up no other")
		require.Equal(t, "HTTP 400", s.destination().LastError)

		hook.answers(nil)
		s.clock.Advance(10 * time.Second)
		require.Equal(t, 2, s.run(alert.SendJob))
		verifier, err := standardwebhooks.NewWebhook(secret)
		require.NoError(t, err)
		notices := make([]alert.Notice, 3)
		require.Len(t, hook.seen(), len(notices))
		for i, r := range hook.seen() {
			require.NoError(t, verifier.Verify(r.body, r.header))
			require.NoError(t, json.Unmarshal(r.body, &notices[i]))
			require.Equal(t, notices[i].ID, r.header.Get("Webhook-Id"))
		}
		want := lateBill("wechat", text)
		want.CreatedAt = epoch.UTC()
		require.Equal(t, alert.Notice{ID: notices[0].ID, Title: "生产", Alert: want}, notices[1])
		require.NotEqual(t, notices[1].ID, notices[2].ID)

		hook.answers(answering(http.StatusUnprocessableEntity, ""))
		s.raise(lateBill("other", text))
		s.run(alert.SendJob)
		require.EqualValues(t, 1, s.destination().Dropped)
		require.Zero(t, s.destination().Waiting)
	})
}
