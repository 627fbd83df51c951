package alert

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
)

// Lengths in bytes.
const (
	maxContent = 2048 // WeCom refuses a longer text
	maxName    = 120  // of a title, an application or a subject
)

// digest writes one line for each alert, for as many alerts as fit in a message, and returns how many that is.
// The first alert always fits, because it is truncated if necessary.
func digest(title string, alerts []Alert) (text string, count int) {
	text = truncate(sanitize(title), maxName)
	for _, a := range alerts {
		longer := text + "\n" + formatLine(a)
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
func summary(title string, kinds []kindCount) (text string, count int) {
	for _, kind := range kinds {
		count += kind.Count
	}
	text = fmt.Sprintf("%s: %d alerts. Here is the latest of each kind; GET /v1/alerts has all.", truncate(sanitize(title), maxName), count)
	room := (maxContent - len(text)) / len(kinds)
	for _, kind := range kinds {
		text += truncate(fmt.Sprintf("\n%d × %s", kind.Count, formatLine(kind.Alert)), room)
	}
	return text, count
}

func formatLine(a Alert) string {
	about := strings.TrimSpace(truncate(sanitize(a.Application), maxName) + " " + truncate(sanitize(a.Subject), maxName))
	return fmt.Sprintf("[%s] %s %s: %s", sanitize(string(a.Kind)), a.CreatedAt.In(clock.Beijing).Format("01-02 15:04"), about, sanitize(a.Message.String()))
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
