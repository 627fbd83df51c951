package simulation

import (
	"fmt"
	"net/http"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/fee"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/risk"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/rule"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate"
)

func (w *world) replacing(version int64) rule.Header {
	return rule.Header{Reference: w.reference(), Replaces: version}
}

// maxFee caps every fee rule. Withdrawals are ¥1 more at least, so that a channel accepts what is left after the fee.
const maxFee = 800

func (w *world) changeFee() bool {
	scope := feeScope{pick(w, ledger.Recharge, ledger.Consume, ledger.Transfer, ledger.Withdrawal), pick(w, "", "", "owner-0")}
	old, found := w.fees[scope]
	if found && w.chance(1, 5) {
		must[fee.FeeRule](w, fmt.Sprintf("/v1/fee-rules/%d/end", old.Version), nil)
		delete(w.fees, scope)
		return true
	}
	rate := func() money.Rate { return money.Rate(pick(w, 50, 100, w.between(0, 300))) }
	r := fee.FeeRule{
		Header:       w.replacing(old.Version),
		Kind:         scope.kind,
		Merchant:     scope.owner,
		Tiers:        []fee.Tier{{RateBP: rate()}, {From: w.between(1, 20000), RateBP: rate()}},
		Fixed:        pick[fen](w, 0, 0, 7),
		Minimum:      pick[fen](w, 0, 10),
		Maximum:      pick[fen](w, 150, maxFee),
		KeptOnRefund: w.chance(1, 4),
		Rounding:     pick(w, money.HalfUp, money.HalfEven, money.Down, money.Up),
	}
	r.Version = must[fee.FeeRule](w, "/v1/fee-rules", r).Version
	w.fees[scope] = r
	return true
}

func (w *world) changeLimit() bool {
	scope := limitScope{
		pick(w, ledger.Recharge, ledger.Gift, ledger.Consume, ledger.Transfer, ledger.Withdrawal),
		pick(w, risk.Single, risk.Day, risk.Month),
	}
	old, found := w.limits[scope]
	if found && w.chance(2, 3) {
		must[risk.LimitRule](w, fmt.Sprintf("/v1/limit-rules/%d/end", old.Version), nil)
		delete(w.limits, scope)
		return true
	}
	// A little above what some owner has used, so that the limit is soon reached but does not stop all business.
	most := w.between(20000, 200000)
	if scope.window != risk.Single {
		w.limits[scope] = risk.LimitRule{MaxAmount: new(fen(0))}
		most += pick[fen](w, 1, 2) * max(-w.remainingLimit(scope.kind, pick(w, w.inUse[:balanceAccounts]...)), 0)
	}
	r := risk.LimitRule{Header: w.replacing(old.Version), Kind: scope.kind, Window: scope.window, MaxAmount: &most}
	r.Version = must[risk.LimitRule](w, "/v1/limit-rules", r).Version
	w.limits[scope] = r
	return true
}

func (w *world) changeBlockList() bool {
	if len(w.blocked) > 0 {
		w.unblock()
		return true
	}
	owner := w.anyAccount().owner
	w.blocked[owner] = send[risk.ListEntry](w, http.MethodPost, "/v1/list-entries", risk.ListEntry{
		List:    risk.Block,
		Subject: risk.ByOwner,
		Value:   owner,
		Reason:  "投诉",
	}).ID
	return true
}

func (w *world) unblock() {
	for _, id := range w.blocked {
		status, answer := w.call(http.MethodDelete, fmt.Sprint("/v1/list-entries/", id), nil)
		require.Less(w.t, status, http.StatusMultipleChoices, "%s", answer)
	}
	clear(w.blocked)
}

func (w *world) changeRebateRate() bool {
	r := rebate.Rule{
		Header:    w.replacing(w.rebateRule.Version),
		RateBP:    money.Rate(w.between(3000, 9000)),
		Spendable: pick(w, rebate.AtOnce, rebate.AfterPayout),
	}
	r.Version = must[rebate.Rule](w, "/v1/rebate-rules", r).Version
	w.rebateRule = r
	return true
}

func (w *world) changeCommissionRule() bool {
	r := order.CommissionRule{
		Header:     w.replacing(w.commissionRule.Version),
		FreezeDays: int(w.between(1, 8)),
		InviterBP:  money.Rate(w.between(0, 1000)),
		MaxSubsidy: pick[fen](w, 20, 900, 900),
	}
	r.Version = must[order.CommissionRule](w, "/v1/commission-rules", r).Version
	w.commissionRule = r
	return true
}
