package accounting_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/importer"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/leader"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

func TestLeadersAreImportedWithAnOpenIDForEachApp(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		const titles = "reference,name,wechat_type,wechat_account,wechat_name,wechat_app_id,wechat_openids"
		requireBadRows(s, importer.Leaders,
			[]string{titles, "a,A,merchant,1900000109,果园,wxA,", "b,B,,,,,wxB:oB", "c,C,person,oA,,2021,", "d,D,person,oA,,wxA,wxA:oB", "e,E,person,oA,,,oB"},
			"2: wechat_app_id", "3: wechat_openids", "4: wechat_app_id", "5: wechat_openids", "6: wechat_openids")

		requireImports(s, importer.Leaders, titles, "small,小王,person,oA,王小明,wxA,wxB:oB wxC：oC")
		require.Equal(t, leader.PayoutDetails{
			WeChat:        &channel.Receiver{Type: channel.Person, Account: "oA", Name: "王小明", AppID: "wxA"},
			WeChatOpenIDs: []leader.AppOpenID{{AppID: "wxB", OpenID: "oB"}, {AppID: "wxC", OpenID: "oC"}},
		}, leaderByReference(s, "small").Payout)
	})
}

func TestLeadersAreImportedWithTheirInviters(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		const titles = "团长编号,团长名称,邀请人"
		requireBadRows(s, importer.Leaders,
			[]string{titles, "a,A,a", "b,B,nobody", "c,C,d", "d,D,e", "e,E,c", "f,F,e", "g,G,a"},
			"2: 邀请人", `3: 邀请人 "nobody" is not`, `4: 邀请人 "d" was invited by`, "5: 邀请人", "6: 邀请人")

		requireImports(s, importer.Leaders, titles, "third,丙,second", "first,甲,", "second,乙,first")
		requireImports(s, importer.Leaders, titles, "fourth,丁,third")
		first, second, third := leaderByReference(s, "first"), leaderByReference(s, "second"), leaderByReference(s, "third")
		require.Equal(t, []string{"", first.Number, second.Number, third.Number},
			[]string{first.Inviter, second.Inviter, third.Inviter, leaderByReference(s, "fourth").Inviter})

		again := s.Post("/v1/leaders", leader.LeaderRequest{Reference: "second", Name: "乙", Inviter: first.Number})
		require.Equal(t, second, harness.Decode[leader.Leader](again, http.StatusOK), "the API's request for an imported leader is a repeat")
		requireBadRows(s, importer.Leaders, []string{titles, "second,乙,fourth"}, "2: 邀请人 differs")
	})
}
