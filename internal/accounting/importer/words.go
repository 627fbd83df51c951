package importer

import (
	"strings"

	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/base/tabular"
)

// words are the ways to write each value of a field.
type words[T comparable] struct {
	meanings map[string]T  // by folded spelling
	hint     reason.Reason // one spelling of each value, for messages
}

// meaning is a value and its spellings, the first of which messages suggest.
type meaning[T comparable] struct {
	value     T
	spellings string
}

func wordsFor[T comparable](meanings ...meaning[T]) words[T] {
	w := words[T]{meanings: map[string]T{}}
	var hints []string
	for _, m := range meanings {
		spellings := strings.Fields(m.spellings)
		for _, spelling := range spellings {
			w.meanings[tabular.Fold(spelling)] = m.value
		}
		hints = append(hints, spellings[0])
	}
	w.hint = reason.Each(reason.Text, hints)
	return w
}

// read returns the value that a cell names, or ifBlank.
func (w words[T]) read(c *cells, field string, ifBlank T) T {
	if !c.given(field) {
		return ifBlank
	}
	text := c.Text(c.column(field))
	value, known := w.meanings[text] // most words need no folding
	if !known {
		value, known = w.meanings[tabular.Fold(text)]
	}
	if !known {
		c.reject(field, noneOf.With(w.hint))
	}
	return value
}
