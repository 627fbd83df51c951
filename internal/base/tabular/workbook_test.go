package tabular

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
)

func reopen(t *testing.T, book *Workbook) *excelize.File {
	t.Helper()
	var out bytes.Buffer
	require.NoError(t, book.Save(&out))
	require.NoError(t, book.Close())
	file, err := excelize.OpenReader(&out, excelize.Options{RawCellValue: true})
	require.NoError(t, err)
	return file
}

func TestWorkbookKeepsTextAsTextAndAmountsExact(t *testing.T) {
	book := NewWorkbook()
	book.Sheet("s", Heading{"a", 10})
	book.Row(TextCell("4200000263201902167700134212"), TextCell("=1+1"), AmountCell(-1990), AmountCell(money.Max), DecimalCell("0.00002"), CountCell(3))
	file := reopen(t, book)

	rows, err := file.GetRows("s")
	require.NoError(t, err)
	require.Equal(t, []string{"4200000263201902167700134212", "=1+1", "-19.9", "90071992547409.91", "0.00002", "3"}, rows[1])
	for cell, text := range map[string]bool{"A2": true, "B2": true, "C2": false, "D2": true} {
		kind, err := file.GetCellType("s", cell)
		require.NoError(t, err)
		require.Equal(t, text, kind == excelize.CellTypeInlineString, cell)
	}
	formula, err := file.GetCellFormula("s", "B2")
	require.NoError(t, err)
	require.Empty(t, formula)
}

func TestFullSheetGoesOnInAnother(t *testing.T) {
	book := NewWorkbook()
	book.maxRows = 3
	book.Sheet("s", Heading{"n", 10})
	for n := range 3 {
		book.Row(CountCell(n))
	}
	file := reopen(t, book)
	require.Equal(t, []string{"s", "s 2"}, file.GetSheetList())
	rows, err := file.GetRows("s 2")
	require.NoError(t, err)
	require.Equal(t, [][]string{{"n"}, {"2"}}, rows)
}
