package tabular

import (
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/width"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
)

// Day zero of spreadsheets' date serial numbers, on a Beijing wall clock.
var (
	excelEpoch = time.Date(1899, time.December, 30, 0, 0, 0, 0, clock.Beijing).Unix()
	macEpoch   = time.Date(1904, time.January, 1, 0, 0, 0, 0, clock.Beijing).Unix()
)

var (
	errNoTime     = notATime.With().Err()
	errDayOrMonth = dayOrMonth.With().Err()
)

var (
	// nullTime matches placeholders that do not parse: MySQL's zero date, Excel's 1900/1/0, and its first and last serial numbers.
	nullTime = regexp.MustCompile(`^(0+|-1|([0-2]|2958465)(\.\d+)?|(0000|1900)[-/.年].*)$`)

	serialNumber   = regexp.MustCompile(`^[2-7]\d{4}(\.\d{1,20})?$`)
	yearLast       = regexp.MustCompile(`^(\d{1,2})[-/.](\d{1,2})[-/.](\d{4})\b`)
	yearFirst      = regexp.MustCompile(`^(\d{4})[-/.年] ?(\d{1,2})[-/.月] ?(\d{1,2})(?:日 ?|T|\b ?)`)
	halfOfDay      = regexp.MustCompile(`(上午|下午) ?(\S+)$`)
	clockWords     = strings.NewReplacer("时", ":", "分", ":", "秒", "")
	halfOfDayWords = strings.NewReplacer("上午", "AM", "下午", "PM")
	timeLayouts    = allTimeLayouts()
)

// allTimeLayouts combines each way to write a date with each way to write a time of day.
func allTimeLayouts() []string {
	dates := []string{"2006-1-2", "2 Jan 2006", "2-Jan-2006", "Jan 2, 2006", "20060102"}
	timesOfDay := []string{
		" 15:04:05", " 15:04", "",
		" 15:04:05Z07:00", " 15:04:05 Z07:00", " 15:04:05Z07", " 15:04:05Z0700", " 15:04:05 Z0700",
		" 3:04:05 PM", " 3:04 PM",
	}
	var layouts []string
	for _, date := range dates {
		for _, timeOfDay := range timesOfDay {
			layouts = append(layouts, date+timeOfDay)
		}
	}
	return layouts
}

// Time reads a date or a time, as Beijing time unless it names its offset.
func (r *Row) Time(column Column) time.Time {
	t, err := parseTime(r.Text(column), r.table.epoch)
	if err != nil {
		r.Reject(column, reason.Of(err))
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
	if err != nil {
		if !nullTime.MatchString(text) {
			r.Reject(column, reason.Of(err))
		}
		return time.Time{}
	}
	if isPlaceholder(t) {
		return time.Time{}
	}
	return t
}

// isPlaceholder reports whether t stands for no time. It tests a range, because every database
// has its own least and greatest date, and time zones shift them. Neither channel existed before 2003.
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
	if len(text) < len("2024/1/1 0:00") {
		return time.Time{}, false
	}
	dateMark := text[4]
	if dateMark != '-' && dateMark != '/' {
		return time.Time{}, false
	}
	const year, month, day, hour, minute, second = 0, 1, 2, 3, 4, 5
	markAfter := [...]byte{year: dateMark, month: dateMark, day: ' ', hour: ':', minute: ':'}
	var values [second + 1]int
	part := year
	digits := 0 // read so far of this part
	for i := range len(text) {
		c := text[i]
		isDigit := '0' <= c && c <= '9'
		hasRoom := digits < 2 || part == year
		switch {
		case isDigit && hasRoom:
			values[part] = values[part]*10 + int(c-'0')
			digits++
		case part < second && c == markAfter[part] && digits > 0:
			part++
			digits = 0
		default:
			return time.Time{}, false
		}
	}
	t := time.Date(values[year], time.Month(values[month]), values[day], values[hour], values[minute], values[second], 0, clock.Beijing)
	complete := part >= minute && digits == 2
	validDate := 1 <= values[month] && values[month] <= 12 && t.Day() == values[day]
	validTime := values[hour] < 24 && values[minute] < 60 && values[second] < 60
	return t, complete && validDate && validTime
}

// numberAsTime reads a date serial number, Unix seconds or milliseconds, or 20240131183000.
func numberAsTime(text string, epoch int64) (time.Time, bool) {
	if serialNumber.MatchString(text) {
		days, _ := new(big.Rat).SetString(text)
		exactSeconds := new(big.Rat).Mul(days, big.NewRat(24*60*60, 1))
		seconds, err := strconv.ParseInt(exactSeconds.FloatString(0), 10, 64)
		return time.Unix(epoch+seconds, 0), err == nil
	}
	if !allDigits(text) {
		return time.Time{}, false
	}
	n, _ := strconv.ParseInt(text, 10, 64)
	unix := text[0] == '1' // 2024013118 has ten digits too, but is a date and an hour
	switch {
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
		text = halfOfDay.ReplaceAllString(text, "$2 $1")
		text = halfOfDayWords.Replace(text)
	}
	return strings.TrimSpace(text), nil
}
