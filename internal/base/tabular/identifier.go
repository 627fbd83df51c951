package tabular

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
)

const (
	maxIDBytes  = 200
	excelDigits = 15 // all that Excel keeps of a number
)

var (
	// scientific matches 4.2E+27, but not 12E34, which has neither point nor sign and may well be an identifier.
	scientific  = regexp.MustCompile(`^(\d)(?:[.,](\d+)[eE]\+?|[eE]\+)(\d{1,3})$`)
	excelErrors = []string{"#N/A", "#REF!", "#VALUE!", "#NAME?", "#NUM!", "#DIV/0!", "#NULL!"}
)

// ID reads an order number or the like, "" if the cell is Blank. It rejects one
// that a spreadsheet or a wrong encoding has visibly damaged.
func (r *Row) ID(column Column) string {
	if r.Blank(column) {
		return ""
	}
	id := r.Text(column)
	switch {
	case len(id) > maxIDBytes:
		r.Reject(column, idTooLong.With(reason.Count(maxIDBytes)))
	case !utf8.ValidString(id) || strings.Contains(id, string(utf8.RuneError)):
		r.Reject(column, garbled.With())
	case isExcelError(id):
		r.Reject(column, spreadsheetError.With())
	case isScientific(id):
		if whole, ok := expand(id); ok {
			return whole
		}
		r.Reject(column, lostDigits.With())
	default:
		return id
	}
	return ""
}

// isExcelError reports whether id is an error value, or the #### of a column that is too narrow.
func isExcelError(id string) bool {
	if !strings.HasPrefix(id, "#") {
		return false
	}
	return slices.Contains(excelErrors, id) || strings.Trim(id, "#") == ""
}

func isScientific(id string) bool {
	// The second character rules out nearly every id, far faster than the pattern does.
	if len(id) < 2 || strings.IndexByte(".,eE", id[1]) < 0 {
		return false
	}
	return scientific.MatchString(id)
}

// expand writes out a number in scientific notation, and reports whether the notation still had every digit.
func expand(id string) (string, bool) {
	parts := scientific.FindStringSubmatch(id)
	digits := parts[1] + parts[2]
	exponent := strings.TrimLeft(parts[3], "0")
	complete := len(digits) <= excelDigits && exponent == strconv.Itoa(len(digits)-1)
	return digits, complete
}

// AfterExcel returns what is left of id once Excel has taken it for a number:
// no leading zeros, and zeros after the fifteenth digit. Such damage can only
// be seen by comparing the cell with the original.
func AfterExcel(id string) string {
	if !allDigits(id) {
		return id
	}
	id = strings.TrimLeft(id, "0")
	if len(id) <= excelDigits {
		return id
	}
	return id[:excelDigits] + strings.Repeat("0", len(id)-excelDigits)
}

func allDigits(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool { return r < '0' || r > '9' })
}
