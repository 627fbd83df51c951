package wallet

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
)

func TestHowMuchAStepTakesFromAHold(t *testing.T) {
	open := Hold{Status: Open, Amount: 30_00, Remaining: 25_00}
	for _, c := range []struct {
		name            string
		hold            Hold
		requested, want money.Fen
		refusal         string
	}{
		{name: "a part", hold: open, requested: 5_00, want: 5_00},
		{name: "no amount takes all that remains", hold: open, want: 25_00},
		{name: "one fen more than remains", hold: open, requested: 25_01, refusal: "exceeds_hold"},
		{name: "a negative amount", hold: open, requested: -1, refusal: "invalid_request"},
		{name: "a hold that has ended", hold: Hold{Status: Expired}, refusal: "hold_not_open"},
		{name: "a withdrawal's hold", hold: Hold{Status: Open, Remaining: 25_00, Source: "WD1"}, refusal: "hold_managed"},
	} {
		t.Run(c.name, func(t *testing.T) {
			got, err := c.hold.stepAmount(c.requested)
			requireRefusal(t, c.refusal, err)
			require.Equal(t, c.want, got)
		})
	}
}

// Every row takes a step from a hold of ¥30.00, of which ¥5.00 has been captured.
func TestAHoldIsNamedForTheStepThatEmptiesIt(t *testing.T) {
	for _, c := range []struct {
		name   string
		kind   StepKind
		amount money.Fen
		want   Hold
	}{
		{"a part is released", Release, 10_00, Hold{Status: Open, Captured: 5_00, Released: 10_00, Remaining: 15_00}},
		{"the rest is captured", Capture, 25_00, Hold{Status: Captured, Captured: 30_00}},
		{"the rest is released", Release, 25_00, Hold{Status: Released, Captured: 5_00, Released: 25_00}},
		{"the rest expires", Expiry, 25_00, Hold{Status: Expired, Captured: 5_00, Released: 25_00}},
	} {
		t.Run(c.name, func(t *testing.T) {
			hold := Hold{Status: Open, Captured: 5_00, Remaining: 25_00}
			hold.take(c.kind, c.amount)
			require.Equal(t, c.want, hold)
		})
	}
}
