package importer

import (
	"strings"

	"github.com/zhangfang-ledger/zhangfang/internal/base/tabular"
)

// roundedNumbers watches a column for what Excel does to long numbers, which is to
// keep 15 digits and write zeros for the rest. Any one number may end in zeros
// by chance, so we judge the whole column.
type roundedNumbers struct {
	line   int32 // of the first long number
	zeros  int   // how many digits the long numbers have after their 15th, in all
	intact bool  // a long number has other digits there
}

func (r *roundedNumbers) see(id string, line int) {
	const excelDigits = 15
	if r.intact || len(id) <= excelDigits {
		return
	}
	if strings.Trim(id, "0123456789") != "" {
		return
	}
	if r.line == 0 {
		r.line = int32(line)
	}
	r.zeros += len(id) - excelDigits
	r.intact = tabular.AfterExcel(id) != id
}

// damaged reports whether Excel has rounded the column. If last digits are random,
// four zeros come by chance in only one column in ten thousand.
func (r roundedNumbers) damaged() bool { return !r.intact && r.zeros >= 4 }
