package split

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
)

func TestWhatIsAskedBackBeforeARefund(t *testing.T) {
	var (
		half     = Parts{Supplier: 4000, Helper: 500, Platform: 500}
		toPerson = paidOut(ShareOrder{Number: "S1", Kind: Share, Role: Helper, Amount: 1000, Receiver: &channel.Receiver{Type: channel.Person}})
		partly   = paidOut(ShareOrder{Number: "S1", Kind: Share, Role: Helper, Amount: 700, Receiver: helpersAccount})
		kept     = paidOut(ShareOrder{Number: "S2", Kind: Share, Role: Platform, Amount: 940})
		asked    = sent(ShareOrder{Kind: Return, Role: Helper, Status: Failed, Amount: 500, Share: "S1", Refund: "R1"})
		earlier  = sent(ShareOrder{Kind: Return, Role: Helper, Status: Succeeded, Amount: 800, Share: "S1", Refund: "R0"})

		fromPeople  = func(f *Funds) { f.Rules.ReturnsFromPeople = true }
		byItself    = func(f *Funds) { f.Rules.ReturnsByItself = true }
		returnsOver = func(f *Funds) { f.Rules.ReturnsFor = 10 * day }
	)
	// Every row refunds half of the order.
	for _, tc := range []struct {
		name  string
		given given
		want  string
	}{
		{"nobody has been paid", nil, "nothing"},
		{"the helper first, for their half", given{helperPaid, platformPaid}, "500 of the helper's S1"},
		{"then the platform, less the 30 of fee that comes back", given{helperPaid, platformPaid, asked}, "470 of the platform's S2"},
		{"its whole 500, if the fee is kept", given{platformPaid, feeIsKept}, "500 of the platform's S2"},
		{"what is unpaid covers 300 of the 500", given{partly}, "200 of the helper's S1"},
		{"no more than is left of the share", given{helperPaid, earlier}, "200 of the helper's S1"},
		{"WeChat returns nothing from a person", given{toPerson}, "nothing"},
		{"a channel that does", given{toPerson, fromPeople}, "500 of the helper's S1"},
		{"the channel takes shares back by itself", given{helperPaid, byItself}, "nothing"},
		{"it is too late for returns", given{helperPaid, returnsOver}, "nothing"},
		{"what the platform kept in its own account always comes back", given{kept, byItself, returnsOver}, "470 of the platform's S2"},
	} {
		got := "nothing"
		if o, ok := tc.given.funds().NextReturn("R1", half); ok {
			got = fmt.Sprintf("%d of the %s's %s", o.Amount, o.Role, o.Share)
		}
		assert.Equal(t, tc.want, got, tc.name)
	}
}

func TestWhenARefundNeedsAReleaseFirst(t *testing.T) {
	wechat := func(f *Funds) { f.Rules.RefundsWithinHeld = true }
	for _, tc := range []struct {
		name   string
		given  given
		held   ChannelHeld
		refund money.Fen
		want   bool
	}{
		{"more than the 8940 held of a partly shared order", given{wechat, helperPaid}, ChannelHeld{}, 8941, true},
		{"no more than that", given{wechat, helperPaid}, ChannelHeld{}, 8940, false},
		{"the channel says that it holds less", given{wechat, helperPaid}, holds(8000), 8001, true},
		{"a failed share has gone to the supplier", given{wechat, helperFailed}, holds(8940), 8941, true},
		{"a failed share is still held", given{wechat, helperFailed}, holds(9940), 10000, false},
		{"nothing has been shared", given{wechat}, ChannelHeld{}, 10000, false},
		{"it has been released already", given{wechat, helperPaid, platformPaid, released}, ChannelHeld{}, 10000, false},
		{"another channel", given{helperPaid}, ChannelHeld{}, 10000, false},
	} {
		assert.Equal(t, tc.want, tc.given.funds().MustReleaseBefore(tc.refund, tc.held), tc.name)
	}
}

func TestWhatTheChannelTookBackByItselfIsMatchedWithShares(t *testing.T) {
	f := given{
		paidOut(ShareOrder{Number: "S1", Kind: Share, Role: Helper, Amount: 600, Receiver: helpersAccount}),
		platformPaid,
		paidOut(ShareOrder{Number: "S3", Kind: Share, Role: Helper, Amount: 400, Receiver: helpersAccount}),
	}.funds()
	for _, tc := range []struct {
		name      string
		taken     money.Fen
		want      map[string]money.Fen
		unmatched money.Fen
	}{
		{"the oldest share first", 500, map[string]money.Fen{"S1": 500}, 0},
		{"then the next", 700, map[string]money.Fen{"S1": 600, "S3": 100}, 0},
		{"more than was shared", 1001, map[string]money.Fen{"S1": 600, "S3": 400}, 1},
	} {
		returns, unmatched := f.MatchReturned("R1", channel.ReturnedShare{Account: helpersAccount.Account, Amount: tc.taken})
		got := map[string]money.Fen{}
		for _, o := range returns {
			got[o.Share] += o.Amount
		}
		assert.Equal(t, tc.want, got, tc.name)
		assert.Equal(t, tc.unmatched, unmatched, tc.name)
	}
}

func TestWhatComesBackOutOfWallets(t *testing.T) {
	for _, tc := range []struct {
		name         string
		overpayments []Overpayment
		want         []Clawback
	}{
		{"the wallet has enough", []Overpayment{{Wallet: "A", Available: 1000, Received: 500, Amount: 500}}, []Clawback{{FromWallet: 500}}},
		{"the rest is a debt", []Overpayment{{Wallet: "A", Available: 200, Received: 500, Amount: 500}}, []Clawback{{FromWallet: 200, Debt: 300}}},
		{"and so is what the order never paid them", []Overpayment{{Wallet: "A", Available: 1000, Received: 100, Amount: 500}}, []Clawback{{FromWallet: 100, Debt: 400}}},
		{
			"two earners have one wallet",
			[]Overpayment{{Wallet: "A", Available: 3000, Received: 500, Amount: 500}, {Wallet: "A", Available: 3000, Received: 4000, Amount: 4000}},
			[]Clawback{{FromWallet: 500}, {FromWallet: 2500, Debt: 1500}},
		},
	} {
		assert.Equal(t, tc.want, ClawBack(tc.overpayments), tc.name)
	}
}
