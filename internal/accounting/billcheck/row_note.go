package billcheck

import "github.com/zhangfang-ledger/zhangfang/internal/base/reason"

// rowNote is a note that many rows can call for. It keeps the wording for the first row, and counts the rest.
type rowNote struct {
	count int
	first reason.Reason
}

// add counts a row. It takes a function, so that only the first row pays for formatting.
func (n *rowNote) add(note func() reason.Reason) {
	n.count++
	if n.count == 1 {
		n.first = note()
	}
}

func (n *rowNote) notes() []reason.Reason {
	switch n.count {
	case 0:
		return nil
	case 1:
		return []reason.Reason{n.first}
	default:
		return []reason.Reason{moreLikeIt.With(n.first, reason.Count(n.count-1))}
	}
}
