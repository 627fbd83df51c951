package split

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
)

func TestWhichSharesGoInOneCall(t *testing.T) {
	platforms := ShareOrder{Kind: Share, Role: Platform, Receiver: platformsAccount}
	cancelled := func(why reason.Entry) func(*Funds) {
		return sent(ShareOrder{Kind: Share, Role: Helper, Status: Cancelled, Reason: why.With(reason.Text("NO_AUTH")), Receiver: helpersAccount})
	}
	for _, tc := range []struct {
		name    string
		given   given
		planned ShareOrder
		want    bool
	}{
		{"the platform's joins the helper's", nil, platforms, true},
		{"also after giving way to a refund", given{cancelled(RefundGoesFirst)}, platforms, true},
		{"not after the channel refused them together", given{cancelled(GoesAlone)}, platforms, false},
		{"not after one gave way to the other", given{cancelled(GivesWay)}, platforms, false},
		{"a receiver is in a call only once", nil, ShareOrder{Kind: Share, Role: Platform, Receiver: helpersAccount}, false},
		{"a creditor's goes alone", nil, ShareOrder{Kind: Share, Role: Supplier, Receiver: creditorsAccount, DebtID: 1}, false},
		{"so does the release", nil, ShareOrder{Kind: Release, Role: Supplier}, false},
	} {
		f := append(tc.given, sending(Helper, 1000)).funds()
		assert.Equal(t, tc.want, f.MayJoinCall(tc.planned), tc.name)
	}
}

func TestOnlyAnEarnerWhoIsBeingPaidInFullLetsThePlatformGo(t *testing.T) {
	assert.True(t, given{}.funds().SupplierWaits())
	assert.True(t, given{sending(Helper, 999)}.funds().SupplierWaits())
	assert.False(t, given{sending(Helper, 1000)}.funds().SupplierWaits())
}

func TestWhoseLinesARestoreHasLost(t *testing.T) {
	receiverOf := func(role Role) *channel.Receiver {
		return map[Role]*channel.Receiver{Helper: helpersAccount, Platform: platformsAccount}[role]
	}
	for _, tc := range []struct {
		name string
		line channel.OtherLine
		want []Role
	}{
		{"by its account", channel.OtherLine{Account: "platform", Amount: 1200}, []Role{Platform}},
		{"by its amount, if the channel shows another id", channel.OtherLine{Account: "2088", Amount: 940}, []Role{Platform}},
		{"it fits nobody", channel.OtherLine{Account: "2088", Amount: 941}, nil},
		{"the helper has a line already", channel.OtherLine{Account: "2088", Amount: 1000}, nil},
		{"it is more than is held", channel.OtherLine{Account: "platform", Amount: 8941}, nil},
	} {
		roles, ok := given{sending(Helper, 1000)}.funds().WhoseLines([]channel.OtherLine{tc.line}, receiverOf)
		assert.Equal(t, tc.want != nil, ok, tc.name)
		if ok {
			assert.Equal(t, tc.want, roles, tc.name)
		}
	}
}
