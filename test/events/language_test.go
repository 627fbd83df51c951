package events_test

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/app/config"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/alert"
	"github.com/zhangfang-ledger/zhangfang/internal/web/api"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

func TestAlertsAreChineseByDefaultAndProblemsOnRequest(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		call := func(language, method, path, body string) harness.Response {
			request, err := http.NewRequestWithContext(t.Context(), method, s.URL()+path, strings.NewReader(body))
			require.NoError(t, err)
			request.Header.Set("Authorization", "Bearer "+s.Key)
			request.Header.Set("Content-Type", "application/json")
			request.Header.Set("Accept-Language", language)
			return s.Send(request)
		}
		robot := harness.NewInbox(t)
		hook := harness.NewInbox(t)
		s.SendAlertsTo(config.Alerts{
			Robots:   []config.AlertDestination{robot.Destination("robot")},
			Webhooks: []config.AlertWebhook{{AlertDestination: hook.Destination("pager")}},
		})
		require.Equal(t, http.StatusOK, call("en", http.MethodPost, "/v1/alerts/test", "{}").Status)

		const chinese = "这是一条测试告警，系统一切正常。"
		require.Regexp(t, `^Zhangfang\n\[测试\] 01-05 09:00 key:\w+: `+chinese+"$", robot.Texts()[0])
		var payload alert.WebhookPayload
		require.NoError(t, json.Unmarshal(hook.Requests()[0].Body, &payload))
		require.Equal(t, alert.Test, payload.Kind)
		require.Equal(t, chinese, payload.Message.String())
		for language, want := range map[string]string{"": chinese, "*": chinese, "en-GB": "This is a test. Nothing is wrong."} {
			listed := harness.Decode[db.Page[alert.Alert]](call(language, http.MethodGet, "/v1/alerts?kind=test", ""), http.StatusOK)
			require.Equal(t, want, listed.Items[0].Message.String())
		}

		for _, c := range []struct{ method, path, body, english, chinese string }{
			{"GET", "/v1/accounts/x", "", `account "x" does not exist`, "账户“x”不存在，请核对后重试"},
			{"GET", "/v1/nowhere", "", "there is no route GET /v1/nowhere; /docs lists them", "没有 GET /v1/nowhere 这个接口，接口列表见 /docs"},
			{"GET", "/v1/accounts?limit=x", "", "limit must be an integer", "「limit」必须是整数"},
			{"GET", "/v1/accounts?colour=x", "", "colour is not a field of this request", "「colour」不是该请求的字段，请检查拼写"},
			{"POST", "/v1/webhooks", "", "request body is required", "缺少请求体"},
			{"POST", "/v1/webhooks", "{}", "url is required", "「url」必须填写"},
			{"POST", "/v1/webhooks", `{"url":1}`, "url must be a string", "「url」必须是字符串"},
			{"POST", "/v1/webhooks", `{"url":"\u0000"}`, "url holds a NUL character, which cannot be stored", "「url」含有无法保存的 NUL 字符"},
			{"POST", "/v1/webhooks", "\xd5", "body is not UTF-8", "「body」不是 UTF-8 编码"},
		} {
			for language, want := range map[string]string{"": c.english, "zh-CN": c.chinese} {
				var problem api.Problem
				require.NoError(t, json.Unmarshal(call(language, c.method, c.path, c.body).Body, &problem))
				require.Equal(t, want, problem.Detail)
			}
		}
	})
}
