package alert

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
)

// Lengths in bytes.
const (
	maxContent = 2048 // WeCom refuses a longer text
	maxName    = 120  // of a title, an application or a subject
)

// Style is how an installation's alerts are written.
type Style struct {
	Title    string // heads each message
	Language reason.Language
}

// digest writes one line for each alert, for as many alerts as fit in a message, and returns how many that is.
// The first alert always fits, because it is truncated if necessary.
func (s Style) digest(alerts []Alert) (text string, count int) {
	text = truncate(sanitize(s.Title), maxName)
	for _, a := range alerts {
		longer := text + "\n" + s.formatLine(a)
		if count > 0 && len(longer) > maxContent {
			break
		}
		text = truncate(longer, maxContent)
		count++
	}
	return text, count
}

// kindCount is the latest alert of one kind, with the number of waiting alerts of that kind.
type kindCount struct {
	Alert
	Count int
}

// summary gives each kind an equal part of one message, so that a flood of one kind hides no other. It returns how many alerts there were.
func (s Style) summary(kinds []kindCount) (text string, count int) {
	for _, kind := range kinds {
		count += kind.Count
	}
	title := truncate(sanitize(s.Title), maxName)
	text = summaryHeading.With(reason.Text(title), reason.Count(count)).In(s.Language)
	room := (maxContent - len(text)) / len(kinds)
	for _, kind := range kinds {
		text += truncate(fmt.Sprintf("\n%d × %s", kind.Count, s.formatLine(kind.Alert)), room)
	}
	return text, count
}

func (s Style) formatLine(a Alert) string {
	about := strings.TrimSpace(truncate(sanitize(a.Application), maxName) + " " + truncate(sanitize(a.Subject), maxName))
	kind := sanitize(reason.Term(a.Kind).In(s.Language))
	return fmt.Sprintf("[%s] %s %s: %s", kind, a.CreatedAt.In(clock.Beijing).Format("01-02 15:04"), about, sanitize(a.Message.In(s.Language)))
}

// fullWidth replaces the characters that make mentions and links, and the brackets that begin our own lines. WeCom has no way to escape them.
var fullWidth = strings.NewReplacer("<", "＜", ">", "＞", "@", "＠", "[", "［", "]", "］")

// sanitize makes text safe inside a line of a robot's message.
func sanitize(text string) string { return fullWidth.Replace(oneLine(text)) }

// oneLine keeps only characters that can be seen. It also collapses runs of blanks, since they could push words onto a line of their own.
func oneLine(text string) string {
	const brailleBlank = '\u2800'
	words := strings.FieldsFunc(strings.ToValidUTF8(text, "\uFFFD"), func(r rune) bool {
		return unicode.IsSpace(r) || r == brailleBlank || unicode.In(r, unicode.Cc, unicode.Cf, unicode.Other_Default_Ignorable_Code_Point)
	})
	return strings.Join(words, " ")
}

// Excerpt fits text from outside into an alert: one line of at most limit bytes, which both databases can store.
func Excerpt(text string, limit int) string { return truncate(oneLine(text), limit) }

// truncate shortens text to at most limit bytes, between characters, and marks the place.
func truncate(text string, limit int) string {
	const mark = "…"
	if len(text) <= limit {
		return text
	}
	end := max(limit-len(mark), 0)
	for end > 0 && !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end] + mark
}
