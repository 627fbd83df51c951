package operations_test

import (
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/zhangfang-ledger/zhangfang/internal/app"
	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/alert"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/auth"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

const (
	rulesFile     = "../../deploy/prometheus/rules.yml"
	ruleTestsFile = "../../deploy/prometheus/rules_test.yml"
	dashboardFile = "../../deploy/grafana/dashboard.json"
)

var (
	metricName    = regexp.MustCompile(`zhangfang_\w+`)
	metricUse     = regexp.MustCompile(`(zhangfang_\w+)(\{[^}]*)?`)
	labelEquality = regexp.MustCompile(`\w+="[^"$]+"`)
	keyAdvice     = regexp.MustCompile(`credentials_file: (\S+) #.* --scope (\w+)`)
	ruleName      = regexp.MustCompile(`- alert: (\w+)`)
)

func shipped(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

func dashboardQueries(t *testing.T) (all []string) {
	t.Helper()
	dashboard := shipped(t, dashboardFile)
	require.True(t, gjson.Valid(dashboard))
	for _, query := range gjson.Get(dashboard, "panels.#.targets.#.expr|@flatten").Array() {
		all = append(all, query.String())
	}
	require.NotEmpty(t, all)
	return all
}

// monitored is a service that has something to say under every metric.
func monitored(t *testing.T) *harness.Service {
	t.Helper()
	s := harness.Start(t, app.Options{
		Database:    filepath.Join(t.TempDir(), "books.db"),
		Clock:       clock.NewManual(harness.Epoch),
		NoTimetable: true,
	})
	s.AddRobot()
	s.RunJob(alert.SendJob)
	return s
}

func TestRulesAndDashboardNameOnlyWhatIsServed(t *testing.T) {
	t.Parallel()
	served := slices.Collect(maps.Keys(monitored(t).Scrape()))
	uses := metricUse.FindAllStringSubmatch(shipped(t, rulesFile)+strings.Join(dashboardQueries(t), "\n"), -1)
	require.NotEmpty(t, uses)
	for _, use := range uses {
		labels := labelEquality.FindAllString(use[2], -1)
		require.True(t, slices.ContainsFunc(served, func(series string) bool {
			return metricName.FindString(series) == use[1] && !slices.ContainsFunc(labels, func(label string) bool { return !strings.Contains(series, label) })
		}), "%s is not served", use[0])
	}
}

func TestEveryRuleHasATest(t *testing.T) {
	rules := ruleName.FindAllStringSubmatch(shipped(t, rulesFile), -1)
	require.NotEmpty(t, rules)
	for _, rule := range rules {
		require.Contains(t, shipped(t, ruleTestsFile), "- alertname: "+rule[1]+"\n")
	}
}

// installPrometheus copies the shipped files, and puts a key where their comment says. It returns the configuration's path.
func installPrometheus(s *harness.Service) string {
	folder := s.T.TempDir()
	require.NoError(s.T, os.CopyFS(folder, os.DirFS(filepath.Dir(rulesFile))))
	path := filepath.Join(folder, "prometheus.yml")
	advice := keyAdvice.FindStringSubmatch(shipped(s.T, path))
	require.NotNil(s.T, advice)
	scraper := s.As("shop", auth.Scope(advice[2]))
	require.Contains(s.T, scraper.MetricsPage(), "zhangfang_")
	require.NoError(s.T, os.WriteFile(filepath.Join(folder, advice[1]), []byte(scraper.Key+"\n"), 0o600))
	return path
}

func TestPromtoolAcceptsTheRulesTheDashboardAndThePage(t *testing.T) {
	if _, err := exec.LookPath("promtool"); err != nil {
		t.Skip("promtool is not on PATH, so the alert rules are not checked")
	}
	t.Parallel()
	promtool := func(input string, args ...string) {
		command := exec.CommandContext(t.Context(), "promtool", args...)
		command.Stdin = strings.NewReader(input)
		output, err := command.CombinedOutput()
		require.NoError(t, err, "%s", output)
	}
	promtool("", "check", "config", installPrometheus(monitored(t)))
	promtool("", "test", "rules", ruleTestsFile)
	promtool(monitored(t).MetricsPage(), "check", "metrics")

	// It parses queries only as rules.
	asRules := "groups:\n- name: dashboard\n  rules:\n"
	for _, query := range dashboardQueries(t) {
		quoted, err := json.Marshal(strings.ReplaceAll(query, "$__rate_interval", "5m"))
		require.NoError(t, err)
		asRules += "  - {record: panel, expr: " + string(quoted) + "}\n"
	}
	path := filepath.Join(t.TempDir(), "dashboard.yml")
	require.NoError(t, os.WriteFile(path, []byte(asRules), 0o600))
	promtool("", "check", "rules", "--lint=none", path)
}
