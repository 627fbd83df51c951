package tabular

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"
)

const twoOrders = "订单号,金额,备注\nA1,1200.50,茶\nA2,0.30,\n"

func source(content string) Source { return Source{Name: "f", Reader: strings.NewReader(content)} }

// readOrders returns each row under a 订单号 as "line number amount remark".
func readOrders(ctx context.Context, s Source) (rows []string, err error) {
	err = s.Each(ctx, func(table *Table) error {
		if found, err := table.FindHeader(func(h Header) bool { return h.Has("订单号") && h.Has("金额") }); !found {
			return err
		}
		number, amount, remark := table.Require("订单号"), table.Require("金额"), table.Require("备注")
		for row := range table.Rows() {
			row.CheckShape()
			rows = append(rows, fmt.Sprintf("%d %s %d %s", row.Line, row.ID(number), row.Amount(amount), row.Text(remark)))
			if row.Err() != nil {
				return row.Err()
			}
		}
		return table.Err()
	})
	return rows, err
}

func encoded(t testing.TB, e encoding.Encoding, text string) string {
	t.Helper()
	text, err := e.NewEncoder().String(text)
	require.NoError(t, err)
	return text
}

func gzipped(t testing.TB, content string) string {
	t.Helper()
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, err := w.Write([]byte(content))
	require.NoError(t, err)
	require.NoError(t, w.Close())
	return out.String()
}

func zipped(t testing.TB, namesAndContents ...string) string {
	t.Helper()
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for i := 0; i < len(namesAndContents); i += 2 {
		member, err := w.Create(namesAndContents[i])
		require.NoError(t, err)
		_, err = member.Write([]byte(namesAndContents[i+1]))
		require.NoError(t, err)
	}
	require.NoError(t, w.Close())
	return out.String()
}

// stored is a number spelled as Excel stores it.
type stored string

// workbook has a cover sheet, then the rows on a second one.
func workbook(t testing.TB, date1904 bool, rows ...[]any) string {
	t.Helper()
	book := excelize.NewFile()
	require.NoError(t, book.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: &date1904}))
	require.NoError(t, book.SetCellStr("Sheet1", "A1", "封面"))
	_, err := book.NewSheet("明细")
	require.NoError(t, err)
	for i, row := range rows {
		require.NoError(t, book.SetSheetRow("明细", fmt.Sprint("A", i+1), &row))
		for j, cell := range row {
			if number, ok := cell.(stored); ok {
				require.NoError(t, book.SetCellDefault("明细", fmt.Sprintf("%c%d", 'A'+j, i+1), string(number)))
			}
		}
	}
	out, err := book.WriteToBuffer()
	require.NoError(t, err)
	return out.String()
}

func TestEveryWayOfSavingGivesTheSameRows(t *testing.T) {
	sheet := workbook(t, false, []any{"订单号", "金额", "备注"}, []any{"A1", 1200.5, "茶"}, []any{"A2", stored("0.30000000000000004")})
	for name, content := range map[string]string{
		"plain":             twoOrders,
		"byte-order mark":   "\ufeff" + twoOrders,
		"GBK":               encoded(t, simplifiedchinese.GBK, twoOrders),
		"UTF-16 with tabs":  encoded(t, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), strings.ReplaceAll(twoOrders, ",", "\t")),
		"CRLF":              strings.ReplaceAll(twoOrders, "\n", "\r\n"),
		"CR":                strings.ReplaceAll(twoOrders, "\n", "\r"),
		"no final line end": strings.TrimSpace(twoOrders),
		"semicolons":        "订单号;金额;备注\nA1;1.200,50;茶\nA2;0,3;\n",
		"padded with tabs":  "订单号,金额,备注\nA1\t,1200.50\t,茶\t\n\"A2\"\t,0.30\t,\t\n",
		"text marks":        "订单号,金额,备注\n=\"A1\",`1200.50,茶\n'A2,0.30,`\n",
		"quoted":            "\"订单号\",\"金额 (元)\",\"备注\"\n\"A1\", \"¥1,200.50\",\"茶\"\n\"A2\",\"0.30\",\"\"\n,,\n",
		"other order, fen":  "备注,金额（分）,订单号,\n茶,120050,A1,\n,30,A2,\n",
		"gzip":              gzipped(t, twoOrders),
		"zip from a Mac":    zipped(t, "__MACOSX/._a.csv", "\xd0\xcf\x11\xe0", "a.csv", twoOrders),
		"xlsx":              sheet,
		"xlsx in a zip":     zipped(t, "a.xlsx", sheet),
	} {
		rows, err := readOrders(t.Context(), source(content))
		require.NoError(t, err, name)
		require.Equal(t, []string{"2 A1 120050 茶", "3 A2 30 "}, rows, name)
	}
}

