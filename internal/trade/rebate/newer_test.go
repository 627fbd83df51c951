package rebate

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate/network"
)

func TestWhichReportIsTheNewer(t *testing.T) {
	noon := time.Date(2026, 1, 5, 12, 0, 0, 0, clock.Beijing)
	later := noon.Add(time.Second)
	var undated time.Time
	paid := network.Facts{State: network.Paid}
	row := func(f network.Facts, at time.Time) network.OrderRow {
		return network.OrderRow{Facts: f, ModifiedAt: at}
	}
	polled := SubOrder{Facts: settled(1000, 0), ModifiedAt: noon}
	importedAtNoon := SubOrder{Facts: settled(1000, 0), FromExport: true, UpdatedAt: noon}
	for _, c := range []struct {
		name   string
		source Source
		row    network.OrderRow
		known  SubOrder
		want   bool
	}{
		{"the later time wins", Push, row(settled(1200, 0), later), polled, true},
		{"an earlier time loses", Poll, row(settled(800, 0), noon.Add(-time.Second)), polled, false},
		{"in one second, the later state wins", Push, row(network.Facts{State: network.Void}, noon), polled, true},
		{"in one second, an earlier state loses", Poll, row(paid, noon), polled, false},
		{"in one second and state, the network wins", Poll, row(settled(1200, 0), noon), polled, true},
		{"in one second and state, a push loses", Push, row(settled(1200, 0), noon), polled, false},
		{"anything beats an unreadable row", Import, row(paid, undated), SubOrder{Facts: network.Facts{State: network.Unknown}}, true},
		{"an export never moves a state back", Import, row(paid, later), importedAtNoon, false},
		{"an undated export can lower a commission", Import, row(settled(800, 0), undated), importedAtNoon, true},
		{"an undated export cannot raise it", Import, row(settled(1200, 0), undated), importedAtNoon, false},
		{"a dated export can raise it", Import, row(settled(1200, 0), later), importedAtNoon, true},
		{"a push from before the import cannot raise it", Push, row(settled(1200, 0), noon.Add(-time.Hour)), importedAtNoon, false},
		{"a push from after the import can", Push, row(settled(1200, 0), later), importedAtNoon, true},
	} {
		assert.Equal(t, c.want, origin{source: c.source}.supersedes(c.row, &c.known), c.name)
	}
}

func TestWhichVersionOfAClaimIsKept(t *testing.T) {
	noon := time.Date(2026, 1, 5, 12, 0, 0, 0, clock.Beijing)
	claim := func(upheld bool, after time.Duration) network.ClaimRow {
		return network.ClaimRow{Upheld: upheld, Amount: 300, ModifiedAt: noon.Add(after)}
	}
	for _, c := range []struct {
		name            string
		source          Source
		reported, known network.ClaimRow
		wantOutcome     Outcome
		wantReplace     bool
	}{
		{"a repeat", Push, claim(true, 0), claim(true, 0), Duplicate, false},
		{"a repeat with a later time", Push, claim(true, time.Hour), claim(true, 0), Duplicate, true},
		{"rejected later", Push, claim(false, time.Hour), claim(true, 0), Updated, true},
		{"an older version", Poll, claim(true, -time.Hour), claim(false, 0), Stale, false},
		{"upheld in the same second", Push, claim(true, 0), claim(false, 0), Updated, true},
		{"pushed as open in the same second", Push, claim(false, 0), claim(true, 0), Stale, false},
		{"polled as open in the same second", Poll, claim(false, 0), claim(true, 0), Updated, true},
	} {
		outcome, replace := origin{source: c.source}.compareClaims(c.reported, c.known)
		assert.Equal(t, c.wantOutcome, outcome, c.name)
		assert.Equal(t, c.wantReplace, replace, c.name)
	}
}
