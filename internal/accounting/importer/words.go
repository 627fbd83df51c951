package importer

import (
	"strings"

	"github.com/zhangfang-ledger/zhangfang/internal/base/tabular"
)

// words are the ways to write each value of a field.
type words[T comparable] struct {
	meanings map[string]T
	hint     string
}

// meaning is a value and its spellings, the first of which messages suggest.
type meaning[T comparable] struct {
	value     T
	spellings string
}

func wordsFor[T comparable](meanings ...meaning[T]) words[T] {
	w, hints := words[T]{meanings: map[string]T{}}, []string{}
	for _, m := range meanings {
		spellings := strings.Fields(m.spellings)
		for _, spelling := range spellings {
			w.meanings[tabular.Fold(spelling)] = m.value
		}
		hints = append(hints, spellings[0])
	}
	w.hint = strings.Join(hints, ", ")
	return w
}

// read returns the value that a cell names, or otherwise if it is blank.
func (w words[T]) read(c *cells, field string, otherwise T) T {
	if !c.given(field) {
		return otherwise
	}
	text := c.Text(c.at(field))
	value, known := w.meanings[text]
	if !known {
		value, known = w.meanings[tabular.Fold(text)]
	}
	if !known {
		c.reject(field, "is none of %s", w.hint)
	}
	return value
}
