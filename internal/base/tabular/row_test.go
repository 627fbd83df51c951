package tabular

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
)

func cellUnder(title, text string) (*Row, Column) {
	header := NewHeader([]string{title})
	return &Row{Line: 7, Cells: []string{text}, table: &Table{Title: Shown("f"), Header: header, epoch: excelEpoch}}, header[0]
}

func TestAmountsAsPeopleWriteThem(t *testing.T) {
	for text, want := range map[string]money.Fen{
		"12": 1200, ".5": 50, "+0.01000": 1, "¥1,200.50": 120050, "￥ 1,200": 120000, "1 200.50": 120050, "12.5元": 1250, "RMB 3": 300,
		"-¥3.00": -300, "¥-3.00": -300, "(3.00)": -300, "(¥3.00)": -300, "3.00-": -300, "−3": -300, "１２．５": 1250, "3E-2": 3,
		"19.899999999999999": 1990, "7.0000000000000007E-2": 7, "90071992547409.91": money.Max,
	} {
		row, column := cellUnder("金额", text)
		require.Equal(t, want, row.Amount(column), text)
		require.NoError(t, row.Err())
	}
}

func TestDoubtfulAmountIsRefused(t *testing.T) {
	for _, c := range []struct{ title, text, message string }{
		{"金额", "", "f line 7: 金额 is empty"},
		{"金额", "1.234", "fraction of a fen"},
		{"金额", "0.010001", "fraction of a fen"},
		{"金额", "3.3333333333333335", "fraction of a fen"},
		{"金额", "12,5", "does not mark thousands"},
		{"金额", "$5", "not an amount"},
		{"金额", "1.2万", "not an amount"},
		{"金额", "--5", "not an amount"},
		{"金额", "(5", "not an amount"},
		{"金额", "1.2.3", "not an amount"},
		{"金额", "NaN", "not an amount"},
		{"金额", "9E99", "too large"},
		{"金额", "90071992547409.92", "too large"},
		{"amount_fen", "12.50", "fraction of a fen"},
		{"金额(单位：分)", "¥12", "the column is in fen"},
	} {
		row, column := cellUnder(c.title, c.text)
		row.Amount(column)
		require.ErrorContains(t, row.Err(), c.message, c.text)
	}
}

func TestThousandsOrFractionIsNotGuessedAmongSemicolons(t *testing.T) {
	for _, text := range []string{"1.200", "1,200"} {
		row, column := cellUnder("金额", text)
		row.decimalComma = true
		row.Amount(column)
		require.ErrorContains(t, row.Err(), "could be thousands or a fraction")
	}
}

func TestTimesAsPeopleWriteThem(t *testing.T) {
	want := time.Date(2024, time.January, 31, 10, 30, 0, 0, time.UTC)
	for _, text := range []string{
		"2024-01-31 18:30:00", "2024/1/31 18:30", "2024.01.31  18:30:00", "2024-01-31T18:30:00.000", "2024-01-31T10:30:00Z",
		"2024-01-31 18:30:00+08", "2024-01-31 05:30:00 -0500", "2024年1月31日 18时30分", "2024年01月31日18:30:00", "2024/1/31 下午 6:30",
		"1/31/2024 6:30 PM", "31.01.2024 18:30", "31 Jan 2024 18:30:00", "20240131183000", "1706697000", "1706697000000", "45322.770833333336",
	} {
		got, err := ParseTime(text)
		require.NoError(t, err, text)
		require.Equal(t, want, got.UTC(), text)
	}
	for _, text := range []string{"30:00.0", "2024-02-30 10:00:00", "2024-13-01 10:00", "2024-01-31 24:30:00", "2024-01-31 18:3", "########", "7"} {
		_, err := ParseTime(text)
		require.ErrorIs(t, err, errNoTime, text)
	}
	_, err := ParseTime("01/02/2024")
	require.ErrorIs(t, err, errDayOrMonth)
}

func TestIdentifierIsWholeOrRefused(t *testing.T) {
	for text, want := range map[string]string{"007": "007", "12E34": "12E34", "1E34": "1E34", "1.2345678901E10": "12345678901", "NULL": "", "#1001": "#1001"} {
		row, column := cellUnder("订单号", text)
		require.Equal(t, want, row.ID(column))
		require.NoError(t, row.Err())
	}
	for text, message := range map[string]string{
		"4.2E+27": `f line 7: 订单号 "4.2E+27" has lost digits`, "1E+20": "has lost digits", "2,01909E+27": "has lost digits",
		"2.0190916165659224E+16": "has lost digits", "#N/A": "spreadsheet error", "####": "spreadsheet error", "A\xb6\xa9": "unreadable characters",
	} {
		row, column := cellUnder("订单号", text)
		row.ID(column)
		require.ErrorContains(t, row.Err(), message)
	}
}

func TestFaultsListTheFirstAndCountTheRest(t *testing.T) {
	var faults Faults
	require.NoError(t, faults.Err())
	for range maxFaultsShown + 5 {
		faults.Add(errors.New("bad"))
	}
	require.ErrorContains(t, faults.Err(), "bad\nand 5 more")
}

func TestMessagesCannotSteerATerminal(t *testing.T) {
	require.EqualError(t, BadFile(Shown("账单\n\x1b[2J"), Shown("a\u202eb")), `账单\n\x1b[2J: a\u202eb`)
}
