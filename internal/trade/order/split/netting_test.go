package split

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
)

func TestHowMuchGoesToADebt(t *testing.T) {
	const debtID = 7
	tried := func(status Status) func(*Funds) {
		return sent(ShareOrder{Kind: Share, Role: Helper, Status: status, DebtID: debtID})
	}
	for _, tc := range []struct {
		name       string
		given      given
		debtor     Role
		creditor   Creditor
		debt, want money.Fen
	}{
		{"the whole debt", nil, Helper, OrdersSupplier, 300, 300},
		{"no more than the commission", nil, Helper, OrdersSupplier, 5000, 1000},
		{"no more than is held", given{held(200)}, Helper, OrdersSupplier, 300, 200},
		{"the supplier needs no share, so the cap does not matter", given{capOf(0)}, Helper, OrdersSupplier, 300, 300},
		{"3000, less the helper's 1000 and the platform's 940", given{helperPaid}, Supplier, ThePlatform, 5000, 1060},
		{"the same for another leader", given{helperPaid}, Supplier, AnotherLeader, 5000, 1060},
		{"the platform's own share fills the cap", given{capOf(900)}, Helper, AnotherLeader, 300, 0},
		{"a debt has one share out of an order", given{tried(Succeeded)}, Helper, AnotherLeader, 300, 0},
		{"a cancelled one does not count", given{tried(Cancelled)}, Helper, AnotherLeader, 300, 300},
	} {
		got := tc.given.funds().Netting(tc.debtor, EarnersDebt{ID: debtID, Creditor: tc.creditor, Collectable: tc.debt})
		assert.Equal(t, tc.want, got, tc.name)
	}
}

func TestWhetherAShareCanReachACreditor(t *testing.T) {
	tried := func(status Status) func(*Funds) {
		return sent(ShareOrder{Kind: Share, Status: status, Receiver: creditorsAccount})
	}
	for _, tc := range []struct {
		name     string
		given    given
		receiver *channel.Receiver
		want     bool
	}{
		{"they have an account at the channel", nil, creditorsAccount, true},
		{"they have none", nil, nil, false},
		{"a share to them has failed", given{tried(Failed)}, creditorsAccount, false},
		{"that does not stop another creditor", given{tried(Failed)}, helpersAccount, true},
		{"one was cancelled", given{tried(Cancelled)}, creditorsAccount, true},
		{"one was cancelled, and the deadline is near", given{tried(Cancelled), deadlineIn(day)}, creditorsAccount, false},
		{"the order has had 30 calls", slices.Repeat(given{tried(Succeeded)}, 30), creditorsAccount, false},
	} {
		assert.Equal(t, tc.want, tc.given.funds().CanShareWithCreditor(tc.receiver), tc.name)
	}
}
