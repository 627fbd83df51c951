package console

import (
	"net/url"

	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
)

func pathTo(register, key string) string { return "/" + register + "/" + url.PathEscape(key) }

func searchFor(name string) string { return "/search?" + url.Values{"q": {name}}.Encode() }

// numberIn links a number to its page in a register.
func numberIn(register, n string) cell {
	if n == "" {
		return cell{}
	}
	return cell{text: plain(n), look: asNumber, href: pathTo(register, n)}
}

var registerOf = map[idempotency.Collection]string{
	idempotency.Accounts: "accounts", idempotency.Transactions: "transactions", idempotency.Refunds: "transactions", idempotency.Reversals: "transactions",
	idempotency.Captures: "transactions", idempotency.Postings: "transactions", idempotency.Openings: "transactions", idempotency.Repayments: "transactions",
	idempotency.WriteOffs: "transactions", idempotency.Holds: "holds", idempotency.SystemHolds: "holds",
	idempotency.Payments: "payments", idempotency.PaymentRefunds: "refunds", idempotency.SystemRefunds: "refunds", idempotency.Withdrawals: "withdrawals",
	idempotency.PaymentLists: "payment-lists", idempotency.Discrepancies: "discrepancies", idempotency.Corrections: "corrections", idempotency.Runs: "reconciliations",
	idempotency.Leaders: "leaders", idempotency.Campaigns: "campaigns", idempotency.Orders: "orders", idempotency.Commissions: "commissions",
	idempotency.Adjustments: "commissions", idempotency.Sheets: "sheets", idempotency.Debts: "debts", idempotency.Promoters: "promoters",
	idempotency.Rebates: "rebates", idempotency.SubOrders: "sub-orders", idempotency.RebateImports: "rebate-imports", idempotency.NetworkPayouts: "network-payouts",
	idempotency.Approvals: "approvals",
}

// pageOf returns the page of the record that has one of our numbers, or "".
func pageOf(n string) string {
	if register := registerOf[idempotency.Collection(n[:min(len(n), 2)])]; register != "" && len(n) == idempotency.NumberLength {
		return pathTo(register, n)
	}
	return ""
}

// number links any number to its record or, if that has no page, to its timeline.
func number(n string) cell {
	if href := pageOf(n); href != "" || n == "" {
		return cell{text: plain(n), look: asNumber, href: href}
	}
	return cell{text: plain(n), look: asNumber, href: searchFor(n)}
}

// named is number for an account, a leader, a promoter or a campaign, which people know by name.
func named(n string) cell {
	c := number(n)
	c.number = n
	return c
}

// numberOrText is for a value that is a record's number only sometimes.
func numberOrText(s string) cell { return either(pageOf(s) != "", number(s), text(s)) }
