package earnings

import (
	"context"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/trade/supplier"
)

// balanceWait is how long the page waits for the channel, for all of a supplier's accounts together.
const balanceWait = 2 * time.Second

var withdrawalBadges = map[supplier.Status]badge{
	supplier.Created:    {"处理中", busy},
	supplier.Processing: {"处理中", busy},
	supplier.Succeeded:  {"已到账", good},
	supplier.Returned:   {"银行已退回", warning},
	supplier.Failed:     {"提现失败", warning},
	supplier.Closed:     {"已取消", neutral},
	supplier.Unknown:    {"结果待核实", warning},
}

// withdrawals is a supplier's tab: their balances at WeChat Pay, and what has gone from there to their bank.
func (v leaderVisit) withdrawals(accounts []supplier.Account) (content, error) {
	found, err := v.Suppliers.ListWithdrawals(v.ctx, v.leader.Application, supplier.Filter{Leader: v.leader.Number}, v.paging())
	if err != nil {
		return content{}, fmt.Errorf("list the withdrawals of leader %s: %w", v.leader.Number, err)
	}
	list := card{title: "提现记录", empty: "暂无提现记录"}
	for _, w := range found.Items {
		list.entries = append(list.entries, v.withdrawalEntry(w))
	}
	c := content{next: v.nextPage(found.NextCursor)}
	if v.parameter("cursor") == "" {
		c.cards = v.balances(accounts)
	}
	setting, err := v.Suppliers.AutoWithdrawal(v.ctx, v.leader.Application, v.leader.Number)
	if err != nil {
		return content{}, err
	}
	if setting.Enabled {
		list.note = "已开启每日自动提现，账户中留存 " + setting.Reserve.Display() + " 用于退款。"
	}
	c.cards = append(c.cards, list)
	return c, nil
}

func (v leaderVisit) balances(accounts []supplier.Account) (cards []card) {
	asking, cancel := context.WithTimeout(v.ctx, balanceWait)
	defer cancel()
	for _, a := range accounts {
		shown := card{title: "微信支付商户余额", aside: "尾号 " + a.SubMerchant[max(len(a.SubMerchant)-4, 0):]}
		balance, err := v.Suppliers.Balance(asking, v.leader.Application, v.leader.Number, a.SubMerchant)
		switch {
		case err != nil:
			shown.empty = "暂时查不到余额，请稍后再试"
		case len(balance.SharedWith) > 0: // it has other people's money too
			shown.empty = "该商户号与其他团长共用，不显示余额"
		default:
			shown.sums = []sum{{label: "可提现", amount: balance.Available}, {label: "暂不可提现（含待分账的订单款）", amount: balance.Pending}}
		}
		cards = append(cards, shown)
	}
	return cards
}

func (v *visit) withdrawalEntry(w supplier.Withdrawal) entry {
	e := entry{title: "提现到银行卡", amount: w.Amount.Display(), badge: withdrawalBadges[w.Status], details: []string{v.minute(w.CreatedAt) + " 发起"}}
	if w.Automatic {
		e.title = "自动提现到银行卡"
	}
	if w.BankAccount != "" {
		e.details = append(e.details, w.Bank+" 尾号 "+w.BankAccount)
	}
	switch w.Status {
	case supplier.Succeeded:
		e.status = v.minute(w.PaidAt)
	case supplier.Returned, supplier.Failed:
		e.status = "未到银行卡，款项退回商户余额"
	default:
	}
	return e
}
