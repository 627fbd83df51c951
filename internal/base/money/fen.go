// Package money holds amounts and rates as integers, and every way of dividing them.
package money

import (
	"errors"
	"math/bits"
)

// Fen is an amount in hundredths of a yuan, or a whole number of points.
type Fen int64

// Max is the largest amount or balance. Above it, JSON clients that read
// numbers as doubles would lose digits.
const Max Fen = 1<<53 - 1

// ErrOverflow reports a result beyond Max in either direction.
var ErrOverflow = errors.New("amount is too large")

// Add returns f + g, or ErrOverflow.
func (f Fen) Add(g Fen) (Fen, error) {
	if !f.inRange() || !g.inRange() || !(f + g).inRange() {
		return 0, ErrOverflow
	}
	return f + g, nil
}

func (f Fen) inRange() bool { return -Max <= f && f <= Max }

// Abs returns f without its sign.
func (f Fen) Abs() Fen { return max(f, -f) }

// Rate is a fraction in basis points (万分比): 60 is 0.6%.
type Rate int64

// Whole is the rate of 100%.
const Whole Rate = 10_000

// Rounding says where the fraction of a fen goes.
type Rounding string

// The ways to round.
const (
	Down     Rounding = "down"
	HalfUp   Rounding = "half_up"
	HalfEven Rounding = "half_even"
	Up       Rounding = "up"
)

// Of returns the rate's part of amount. The rate must lie between 0 and Whole.
func (r Rate) Of(amount Fen, rounding Rounding) Fen {
	return Fraction(amount, int64(r), int64(Whole), rounding)
}

// Fraction returns amount × part ÷ whole. It panics unless amount ≥ 0 and
// 0 ≤ part ≤ whole, which also rules out overflow.
func Fraction(amount Fen, part, whole int64, rounding Rounding) Fen {
	if amount < 0 || part < 0 || part > whole || whole == 0 {
		panic("money: fraction out of range")
	}
	divisor := uint64(whole)
	high, low := bits.Mul64(uint64(amount), uint64(part))
	quotient, rest := bits.Div64(high, low, divisor)

	var up bool
	switch rounding {
	case Down:
	case HalfUp:
		up = 2*rest >= divisor
	case HalfEven:
		up = 2*rest > divisor || 2*rest == divisor && quotient%2 == 1
	case Up:
		up = rest > 0
	default:
		panic("money: unknown rounding " + string(rounding))
	}
	if up {
		quotient++
	}
	return Fen(quotient)
}

// ProRata returns the part of total that belongs to step, where step follows before
// on the way to whole. For example, total is a fee, whole the payment, before what
// has been refunded, and step this refund. The running sum is rounded down, so steps
// that complete the whole add up to exactly total.
func ProRata(total, before, step, whole Fen) Fen {
	return Fraction(total, int64(before+step), int64(whole), Down) - Fraction(total, int64(before), int64(whole), Down)
}

// Split divides total in proportion to weights, at least one of which must be
// positive. The parts add up to total, and each is within one fen of its exact value.
func Split(total Fen, weights ...Fen) []Fen {
	var whole, before Fen
	for _, weight := range weights {
		whole += weight
	}
	parts := make([]Fen, len(weights))
	for i, weight := range weights {
		parts[i] = ProRata(total, before, weight, whole)
		before += weight
	}
	return parts
}
