package earnings

import (
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/debt"
	"github.com/zhangfang-ledger/zhangfang/internal/web"
)

// debts is the tab of what a person owes or, for a leader, of what is owed to them.
func (v *visit) debts(earner web.Earner) (content, error) {
	isLeader := idempotency.Leaders.Has(earner.Number)
	owedToThem := isLeader && v.parameter("only") == "claims"
	filter := debt.Filter{Debtor: earner.Number}
	list := card{empty: "没有欠款", note: "欠款会从之后的收益中自动抵扣。"}
	if owedToThem {
		filter = debt.Filter{Creditor: earner.Number}
		list = card{empty: "没有应收款", note: "应收款会从对方之后的收入中自动补付给你。"}
	}
	found, err := v.Debts.List(v.ctx, earner.Application, filter, v.paging())
	if err != nil {
		return content{}, fmt.Errorf("list the debts of %s: %w", earner.Number, err)
	}
	for _, listed := range found.Items {
		d, err := v.Debts.Find(v.ctx, earner.Application, listed.Number) // with its steps
		if err != nil {
			return content{}, err
		}
		list.entries = append(list.entries, v.debtEntry(d, owedToThem))
	}
	c := content{cards: []card{list}, next: v.nextPage(found.NextCursor)}
	if isLeader {
		c.filters = []link{
			{title: "我的欠款", href: v.href(debtsTab), current: !owedToThem},
			{title: "我的应收", href: v.href(debtsTab, "only", "claims"), current: owedToThem},
		}
	}
	return c, nil
}

// debtEntry names neither the other leader nor the stored cause, which may be a note of staff's.
func (v *visit) debtEntry(d debt.Debt, owedToThem bool) entry {
	reduced := map[debt.StepKind]money.Fen{}
	for _, step := range d.Steps {
		reduced[step.Kind] += step.Amount
	}
	party := "欠" + partyName(d.Creditor)
	if owedToThem {
		party = partyName(d.Debtor) + "应付"
	}
	e := entry{title: originOf(d), amount: d.Amount.Display(), details: []string{party + " · " + v.minute(d.CreatedAt)}}
	if d.Remaining < d.Amount {
		e.details = append(e.details, amounts(
			sum{label: "已从收益抵扣", amount: reduced[debt.Netting]},
			sum{label: "已相互抵销", amount: reduced[debt.Offset]},
			sum{label: "已从商户余额扣回", amount: reduced[debt.Recovery]},
			sum{label: "已还款", amount: reduced[debt.Repayment]},
			sum{label: "已核销", amount: reduced[debt.WriteOff]},
		))
	}
	switch {
	case d.Remaining > 0:
		e.badge, e.status = badge{"未结清", warning}, "剩余 "+d.Remaining.Display()
	case reduced[debt.WriteOff] == d.Amount:
		e.badge = badge{"已核销", neutral}
	case reduced[debt.WriteOff] > 0:
		e.badge = badge{"部分核销", neutral}
	default:
		e.badge = badge{"已结清", good}
	}
	if idempotency.Orders.Has(d.Source) {
		e.href = v.href(ordersTab, "order", d.Source)
	}
	return e
}

func partyName(number string) string {
	if number == debt.Platform {
		return "平台"
	}
	return "其他团长"
}

// originOf says what a debt came from, by the type of its source.
func originOf(d debt.Debt) string {
	if len(d.Source) != idempotency.NumberLength { // another system's id
		return "历史欠款"
	}
	switch {
	case idempotency.Orders.Has(d.Source):
		return "订单退款或分账差额"
	case idempotency.Adjustments.Has(d.Source) && d.Creditor == debt.Platform:
		return "平台扣款"
	case idempotency.Commissions.Has(d.Source):
		return "发放后订单退款"
	case idempotency.Advances.Has(d.Source):
		return "平台垫付退款的往来款"
	case idempotency.Rebates.Has(d.Source):
		return "返利到账后被追回"
	default:
		return "其他往来款"
	}
}
