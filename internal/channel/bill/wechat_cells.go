package bill

import (
	"strings"

	"github.com/zhangfang-ledger/zhangfang/internal/base/tabular"
)

// WeChat's bills are not standard CSV. WeChat quotes nothing, and starts every cell with a
// backtick, which tabular.Clean removes. In a trade bill's free text it writes a backslash
// before a quotation mark, and a backslash and a space for a comma. We read no such column,
// so we leave those escapes as they are. A fund-flow bill's 备注 can hold a bare comma.

// rejoinWeChatCells repairs a row that has more cells than the header's width, because it was
// split at a comma in its text. A piece without a backtick belongs to the cell before it.
func rejoinWeChatCells(row *tabular.Row, width int) {
	if len(row.Cells) <= width {
		return
	}
	if !strings.HasPrefix(row.Cells[0], "`") { // someone has taken the backticks out
		return
	}
	joined := row.Cells[:1]
	for _, piece := range row.Cells[1:] {
		if strings.HasPrefix(strings.TrimSpace(piece), "`") {
			joined = append(joined, piece)
		} else if piece != "" {
			joined[len(joined)-1] += "," + piece
		}
	}
	row.Cells = joined
}
