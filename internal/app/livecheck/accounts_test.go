package livecheck_test

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/app/config"
	"github.com/zhangfang-ledger/zhangfang/internal/app/livecheck"
	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
)

func verdictOn(report livecheck.Report, topic string) livecheck.Verdict {
	for _, f := range report.Findings {
		if f.Topic == topic {
			return f.Verdict
		}
	}
	return ""
}

func TestEachAppIsTried(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	keys := r.keys.WeChatPlatform
	anothersApp := sandbox.SubMerchantsAppID(keys.SubMerchants[1])
	settings := r.settings(t, "wechat-partner")
	wechat := settings.Merchants[0].WeChat
	wechat.OtherAppIDs = []string{keys.OtherAppID, sandbox.MiniProgramID, "wxunbound"}
	wechat.SubApps = []config.SubApp{{AppID: keys.SubAppID}, {AppID: anothersApp, SubMerchants: keys.SubMerchants[1:2]}}
	options := r.options()
	delete(options.OpenIDs, keys.OtherAppID)
	report := check(t, settings, options)
	for topic, want := range map[string]livecheck.Verdict{
		"qr payments in " + keys.OtherAppID:    livecheck.Works,
		"jsapi payments in " + keys.OtherAppID: livecheck.Unknown,
		"qr payments in " + keys.SubAppID:      livecheck.Works,
		"jsapi payments in " + keys.SubAppID:   livecheck.Works,
		"qr payments in wxunbound":             livecheck.Missing,
		"payments in " + anothersApp:           livecheck.Unknown,
	} {
		require.Equal(t, want, verdictOn(report, topic), "%s\n%s", topic, report)
	}

	miniProgram := r.keys.Alipay.MiniAppID
	report = check(t, r.settings(t, "alipay"), options)
	require.Contains(t, report.String(), "ok       jsapi payments in "+miniProgram+": One was created and closed.")
}

func TestServiceProviderIsAskedForItsSubMerchantsRatio(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	keys := r.keys.WeChatProvider
	settings := r.settings(t, "wechat-provider")
	require.Equal(t, []string{"merchant"}, topics(check(t, settings, r.options()), livecheck.Missing), "the sub-merchant is the platform's")

	options := r.options()
	options.SubMerchant = keys.SubMerchants[0]
	report := check(t, settings, options)
	require.False(t, report.Failed(), report)
	require.Equal(t, livecheck.Works, verdictOn(report, "sharing ratio"), report)

	run := r.trial(t, operator{settings: settings, subMerchant: options.SubMerchant, answers: allYes})
	require.True(t, run.Passed)
	require.Equal(t, everyStep, r.moved(t, run.number))
	r.requireNothingPrivate(t, run)

	settings.Merchants[0].ShareCapBP = new(money.Rate(3500))
	require.Equal(t, []string{"sharing ratio"}, topics(check(t, settings, options), livecheck.Missing))
}

func TestFeeAccountIsComparedWithTheConfiguration(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	without := r.settings(t, "wechat", "wechat-partner")
	with := r.settings(t, "wechat", "wechat-partner")
	for i := range with.Merchants {
		with.Merchants[i].FeeAccountSince = clock.Date(r.Now())
	}
	only := func(settings config.Config, index int) config.Config {
		settings.Merchants = settings.Merchants[index : index+1]
		return settings
	}
	const direct, platform = 0, 1
	verdict := func(settings config.Config, index int) livecheck.Verdict {
		return verdictOn(check(t, only(settings, index), r.options()), "fee account")
	}
	topUp := func(merchant string, amount money.Fen) {
		_, err := r.TopUp(t.Context(), merchant, sandbox.FeePurse, amount)
		require.NoError(t, err)
	}
	require.Equal(t, livecheck.Works, verdict(without, platform))
	require.Equal(t, livecheck.Missing, verdict(with, platform))
	require.Equal(t, livecheck.Unknown, verdict(with, direct))

	for _, m := range with.Merchants {
		_, err := r.OpenFeeAccount(t.Context(), m.MerchantID())
		require.NoError(t, err)
	}
	require.Equal(t, livecheck.Warning, verdict(without, platform))
	require.Equal(t, livecheck.Missing, verdict(with, platform), "it is empty")
	topUp(r.keys.WeChatPlatform.MerchantID, 100_00)
	require.Equal(t, livecheck.Warning, verdict(with, platform))
	topUp(r.keys.WeChatPlatform.MerchantID, 900_00)
	topUp(r.keys.WeChat.MerchantID, 1000_00)
	require.Equal(t, livecheck.Works, verdict(with, platform))

	// One trial stays unrefunded, so that its fee stays out of the fee account.
	s := r.serve(t, filepath.Join(t.TempDir(), "books.db"), with)
	for _, index := range []int{direct, platform} {
		run := r.trial(t, operator{settings: only(without, index), answers: allYes})
		require.True(t, run.Passed)
		require.Contains(t, run.output, "no fee came out of the payment")
		require.Contains(t, run.output, "See fee_account_since")
		require.NotEmpty(t, r.trial(t, operator{settings: only(with, index), answers: "yes\n"}).Unfinished)
	}
	r.advance(t, 23*time.Hour)
	s.RunJob("reconcile")
	require.Empty(t, s.AllDiscrepancies(nil))
	require.Contains(t, check(t, only(with, platform), r.options()).String(), "ok       fees bill: The bill of")
}
