package discrepancy

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
)

func TestCorrectionsMoveTheGapToCleared(t *testing.T) {
	for _, row := range []struct {
		name         string
		gapsLeft     []money.Fen // after each correction of a gap of 200
		gap, cleared money.Fen
	}{
		{"50 is booked", []money.Fen{150}, 150, 50},
		{"50 is booked, and then 100", []money.Fen{150, 50}, 50, 150},
		{"200 is booked with the wrong sign", []money.Fen{400}, 400, -200},
		{"50 is booked and undone", []money.Fen{150, 200}, 200, 0},
	} {
		t.Run(row.name, func(t *testing.T) {
			d := Discrepancy{Gap: 200}
			for _, left := range row.gapsLeft {
				d.SetGapLeft(left)
			}
			assert.Equal(t, row.gap, d.Gap)
			assert.Equal(t, row.cleared, d.Cleared)
			assert.Equal(t, money.Fen(200), d.GapFound())
		})
	}
}

func TestRevisionHasWhatIsLeftToBook(t *testing.T) {
	corrected := Decided{Discrepancy: Discrepancy{Status: Corrected, Gap: 500}, Booked: 500}
	dismissed := Decided{Discrepancy: Discrepancy{Status: Dismissed, Gap: 500}}
	partlyBooked := Decided{Discrepancy: Discrepancy{Status: Dismissed, Gap: 300, Cleared: 200}, Booked: 200}
	for _, row := range []struct {
		name         string
		closed       Decided
		gapNow, want money.Fen
	}{
		{"500 was booked, and the bill still has 500", corrected, 500, 0},
		{"500 was booked, and a better bill has 700", corrected, 700, 200},
		{"500 was booked, and the sides now agree", corrected, 0, -500},
		{"500 was dismissed, and the bill still has 500", dismissed, 500, 0},
		{"500 was dismissed, and a better bill has 700", dismissed, 700, 700},
		{"500 was dismissed, and the sides now agree", dismissed, 0, 0},
		{"200 of 500 was booked and the rest dismissed", partlyBooked, 500, 0},
		{"200 of 500 was booked, and the sides now agree", partlyBooked, 0, -200},
	} {
		t.Run(row.name, func(t *testing.T) {
			assert.Equal(t, row.want, row.closed.Revision(row.gapNow).Gap)
		})
	}
}
