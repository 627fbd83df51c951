package harness

import (
	"cmp"
	"fmt"
	"net/http"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/correction"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/auth"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
)

// BillsReady is a time of day at which both channels have the bills of the day before.
const BillsReady = 10*time.Hour + 30*time.Minute

// ReconcileTomorrow moves the clock to the next [BillsReady], and runs the job reconcile.
func (s *Service) ReconcileTomorrow() {
	s.T.Helper()
	s.Advance(time.Second)
	s.AdvanceTo(BillsReady)
	s.RunJob("reconcile")
}

// DiscrepanciesOf returns a record's discrepancies (差异) as "kind status".
func (s *Service) DiscrepanciesOf(record string) (all []string) {
	s.T.Helper()
	for _, d := range Items[discrepancy.Discrepancy](s, "/v1/discrepancies?record="+record) {
		all = append(all, string(d.Kind)+" "+string(d.Status))
	}
	return all
}

// AllDiscrepancies returns every discrepancy as "record kind status gap". A record whose number is in names appears under that name.
func (s *Service) AllDiscrepancies(names map[string]string) (all []string) {
	s.T.Helper()
	for _, d := range Items[discrepancy.Discrepancy](s, "/v1/discrepancies") {
		name := cmp.Or(names[d.Record], d.Record)
		if d.RecordType == discrepancy.Balance {
			name = string(d.RecordType)
		}
		all = append(all, fmt.Sprint(name, " ", d.Kind, " ", d.Status, " ", d.Gap))
	}
	return all
}

// DiscrepancyOf requires that a record has exactly one discrepancy, and returns it in full.
func (s *Service) DiscrepancyOf(record string) discrepancy.Discrepancy {
	s.T.Helper()
	found := Items[discrepancy.Discrepancy](s, "/v1/discrepancies?record="+record)
	require.Len(s.T, found, 1)
	return Get[discrepancy.Discrepancy](s, "/v1/discrepancies/"+found[0].Number)
}

// CorrectionRequest returns a proposal to settle a discrepancy by a correction (调账).
func CorrectionRequest(action correction.Action, account string) correction.CorrectionRequest {
	return correction.CorrectionRequest{
		Reference: NewReference(),
		Proposal:  correction.Proposal{Action: action, Account: account},
		Reason:    "核实无误",
	}
}

// CorrectionsPath is where a discrepancy's corrections are posted.
func CorrectionsPath(d discrepancy.Discrepancy) string {
	return "/v1/discrepancies/" + d.Number + "/corrections"
}

// Correct proposes a correction, and has another key approve it.
func (s *Service) Correct(d discrepancy.Discrepancy, r correction.CorrectionRequest) correction.Correction {
	s.T.Helper()
	proposed := Create[correction.Correction](s, CorrectionsPath(d), r)
	return Decode[correction.Correction](s.As("shop", auth.Finance).Post("/v1/corrections/"+proposed.Number+"/approve", nil), http.StatusOK)
}
