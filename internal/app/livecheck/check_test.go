package livecheck_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/app/config"
	"github.com/zhangfang-ledger/zhangfang/internal/app/livecheck"
	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
)

// check asks about a configuration that has one account.
func check(t *testing.T, settings config.Config, options livecheck.Options) (report livecheck.Report) {
	t.Helper()
	require.NoError(t, livecheck.Check(t.Context(), settings, options, func(r livecheck.Report) { report = r }))
	return report
}

func topics(report livecheck.Report, verdict livecheck.Verdict) (found []string) {
	for _, f := range report.Findings {
		if f.Verdict == verdict {
			topic, _, _ := strings.Cut(f.Topic, " in ") // without the AppID
			found = append(found, topic)
		}
	}
	return found
}

func TestSoundAccountsPassAndNoMoneyMoves(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.serve(t, filepath.Join(t.TempDir(), "books.db"), r.settings(t, allAccounts...))
	before := r.accounts(t)
	for name, want := range map[string]struct{ works, unknown []string }{
		"wechat": {
			works:   []string{"APIv3 key", "certificate", "h5 payments", "app payments", "jsapi payments", "transfers", "shipping", "operation bill"},
			unknown: []string{"sharing ratio"},
		},
		"wechat-partner": {
			works:   []string{"APIv3 key", "certificate", "platform certificate", "jsapi payments"},
			unknown: []string{"sharing ratio"},
		},
		"alipay": {
			works:   []string{"app_certificate", "alipay_certificate", "sharing ratio", "transfers"},
			unknown: []string{"h5 payments", "app payments", "page payments"},
		},
	} {
		report := check(t, r.settings(t, name), r.options())
		t.Log(report)
		require.False(t, report.Failed())
		require.Empty(t, topics(report, livecheck.Warning))
		works := topics(report, livecheck.Works)
		require.Subset(t, works, []string{"our key", "their key", "qr payments", "refunds", "sharing", "trade bill", "funds bill", "callback address"})
		require.Subset(t, works, want.works)
		require.Equal(t, want.unknown, topics(report, livecheck.Unknown))
		require.Contains(t, report.Heading, "a stand-in's answers")
	}
	require.Equal(t, before, r.accounts(t))

	report := check(t, r.settings(t, "wechat-partner"), livecheck.Options{Clock: r.Sandbox})
	require.False(t, report.Failed(), report)
	require.Equal(t, []string{"payments", "refunds", "sharing", "sharing ratio"}, topics(report, livecheck.Unknown))
	require.Contains(t, report.String(), "--sub-merchant")

	report = check(t, r.settings(t, "wechat"), livecheck.Options{Clock: r.Sandbox})
	require.Contains(t, topics(report, livecheck.Unknown), "jsapi payments")
	require.Contains(t, report.String(), "--openid "+r.keys.WeChat.AppID+"=")
}

