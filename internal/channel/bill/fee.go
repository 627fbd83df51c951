package bill

import (
	"fmt"
	"strings"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/tabular"
)

// Fee (手续费) is a channel's charge in thousandths of a fen, since bills state fractions
// of one. It is negative where a refund gives the charge back.
type Fee int64

// OneFen is a fee of one fen.
const OneFen Fee = 1000

// feePlaces is how many decimal places a Fee has beyond the fen.
const feePlaces = 3

// ReadFee reads a cell as a fee.
func ReadFee(row *tabular.Row, column tabular.Column) Fee {
	return Fee(row.FineAmount(column, feePlaces))
}

// Abs returns f without its sign.
func (f Fee) Abs() Fee { return max(f, -f) }

// Fen rounds f to whole fen, halves away from zero.
func (f Fee) Fen() money.Fen {
	fen := money.Fraction(money.Fen(f.Abs()), 1, int64(OneFen), money.HalfUp)
	if f < 0 {
		return -fen
	}
	return fen
}

// Yuan formats f exactly, with two places or as many as it needs: "0.0002".
func (f Fee) Yuan() string {
	text := f.wholeFen().Yuan() + f.fractionDigits()
	if f < 0 {
		return "-" + text
	}
	return text
}

// Display formats f exactly, for people: "¥1,200.5002".
func (f Fee) Display() string {
	text := f.wholeFen().Display() + f.fractionDigits()
	if f < 0 {
		return "-" + text
	}
	return text
}

// wholeFen returns f without its sign and its fraction of a fen.
func (f Fee) wholeFen() money.Fen { return money.Fen(f.Abs() / OneFen) }

// fractionDigits returns the digits of the fraction of a fen, without trailing zeros.
func (f Fee) fractionDigits() string {
	return strings.TrimRight(fmt.Sprintf("%03d", f.Abs()%OneFen), "0")
}

// add returns f + g, within the same bound as any amount.
func (f Fee) add(g Fee) (Fee, error) {
	sum, err := money.Fen(f).Add(money.Fen(g))
	return Fee(sum), err
}