func TestEncodingIsKnownFromLittleChinese(t *testing.T) {
	rows, err := readOrders(t.Context(), source(encoded(t, simplifiedchinese.GBK, "订单号,金额,备注\n"+strings.Repeat("A1,1,x\n", 20_000))))
	require.NoError(t, err)
	require.Len(t, rows, 20_000)

	rows, err = readOrders(t.Context(), source("订单号,金额,备注\nA1,1,奶茶🧋\x1b[0m\n"))
	require.NoError(t, err)
	require.Equal(t, []string{"2 A1 100 奶茶🧋\x1b[0m"}, rows)
}

func TestLineNumbersAreThoseThatAnEditorShows(t *testing.T) {
	rows, err := readOrders(t.Context(), source("\"三月; 订单\n\n订单号,\"金额\n(元)\",备注\nA1,1,\"a\nb\"\n\nA2,2,\"Best\" tea 5\"\n"))
	require.NoError(t, err)
	require.Equal(t, []string{"5 A1 100 a\nb", `8 A2 200 "Best" tea 5"`}, rows)

	rows, err = readOrders(t.Context(), source(workbook(t, false, []any{"三月"}, nil, []any{"订单号", "金额", "备注"}, nil, []any{123456789012345, 1})))
	require.NoError(t, err)
	require.Equal(t, []string{"5 123456789012345 100 "}, rows)
}

func TestWorkbookDatesCountFromItsOwnDayZero(t *testing.T) {
	for date1904, serial := range map[bool]int{false: 45322, true: 43860} {
		var dates []string
		require.NoError(t, source(workbook(t, date1904, []any{"日期"}, []any{serial})).Each(t.Context(), func(table *Table) error {
			_, err := table.FindHeader(func(h Header) bool { return h.Has("日期") })
			for row := range table.Rows() {
				dates = append(dates, row.Time(table.Column("日期")).Format(time.RFC3339))
			}
			return err
		}))
		require.Equal(t, []string{"2024-01-31T00:00:00+08:00"}, dates)
	}
}

func TestBadFileIsRefusedWithItsCause(t *testing.T) {
	long := twoOrders + strings.Repeat("A3,1,x\n", 20_000)
	packed, sheet := gzipped(t, long), workbook(t, false, []any{"订单号", "金额", "备注"}, []any{stored("4.2000002632019E+27"), 1})
	for _, c := range []struct{ content, message string }{
		{"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "old .xls workbook"},
		{packed[:len(packed)-12], "cut off or damaged"},
		{sheet[:len(sheet)/2], "cut off or damaged"},
		{sheet, "f > 明细 line 2: 订单号"},
		{gzipped(t, gzipped(t, gzipped(t, packed))), "nested more than 3 deep"},
		{twoOrders + "A3,1", "f line 4: the file is cut off"},
		{twoOrders + "A3,1,200.50,x\n", "f line 4: the row has 4 cells"},
		{twoOrders + "A3,1,\"open\nA4,1,x\n", "f line 4: a quotation mark opens here"},
		{twoOrders + "A3,1,\"open\nA4,1,\"x\"\n", "f line 4: a quotation mark opens here"},
		{twoOrders + strings.Repeat("x", 2<<20), "f line 4: the line is longer"},
		{"订单号,金额,金额,备注\n", `columns 2 and 3 are both called "金额"`},
		{"订单号,金额\n", "the column 备注 is missing"},
		{zipped(t, encoded(t, simplifiedchinese.GBK, "业务明细.csv"), twoOrders+"A3,x,\n"), "f > 业务明细.csv line 4"},
	} {
		_, err := readOrders(t.Context(), source(c.content))
		require.ErrorContains(t, err, c.message, c.message)
	}
}

func TestUnpackedSizeIsBoundedOverAllMembers(t *testing.T) {
	blank := strings.Repeat("\n", 600)
	for _, content := range []string{gzipped(t, blank+blank), zipped(t, "a", blank, "b", blank), workbook(t, false)} {
		s := source(content)
		s.MaxBytes = 1000
		_, err := readOrders(t.Context(), s)
		require.ErrorContains(t, err, "unpacks to more than 1000 bytes")
	}
}

func TestWorkbookThatWouldFillTheMemoryIsRefusedUnread(t *testing.T) {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	_, err := archive.Create("[Content_Types].xml")
	require.NoError(t, err)
	_, err = archive.CreateRaw(&zip.FileHeader{Name: "xl/styles.xml", Method: zip.Deflate, UncompressedSize64: 1 << 30})
	require.NoError(t, errors.Join(err, archive.Close()))
	_, err = readOrders(t.Context(), source(packed.String()))
	require.ErrorContains(t, err, "more than 128 MiB")
}

func TestRowsAreBounded(t *testing.T) {
	w := walk{Source: source(twoOrders), ctx: t.Context(), rows: maxRows - 1}
	require.NoError(t, w.countRow())
	require.ErrorContains(t, w.countRow(), "more than 25000000 rows")
}

func TestLongFileShowsProgressAndCanBeCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	s := source(twoOrders + strings.Repeat("A,1,\n", 300_000))
	s.Progress = func(int) { cancel() }
	rows, err := readOrders(ctx, s)
	require.ErrorIs(t, err, context.Canceled)
	require.Len(t, rows, 200_000)
}
