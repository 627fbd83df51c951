package console

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/report"
)

// column is one thing that is shown of a T.
type column[T any] struct {
	title      words
	cell       func(T) cell
	detailOnly bool // it is on the record's page and in exports, and not in lists
	inLead     bool // the lead of the record's page has it, so the facts below do not
	unsummed   bool // its amounts are balances or limits, and an export gives them no total
}

// col returns a column that is shown everywhere.
func col[T any](en, zh string, cell func(T) cell) column[T] {
	return column[T]{title: words{en, zh}, cell: cell}
}

// detailCol returns a column that is shown on a record's page and in exports, but not in lists.
func detailCol[T any](en, zh string, cell func(T) cell) column[T] {
	return column[T]{title: words{en, zh}, cell: cell, detailOnly: true}
}

func (c column[T]) shownInLead() column[T] {
	c.inLead = true
	return c
}

func (c column[T]) withoutTotal() column[T] {
	c.unsummed = true
	return c
}

// withoutTotals is for records none of whose amounts add up.
func withoutTotals[T any](columns []column[T]) []column[T] {
	for i := range columns {
		columns[i].unsummed = true
	}
	return columns
}

type table struct {
	headings []words
	rows     []row
	totals   []cell
}

type row struct {
	cells []cell
	key   string // set if it can be ticked
}

// tableOf lays records out, without the columns that lists leave out.
func tableOf[T any](records []T, columns ...column[T]) table {
	t := table{rows: make([]row, len(records))}
	for _, c := range columns {
		if c.detailOnly {
			continue
		}
		t.headings = append(t.headings, c.title)
		for i, record := range records {
			t.rows[i].cells = append(t.rows[i].cells, c.cell(record))
		}
	}
	return t
}

func tableWithHeadings(headings ...words) table { return table{headings: headings} }

func (t *table) add(cells ...cell) { t.rows = append(t.rows, row{cells: cells}) }

// lookOf gives a heading the alignment of its column.
func (t table) lookOf(column int) look {
	for _, r := range t.rows {
		if r.cells[column].look == asFigure {
			return asFigure
		}
	}
	return ""
}

// fact is a line of a record's page.
type fact struct {
	label words
	cell
}

func factOf(en, zh string, c cell) fact { return fact{words{en, zh}, c} }

// section is a card on a page. Every part of it is optional.
type section struct {
	title     words
	answer    words // one sentence that answers the page's question, shown large
	tone      tone  // of the answer
	note      words
	figures   []fact // shown large
	facts     []fact
	table     table
	empty     words  // stands in for a table with no rows
	seeAll    string // a link to the whole list
	buttons   []link // what to do next
	image     string // a data URL
	halfWidth bool   // it may stand beside another
}

// tone says whether an answer needs attention. It is a class in the style sheet, and is neutral if empty.
type tone string

const (
	goodTone    tone = "tone-good"
	warningTone tone = "tone-wanting"
	badTone     tone = "tone-bad"
)

// fillNames replaces the numbers of accounts, leaders, promoters and campaigns with their names. It makes one query for all sections.
func (v *visit) fillNames(sections ...section) error {
	var cells []*cell
	var numbers []string
	collect := func(c *cell) {
		mentioned := recordsIn(c.why)
		if c.number != "" {
			mentioned = []string{c.number}
		}
		if len(mentioned) > 0 {
			cells = append(cells, c)
			numbers = append(numbers, mentioned...)
		}
	}
	for _, s := range sections {
		for i := range s.facts {
			collect(&s.facts[i].cell)
		}
		for _, r := range s.table.rows {
			for i := range r.cells {
				collect(&r.cells[i])
			}
		}
	}
	if len(cells) == 0 {
		return nil
	}
	names, err := report.Names(v.ctx, v.DB, numbers)
	if err != nil {
		return fmt.Errorf("look up names: %w", err)
	}
	for _, c := range cells {
		switch {
		case c.number == "":
			c.text = wordedFor(c.why, nil, names)
		case names[c.number] != "":
			c.text = shownName(names[c.number])
			c.look = ""
		}
	}
	return nil
}

// platformName returns the name of a platform account from its reference, such as clearing:wechat. For any other text it is empty.
func platformName(reference string) words {
	kind, which, _ := strings.Cut(reference, ":")
	name, known := platformNames[kind]
	if !known {
		return words{}
	}
	if kind == "customers" || kind == "receivable" || which == "points" {
		return name.join(" · ", wordsOf(which))
	}
	merchantAccount, part, _ := strings.Cut(which, ":")
	return name.join(" · ", plain(merchantAccount)).join(" · ", cmp.Or(clearingParts[part], plain(part)))
}

// clearingParts names the further accounts that a merchant has at WeChat.
var clearingParts = map[string]words{
	"fees":      {"Fee account", "手续费账户"},
	"operation": {"Operation account", "运营账户"},
}
