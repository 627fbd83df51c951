package events_test

import (
	"encoding/json"
	"net/http"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/app/config"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/alert"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

func TestAlertWebhookIsSignedAndRetriedUnderOneID(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		const secret, text = "whsec_c2VjcmV0", "账单\n<@all>"
		hook := harness.NewInbox(t)
		robot := harness.NewInbox(t)
		s.SendAlertsTo(config.Alerts{
			Title: "生产", Robots: []config.AlertDestination{robot.Destination("robot")},
			Webhooks: []config.AlertWebhook{{AlertDestination: hook.Destination("pager"), Secret: config.SecretOf(secret)}},
		})
		hook.AnswerWith(harness.FixedAnswer(http.StatusBadRequest, ""))
		s.RaiseAlerts(harness.LateBillAlert("wechat", text), harness.LateBillAlert("alipay", text))
		s.RunJob(alert.SendJob)
		require.Len(t, robot.Texts(), 1, "one destination's failure holds up no other")
		require.Equal(t, "HTTP 400", firstDestination(s).LastError.String())

		hook.AnswerWith(nil)
		s.Clock.Advance(10 * time.Second)
		require.Equal(t, 2, s.RunJob(alert.SendJob))
		verifier, err := standardwebhooks.NewWebhook(secret)
		require.NoError(t, err)
		notices := make([]alert.WebhookPayload, 3)
		require.Len(t, hook.Requests(), len(notices))
		for i, r := range hook.Requests() {
			require.NoError(t, verifier.Verify(r.Body, r.Header))
			require.NoError(t, json.Unmarshal(r.Body, &notices[i]))
			require.Equal(t, notices[i].ID, r.Header.Get("Webhook-Id"))
		}
		want := harness.LateBillAlert("wechat", text)
		want.CreatedAt = harness.Epoch.UTC()
		require.Equal(t, alert.WebhookPayload{ID: notices[0].ID, Title: "生产", Alert: want}, notices[1])
		require.NotEqual(t, notices[1].ID, notices[2].ID)

		hook.AnswerWith(harness.FixedAnswer(http.StatusUnprocessableEntity, ""))
		s.RaiseAlerts(harness.LateBillAlert("other", text))
		s.RunJob(alert.SendJob)
		require.EqualValues(t, 1, firstDestination(s).Dropped)
		require.Zero(t, firstDestination(s).Waiting)
	})
}
