package tabular

import (
	"errors"
	"math/big"
	"regexp"
	"strings"

	"golang.org/x/text/width"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
)

var (
	errNoAmount     = errors.New("is not an amount")
	errTooFine      = errors.New("has too many decimal places")
	errTooLarge     = errors.New("is too large")
	errComma        = errors.New("has a comma that does not mark thousands: write amounts as 1200.50")
	errAmbiguous    = errors.New("could be thousands or a fraction: write amounts as 1200.50")
	errYuanAmongFen = errors.New("is in yuan, but the column is in fen")

	// What Excel's currency and accounting formats put around the digits.
	writtenAmount = regexp.MustCompile(`^([-+]?)(¥|CN¥|RMB|CNY)?([-+]?)(\(?)(¥?)([\d.,]+(?:E[-+]?\d{1,2})?)(元|RMB|CNY)?([-)]?)$`)
	commaGroups   = regexp.MustCompile(`^[1-9]\d{0,2}(,\d{3})+(\.\d*)?$`)
	commaDecimal  = regexp.MustCompile(`^(\d+|\d{1,3}(\.\d{3})+),\d+$`)
	eitherMark    = regexp.MustCompile(`^[1-9]\d{0,2}[.,]\d{3}$`)
	plainNumber   = regexp.MustCompile(`^(\d+\.?\d*|\.\d+)(E[-+]?\d+)?$`)
)

// Amount reads a signed amount such as 12.5, ¥1,200.50 or (3.00), in the
// column's unit or else in yuan. It never rounds away a fraction of a fen.
func (r *Row) Amount(column Column) money.Fen { return money.Fen(r.FineAmount(column, 0)) }

// FineAmount is Amount for values finer than a fen: it counts in 10^-extra fen.
func (r *Row) FineAmount(column Column, extra int) int64 {
	places := extra + 2
	if column.Unit == Fen {
		places = extra
	}
	text := r.Text(column)
	if plain, ok := r.plain(text, column.Unit); ok {
		if n, err := money.ParseDecimal(plain, places); err == nil {
			return n
		}
	}
	n, err := r.parseWritten(text, column.Unit, places)
	if errors.Is(err, errTooFine) && extra == 0 {
		err = money.ErrFraction
	}
	if err != nil {
		r.Reject(column, "%v", err)
	}
	return n
}

// plain undresses the commonest amounts, to spare them the slower parseWritten.
func (r *Row) plain(text string, unit Unit) (string, bool) {
	if unit != Fen {
		text = strings.TrimPrefix(strings.TrimPrefix(text, "¥"), "￥")
	}
	if strings.Contains(text, ",") && commaGroups.MatchString(text) {
		text = strings.ReplaceAll(text, ",", "")
	}
	return text, !r.decimalComma
}

func (r *Row) parseWritten(text string, unit Unit, places int) (int64, error) {
	const longest = 64
	text = strings.ToUpper(strings.ReplaceAll(width.Fold.String(text), "−", "-"))
	parts := writtenAmount.FindStringSubmatch(strings.Join(strings.Fields(text), ""))
	if parts == nil || len(text) > longest {
		return 0, errNoAmount
	}
	sign, currency, digits := parts[1]+parts[3]+parts[4]+parts[8], parts[2]+parts[5]+parts[7], parts[6]
	if unit == Fen && currency != "" {
		return 0, errYuanAmongFen
	}
	digits, err := r.ungroup(digits)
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
func (r *Row) ungroup(digits string) (string, error) {
	switch {
	case r.decimalComma && eitherMark.MatchString(digits):
		return "", errAmbiguous
	case !strings.Contains(digits, ","):
		return digits, nil
	case commaGroups.MatchString(digits):
		return strings.ReplaceAll(digits, ",", ""), nil
	case r.decimalComma && commaDecimal.MatchString(digits):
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
	value, _ := new(big.Rat).SetString(digits)
	value.Mul(value, new(big.Rat).SetInt(new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(places)), nil)))
	nearest, _ := new(big.Rat).SetString(value.FloatString(0))
	if nearest.Cmp(big.NewRat(int64(money.Max), 1)) > 0 {
		return 0, errTooLarge
	}
	off := value.Abs(value.Sub(value, nearest))
	noise := len(digits) >= excelDigits && off.Cmp(big.NewRat(1, 1000)) < 0
	if off.Sign() != 0 && !noise {
		return 0, errTooFine
	}
	return nearest.Num().Int64(), nil
}
