package ledger_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
)

// A bill shows that the channel took a fee of ¥6.00. Post books it, and records its event.
// The cause makes the posting's number, so the same line cannot be booked twice.
func ExampleLedger_Post() {
	ctx := context.Background()
	database, books, cleanUp := openBooks(ctx)
	defer cleanUp()

	fee := ledger.Posting{
		Cause: "bill line 17",
		Transaction: ledger.Transaction{
			Kind:   ledger.ChannelFlow,
			From:   books.Platform.ChannelFees,
			To:     books.Platform.Clearing,
			Amount: 6_00,
		},
	}
	post := func(tx *db.Tx) error { return books.Post(ctx, tx, fee) }
	fmt.Println("booked:", database.Write(ctx, post) == nil)
	fmt.Println("booked again:", database.Write(ctx, post) == nil)

	expense, err := ledger.FindAccount(ctx, database, "", books.Platform.ChannelFees)
	check(err)
	fmt.Println(expense.Reference, expense.Total().Yuan())

	// Output:
	// event: channel_flow of 6.00
	// booked: true
	// booked again: false
	// channel_fees -6.00
}

// openBooks opens new books in a temporary SQLite file. Their events are printed, not stored.
func openBooks(ctx context.Context) (database *db.DB, books *ledger.Ledger, cleanUp func()) {
	folder, err := os.MkdirTemp("", "ledger-example")
	check(err)
	database, err = db.Open(ctx, filepath.Join(folder, "books.db"), clock.Wall{})
	check(err)
	check(database.SkipSync(ctx))
	check(database.Migrate(ctx, db.Books))
	directory, err := idempotency.Open(ctx, database)
	check(err)
	books, err = ledger.Open(ctx, database, directory, printEvents)
	check(err)
	return database, books, func() {
		check(database.Close())
		check(os.RemoveAll(folder))
	}
}

func printEvents(_ context.Context, _ *db.Tx, posted []ledger.Transaction) error {
	for _, t := range posted {
		fmt.Println("event:", t.Kind, "of", t.Amount.Yuan())
	}
	return nil
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}