func TestEachThingThatIsMissingIsNamed(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	often := func(f sandbox.Fault) sandbox.Fault {
		f.Times = 100
		return f
	}
	nobody := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer nobody.Close()
	const alipayNoRight = "isv.insufficient-isv-permissions"

	for name, c := range map[string]struct {
		account                   string
		change                    func(*config.Merchant)
		fault                     sandbox.Fault
		missing, warning, unknown string // a topic with that verdict; nothing else may be missing
		says                      string
	}{
		"another merchant's key": {account: "wechat", missing: "our key", unknown: "the rest", change: func(m *config.Merchant) {
			m.WeChat.MerchantID = r.keys.WeChatPlatform.MerchantID
			m.WeChat.Certificate = config.Secret{}
			m.WeChat.CertificateSerial = r.keys.WeChat.Serial
		}},
		"another app's key": {account: "alipay", missing: "our key", change: func(m *config.Merchant) { m.Alipay.AppID = r.keys.AlipayKeyMode.AppID }},
		"no such app":       {account: "alipay", missing: "our key", change: func(m *config.Merchant) { m.Alipay.AppID = "2021999" }},
		"WeChat's key":      {account: "wechat", missing: "their key", fault: often(sandbox.Fault{Operation: sandbox.OpQueryPayment, Effect: sandbox.BadSignature})},
		"Alipay's key":      {account: "alipay", missing: "their key", fault: often(sandbox.Fault{Operation: sandbox.OpQueryPayment, Effect: sandbox.BadSignature})},
		"one probe":         {account: "wechat", fault: sandbox.Fault{Operation: sandbox.OpQueryPayment, Effect: sandbox.ProbeSignature}},
		"a mini-program's secret": {account: "wechat", missing: "shipping", says: "40125", change: func(m *config.Merchant) {
			m.WeChat.MiniPrograms[0].Secret = config.SecretOf("another")
		}},
		"APIv3 key": {account: "wechat", missing: "APIv3 key", says: "refunds", change: func(m *config.Merchant) {
			m.WeChat.APIv3Key = config.SecretOf(strings.Repeat("k", 32))
		}},
		"APIv3 key, without a public key": {account: "wechat-partner", missing: "APIv3 key", unknown: "the rest", change: func(m *config.Merchant) {
			m.WeChat.APIv3Key = config.SecretOf(strings.Repeat("k", 32))
		}},
		"no certificates":                {account: "wechat", unknown: "APIv3 key", fault: refusal(sandbox.OpCertificates, "RESOURCE_NOT_EXISTS")},
		"no certificates nor public key": {account: "wechat-partner", missing: "their key", fault: refusal(sandbox.OpCertificates, "RESOURCE_NOT_EXISTS")},
		"only a serial": {account: "wechat", unknown: "certificate", change: func(m *config.Merchant) {
			m.WeChat.Certificate = config.Secret{}
			m.WeChat.CertificateSerial = r.keys.WeChat.Serial
		}},
		"no answer":       {account: "wechat", missing: "connection", change: func(m *config.Merchant) { m.WeChat.Endpoint = nobody.URL }},
		"one lost answer": {account: "wechat", unknown: "refunds", fault: sandbox.Fault{Operation: sandbox.OpQueryRefund, Effect: sandbox.Drop}},
		"a system error":  {account: "alipay", unknown: "transfers", fault: refusal(sandbox.OpQueryTransfer, "")},

		"WeChat Native": {account: "wechat", missing: "qr payments", says: "NO_AUTH", fault: refusal(sandbox.OpCreatePayment, "NO_AUTH"),
			change: func(m *config.Merchant) { m.WeChat.OtherAppIDs, m.WeChat.MiniPrograms = nil, nil }},
		"Alipay precreate": {account: "alipay", missing: "qr payments", fault: refusal(sandbox.OpCreatePayment, "ACQ.ACCESS_FORBIDDEN")},
		"an unbound AppID": {account: "wechat", missing: "app payments", says: "wxunbound", change: func(m *config.Merchant) { m.WeChat.MobileAppID = "wxunbound" }},
		"not closed":       {account: "wechat", warning: "qr payments", says: "ZFCHECK", fault: refusal(sandbox.OpClosePayment, "")},
		"refunds":          {account: "wechat", missing: "refunds", fault: refusal(sandbox.OpQueryRefund, "NO_AUTH")},
		"WeChat sharing":   {account: "wechat-partner", missing: "sharing", fault: refusal(sandbox.OpQueryShare, "NO_AUTH")},
		"Alipay sharing":   {account: "alipay", missing: "sharing", fault: refusal(sandbox.OpQueryShare, alipayNoRight)},
		"sharing, for top-ups alone": {account: "wechat", warning: "sharing", fault: refusal(sandbox.OpQueryShare, "NO_AUTH"),
			change: func(m *config.Merchant) { m.PlatformReceiver = nil }},
		"ratio": {account: "alipay", missing: "sharing ratio", says: "share_cap_bp = 3000",
			change: func(m *config.Merchant) { m.ShareCapBP = new(money.Rate(3500)) }},
		"WeChat transfers": {account: "wechat", missing: "transfers", fault: refusal(sandbox.OpQueryTransfer, "NO_AUTH")},
		"Alipay transfers": {account: "alipay", missing: "transfers", fault: refusal(sandbox.OpQueryTransfer, alipayNoRight)},
		"bills":            {account: "wechat", missing: "trade bill", fault: refusal(sandbox.OpRequestBill, "NO_AUTH")},
		"a late bill":      {account: "wechat", unknown: "trade bill", fault: refusal(sandbox.OpRequestBill, "STATEMENT_CREATING")},
		"a spoilt bill":    {account: "wechat", missing: "funds bill", says: "BAD_HASH", fault: sandbox.Fault{Operation: sandbox.OpDownloadBill, Effect: sandbox.Corrupt}},
	} {
		t.Run(name, func(t *testing.T) {
			settings := r.settings(t, c.account)
			if c.change != nil {
				c.change(&settings.Merchants[0])
			}
			if c.fault.Operation != "" {
				r.script(t, c.fault)
			}
			report := check(t, settings, r.options())
			require.Equal(t, c.missing, strings.Join(topics(report, livecheck.Missing), ", "), report)
			require.Equal(t, c.missing != "", report.Failed())
			require.NotContains(t, topics(report, livecheck.Works), c.missing, report)
			if c.warning != "" {
				require.Contains(t, topics(report, livecheck.Warning), c.warning, report)
			}
			if c.unknown != "" {
				require.Contains(t, topics(report, livecheck.Unknown), c.unknown, report)
			}
			require.Contains(t, report.String(), c.says)
		})
	}

	t.Run("certificates near their end", func(t *testing.T) {
		options := r.options()
		options.Clock = clock.NewManual(r.Now().AddDate(200, 0, 0))
		report := check(t, r.settings(t, "wechat-partner"), options)
		require.Subset(t, topics(report, livecheck.Warning), []string{"certificate", "platform certificate"}, report)
	})
}

