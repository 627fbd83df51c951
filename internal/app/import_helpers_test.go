package app_test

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
)

func importing(kind importer.Kind, lines ...string) importer.Request {
	return importer.Request{Kind: kind, Actor: "test", Source: tabular.Source{Name: "old.csv", Reader: strings.NewReader(strings.Join(lines, "\n") + "\n")}}
}

func (s *service) tryImport(r importer.Request) importer.Report {
	s.t.Helper()
	report, err := s.Importer().Import(s.t.Context(), r)
	require.NoError(s.t, err)
	return report
}

// imports requires that a file goes in whole and without an event, that a dry run
// before it changes nothing and foretells the totals, and that a repeat changes nothing.
func (s *service) imports(kind importer.Kind, lines ...string) importer.Report {
	s.t.Helper()
	before, events := s.dump(), s.dumpTable("events")
	dry := importing(kind, lines...)
	dry.DryRun = true
	foretold := s.tryImport(dry)
	require.Empty(s.t, foretold.Faults)
	require.Equal(s.t, before, s.dump())

	report := s.tryImport(importing(kind, lines...))
	require.Equal(s.t, foretold.Totals, report.Totals)
	require.Equal(s.t, foretold.New, report.Imported)
	require.Equal(s.t, events, s.dumpTable("events"))
	require.Empty(s.t, s.breaches())

	after := s.dump()
	require.Equal(s.t, report.Rows, s.tryImport(importing(kind, lines...)).Present)
	require.Equal(s.t, after, s.dump())
	return report
}

// badRows requires that a file imports nothing, and that its faults begin as given, after "old.csv line ".
func (s *service) badRows(kind importer.Kind, lines []string, want ...string) {
	s.t.Helper()
	before := s.dump()
	var got []string
	for i, f := range s.tryImport(importing(kind, lines...)).Faults {
		message := strings.TrimPrefix(f.Message, "old.csv line ")
		if i < len(want) && strings.HasPrefix(message, want[i]) {
			message = want[i]
		}
		got = append(got, message)
	}
	require.Equal(s.t, want, got)
	require.Equal(s.t, before, s.dump())
}

func controlTotals(r importer.Report) map[string]money.Fen {
	totals := map[string]money.Fen{}
	for _, t := range r.Totals {
		totals[t.Name] = t.Amount
	}
	return totals
}

// accountOf returns an owner's only account of a type.
func (s *service) accountOf(owner string, t ledger.Type) ledger.Account {
	s.t.Helper()
	accounts := items[ledger.Account](s, "/v1/accounts?type="+string(t)+"&owner="+url.QueryEscape(owner))
	require.Len(s.t, accounts, 1)
	return accounts[0]
}

func (s *service) leaderCalled(reference string) leader.Leader {
	s.t.Helper()
	return items[leader.Leader](s, "/v1/leaders?reference="+reference)[0]
}

// collectedElsewhere plays another system on the same merchant account: it has the
// stand-in collect ¥100 under a number of its own, and returns the channel's number and the time.
func (s *service) collectedElsewhere(number string, how mode, subMerchant string, shared bool) (channelNumber, paidAt string) {
	s.t.Helper()
	ctx := s.t.Context()
	client, err := s.Payments.Client(how.merchantAccount)
	require.NoError(s.t, err)
	_, err = client.CreatePayment(ctx, channel.Payment{
		Number: number, SubMerchant: subMerchant, Method: how.method, Amount: 10000, Description: "脐橙", ExpiresAt: s.DB.Clock().Now().Add(time.Hour), Shared: shared,
	})
	require.NoError(s.t, err)
	s.pay(number, sandbox.Paying{Sending: lost})
	p, err := s.Sandbox.Payment(ctx, number)
	require.NoError(s.t, err)
	return p.ChannelNumber, p.PaidAt.Format(time.RFC3339)
}

// refundedElsewhere has the other system refund part of what it collected.
func (s *service) refundedElsewhere(number string, how mode, subMerchant string, amount money.Fen) {
	s.t.Helper()
	client, err := s.Payments.Client(how.merchantAccount)
	require.NoError(s.t, err)
	refund := channel.Refund{Number: number + "R1", PaymentNumber: number, SubMerchant: subMerchant, Amount: amount, PaymentAmount: 10000}
	_, err = client.Refund(s.t.Context(), refund)
	require.NoError(s.t, err)
	s.advance(2 * time.Minute)
	result, err := client.QueryRefund(s.t.Context(), refund)
	require.NoError(s.t, err)
	require.Equal(s.t, channel.Succeeded, result.State)
}
