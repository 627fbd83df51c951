package console

import (
	"net/url"

	"github.com/zhangfang-ledger/zhangfang/internal/directory"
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

var registerOf = map[directory.Collection]string{
	directory.Accounts: "accounts", directory.Transactions: "transactions", directory.Refunds: "transactions", directory.Reversals: "transactions",
	directory.Captures: "transactions", directory.Postings: "transactions", directory.Openings: "transactions", directory.Repayments: "transactions",
	directory.WriteOffs: "transactions", directory.Holds: "holds", directory.SystemHolds: "holds",
	directory.Payments: "payments", directory.PaymentRefunds: "refunds", directory.SystemRefunds: "refunds", directory.Withdrawals: "withdrawals",
	directory.PaymentLists: "payment-lists", directory.Discrepancies: "discrepancies", directory.Corrections: "corrections", directory.Runs: "reconciliations",
	directory.Leaders: "leaders", directory.Campaigns: "campaigns", directory.Orders: "orders", directory.Commissions: "commissions",
	directory.Adjustments: "commissions", directory.Sheets: "sheets", directory.Debts: "debts", directory.Promoters: "promoters",
	directory.Rebates: "rebates", directory.SubOrders: "sub-orders", directory.RebateImports: "rebate-imports", directory.NetworkPayouts: "network-payouts",
	directory.Approvals: "approvals",
}

// pageOf returns the page of the record that has one of our numbers, or "".
func pageOf(n string) string {
	if register := registerOf[directory.Collection(n[:min(len(n), 2)])]; register != "" && len(n) == directory.NumberLength {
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
