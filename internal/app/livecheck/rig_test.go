package livecheck_test

import (
	"context"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/app"
	"github.com/zhangfang-ledger/zhangfang/internal/app/config"
	"github.com/zhangfang-ledger/zhangfang/internal/app/livecheck"
	"github.com/zhangfang-ledger/zhangfang/internal/app/standalone"
	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db/dbtest"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

// rig is the stand-ins with their written configuration, and a proxy at its public_url. All of it is on loopback.
type rig struct {
	*sandbox.Sandbox
	configPath string
	keys       sandbox.Credentials
	behind     atomic.Pointer[http.HandlerFunc] // what answers at public_url
}

func newRig(t *testing.T) *rig {
	t.Helper()
	dbtest.SkipIfShort(t)
	r := &rig{}
	r.answerWith(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) })
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) { (*r.behind.Load())(w, request) }))
	t.Cleanup(proxy.Close)

	server, err := standalone.Open(t.Context(), standalone.Options{
		Listen: "127.0.0.1:0", Folder: filepath.Join(t.TempDir(), "channels"), PublicURL: proxy.URL, Log: slog.New(slog.DiscardHandler),
	})
	require.NoError(t, err)
	served := make(chan error)
	go func() { served <- server.Serve(t.Context()) }()
	t.Cleanup(func() {
		assert.NoError(t, <-served)
		assert.NoError(t, server.Close())
	})
	r.Sandbox, r.configPath, r.keys = server.Sandbox, server.ConfigPath(), server.Sandbox.Credentials()
	// From noon in Beijing, a test stays within one business day.
	r.advance(t, clock.StartOfDay(r.Now()).Add(36*time.Hour).Sub(r.Now()))
	return r
}

func (r *rig) answerWith(handler http.HandlerFunc) { r.behind.Store(&handler) }

func (r *rig) advance(t *testing.T, by time.Duration) {
	t.Helper()
	_, err := r.Advance(context.WithoutCancel(t.Context()), by)
	require.NoError(t, err)
}

// settings loads the configuration afresh, with the named accounts only.
func (r *rig) settings(t *testing.T, names ...string) config.Config {
	t.Helper()
	settings, err := config.Load(r.configPath)
	require.NoError(t, err)
	settings.Merchants = slices.DeleteFunc(settings.Merchants, func(m config.Merchant) bool { return !slices.Contains(names, m.Name) })
	require.Len(t, settings.Merchants, len(names))
	return settings
}

// serve starts the service behind public_url.
func (r *rig) serve(t *testing.T, database string, settings config.Config) *harness.Service {
	t.Helper()
	s := harness.Start(t, app.Options{Database: database, Config: settings, Clock: r.Sandbox, NoTimetable: true})
	r.answerWith(s.Handler().ServeHTTP)
	return s
}

func (r *rig) options() livecheck.Options {
	direct, platform := r.keys.WeChat, r.keys.WeChatPlatform
	openIDs := map[string]string{r.keys.Alipay.MiniAppID: "2088102000000009"}
	for _, app := range []string{direct.AppID, direct.OtherAppID, platform.AppID, platform.OtherAppID, platform.SubAppID, sandbox.MiniProgramID} {
		openIDs[app] = sandbox.OpenID("oPayer", app)
	}
	return livecheck.Options{SubMerchant: platform.SubMerchants[0], OpenIDs: openIDs, Clock: r.Sandbox}
}

// script adds faults that last until the test ends.
func (r *rig) script(t *testing.T, faults ...sandbox.Fault) {
	t.Helper()
	for _, f := range faults {
		_, err := r.AddFault(t.Context(), f)
		require.NoError(t, err)
	}
	t.Cleanup(func() { assert.NoError(t, r.ClearFaults(context.WithoutCancel(t.Context()))) })
}

func refusal(operation sandbox.Operation, code string) sandbox.Fault {
	return sandbox.Fault{Operation: operation, Effect: sandbox.Error, Code: code}
}

func (r *rig) accounts(t *testing.T) []sandbox.Account {
	t.Helper()
	accounts, err := r.Accounts(t.Context())
	require.NoError(t, err)
	return accounts
}

var allAccounts = []string{"wechat", "wechat-partner", "alipay"}
