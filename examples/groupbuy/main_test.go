package main

import (
	"context"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/client"
	"github.com/zhangfang-ledger/zhangfang/internal/app"
	"github.com/zhangfang-ledger/zhangfang/internal/app/config"
	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db/dbtest"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/auth"
)

// sandbox serves as "zhangfang serve --sandbox" does, but from a morning on, so that no midnight divides the bill.
func sandbox(t *testing.T) (url, shopKey, fullKey string) {
	dbtest.SkipIfShort(t)
	settings, err := config.Load("")
	require.NoError(t, err)
	morning := clock.StartOfDay(time.Now()).Add(-15 * time.Hour)
	service, err := app.Open(t.Context(), app.Options{
		Database: filepath.Join(t.TempDir(), "books.db"), Listen: "127.0.0.1:0", Sandbox: true, Config: settings,
		Clock: clock.Wall{Behind: time.Since(morning)}, Log: slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn})),
	})
	require.NoError(t, err)
	served := make(chan error)
	go func() { served <- service.Serve(t.Context()) }()
	t.Cleanup(func() {
		require.NoError(t, <-served)
		findings, err := app.Verify(context.WithoutCancel(t.Context()), service.DB)
		require.NoError(t, err)
		for _, f := range findings {
			require.Empty(t, f.Breaches, f.Invariant)
		}
		require.NoError(t, service.Close())
	})
	shopKey, err = auth.Create(t.Context(), service.DB, "test", "shop", auth.ShopScopes)
	require.NoError(t, err)
	fullKey, err = auth.Create(t.Context(), service.DB, "test", "shop", []auth.Scope{auth.All})
	require.NoError(t, err)
	return service.URL(), shopKey, fullKey
}

func TestShopSellsRefundsSettlesAndReconciles(t *testing.T) {
	t.Parallel()
	var out strings.Builder
	url, _, fullKey := sandbox(t)
	require.NoError(t, run(t.Context(), client.New(url, fullKey), &out))
	require.Equal(t, `Ordered for ¥150.00: supplier ¥120.00, helper ¥15.00, platform ¥15.00
The buyer scans weixin://…
The webhook says that it is paid
Refunded ¥50.00
赣南果园's sheet of ¥80.00 is completed
小区团长's sheet of ¥10.00 is completed
The alipay bill is done: 0 matched, 0 differences
The wechat bill is done: 2 matched, 0 differences
`, regexp.MustCompile(`weixin://.*`).ReplaceAllString(out.String(), "weixin://…"))
}

var (
	shellBlock = regexp.MustCompile("(?s)```sh\n(.*?)```")
	shown      = regexp.MustCompile(`(?m)^# (.*)$`)
)

// The comments in the tutorial's commands are what those print.
func TestTutorialPrintsWhatItShows(t *testing.T) {
	t.Parallel()
	for _, tool := range []string{"bash", "curl", "jq"} {
		if _, err := exec.LookPath(tool); err != nil {
			t.Skipf("put %s on the PATH to run this", tool)
		}
	}
	page, err := os.ReadFile("../../docs/tutorial.md")
	require.NoError(t, err)
	var script, want string
	for _, block := range shellBlock.FindAllStringSubmatch(string(page), -1)[1:] { // the first starts the service
		script += block[1]
	}
	for _, line := range shown.FindAllStringSubmatch(script, -1) {
		want += line[1] + "\n"
	}
	url, shopKey, fullKey := sandbox(t)
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute) // only keeps a failure from hanging
	defer cancel()
	shell := exec.CommandContext(ctx, "bash", "-euo", "pipefail", "-c", strings.ReplaceAll(script, "127.0.0.1:8420", url))
	shell.Env = append(os.Environ(), "KEY="+shopKey, "ADMIN="+fullKey, "no_proxy=127.0.0.1")
	got, err := shell.CombinedOutput()
	require.NoError(t, err, "%s", got)
	require.Equal(t, want, string(got))
}
