package console

import "github.com/zhangfang-ledger/zhangfang/internal/ops/auth"

var scopeNames = map[auth.Scope]string{
	auth.All:         "全部权限",
	auth.Read:        "查询",
	auth.Accounts:    "账户管理",
	auth.Transact:    "消费与转账",
	auth.Recharge:    "线下充值",
	auth.Gift:        "赠送",
	auth.Reverse:     "冲正",
	auth.Payments:    "支付",
	auth.Refunds:     "退款",
	auth.Withdrawals: "提现",
	auth.Finance:     "财务操作",
	auth.Rules:       "规则",
	auth.Leaders:     "团长管理",
	auth.Campaigns:   "团购管理",
	auth.Orders:      "订单",
	auth.Pricing:     "自带价格下单",
	auth.Rebates:     "返利",
	auth.Audit:       "审计查询",
	auth.Admin:       "系统管理",
	auth.Metrics:     "监控指标",
}

// scopeWords keeps the API's word in English, where it is the name that the manual uses.
func scopeWords(scope auth.Scope) words { return words{string(scope), scopeNames[scope]} }

func scopesCell(scopes []auth.Scope) cell {
	c := cell{look: asProse}
	for _, scope := range scopes {
		c.text = c.text.join(", ", scopeWords(scope))
	}
	return c
}
