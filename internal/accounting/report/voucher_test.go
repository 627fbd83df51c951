package report

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/closing"
	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
)

func TestSubjectOfALine(t *testing.T) {
	chart := Chart{"clearing:wechat": {Code: "1012.01"}, "clearing:wechat:*": {Code: "1012.02"}}
	for line, code := range map[string]string{
		"clearing:wechat":           "1012.01",
		"clearing:wechat:operation": "1012.02",
		"clearing:alipay":           "1012",
		"clearing":                  "1002",
		"customers:balance":         "2241",
	} {
		subject, err := chart.subjectOf(line)
		require.NoError(t, err, line)
		assert.Equal(t, code, subject.Code, line)
	}
	_, err := chart.subjectOf("unknown")
	assert.Equal(t, "no_subject", fault.Code(err))
}

func TestVouchersAddUpAKindOverAPeriod(t *testing.T) {
	moved := func(date string, kind ledger.Kind, name string, debit, credit money.Fen) closing.Movement {
		startsAt, err := clock.ParseDate(date)
		require.NoError(t, err)
		line := closing.TrialLine{Name: name, Unit: ledger.Yuan, Debit: debit, Credit: credit}
		return closing.Movement{StartsAt: startsAt, Kind: kind, TrialLine: line}
	}
	points := moved("2026-01-05", ledger.Gift, "customers:points", 0, 500)
	points.Unit = ledger.Point
	movements := []closing.Movement{
		points,
		moved("2026-01-05", ledger.Recharge, "clearing:wechat", 10000, 0),
		moved("2026-01-05", ledger.Recharge, "customers:balance", 0, 10000),
		moved("2026-01-06", ledger.Recharge, "clearing:alipay", 2500, 0),
		moved("2026-01-06", ledger.Recharge, "customers:balance", 0, 2500),
		moved("2026-02-01", ledger.Transfer, "customers:balance", 3000, 3000),
	}
	for _, row := range []struct {
		by   Period
		want []string // the date, the number, and each line's code, debit and credit
	}{
		{Day, []string{
			"2026-01-05 #1: 1012 10000/0, 2241 0/10000",
			"2026-01-06 #2: 1012 2500/0, 2241 0/2500",
			"2026-02-01 #1: 2241 3000/0, 2241 0/3000",
		}},
		{Month, []string{
			"2026-01-31 #1: 1012 12500/0, 2241 0/12500",
			"2026-02-28 #1: 2241 3000/0, 2241 0/3000",
		}},
	} {
		t.Run("by "+string(row.by), func(t *testing.T) {
			all, err := makeVouchers(movements, row.by, nil)
			require.NoError(t, err)
			var got []string
			for _, v := range all {
				var lines []string
				for _, line := range v.lines {
					lines = append(lines, fmt.Sprintf("%s %d/%d", line.subject.Code, line.debit, line.credit))
				}
				got = append(got, fmt.Sprintf("%s #%d: %s", v.lastDay(), v.number, strings.Join(lines, ", ")))
			}
			assert.Equal(t, row.want, got)
		})
	}
}
