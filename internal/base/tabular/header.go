package tabular

import (
	"regexp"
	"strings"
	"unicode"

	"golang.org/x/text/width"
)

// Unit is what a column's amounts are counted in.
type Unit string

// The units that a title can name.
const (
	Unstated Unit = ""
	Yuan     Unit = "yuan"
	Fen      Unit = "fen"
)

// Column is a column of a table. The zero Column is one that the table lacks,
// and all its cells are empty.
type Column struct {
	Title    string
	Unit     Unit   // as in 金额（分） or amount_cents; a reader that knows better may set it
	name     string // the folded title, without its unit
	position int    // from 1
}

// Exists reports whether the table has the column.
func (c Column) Exists() bool { return c.position > 0 }

// Index returns the column's place in Row.Cells.
func (c Column) Index() int { return c.position - 1 }

// Is reports whether the column bears one of names.
func (c Column) Is(names ...string) bool { return Header{c}.Has(names...) }

// Header is a row of titles, up to the last that is not empty. Names match
// titles whatever their case, spacing, width of characters and unit.
type Header []Column

// NewHeader reads cells as titles.
func NewHeader(cells []string) Header {
	header := make(Header, filledWidth(cells))
	for i := range header {
		title := Clean(cells[i])
		name, unit := parseTitle(title)
		header[i] = Column{Title: title, Unit: unit, name: name, position: i + 1}
	}
	return header
}

// Has reports whether a column bears one of names.
func (h Header) Has(names ...string) bool { return len(h.find(names)) > 0 }

// find returns every column that bears the first of names that any column bears.
func (h Header) find(names []string) []Column {
	for _, wanted := range names {
		name, unit := parseTitle(wanted)
		if name == "" {
			continue
		}
		var found []Column
		for _, column := range h {
			unitFits := unit == Unstated || unit == column.Unit
			if column.name == name && unitFits {
				found = append(found, column)
			}
		}
		if len(found) > 0 {
			return found
		}
	}
	return nil
}

// unitSuffix matches the unit at the end of a folded title, as in 金额(元), 金额/分 and amountincents.
var unitSuffix = regexp.MustCompile(`(?:[(\[/](?:单位:?)?(?:人民币)?(元|分|¥|yuan|rmb|cny|fen|cents?)[)\]]?|(?:in)?(yuan|rmb|cny|fen|cents?))$`)

// parseTitle splits a title into its folded name and its unit. A title that is only a unit is a name.
func parseTitle(title string) (name string, unit Unit) {
	name = Fold(title)
	match := unitSuffix.FindStringSubmatch(name)
	if match == nil || match[0] == name {
		return name, Unstated
	}
	name = strings.TrimSuffix(name, match[0])
	switch match[1] + match[2] {
	case "分", "fen", "cent", "cents":
		return name, Fen
	default:
		return name, Yuan
	}
}

// Fold drops case, character width, spaces and punctuation from a title or a word,
// so that "Order No." and "order_no" compare equal.
func Fold(word string) string {
	return strings.Map(func(r rune) rune {
		if isPadding(r) || strings.ContainsRune("_-.*", r) {
			return -1
		}
		return unicode.ToLower(r)
	}, width.Fold.String(word))
}
