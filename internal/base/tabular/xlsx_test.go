package tabular

import (
	"archive/zip"
	"bytes"
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
)

// sheetXML is a workbook of one sheet, spelled out as shop systems' own writers do.
func sheetXML(t testing.TB, rows, sharedStrings string) string {
	const relations = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
	const links = `xmlns="http://schemas.openxmlformats.org/package/2006/relationships"`
	const main = `xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"`
	return zipped(t,
		"[Content_Types].xml", `<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types"/>`,
		"_rels/.rels", `<Relationships `+links+`><Relationship Id="r" Type="`+relations+`/officeDocument" Target="xl/workbook.xml"/></Relationships>`,
		"xl/workbook.xml", `<workbook `+main+` xmlns:r="`+relations+`"><sheets><sheet name="s" sheetId="1" r:id="a"/></sheets></workbook>`,
		"xl/_rels/workbook.xml.rels", `<Relationships `+links+`><Relationship Id="a" Type="`+relations+`/worksheet" Target="/xl/worksheets/sheet1.xml"/>`+
			`<Relationship Id="b" Type="`+relations+`/sharedStrings" Target="sharedStrings.xml"/></Relationships>`,
		"xl/sharedStrings.xml", `<sst `+main+`>`+sharedStrings+`</sst>`,
		"xl/worksheets/sheet1.xml", `<worksheet `+main+`><sheetData>`+rows+`</sheetData></worksheet>`)
}

func inline(text string) string { return `<c t="inlineStr"><is><t>` + text + `</t></is></c>` }

var headerXML = `<row>` + inline("订单号") + inline("金额") + inline("备注") + inline("留言") + `</row>`

// hundredOrders has a cell that nobody reads in each row. That of row 10 is given.
func hundredOrders(tenth string) string {
	rows := headerXML
	for line := 2; line <= 101; line++ {
		unread := inline("好")
		if line == 10 {
			unread = tenth
		}
		rows += fmt.Sprintf(`<row r="%d">%s<c><v>1</v></c><c/>%s</row>`, line, inline(fmt.Sprint("A", line)), unread)
	}
	return rows
}

func TestDamagedSheetIsRefusedWithItsRow(t *testing.T) {
	rows, err := readOrders(t.Context(), source(sheetXML(t, hundredOrders(inline("A &amp; B")), "")))
	require.NoError(t, err)
	require.Len(t, rows, 100)

	const shared = `<c t="s"><v>1</v></c>`
	for name, c := range map[string]struct{ cell, sharedStrings string }{
		"a control character":        {cell: inline("a\x08")},
		"a bare ampersand":           {cell: inline("A & B")},
		"a bare bracket":             {cell: inline("1<2")},
		"half a character":           {cell: inline("\xe5\xbc")},
		"an unclosed cell":           {cell: `<c>`},
		"a cell without a place":     {cell: `<c r="10"><v>1</v></c>`},
		"two cells in one place":     {cell: `<c r="B10"><v>2</v></c>`},
		"a string that is missing":   {shared, `<si><t>a</t></si>`},
		"a string that is damaged":   {shared, "<si><t>a</t></si><si><t>A & B</t></si>"},
		"an endless cell":            {cell: inline(strings.Repeat("x", 8<<20))},
		"endless nesting":            {cell: strings.Repeat("<a>", 1000) + strings.Repeat("</a>", 1000)},
		"one long string many times": {strings.Repeat(shared, 100), "<si/><si><t>" + strings.Repeat("x", 30_000) + "</t></si>"},
	} {
		t.Run(name, func(t *testing.T) {
			if testing.Short() && len(c.cell) > maxItemXML {
				t.Skip("reads a large file")
			}
			rows, err := readOrders(t.Context(), source(sheetXML(t, hundredOrders(c.cell), c.sharedStrings)))
			require.ErrorContains(t, err, "f > s line 10: ", "%d rows were read", len(rows))
			require.Equal(t, CodeBadFile, fault.Code(err))
		})
	}
}

func TestEveryKindOfCellIsRead(t *testing.T) {
	rows, err := readOrders(t.Context(), source(sheetXML(t, headerXML+`
		<row><c t="s"><v>0</v></c><c t="n"><f>1+1</f><v>2</v></c><c t="s"><v> 1 </v></c></row>
		<row r="7"><c r="C7" t="str"><v>a_x000A_b_x005F_x0041_</v></c><c r="A7" t="inlineStr"><is><r><t>B</t></r><r><t>2</t></r></is></c><c><v>0.5</v></c></row>
		<row>`+inline("<![CDATA[C&3]]>")+`<c><v>3</v></c><c t="s"/><c r="XFD8" s="1"/></row>`,
		`<si><t>A1</t></si><si><r><rPr><b/></rPr><t>绿</t></r> <r><t>茶</t></r><rPh><t>lǜ chá</t></rPh></si><si><t>unused & damaged</t></si>`)))
	require.NoError(t, err)
	require.Equal(t, []string{"2 A1 200 绿茶", "7 B2 50 a\nb_x0041_", "8 C&3 300 "}, rows)
}

func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestSharedStringsWaitOnDisk(t *testing.T) {
	if testing.Short() {
		t.Skip("reads a large file")
	}
	temporary := t.TempDir()
	t.Setenv("TMPDIR", temporary)
	const count = 600_000
	var shared strings.Builder
	for i := range count {
		fmt.Fprintf(&shared, "<si><t>%09d</t></si>", i)
	}
	var rows strings.Builder
	var want []string
	for i := 0; i < count; i += 7 {
		fmt.Fprintf(&rows, `<row><c t="s"><v>%d</v></c></row>`, i)
		want = append(want, fmt.Sprintf("%09d", i))
	}
	file := source(sheetXML(t, headerXML+rows.String(), shared.String()))

	before := liveHeap()
	require.NoError(t, file.Each(t.Context(), func(table *Table) error {
		_, err := table.FindHeader(func(Header) bool { return true })
		require.NoError(t, err)
		read := 0
		for row := range table.Rows() {
			require.Equal(t, want[read], row.First())
			read++
		}
		require.Len(t, want, read)
		require.Less(t, liveHeap()-before, int64(16<<20))
		return table.Err()
	}))
	left, err := os.ReadDir(temporary)
	require.NoError(t, err)
	require.Empty(t, left)
}

func TestZipWithAnEndlessDirectoryIsRefused(t *testing.T) {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for range 100_000 {
		_, err := archive.CreateRaw(&zip.FileHeader{Name: "folder/"})
		require.NoError(t, err)
	}
	require.NoError(t, archive.Close())
	_, err := readOrders(t.Context(), source(packed.String()))
	require.ErrorContains(t, err, "too many files")
}
