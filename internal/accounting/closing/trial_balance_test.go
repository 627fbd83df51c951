package closing

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
)

func yuanLine(name string, opening, debit, credit, closing money.Fen) TrialLine {
	return TrialLine{Name: name, Unit: ledger.Yuan, Opening: opening, Debit: debit, Credit: credit, Closing: closing}
}

// Customers had 50.00. Today they recharge 100.00, and pay a fee of 0.60. A credit balance is positive.
func TestTrialBalanceGoesOnFromTheDayBefore(t *testing.T) {
	today := openTrialBalance([]TrialLine{
		yuanLine("clearing", 0, 5000, 0, -5000),
		yuanLine("customers:balance", 0, 0, 5000, 5000),
		yuanLine("suspense", 0, 300, 300, 0),
	})
	today.add(yuanLine("clearing", 0, 0, 0, 0), 10000, 0)
	today.add(yuanLine("customers:balance", 0, 0, 0, 0), 60, 10000)
	today.add(yuanLine("fee_income", 0, 0, 0, 0), 0, 60)

	assert.Equal(t, []TrialLine{
		yuanLine("clearing", -5000, 10000, 0, -15000),
		yuanLine("customers:balance", 5000, 60, 10000, 14940),
		yuanLine("fee_income", 0, 0, 60, 60),
	}, today.lines())
	assert.Equal(t, yuanLine("", 0, 10060, 10060, 0), Total(today.lines(), ledger.Yuan))
}

func TestTrialBalanceMustBalanceInEachUnit(t *testing.T) {
	debit := yuanLine("clearing", 0, 100, 0, -100)
	for _, row := range []struct {
		name     string
		other    TrialLine
		balanced bool
	}{
		{"an equal credit", yuanLine("customers:balance", 0, 0, 100, 100), true},
		{"a credit that is one fen short", yuanLine("customers:balance", 1, 0, 99, 100), false},
		{"an opening balance with no other side", yuanLine("customers:balance", 5, 0, 100, 105), false},
		{"a credit in points", TrialLine{Name: "customers:points", Unit: ledger.Point, Credit: 100, Closing: 100}, false},
	} {
		t.Run(row.name, func(t *testing.T) {
			assert.Equal(t, row.balanced, isBalanced([]TrialLine{debit, row.other}))
		})
	}
}

// At midnight the ledger has 100.00 in wallets, of which holds keep 20.00. The close runs ten minutes later.
func TestTiesTakeOffWhatHasMovedSinceMidnight(t *testing.T) {
	walletsHave := func(amount money.Fen) []TrialLine {
		return []TrialLine{yuanLine("clearing", 0, amount, 0, -amount), yuanLine("customers:balance", 0, 0, amount, amount)}
	}
	for _, row := range []struct {
		name               string
		ledgerNow, heldNow money.Fen
		records            subledgers
		balanced           bool
	}{
		{"nothing has moved", 10000, 2000, subledgers{Wallets: 10000, Frozen: 2000}, true},
		{"30.00 has been recharged", 13000, 2000, subledgers{Wallets: 13000, Frozen: 2000}, true},
		{"5.00 has been released", 10000, 1500, subledgers{Wallets: 10000, Frozen: 1500}, true},
		{"a wallet has a fen with no entry", 10000, 2000, subledgers{Wallets: 10001, Frozen: 2000}, false},
		{"a fen is frozen with no hold", 10000, 2000, subledgers{Wallets: 10000, Frozen: 2001}, false},
	} {
		t.Run(row.name, func(t *testing.T) {
			f := Figures{TrialBalance: walletsHave(10000)}
			f.tieOut(row.records, walletsHave(row.ledgerNow), dayEndTotals{Held: 2000, HeldNow: row.heldNow})
			assert.Equal(t, row.balanced, f.Balanced)
		})
	}
}
