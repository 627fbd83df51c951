package split

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
)

func TestWhetherAMerchantAccountCanTakeAnOrder(t *testing.T) {
	usual := Route{SupplierCollects: true, Fee: 60, Cap: 3000}
	own := Route{SupplierCollects: true, OwnAccount: true, Fee: 60, Cap: 3000}
	platformPaysFee := Route{SupplierCollects: true, Fee: 60, FeeSource: channel.FromPlatformFeeAccount, Cap: 3000}
	supplierPaysFee := Route{SupplierCollects: true, Fee: 60, FeeSource: channel.FromSupplierFeeAccount, Cap: 3000}
	nobodyReceives := Route{SupplierCollects: true, CannotReceive: []Role{Helper, Supplier}, Fee: 60, Cap: 3000}
	for _, tc := range []struct {
		name    string
		route   Route
		parts   Parts
		minimum money.Rate
		want    Obstacle
	}{
		{"shares of 1000 and 940 fit under 3000", usual, orderParts, 0, NoObstacle},
		{"the supplier does not collect there", Route{Fee: 60, Cap: 3000}, orderParts, 0, NotSuppliers},
		{"the helper has no account there", nobodyReceives, orderParts, 0, HelperCannotReceive},
		{"a helper who earns nothing needs none", nobodyReceives, Parts{Supplier: 9000, Platform: 1000}, 0, NoObstacle},
		{"940 after the fee is under a minimum of 10%", usual, orderParts, 1000, FeeTooHigh},
		{"2060 and 940 are exactly the cap", usual, Parts{Supplier: 6940, Helper: 2060, Platform: 1000}, 0, NoObstacle},
		{"2061 and 940 are over it", usual, Parts{Supplier: 6939, Helper: 2061, Platform: 1000}, 0, OverShareCap},
		{"with its own fee account the platform shares all 1000", platformPaysFee, Parts{Supplier: 7000, Helper: 2000, Platform: 1000}, 0, NoObstacle},
		{"so 2001 is over the cap", platformPaysFee, Parts{Supplier: 6999, Helper: 2001, Platform: 1000}, 0, OverShareCap},
		{"and it still keeps only 940", platformPaysFee, orderParts, 1000, FeeTooHigh},
		{"with the supplier's fee account it shares 940", supplierPaysFee, Parts{Supplier: 6940, Helper: 2060, Platform: 1000}, 0, NoObstacle},
		{"in its own account the platform needs no share", own, Parts{Supplier: 2000, Helper: 3000, Platform: 5000}, 0, NoObstacle},
	} {
		assert.Equal(t, tc.want, tc.route.Obstacle(Sale{Parts: tc.parts, Minimum: tc.minimum}), tc.name)
	}
}

func TestWhatThePlatformAddsAtTheChannel(t *testing.T) {
	partner := Route{SupplierCollects: true, Fee: 50, Cap: 3000, MaxSubsidy: 5000_00}
	direct := Route{SupplierCollects: true, Fee: 50, Cap: 3000}
	feeAccount := partner
	feeAccount.FeeSource = channel.FromPlatformFeeAccount
	noInviter := partner
	noInviter.CannotReceive = []Role{Inviter}
	coupon := Sale{Parts: Parts{Supplier: 8000, Helper: 1000, Inviter: 200, Platform: -700}, Discounts: []Discount{{1500, Platform}}, MaxSubsidy: 700}
	for _, tc := range []struct {
		name    string
		route   Route
		sale    Sale
		subsidy money.Fen
		want    Obstacle
	}{
		{"a coupon's 700, and the fee", partner, coupon, 750, NoObstacle},
		{"not a fee that its own fee account pays", feeAccount, coupon, 700, NoObstacle},
		{"a direct merchant has no subsidies", direct, coupon, 750, NeedsSubsidy},
		{"the inviter has no account there", noInviter, coupon, 750, InviterCannotReceive},
		{"a wallet's 950 and the fee come out of its 1000", direct, Sale{Parts: orderParts, FromWallet: 950}, 0, NoObstacle},
		{"951 do not", direct, Sale{Parts: orderParts, FromWallet: 951}, 1, NeedsSubsidy},
		{"2715 is 30% of a payment of 1000 and its subsidy", partner, Sale{Parts: Parts{Supplier: 6285, Helper: 2715, Platform: 1000}, FromWallet: 9000}, 8050, NoObstacle},
		{"2716 is more", partner, Sale{Parts: Parts{Supplier: 6284, Helper: 2716, Platform: 1000}, FromWallet: 9000}, 8050, OverShareCap},
		{"more than WeChat allows", partner, Sale{Parts: Parts{Supplier: 9000_00, Platform: 100}, FromWallet: 5000_51}, 5000_01, NeedsSubsidy},
	} {
		assert.Equal(t, tc.subsidy, tc.route.Subsidy(tc.sale), tc.name)
		assert.Equal(t, tc.want, tc.route.Obstacle(tc.sale), tc.name)
	}
}
