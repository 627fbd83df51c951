package report

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/tabular"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
)

// Presentation fits a report to a person. Without one, it has the API's words and no totals, as programs expect.
// Columns go by the English part of their headings.
type Presentation struct {
	Reword   map[string]func(word string) string // by column
	Total    string                              // labels the row of totals; without it there is none
	Unsummed []string                            // the columns whose sum would mean nothing
}

// apply returns a writer that presents the rows under some headings.
func (p Presentation) apply(w tabular.Writer, headings []tabular.Heading) tabular.Writer {
	names := make([]string, len(headings))
	for i, h := range headings {
		_, names[i], _ = strings.Cut(h.Title, " ")
	}
	if p.Total != "" {
		w = tabular.WithTotals(w, p.Total, func(column int) bool { return !slices.Contains(p.Unsummed, names[column]) })
	}
	if len(p.Reword) == 0 {
		return w
	}
	return rewordingWriter{Writer: w, columns: names, reword: p.Reword}
}

type rewordingWriter struct {
	tabular.Writer
	columns []string
	reword  map[string]func(word string) string
}

func (w rewordingWriter) Row(cells ...tabular.Cell) error {
	for i, cell := range cells {
		if reword, ok := w.reword[w.columns[i]]; ok && cell.Text() != "" {
			cells[i] = text(reword(cell.Text()))
		}
	}
	return w.Writer.Row(cells...)
}

// PlatformReferences returns the references of the platform's own accounts, by number. It leaves out the leaders', which are many.
func PlatformReferences(ctx context.Context, q db.Querier) (map[string]string, error) {
	type row struct{ Number, Reference string }
	references := map[string]string{}
	err := db.Each(ctx, q, func(r row) error {
		references[r.Number] = r.Reference
		return nil
	}, `SELECT number, reference FROM accounts WHERE application = '' AND reference NOT LIKE $1`, ledger.LeaderPrefix+"%")
	if err != nil {
		return nil, fmt.Errorf("load the platform's accounts: %w", err)
	}
	return references, nil
}
