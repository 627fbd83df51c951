package tabular

import (
	"errors"
	"math/big"
	"regexp"
	"strings"

	"golang.org/x/text/width"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
)

var (
	errNoAmount     = notAnAmount.With().Err()
	errTooFine      = tooFine.With().Err()
	errFraction     = fractionOfFen.With().Err()
	errTooLarge     = amountTooLarge.With().Err()
	errComma        = strayComma.With().Err()
	errAmbiguous    = ambiguousAmount.With().Err()
	errYuanAmongFen = yuanAmongFen.With().Err()
)

var (
	// writtenAmount matches the digits with what Excel's currency and accounting formats put around them.
	writtenAmount = regexp.MustCompile(`^([-+]?)(¥|CN¥|RMB|CNY)?([-+]?)(\(?)(¥?)([\d.,]+(?:E[-+]?\d{1,2})?)(元|RMB|CNY)?([-)]?)$`)

	commaGroups   = regexp.MustCompile(`^[1-9]\d{0,2}(,\d{3})+(\.\d*)?$`) // 1,200.50
	commaDecimal  = regexp.MustCompile(`^(\d+|\d{1,3}(\.\d{3})+),\d+$`)   // 1.200,50
	ambiguousMark = regexp.MustCompile(`^[1-9]\d{0,2}[.,]\d{3}$`)         // 1.200 or 1,200
	plainNumber   = regexp.MustCompile(`^(\d+\.?\d*|\.\d+)(E[-+]?\d+)?$`) // 1200.5 or 3E-2
)

// Amount reads a signed amount such as 12.5, ¥1,200.50 or (3.00), in the
// column's unit or else in yuan. It never rounds away a fraction of a fen.
func (r *Row) Amount(column Column) money.Fen { return money.Fen(r.FineAmount(column, 0)) }

// FineAmount is Amount for values finer than a fen: it counts in units of 10^-extraPlaces fen.
func (r *Row) FineAmount(column Column, extraPlaces int) int64 {
	places := extraPlaces + 2
	if column.Unit == Fen {
		places = extraPlaces
	}
	text := r.Text(column)
	if !r.decimalComma {
		if n, err := money.ParseDecimal(stripCommonMarks(text, column.Unit), places); err == nil {
			return n
		}
	}
	n, err := parseWrittenAmount(text, column.Unit, places, r.decimalComma)
	if errors.Is(err, errTooFine) && extraPlaces == 0 {
		err = errFraction
	}
	if err != nil {
		r.Reject(column, reason.Of(err))
	}
	return n
}

// stripCommonMarks removes a yuan sign and thousands commas, so that most amounts avoid the slower parseWrittenAmount.
func stripCommonMarks(text string, unit Unit) string {
	if unit != Fen {
		text = strings.TrimPrefix(strings.TrimPrefix(text, "¥"), "￥")
	}
	if strings.Contains(text, ",") && commaGroups.MatchString(text) {
		text = strings.ReplaceAll(text, ",", "")
	}
	return text
}

// parseWrittenAmount returns the amount in text × 10^places.
func parseWrittenAmount(text string, unit Unit, places int, decimalComma bool) (int64, error) {
	const maxBytes = 64
	text = width.Fold.String(text)
	text = strings.ReplaceAll(text, "−", "-")
	text = strings.ToUpper(text)
	if len(text) > maxBytes {
		return 0, errNoAmount
	}
	parts := writtenAmount.FindStringSubmatch(strings.Join(strings.Fields(text), ""))
	if parts == nil {
		return 0, errNoAmount
	}
	// A sign and a currency can each stand in several places.
	sign := parts[1] + parts[3] + parts[4] + parts[8]
	currency := parts[2] + parts[5] + parts[7]
	if unit == Fen && currency != "" {
		return 0, errYuanAmongFen
	}
	digits, err := ungroup(parts[6], decimalComma)
	if err != nil {
		return 0, err
	}
	n, err := scale(digits, places)
	switch sign {
	case "", "+":
		return n, err
	case "-", "()":
		return -n, err
	default:
		return 0, errNoAmount
	}
}

// ungroup removes thousands marks and leaves a point as the decimal mark.
func ungroup(digits string, decimalComma bool) (string, error) {
	switch {
	case decimalComma && ambiguousMark.MatchString(digits):
		return "", errAmbiguous
	case !strings.Contains(digits, ","):
		return digits, nil
	case commaGroups.MatchString(digits):
		return strings.ReplaceAll(digits, ",", ""), nil
	case decimalComma && commaDecimal.MatchString(digits):
		return strings.NewReplacer(".", "", ",", ".").Replace(digits), nil
	default:
		return "", errComma
	}
}

// scale returns digits × 10^places, which must be whole. The exception is the
// noise of a spreadsheet's binary numbers: xlsx keeps 19.9 as 19.899999999999999.
func scale(digits string, places int) (int64, error) {
	if n, err := money.ParseDecimal(digits, places); err == nil {
		return n, nil
	}
	if !plainNumber.MatchString(digits) {
		return 0, errNoAmount
	}
	value, _ := new(big.Rat).SetString(digits) // the pattern has checked it
	factor := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(places)), nil)
	value.Mul(value, new(big.Rat).SetInt(factor))
	nearest, _ := new(big.Rat).SetString(value.FloatString(0))
	if nearest.Cmp(big.NewRat(int64(money.Max), 1)) > 0 {
		return 0, errTooLarge
	}
	distance := value.Abs(value.Sub(value, nearest))
	isNoise := len(digits) >= excelDigits && distance.Cmp(big.NewRat(1, 1000)) < 0
	if distance.Sign() != 0 && !isNoise {
		return 0, errTooFine
	}
	return nearest.Num().Int64(), nil
}