func TestCallbackAddressIsThisServiceWithThisAccount(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	expect := func(settings config.Config, verdict livecheck.Verdict, says string) {
		t.Helper()
		report := check(t, settings, r.options())
		last := report.Findings[len(report.Findings)-1]
		require.Equal(t, verdict, last.Verdict, last.Text)
		require.Contains(t, last.Text, says)
	}
	settings := r.settings(t, "alipay")
	expect(settings, livecheck.Warning, "no service behind it")
	r.answerWith(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	expect(settings, livecheck.Warning, "does not answer")
	for status, says := range map[int]string{200: "not as this version", 404: "not as this version", 308: "redirects", 401: "wants a login"} {
		r.answerWith(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(status)
		})
		expect(settings, livecheck.Missing, says)
	}

	// This service has another merchant under the name wechat, and no account named alipay.
	other := r.settings(t, "wechat-partner")
	other.Merchants[0].Name = "wechat"
	r.serve(t, filepath.Join(t.TempDir(), "books.db"), other)
	expect(settings, livecheck.Missing, "no account of this name")
	expect(r.settings(t, "wechat"), livecheck.Missing, "another merchant")
	expect(other, livecheck.Works, "is this service")

	selfSigned := httptest.NewTLSServer(http.NotFoundHandler())
	defer selfSigned.Close()
	settings.PublicURL = selfSigned.URL
	expect(settings, livecheck.Missing, "cannot be trusted")
}

// A merchant number is short, so whoever had a hash of it could find it by trying them all.
func TestServiceTellsAStrangerNothingOfItsMerchant(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	s := r.serve(t, filepath.Join(t.TempDir(), "books.db"), r.settings(t, "wechat", "alipay"))
	number := channel.NewCheckNumber()
	reply := func(account string) string {
		request := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/notices/"+account, nil)
		request.Header.Set(channel.CheckHeader, number)
		response := httptest.NewRecorder()
		s.Handler().ServeHTTP(response, request)
		require.Equal(t, http.StatusOK, response.Code)
		return response.Body.String()
	}
	require.Equal(t, reply("wechat"), reply("alipay"))
}

func TestAChannelThatHangsHoldsUpNoOtherReport(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.script(t, sandbox.Fault{Channel: channel.WeChat, Operation: sandbox.OpCertificates, Effect: sandbox.Hang, Times: 100})
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	var reports []livecheck.Report
	err := livecheck.Check(ctx, r.settings(t, allAccounts...), r.options(), func(report livecheck.Report) {
		if len(reports) == 0 {
			require.Eventually(t, func() bool { return len(r.Hanging()) == 2 }, time.Minute, time.Millisecond)
			interrupt()
		}
		reports = append(reports, report)
	})
	require.ErrorIs(t, err, context.Canceled)
	require.Len(t, reports, 3)
	require.Equal(t, "alipay", reports[0].Account)
	require.Contains(t, topics(reports[0], livecheck.Works), "funds bill")
	require.Contains(t, reports[1].String(), "interrupted")
}
