package config

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestAffiliateNetworksGetClientsWithSafeDefaults(t *testing.T) {
	t.Setenv("UNION_SECRET", "secret")
	const app = "app_key = '1'\napp_secret = { env = 'UNION_SECRET' }\nendpoint = 'http://127.0.0.1:1'\n"
	config, err := load(t, "[rebates]\napplication = 'shop'\n[rebates.taobao]\n"+app+"[rebates.jd]\n"+app)
	require.NoError(t, err)
	clients := config.Rebates.Clients()
	require.Equal(t, []time.Duration{20 * time.Minute, time.Hour}, []time.Duration{clients[0].Window(), clients[1].Window()})
	require.EqualValues(t, 50, config.Rebates.MissingRateBP)
}

func TestSamplesNetworksAndAlertsLoadOnceUncommented(t *testing.T) {
	for name, value := range map[string]string{
		"TAOBAO_APP_SECRET": "a", "JD_APP_SECRET": "b", "PAGER_SECRET": "c2VjcmV0",
		"FINANCE_ROBOT_URL": "https://127.0.0.1:1/webhook/send?key=k", "PAGER_URL": "https://127.0.0.1:1/",
	} {
		t.Setenv(name, value)
	}
	var uncomment []string
	for _, start := range []string{
		"application =", "poll_every =", "overlap =", "missing_", "[rebates.", "app_", "window =", "scenes =", "calls_",
		"[[alerts.", "name =", "url =", "secret =",
	} {
		uncomment = append(uncomment, "\n# "+start, "\n"+start)
	}
	path, _ := example(t, uncomment...)
	config, report, err := Check(path)
	require.NoError(t, err)
	require.Zero(t, report)
	require.Equal(t, []int{2, 1, 1}, []int{len(config.Rebates.Clients()), len(config.Alerts.Robots), len(config.Alerts.Webhooks)})
	config.Rebates.Application, config.Rebates.Taobao, config.Rebates.JD = "", nil, nil
	require.Equal(t, defaultRebates(), config.Rebates)
}

func TestEveryMistakeAboutRebatesIsReported(t *testing.T) {
	_, err := load(t, "[rebates]\nmissing_rate_bp = -1\n[rebates.taobao]\nwindow = '4h'\nscenes = [4]\nendpoint = 'http://gateway.example'\n[rebates.jd]\napp_secret = 'x'")
	for _, mistake := range []string{
		"rebates.application is missing", "missing_rate_bp must", "taobao.app_key is missing", "taobao.app_secret is missing",
		"taobao.window must", "taobao.scenes may", "taobao.endpoint must", "jd.app_secret is written into",
	} {
		require.ErrorContains(t, err, mistake)
	}
}
