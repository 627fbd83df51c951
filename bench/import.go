package main

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/importer"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
)

const importedBalances = 1_000_000

// measureImport imports a million balances into a new database, and checks the totals and the books.
func measureImport(ctx context.Context, s settings, location string, r *report) error {
	file := filepath.Join(s.folder, "balances.csv")
	total, err := writeBalances(file)
	if err != nil {
		return err
	}
	r.heading(fmt.Sprintf("Importing %d balances into %s", importedBalances, engineOf(location)))
	if _, err := s.createKey(ctx, location, shop.Application); err != nil {
		return err
	}
	for _, run := range []struct {
		name string
		rows int
	}{{"import", importedBalances}, {"the same file again", 0}} {
		printed, err := s.timeCommand(ctx, run.name, "import", "balances", file, "--db", location, "--json")
		if err != nil {
			return err
		}
		var got importer.Report
		if err := json.Unmarshal([]byte(printed), &got); err != nil {
			return fmt.Errorf("read the import's report: %w", err)
		}
		if got.Imported != run.rows || len(got.Totals) != 1 || got.Totals[0].Amount != total {
			return fmt.Errorf("%s should bring %d rows of a file of %d fen, and reports %s", run.name, run.rows, total, printed)
		}
	}
	_, err = s.timeCommand(ctx, "verify", "verify", "--db", location)
	return err
}

// writeBalances returns the file's total. Owners are numbered in turn, as a table's primary key would have them.
func writeBalances(path string) (total money.Fen, err error) {
	random := rand.New(rand.NewPCG(1, 1))
	text := []byte("owner,type,available\n")
	for i := range importedBalances {
		amount := 1 + money.Fen(random.IntN(1_000_000))
		text = fmt.Appendf(text, "user-%d,balance,%s\n", i+1, amount.Yuan())
		total += amount
	}
	return total, os.WriteFile(path, text, 0o600)
}
