package billcheck

import (
	"cmp"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
)

// phrase is an entry of the catalogue as a format in each language. A report may word
// a million differences, and to build a reason for each would take longer than to find them.
type phrase struct{ english, chinese string }

func newPhrase(e reason.Entry) phrase {
	const maxValues = 4
	slots := make([]reason.Reason, maxValues)
	for i := range slots {
		slots[i] = reason.Text(fmt.Sprintf("%%[%d]v", i+1))
	}
	format := e.With(slots...)
	return phrase{format.In(reason.English), format.In(reason.Chinese)}
}

// in words the phrase. It takes its values in the order in which the English first has them.
func (p phrase) in(l reason.Language, values ...any) string {
	if l == reason.Chinese {
		return fmt.Sprintf(p.chinese, values...)
	}
	return fmt.Sprintf(p.english, values...)
}

// term words a kind or a status, as reason.Term does.
func term[S ~string](l reason.Language, word S) string {
	if l == reason.Chinese {
		return cmp.Or(reason.ChineseTerm(string(word)), string(word))
	}
	return string(word)
}

func wordAll(notes []reason.Reason, l reason.Language) []string {
	worded := make([]string, len(notes))
	for i, note := range notes {
		worded[i] = note.In(l)
	}
	return worded
}
