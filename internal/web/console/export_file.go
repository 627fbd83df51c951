package console

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/report"
	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
)

var totalInYuan = words{"Total in yuan", "合计（元）"}

// fileName names an export by what it is, whom its filter picks and its days, as in 佣金明细_赣南果园_2026-01-01至2026-01-31.xlsx.
func (v *visit) fileName(title words, filter url.Values, days db.Paging, extension string) (string, error) {
	var numbers []string
	for _, name := range slices.Sorted(maps.Keys(filter)) {
		if pageOf(filter.Get(name)) != "" {
			numbers = append(numbers, filter.Get(name))
		}
	}
	parts := []string{v.localize(title)}
	if len(numbers) > 0 {
		names, err := report.Names(v.ctx, v.DB, numbers)
		if err != nil {
			return "", fmt.Errorf("name an export: %w", err)
		}
		for _, n := range numbers {
			parts = append(parts, v.localize(subjectName(n, names[n])))
		}
	}
	parts = append(parts, v.localize(periodWords(days, clock.Date(v.now()))))
	return safeFileName(strings.Join(parts, "_")) + "." + extension, nil
}

// maxSubject keeps a name that a user chose from making a file's name longer than file systems allow.
const maxSubject = 24

func subjectName(number, name string) words {
	if name == "" {
		return plain(number)
	}
	if platform := platformName(name); platform.en != "" {
		return platform
	}
	letters := []rune(name)
	return plain(string(letters[:min(len(letters), maxSubject)]))
}

// periodWords names the days of an export. Without a last day, it runs to today.
func periodWords(days db.Paging, today string) words {
	last := today
	if !days.Until.IsZero() {
		last = clock.Date(days.Until.AddDate(0, 0, -1))
	}
	switch {
	case days.Since.IsZero():
		return words{"up to %s", "截至%s"}.format(last)
	case clock.Date(days.Since) == last:
		return plain(last)
	default:
		return words{"%s to %s", "%s至%s"}.format(clock.Date(days.Since), last)
	}
}

// safeFileName replaces whatever could make a path of a name, or hide a part of it.
func safeFileName(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' || r == '·' {
			return r
		}
		return '-'
	}, strings.NewReplacer("'", "", " · ", "·").Replace(name))
}
