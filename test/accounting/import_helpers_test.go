package accounting_test

import (
	"net/url"
	"strings"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/importer"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/tabular"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/leader"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

func importRequest(kind importer.Kind, lines ...string) importer.Request {
	return importer.Request{
		Kind:   kind,
		Actor:  "test",
		Source: tabular.Source{Name: "old.csv", Reader: strings.NewReader(strings.Join(lines, "\n") + "\n")},
	}
}

func tryImport(s *harness.Service, r importer.Request) importer.Report {
	s.T.Helper()
	report, err := s.Importer().Import(s.T.Context(), r)
	require.NoError(s.T, err)
	return report
}

// requireImports requires that a file goes in whole and without an event, that a dry run
// before it changes nothing and foretells the totals, and that a repeat changes nothing.
func requireImports(s *harness.Service, kind importer.Kind, lines ...string) importer.Report {
	s.T.Helper()
	before := s.Dump()
	events := s.DumpTable("events")
	dry := importRequest(kind, lines...)
	dry.DryRun = true
	foretold := tryImport(s, dry)
	require.Empty(s.T, foretold.Faults)
	require.Equal(s.T, before, s.Dump())

	report := tryImport(s, importRequest(kind, lines...))
	require.Equal(s.T, foretold.Totals, report.Totals)
	require.Equal(s.T, foretold.New, report.Imported)
	require.Equal(s.T, events, s.DumpTable("events"))
	require.Empty(s.T, s.Breaches())

	after := s.Dump()
	require.Equal(s.T, report.Rows, tryImport(s, importRequest(kind, lines...)).Present)
	require.Equal(s.T, after, s.Dump())
	return report
}

// requireBadRows requires that a file imports nothing, and that its faults begin as given, after "old.csv line ".
func requireBadRows(s *harness.Service, kind importer.Kind, lines []string, want ...string) {
	s.T.Helper()
	before := s.Dump()
	var got []string
	for i, f := range tryImport(s, importRequest(kind, lines...)).Faults {
		message := strings.TrimPrefix(f.Message, "old.csv line ")
		if i < len(want) && strings.HasPrefix(message, want[i]) {
			message = want[i]
		}
		got = append(got, message)
	}
	require.Equal(s.T, want, got)
	require.Equal(s.T, before, s.Dump())
}

func controlTotals(r importer.Report) map[string]money.Fen {
	totals := map[string]money.Fen{}
	for _, t := range r.Totals {
		totals[t.Name] = t.Amount
	}
	return totals
}

// accountOf returns an owner's only account of a type.
func accountOf(s *harness.Service, owner string, t ledger.Type) ledger.Account {
	s.T.Helper()
	accounts := harness.Items[ledger.Account](s, "/v1/accounts?type="+string(t)+"&owner="+url.QueryEscape(owner))
	require.Len(s.T, accounts, 1)
	return accounts[0]
}

func leaderByReference(s *harness.Service, reference string) leader.Leader {
	s.T.Helper()
	return harness.Items[leader.Leader](s, "/v1/leaders?reference="+reference)[0]
}

// collectedElsewhere plays another system on the same merchant account: it has the
// stand-in collect ¥100 under a number of its own, and returns the channel's number and the time.
func collectedElsewhere(s *harness.Service, number string, how harness.PayMode, subMerchant string, shared bool) (channelNumber, paidAt string) {
	s.T.Helper()
	ctx := s.T.Context()
	client, err := s.Payments.Client(how.MerchantAccount)
	require.NoError(s.T, err)
	_, err = client.CreatePayment(ctx, channel.Payment{
		Number:      number,
		SubMerchant: subMerchant,
		Method:      how.Method,
		Amount:      10000,
		Description: "脐橙",
		ExpiresAt:   s.DB.Clock().Now().Add(time.Hour),
		Shared:      shared,
	})
	require.NoError(s.T, err)
	s.Pay(number, sandbox.Paying{Sending: harness.LostCallback})
	p, err := s.Sandbox.Payment(ctx, number)
	require.NoError(s.T, err)
	return p.ChannelNumber, p.PaidAt.Format(time.RFC3339)
}

// refundedElsewhere has the other system refund part of what it collected.
func refundedElsewhere(s *harness.Service, number string, how harness.PayMode, subMerchant string, amount money.Fen) {
	s.T.Helper()
	client, err := s.Payments.Client(how.MerchantAccount)
	require.NoError(s.T, err)
	refund := channel.Refund{Number: number + "R1", PaymentNumber: number, SubMerchant: subMerchant, Amount: amount, PaymentAmount: 10000}
	_, err = client.Refund(s.T.Context(), refund)
	require.NoError(s.T, err)
	s.Advance(2 * time.Minute)
	result, err := client.QueryRefund(s.T.Context(), refund)
	require.NoError(s.T, err)
	require.Equal(s.T, channel.Succeeded, result.State)
}
