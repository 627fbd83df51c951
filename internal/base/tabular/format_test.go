package tabular

import (
	"bytes"
	"image"
	"image/jpeg"
	"image/png"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
)

func TestAFileThatIsNotTextIsNamedAndNeverQuoted(t *testing.T) {
	var asPNG, asJPEG bytes.Buffer
	picture := image.NewGray(image.Rect(0, 0, 8, 8))
	require.NoError(t, png.Encode(&asPNG, picture))
	require.NoError(t, jpeg.Encode(&asJPEG, picture, nil))
	const advice = ", not a table: use the original CSV or xlsx file"
	for _, c := range []struct{ content, want string }{
		{asPNG.String(), "f is a picture (PNG)" + advice},
		{asJPEG.String(), "f is a picture (JPEG)" + advice},
		{zipped(t, "截图.csv", asPNG.String()), "f > 截图.csv is a picture (PNG)" + advice},
		{"\x7fELF\x02\x01\x01\x00", "f is a binary file" + advice},
		{strings.Repeat("\x01", 2*maxRowBytes), "f is a binary file" + advice},
		{"BM编号,金额\n", `f has "BM编号,金额"`},
		{encoded(t, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), "No.,Sum\n"), `f has "No.,Sum"`},
	} {
		var described reason.Reason
		err := source(c.content).Each(t.Context(), func(table *Table) error {
			_, err := table.FindHeader(func(Header) bool { return false })
			described = table.Describe()
			return err
		})
		require.NoError(t, err, c.want)
		require.Equal(t, c.want, described.String())
	}
}

func TestABadCellIsWordedWithItsLineInChinese(t *testing.T) {
	_, err := readOrders(t.Context(), source(twoOrders+"A3,1.005,\n"))
	require.Equal(t, "f 第 4 行：「金额」列的“1.005”含有不足一分的零头", reason.Of(err).In(reason.Chinese))
}
