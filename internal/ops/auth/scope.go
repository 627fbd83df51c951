package auth

import (
	"slices"
	"strings"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
)

// Scope is a permission that a key can have.
type Scope string

// The scopes. Each way of bringing money into the books has its own scope, so that an
// ordinary service need not have it.
const (
	All         Scope = "all" // every scope, those of later releases too
	Read        Scope = "read"
	Accounts    Scope = "accounts"
	Transact    Scope = "transact"
	Recharge    Scope = "recharge"
	Gift        Scope = "gift"
	Reverse     Scope = "reverse"
	Payments    Scope = "payments"
	Refunds     Scope = "refunds"
	Withdrawals Scope = "withdrawals"
	Finance     Scope = "finance"
	Rules       Scope = "rules"
	Leaders     Scope = "leaders"
	Campaigns   Scope = "campaigns"
	Orders      Scope = "orders"
	Pricing     Scope = "pricing"
	Rebates     Scope = "rebates"
	Audit       Scope = "audit"
	Admin       Scope = "admin"
	Metrics     Scope = "metrics"
)

// Scopes lists every scope.
var Scopes = []Scope{
	All, Read, Accounts, Transact, Recharge, Gift, Reverse, Payments, Refunds, Withdrawals,
	Finance, Rules, Leaders, Campaigns, Orders, Pricing, Rebates, Audit, Admin, Metrics,
}

// ShopScopes are what a shop's server needs, and what a key gets unless it is given others. With them, money
// enters the books only through a channel. Rebates is not among them, since a pushed order credits a wallet.
var ShopScopes = []Scope{Read, Accounts, Transact, Payments, Refunds, Withdrawals, Leaders, Campaigns, Orders, Pricing}

// JoinScopes lists scopes as the --scope flag takes them.
func JoinScopes(scopes []Scope) string {
	names := make([]string, len(scopes))
	for i, scope := range scopes {
		names[i] = string(scope)
	}
	return strings.Join(names, ",")
}

// Require refuses a key that lacks a scope.
func (k Key) Require(scope Scope) error {
	if slices.Contains(k.Scopes, All) || slices.Contains(k.Scopes, scope) {
		return nil
	}
	return fault.New(fault.Forbidden, "missing_scope", missingScope.With(reason.Quoted(scope)))
}
