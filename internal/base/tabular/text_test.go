package tabular

import (
	"encoding/csv"
	"errors"
	"flag"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// readText returns each row of comma-separated text as its line number and its cells between bars.
func readText(r io.Reader) ([]string, error) {
	var rows []string
	text := newTextRows(Shown("f"), r)
	for {
		row, err := text.next()
		if errors.Is(err, io.EOF) {
			return rows, nil
		}
		if err != nil {
			return rows, err
		}
		rows = append(rows, fmt.Sprintf("%d %s", row.line, strings.Join(row.cells, "|")))
	}
}

func TestAnyStandardCSVIsReadBack(t *testing.T) {
	require.NoError(t, flag.Set("rapid.seed", "1"))
	rapid.Check(t, func(t *rapid.T) {
		cell := rapid.StringOf(rapid.RuneFrom([]rune("a茶 ,;\t\"\n")))
		written := rapid.SliceOf(rapid.SliceOfN(cell, 3, 3)).Draw(t, "rows")
		var text strings.Builder
		w := csv.NewWriter(&text)
		w.Comma = rapid.SampledFrom([]rune(separators)).Draw(t, "separator")
		require.NoError(t, w.WriteAll(written))

		rows := newTextRows(Shown("f"), strings.NewReader(text.String()))
		rows.parser.Comma = w.Comma
		for _, want := range written {
			row, err := rows.next()
			require.NoError(t, err)
			require.Equal(t, want, row.cells)
		}
	})
}

func TestTextThatBreaksTheStandardIsRead(t *testing.T) {
	for _, c := range []struct {
		name, text string
		want       []string
	}{
		{"spaces before a quoted cell", `a,  "b,c",d`, []string{"1 a|b,c|d"}},
		{"padding after a quoted cell", "\"a,b\"\t,\"c\" ", []string{"1 a,b\t|c "}},
		{"padding after a cell of two lines", "\"a\nb\" ,c\"\nd", []string{"1 a\nb |c\"", "3 d"}},
		{"a mark inside a cell", `"a""",5" cake,`, []string{`1 a"|5" cake|`}},
		{"marks around a part of a cell", `"Best" tea,"b,c"`, []string{`1 "Best" tea|b,c`}},
		{"Excel's text formula", `="007",="008"`, []string{`1 ="007"|="008"`}},
		{"WeChat's escapes", "`{\\\"a\\\":1\\ \\\"b\\\":2},`c", []string{"1 `{\\\"a\\\":1\\ \\\"b\\\":2}|`c"}},
		{"every line end, and blank lines", "a\rb\r\n\r\r\nc\n\nd\r", []string{"1 a", "2 b", "3 ", "4 ", "5 c", "6 ", "7 d"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			rows, err := readText(iotest.OneByteReader(strings.NewReader(c.text)))
			require.NoError(t, err)
			require.Equal(t, c.want, rows)
		})
	}
}

func TestUnclosedQuoteIsReportedWhereItOpens(t *testing.T) {
	for _, c := range []struct{ name, text, line string }{
		{"at the end of the file", "a\n\"b", "line 2"},
		{"after a cell of three lines", "a\n\"b\n\nc\",\"d\ne\n", "line 4"},
		{"before a later row's quoted cell", "a\n\"b\nc,\"d\"\n", "line 2"},
	} {
		_, err := readText(strings.NewReader(c.text))
		require.ErrorContains(t, err, "f "+c.line+": a quotation mark opens here", c.name)
	}
}

func TestBrokenRowIsRefusedWithoutReadingTheRestOfTheFile(t *testing.T) {
	for _, c := range []struct{ name, repeated, message string }{
		{"short lines", "b,c\n", "a quotation mark opens here"},
		{"long lines", strings.Repeat("b", 100_000) + "\n", "a quotation mark opens here"},
		{"cells that each close on the next line", "b\n\",\"", "a quotation mark opens here"},
		{"no line end", "b", "the line is longer"},
		{"misplaced marks", strings.Repeat(`b" c,`, maxRepairs) + "\n", "too many misplaced quotation marks"},
	} {
		file := strings.NewReader(`a,"` + strings.Repeat(c.repeated, 8*maxRowBytes/len(c.repeated)))
		_, err := readText(file)
		require.ErrorContains(t, err, c.message, c.name)
		require.Greater(t, file.Len(), 5*maxRowBytes, c.name)
	}
}
