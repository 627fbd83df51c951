package main

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/bill"
)

// runOffline runs bill or reconcile, and returns what it printed.
func runOffline(t *testing.T, args ...string) (string, error) {
	t.Helper()
	return runOfflineIn(t, reason.English, args...)
}

func runOfflineIn(t *testing.T, language reason.Language, args ...string) (string, error) {
	t.Helper()
	var offline struct {
		Bill      billCommand      `cmd:""`
		Reconcile reconcileCommand `cmd:""`
	}
	var out strings.Builder
	parser, err := kong.New(&offline, kong.Writers(&out, io.Discard), kong.Bind(language), kong.BindTo(t.Context(), (*context.Context)(nil)))
	require.NoError(t, err)
	command, err := parser.Parse(args)
	require.NoError(t, err)
	err = command.Run()
	return out.String(), err
}

// samplePath returns the path of a real file, kept beside the repository.
func samplePath(t *testing.T, name string) string {
	t.Helper()
	const root = "../.."
	samples := filepath.Join(root, "../shared/samples")
	if _, err := os.Stat(samples); err != nil {
		t.Skip("the real bills in ../shared/samples are absent")
	}
	return filepath.Join(samples, name)
}

func TestRealBillsGiveTheirKnownTotals(t *testing.T) {
	type totals struct {
		Payments, Refunds bill.Tally
		Fee               money.Fen
		From              string
	}
	for name, want := range map[string]totals{
		"wechat/01-all.csv":       {bill.Tally{Count: 31, Amount: 47}, bill.Tally{Count: 14, Amount: 14}, 8, "2019-02-19"},
		"wechat/02-all-small.csv": {Payments: bill.Tally{Count: 3, Amount: 3}, From: "2021-01-28"},
		"wechat/04-refund.csv":    {Refunds: bill.Tally{Count: 2, Amount: 2}, From: "2021-02-01"},
		"wechat/05-success.csv":   {Payments: bill.Tally{Count: 1, Amount: 1}, From: "2021-02-01"},
		"alipay/trade.csv":        {bill.Tally{Count: 6, Amount: 6}, bill.Tally{Count: 4, Amount: 4}, 0, "2019-09-16"},
		"alipay/trade-empty.csv":  {From: "2016-07-11"},
	} {
		out, err := runOffline(t, "bill", samplePath(t, name), "--json")
		require.NoError(t, err, name)
		var got totals
		require.NoError(t, json.Unmarshal([]byte(out), &got))
		require.Equal(t, want, got, name)

		out, err = runOffline(t, "bill", samplePath(t, name))
		require.NoError(t, err)
		require.Contains(t, out, want.Payments.Amount.Display())
	}
}

func TestRealCutOffBillIsRefusedWhole(t *testing.T) {
	cut := samplePath(t, "wechat/11-refund-cut-short.csv")
	for _, args := range [][]string{{"bill", cut}, {"reconcile", "--bill", cut, "--orders", samplePath(t, "wechat/01-orders-clean.csv")}} {
		out, err := runOffline(t, args...)
		require.ErrorContains(t, err, "line 4: the bill's summary says the number of rows (总交易单数) is 4, but its rows give 1")
		require.Empty(t, out)
	}
}
