package ledger

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
)

var noon = time.Date(2026, 1, 5, 4, 0, 0, 0, time.UTC)

// bookOf returns a book that has no database, and so cannot be saved. The accounts get the ids 1, 2, and so on.
func bookOf(accounts ...*Account) *Book {
	book := &Book{now: noon, accounts: map[string]*Account{}, changed: map[*Account]bool{}}
	for i, account := range accounts {
		account.ID = int64(i + 1)
		book.accounts[account.Number] = account
	}
	return book
}

func TestPostMakesAnEntryForEachLegWithTheBalanceAfterIt(t *testing.T) {
	buyer := wallet("buyer", 70_00, 30_00)
	buyer.Sequence = 4
	seller := wallet("seller", 0, 0)
	fees := &Account{Number: "fees", Unit: Yuan, Status: Active}
	book := bookOf(buyer, seller, fees)

	posted, err := book.Post(Transaction{ID: 9, Kind: Consume, From: "buyer", To: "seller", Amount: 32_00},
		debit(buyer, 32_00),
		credit(seller, 32_00),
		Leg{Account: seller, Amount: -19, Kind: Fee},
		Leg{Account: fees, Amount: 19, Kind: Fee},
	)

	require.NoError(t, err)
	require.Equal(t, []Entry{
		{AccountID: 1, TransactionID: 9, Sequence: 5, Kind: Consume, Amount: -32_00, BalanceAfter: 68_00, CreatedAt: noon},
		{AccountID: 2, TransactionID: 9, Sequence: 1, Kind: Consume, Amount: 32_00, BalanceAfter: 32_00, CreatedAt: noon},
		{AccountID: 2, TransactionID: 9, Sequence: 2, Kind: Fee, Amount: -19, BalanceAfter: 31_81, CreatedAt: noon},
		{AccountID: 3, TransactionID: 9, Sequence: 1, Kind: Fee, Amount: 19, BalanceAfter: 19, CreatedAt: noon},
	}, book.entries)
	require.Equal(t, []Position{{1, 5}, {2, 1}, {2, 2}, {3, 1}}, posted.Legs)
	require.Equal(t, Yuan, posted.Unit)
	require.Equal(t, buyer.ID, posted.FromID)
	require.Equal(t, seller.ID, posted.ToID)
	require.Equal(t, noon, posted.CreatedAt)
	require.Equal(t, []Transaction{posted}, book.transactions)
	require.EqualValues(t, 38_00, buyer.Available)
	require.EqualValues(t, 30_00, buyer.Frozen)
	require.Len(t, book.changed, 3)
}

func TestLegsOfZeroAreLeftOut(t *testing.T) {
	buyer := wallet("buyer", 70_00, 0)
	seller := wallet("seller", 0, 0)
	book := bookOf(buyer, seller)
	feeAccountNotLocked := Leg{Account: nil, Amount: 0, Kind: Fee}
	legs := []Leg{feeAccountNotLocked, debit(buyer, 5_00), credit(seller, 5_00)}

	_, err := book.Post(Transaction{From: "buyer", To: "seller"}, legs...)

	require.NoError(t, err)
	require.Len(t, book.entries, 2)
	require.Equal(t, feeAccountNotLocked, legs[0], "the caller's slice has changed")
}

func TestARefusalLeavesTheBookAsItWas(t *testing.T) {
	buyer := wallet("buyer", 70_00, 0)
	seller := wallet("seller", 0, 0)
	book := bookOf(buyer, seller)
	purchase := Transaction{From: "buyer", To: "seller"}

	_, err := book.Post(purchase, credit(seller, 50_00), debit(buyer, 50_00))
	require.NoError(t, err)
	sellerBefore := *seller

	_, err = book.Post(purchase, credit(seller, 50_00), debit(buyer, 50_00))
	require.EqualError(t, err, "account buyer has ¥20.00 available, and ¥50.00 is needed")
	require.Equal(t, sellerBefore, *seller)
	require.Len(t, book.transactions, 1)
	require.Len(t, book.entries, 2)

	_, err = book.Post(purchase, credit(seller, 20_00), debit(buyer, 20_00))
	require.NoError(t, err)
	require.Zero(t, buyer.Total())
	require.EqualValues(t, 2, buyer.Sequence)
}

func TestFreezingKeepsTheTotalAndMakesNoEntry(t *testing.T) {
	buyer := wallet("buyer", 100_00, 0)
	seller := wallet("seller", 0, 0)
	book := bookOf(buyer, seller)

	require.NoError(t, book.Freeze(buyer, 30_00))
	require.Equal(t, "insufficient_funds", fault.Code(book.Freeze(buyer, 70_01)))
	book.Unfreeze(buyer, 10_00)
	require.EqualValues(t, 80_00, buyer.Available)
	require.EqualValues(t, 20_00, buyer.Frozen)
	require.Empty(t, book.entries)
	require.True(t, book.changed[buyer])

	_, err := book.Post(Transaction{From: "buyer", To: "seller"}, debitFrozen(buyer, 5_00), credit(seller, 5_00))
	require.NoError(t, err)
	require.EqualValues(t, 80_00, buyer.Available)
	require.EqualValues(t, 15_00, buyer.Frozen)
	require.EqualValues(t, 95_00, book.entries[0].BalanceAfter)
}

func TestAPostingWithoutLegsMovesItsWholeAmount(t *testing.T) {
	buyer := wallet("buyer", 70_00, 0)
	seller := wallet("seller", 0, 0)
	book := bookOf(buyer, seller)
	posting := Posting{Transaction: Transaction{Kind: Payout, From: "buyer", To: "seller", Amount: 12_00}}

	require.NoError(t, book.Add(posting, idempotency.Identity{ID: 7, Number: "TP7"}))

	require.EqualValues(t, 58_00, buyer.Available)
	require.EqualValues(t, 12_00, seller.Available)
	require.Equal(t, "TP7", book.transactions[0].Number)
	require.EqualValues(t, 7, book.entries[0].TransactionID)
	require.Equal(t, Payout, book.entries[0].Kind)
}

func TestANegativeOpeningBalanceIsADebit(t *testing.T) {
	equity := &Account{Number: "opening", Unit: Yuan, Status: Active}
	leader := &Account{Number: "leader", Unit: Yuan, Status: Active}
	book := bookOf(equity, leader)

	err := book.postOpeningBalance(idempotency.Caller{}, OpeningBalance{Account: "leader", Amount: -8_00}, map[Unit]string{Yuan: "opening"})

	require.NoError(t, err)
	require.EqualValues(t, -8_00, leader.Total())
	require.EqualValues(t, 8_00, equity.Total())
	require.Equal(t, "leader", book.transactions[0].From)
	require.EqualValues(t, 8_00, book.transactions[0].Amount)
}
