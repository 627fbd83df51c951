package console

import (
	"regexp"
	"strings"

	"golang.org/x/text/width"
)

// grouped matches a number with commas between thousands. Any other comma is refused: "12,5" is a typing mistake, and not 125.
var grouped = regexp.MustCompile(`^-?\d{1,3}(,\d{3})+(\.\d*)?$`)

// The ways in which people write a unit beside a number. The groups are the number's sign and its digits.
var (
	inYuan    = regexp.MustCompile(`^(?:¥\s*)?(-?)(?:¥\s*)?(.+?)\s*元?$`)
	inPercent = regexp.MustCompile(`^(-?)(.+?)\s*%?$`)
	inNoUnit  = regexp.MustCompile(`^(-?)(.+)$`)
)

// plainDecimal strips a typed number of its unit and its commas, and folds what a Chinese keyboard types.
func plainDecimal(typed string, unit *regexp.Regexp) string {
	text := strings.TrimSpace(width.Fold.String(typed))
	text = strings.ReplaceAll(text, "。", ".")
	text = unit.ReplaceAllString(text, "$1$2")
	if grouped.MatchString(text) {
		return strings.ReplaceAll(text, ",", "")
	}
	return text
}

// tierLine is an amount and then a rate, as in "1000 0.5%" or "1000元起，0.5%". A comma alone does not part them, since it may group thousands.
var tierLine = regexp.MustCompile(`^((?:¥\s*)?[\d,.。]*\d)(?:\s*元(?:起|以上)?[\s,:]*|\s*起[\s,:]*|[,:]?\s+)([\d.。]+\s*%?)$`)

// splitTier returns the amount and the rate on a line of a fee rule's tiers.
func splitTier(line string) (from, rate string, ok bool) {
	parts := tierLine.FindStringSubmatch(strings.TrimSpace(width.Fold.String(line)))
	if parts == nil {
		return "", "", false
	}
	return parts[1], parts[2], true
}
