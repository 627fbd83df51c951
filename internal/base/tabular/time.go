package tabular

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/width"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
)

// Day zero of spreadsheets' date serial numbers, on a Beijing wall clock.
var (
	excelEpoch = time.Date(1899, time.December, 30, 0, 0, 0, 0, clock.Beijing).Unix()
	macEpoch   = time.Date(1904, time.January, 1, 0, 0, 0, 0, clock.Beijing).Unix()
)

var (
	errNoTime     = errors.New("is not a time: write it as 2024-01-31 18:30:00")
	errDayOrMonth = errors.New("could be day first or month first: write it as 2024-01-31 18:30:00")

	// Placeholders that do not parse: MySQL's zero date, Excel's 1900/1/0, and its first and last serial numbers.
	nullTime = regexp.MustCompile(`^(0+|-1|([0-2]|2958465)(\.\d+)?|(0000|1900)[-/.年].*)$`)

	serialNumber = regexp.MustCompile(`^[2-7]\d{4}(\.\d{1,20})?$`)
	yearLast     = regexp.MustCompile(`^(\d{1,2})[-/.](\d{1,2})[-/.](\d{4})\b`)
	yearFirst    = regexp.MustCompile(`^(\d{4})[-/.年] ?(\d{1,2})[-/.月] ?(\d{1,2})(?:日 ?|T|\b ?)`)
	halfOfDay    = regexp.MustCompile(`(上午|下午) ?(\S+)$`)
	clockWords   = strings.NewReplacer("时", ":", "分", ":", "秒", "")
	timeLayouts  = func() (layouts []string) {
		for _, date := range []string{"2006-1-2", "2 Jan 2006", "2-Jan-2006", "Jan 2, 2006", "20060102"} {
			for _, rest := range []string{" 15:04:05", " 15:04", "", " 15:04:05Z07:00", " 15:04:05 Z07:00", " 15:04:05Z07",
				" 15:04:05Z0700", " 15:04:05 Z0700", " 3:04:05 PM", " 3:04 PM"} {
				layouts = append(layouts, date+rest)
			}
		}
		return layouts
	}()
)

// Time reads a date or a time, as Beijing time unless it names its offset.
func (r *Row) Time(column Column) time.Time {
	t, err := parseTime(r.Text(column), r.table.epoch)
	if err != nil {
		r.Reject(column, "%v", err)
	}
	return t
}

// OptionalTime is Time, but gives the zero time for a blank cell and for what
// systems write when they have no time, such as 0 or 1970-01-01 08:00:00.
func (r *Row) OptionalTime(column Column) time.Time {
	text := r.Text(column)
	if r.Blank(column) || text == "0" {
		return time.Time{}
	}
	t, err := parseTime(text, r.table.epoch)
	if err != nil && !nullTime.MatchString(text) {
		r.Reject(column, "%v", err)
	}
	if err != nil || isPlaceholder(t) {
		return time.Time{}
	}
	return t
}

// isPlaceholder goes by range, since every database has its own least and
// greatest date and time zones shift them. Neither channel existed before 2003.
func isPlaceholder(t time.Time) bool {
	year := t.Year()
	return year < 2003 || year >= 2099 || t.Unix() == math.MaxInt32
}

// ParseTime is Row.Time for text that is not a cell of its own.
func ParseTime(text string) (time.Time, error) { return parseTime(Clean(text), excelEpoch) }

func parseTime(text string, epoch int64) (time.Time, error) {
	if t, ok := commonTime(text); ok {
		return t, nil
	}
	if t, ok := numberAsTime(text, epoch); ok {
		return t.In(clock.Beijing), nil
	}
	text, err := standardTime(text)
	if err != nil {
		return time.Time{}, err
	}
	for _, layout := range timeLayouts {
		if t, err := time.ParseInLocation(layout, text, clock.Beijing); err == nil {
			return t.In(clock.Beijing), nil
		}
	}
	return time.Time{}, errNoTime
}

// commonTime reads 2024-01-31 18:30:00 and Excel's 2024/1/31 18:30. Trying
// layouts in turn would take most of the time that a long file needs.
func commonTime(text string) (time.Time, bool) {
	if len(text) < len("2024/1/1 0:00") || text[4] != '-' && text[4] != '/' {
		return time.Time{}, false
	}
	var n [6]int
	marks, part, digits := [...]byte{text[4], text[4], ' ', ':', ':'}, 0, 0
	for i := range len(text) {
		switch c := text[i]; {
		case '0' <= c && c <= '9' && (digits < 2 || part == 0):
			n[part], digits = n[part]*10+int(c-'0'), digits+1
		case part < len(marks) && c == marks[part] && digits > 0:
			part, digits = part+1, 0
		default:
			return time.Time{}, false
		}
	}
	t := time.Date(n[0], time.Month(n[1]), n[2], n[3], n[4], n[5], 0, clock.Beijing)
	inRange := 1 <= n[1] && n[1] <= 12 && n[3] < 24 && n[4] < 60 && n[5] < 60 && t.Day() == n[2]
	return t, inRange && part >= 4 && digits == 2
}

// numberAsTime reads a date serial number, Unix seconds or milliseconds, or 20240131183000.
func numberAsTime(text string, epoch int64) (time.Time, bool) {
	if serialNumber.MatchString(text) {
		days, _ := new(big.Rat).SetString(text)
		seconds, err := strconv.ParseInt(days.Mul(days, big.NewRat(24*60*60, 1)).FloatString(0), 10, 64)
		return time.Unix(epoch+seconds, 0), err == nil
	}
	if !allDigits(text) {
		return time.Time{}, false
	}
	n, _ := strconv.ParseInt(text, 10, 64)
	switch unix := text[0] == '1'; { // 2024013118 is a date and an hour
	case unix && len(text) == 10:
		return time.Unix(n, 0), true
	case unix && len(text) == 13:
		return time.UnixMilli(n), true
	default:
		t, err := time.ParseInLocation("20060102150405", text, clock.Beijing)
		return t, err == nil
	}
}

// standardTime rewrites the many ways to spell a time into those of timeLayouts.
func standardTime(text string) (string, error) {
	text = strings.Join(strings.Fields(width.Fold.String(text)), " ")
	if parts := yearFirst.FindStringSubmatch(text); parts != nil {
		text = parts[1] + "-" + parts[2] + "-" + parts[3] + " " + text[len(parts[0]):]
	} else if parts := yearLast.FindStringSubmatch(text); parts != nil {
		month, _ := strconv.Atoi(parts[1])
		day, _ := strconv.Atoi(parts[2])
		if month > 12 {
			month, day = day, month
		} else if day <= 12 && day != month {
			return "", errDayOrMonth
		}
		text = fmt.Sprintf("%s-%d-%d%s", parts[3], month, day, text[len(parts[0]):])
	}
	if strings.Contains(text, "时") {
		text = strings.TrimSuffix(clockWords.Replace(text), ":")
	}
	if strings.Contains(text, "午") {
		text = strings.NewReplacer("上午", "AM", "下午", "PM").Replace(halfOfDay.ReplaceAllString(text, "$2 $1"))
	}
	return strings.TrimSpace(text), nil
}
