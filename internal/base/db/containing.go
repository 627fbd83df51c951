package db

import (
	"strings"
	"unicode"

	"golang.org/x/text/width"
)

// Containing adds the condition that a column holds the words of a text, in their order. An empty text means "any".
// It ignores the case of ASCII letters, and the spaces and punctuation between words, which people type in many ways.
func (f Filter) Containing(q Querier, column, text string) Filter {
	if text == "" {
		return f
	}
	plain := likePattern(width.Fold.String(text))
	if plain == "" {
		return f.And(column+" = ?", text)
	}
	// SQLite's LIKE ignores case by itself. In the collation "C", PostgreSQL lowers several times faster.
	if q.session().dialect == Postgres {
		column = "LOWER(" + column + ` COLLATE "C")`
	}
	asTyped := likePattern(text)
	if asTyped == plain {
		return f.And(column+" LIKE ?", plain)
	}
	return f.And("("+column+" LIKE ? OR "+column+" LIKE ?)", plain, asTyped)
}

// likePattern needs no escaping: LIKE's own characters are punctuation, so none of them stays.
func likePattern(text string) string {
	words := strings.FieldsFunc(text, func(r rune) bool {
		return !unicode.IsGraphic(r) || unicode.IsSpace(r) || unicode.IsPunct(r) || r == '`'
	})
	if len(words) == 0 {
		return ""
	}
	return strings.Map(lowerASCII, "%"+strings.Join(words, "%")+"%")
}

func lowerASCII(r rune) rune {
	if r > unicode.MaxASCII {
		return r
	}
	return unicode.ToLower(r)
}

// Where returns the filter as a WHERE clause with its arguments, for a query that is no [Listing].
func (f Filter) Where() (clause string, args []any) { return f.where(), f.args }
