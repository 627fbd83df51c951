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

// digest writes one line for each of as many alerts as fit a message, and says how many did.
// The first always does, cut if need be.
func digest(title string, alerts []Alert) (text string, count int) {
	text = cut(plain(title), maxName)
	for _, a := range alerts {
		longer := text + "\n" + line(a)
		if count > 0 && len(longer) > maxContent {
			break
		}
		text, count = cut(longer, maxContent), count+1
	}
	return text, count
}

// burst is the latest of some alerts of one kind.
type burst struct {
	Alert
	Count int
}

// summary gives each kind an equal part of one message, so that a flood of one hides no other. It says how many alerts there were.
func summary(title string, bursts []burst) (text string, count int) {
	for _, b := range bursts {
		count += b.Count
	}
	text = fmt.Sprintf("%s: %d alerts. Here is the latest of each kind; GET /v1/alerts has all.", cut(plain(title), maxName), count)
	room := (maxContent - len(text)) / len(bursts)
	for _, b := range bursts {
		text += cut(fmt.Sprintf("\n%d × %s", b.Count, line(b.Alert)), room)
	}
	return text, count
}

func line(a Alert) string {
	about := strings.TrimSpace(cut(plain(a.Application), maxName) + " " + cut(plain(a.Subject), maxName))
	return fmt.Sprintf("[%s] %s %s: %s", plain(string(a.Kind)), a.CreatedAt.In(clock.Beijing).Format("01-02 15:04"), about, plain(a.Message))
}

// fullWidth disarms mentions, links and the brackets that begin our lines. WeCom has no way to escape them.
var fullWidth = strings.NewReplacer("<", "＜", ">", "＞", "@", "＠", "[", "［", "]", "］")

// plain makes text safe inside a line. Runs of blanks go too, since they could push words onto a line of their own.
func plain(text string) string {
	const brailleBlank = '\u2800'
	words := strings.FieldsFunc(strings.ToValidUTF8(text, "\uFFFD"), func(r rune) bool {
		return unicode.IsSpace(r) || r == brailleBlank || unicode.In(r, unicode.Cc, unicode.Cf, unicode.Other_Default_Ignorable_Code_Point)
	})
	return fullWidth.Replace(strings.Join(words, " "))
}

// cut shortens text to at most limit bytes, between characters, and marks the place.
func cut(text string, limit int) string {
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
