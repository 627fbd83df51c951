package tabular

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
)

// CodeBadFile is the code of every error about a file's content.
const CodeBadFile = "bad_file"

// Errorf returns an error about a file, or about a Place in it.
func Errorf(place, format string, args ...any) *fault.Error {
	return fault.NewEnglish(fault.Invalid, CodeBadFile, "%s", Printable(place+": "+fmt.Sprintf(format, args...)))
}

// Place names a line of a table, as in "bill.csv line 3".
func Place(table string, line int) string { return table + " line " + strconv.Itoa(line) }

// Printable escapes control characters and invisible ones, so that text from a
// file cannot forge a line of a report or send commands to a terminal.
func Printable(text string) string {
	hidden := func(r rune) bool { return !unicode.IsGraphic(r) }
	if !strings.ContainsFunc(text, hidden) {
		return text
	}
	var escaped strings.Builder
	for _, r := range text {
		if hidden(r) {
			escaped.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		} else {
			escaped.WriteRune(r)
		}
	}
	return escaped.String()
}

const maxFaultsShown = 20

// Faults gathers the bad rows of a file, so that they can all be corrected at once.
type Faults struct {
	shown []string
	count int
}

// Add records a fault.
func (f *Faults) Add(err error) {
	f.count++
	if f.count <= maxFaultsShown {
		f.shown = append(f.shown, err.Error())
	}
}

// Err returns one error that lists the first faults and counts the rest, or nil.
func (f *Faults) Err() error {
	if f.count == 0 {
		return nil
	}
	message := strings.Join(f.shown, "\n")
	if more := f.count - len(f.shown); more > 0 {
		message += fmt.Sprintf("\nand %d more", more)
	}
	return fault.NewEnglish(fault.Invalid, CodeBadFile, "%s", message)
}
