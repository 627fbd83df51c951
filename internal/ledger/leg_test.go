package ledger

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
)

func wallet(number string, available, frozen money.Fen) *Account {
	return &Account{Number: number, Application: "shop", Unit: Yuan, Status: Active, Available: available, Frozen: frozen}
}

func debit(account *Account, amount money.Fen) Leg  { return Leg{Account: account, Amount: -amount} }
func credit(account *Account, amount money.Fen) Leg { return Leg{Account: account, Amount: amount} }

func debitFrozen(account *Account, amount money.Fen) Leg {
	return Leg{Account: account, Amount: -amount, Frozen: true}
}

func TestWhichLegsMayBePosted(t *testing.T) {
	buyer := wallet("buyer", 70_00, 30_00)
	seller := wallet("seller", 0, 0)
	nearlyFull := wallet("full", money.Max-2, 1)
	clearing := &Account{Number: "clearing", Unit: Yuan, Status: Active}
	drained := &Account{Number: "drained", Unit: Yuan, Status: Active, Available: -money.Max}
	rich := &Account{Number: "rich", Unit: Yuan, Status: Active, Available: money.Max}
	points := &Account{Number: "points", Application: "shop", Unit: Point, Status: Active}
	otherPoints := &Account{Number: "other", Application: "shop", Unit: Point, Status: Active}
	suspended := &Account{Number: "suspended", Application: "shop", Unit: Yuan, Status: Suspended}
	closed := &Account{Number: "closed", Application: "shop", Unit: Yuan, Status: Closed}

	for _, c := range []struct {
		name string
		legs []Leg
		code string // of the refusal; empty for a plain error, which only a bug can cause
		want string // the error; empty if the legs may be posted
	}{
		{name: "all that is available", legs: []Leg{debit(buyer, 70_00), credit(seller, 70_00)}},
		{name: "all that is frozen", legs: []Leg{debitFrozen(buyer, 30_00), credit(seller, 30_00)}},
		{name: "both parts together", legs: []Leg{debit(buyer, 70_00), debitFrozen(buyer, 30_00), credit(seller, 100_00)}},
		{name: "the platform goes below zero", legs: []Leg{debit(clearing, 500_00), credit(buyer, 500_00)}},
		{name: "a fee out of what was just received", legs: []Leg{debit(buyer, 32_00), credit(seller, 32_00), debit(seller, 19), credit(clearing, 19)}},
		{name: "a debit that a later credit covers", legs: []Leg{debit(seller, 19), credit(clearing, 19), debit(buyer, 32_00), credit(seller, 32_00)}},
		{name: "a suspended account, which is for the caller to refuse", legs: []Leg{debit(buyer, 1), credit(suspended, 1)}},
		{name: "up to the greatest balance", legs: []Leg{debit(buyer, 1), credit(nearlyFull, 1)}},
		{
			name: "one fen more than is available, though more is frozen",
			legs: []Leg{debit(buyer, 70_01), credit(seller, 70_01)},
			code: "insufficient_funds",
			want: "account buyer has ¥70.00 available, and ¥70.01 is needed",
		},
		{
			name: "two debits that only fit one at a time",
			legs: []Leg{debit(buyer, 40_00), debit(buyer, 40_00), credit(seller, 80_00)},
			code: "insufficient_funds",
			want: "account buyer has ¥70.00 available, and ¥80.00 is needed",
		},
		{
			name: "one fen more than is frozen, though more is available",
			legs: []Leg{debitFrozen(buyer, 30_01), credit(seller, 30_01)},
			want: "account buyer has 3000 frozen, not 3001",
		},
		{
			name: "the platform's frozen part goes below zero",
			legs: []Leg{debitFrozen(clearing, 1), credit(seller, 1)},
			want: "account clearing has 0 frozen, not 1",
		},
		{
			name: "a closed account",
			legs: []Leg{debit(buyer, 1), credit(closed, 1)},
			code: "account_closed",
			want: "account closed is closed",
		},
		{
			name: "past the greatest balance, counting the frozen part",
			legs: []Leg{debit(buyer, 2), credit(nearlyFull, 2)},
			code: "balance_overflow",
			want: "account full cannot hold more than ¥90,071,992,547,409.91",
		},
		{
			name: "past the greatest balance only between two legs",
			legs: []Leg{credit(nearlyFull, 2), debit(nearlyFull, 2)},
			code: "balance_overflow",
			want: "account full cannot hold more than ¥90,071,992,547,409.91",
		},
		{
			name: "past the lowest balance",
			legs: []Leg{debit(drained, 1), credit(seller, 1)},
			code: "balance_overflow",
			want: "account drained cannot hold more than ¥90,071,992,547,409.91",
		},
		{
			name: "a leg beyond the greatest amount, though both balances would fit",
			legs: []Leg{debit(rich, money.Max+1), credit(drained, money.Max+1)},
			code: "balance_overflow",
			want: "account rich cannot hold more than ¥90,071,992,547,409.91",
		},
		{
			name: "more points than there are",
			legs: []Leg{debit(points, 500), credit(otherPoints, 500)},
			code: "insufficient_funds",
			want: "account points has 0 points available, and 500 points is needed",
		},
		{name: "money for points", legs: []Leg{debit(buyer, 1), credit(points, 1)}, want: "a transaction mixes points and CNY"},
		{name: "debits and credits differ", legs: []Leg{debit(buyer, 10_00), credit(seller, 9_99)}, want: "a transaction's 2 legs sum to -1"},
		{name: "one leg", legs: []Leg{credit(seller, 1)}, want: "a transaction's 1 legs sum to 1"},
		{name: "no legs", want: "a transaction's 0 legs sum to 0"},
	} {
		t.Run(c.name, func(t *testing.T) {
			err := checkLegs(c.legs)
			if c.want == "" {
				require.NoError(t, err)
				return
			}
			require.EqualError(t, err, c.want)
			require.Equal(t, c.code, fault.Code(err))
		})
	}
}
