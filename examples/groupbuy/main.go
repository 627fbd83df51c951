// Command groupbuy is a small group-buy shop. Against a sandbox, it sells oranges, refunds some,
// pays the leaders and reconciles the channel's bill. docs/tutorial.md takes the same steps with curl.
// It also does an operator's work, so its key needs more than a shop's scopes.
//
//	ZHANGFANG_KEY=$(zhangfang key create shop --scope all) go run ./examples/groupbuy
package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/zhangfang-ledger/zhangfang/client"
)

func main() {
	books := client.New(cmp.Or(os.Getenv("ZHANGFANG_URL"), "http://127.0.0.1:8420"), os.Getenv("ZHANGFANG_KEY"))
	if err := run(context.Background(), books, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(ctx context.Context, books *client.Client, out io.Writer) (err error) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
	defer cancel()
	// Asking the sandbox first keeps this example away from real books.
	clock, err := books.SandboxGetClock(ctx)
	if err != nil {
		return fmt.Errorf("this needs 'zhangfang serve --sandbox', and in ZHANGFANG_KEY a key from 'zhangfang key create shop --scope all': %w", err)
	}
	inbox, err := openInbox(ctx, books)
	if err != nil {
		return fmt.Errorf("add a webhook, which needs a key with --scope all: %w", err)
	}
	defer func() { err = errors.Join(err, inbox.close(ctx)) }()

	s := shop{books: books, inbox: inbox, out: out, run: rand.Text()[:8], today: clock.Now}
	for _, step := range []func(context.Context) error{s.openCampaign, s.sell, s.refundOneBox, s.settle, s.reconcile} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}
