package console

import (
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
)

// banner tells what came of an action, at the top of a page.
type banner struct {
	look    string // a class in the style sheet
	heading words
	lines   []bannerLine
}

type bannerLine struct {
	record cell // empty if the action had only one record
	text   words
}

// outcomeStyle is how one kind of outcome is shown.
type outcomeStyle struct {
	kind    user.Outcome
	look    string
	name    words
	counted words // takes a number of records
}

// outcomeStyles are in the order in which a banner counts them.
var outcomeStyles = []outcomeStyle{
	{user.Succeeded, "good", words{"done", "已完成"}, words{"%d done", "已完成 %d 条"}},
	{user.Waiting, "busy", words{"waiting", "等待结果"}, words{"%d waiting", "等待结果 %d 条"}},
	{user.Refused, "bad", words{"refused", "未成功"}, words{"%d refused", "未成功 %d 条"}},
	{user.AlreadyDone, "neutral", words{"already dealt with", "此前已被处理"}, words{"%d already dealt with", "此前已被处理 %d 条"}},
	{user.Changed, "wanting", words{"not done, because the record has changed", "记录已变化，未执行"}, words{"%d changed meanwhile", "因记录变化未执行 %d 条"}},
}

func styleOf(kind user.Outcome) outcomeStyle {
	i := slices.IndexFunc(outcomeStyles, func(s outcomeStyle) bool { return s.kind == kind })
	if i < 0 {
		return outcomeStyle{kind: kind, look: "neutral", name: plain(string(kind))}
	}
	return outcomeStyles[i]
}

// bannerOf words the results of an action on one record or more.
func bannerOf(action words, results []user.Result) banner {
	if len(results) > 1 {
		return bulkBanner(action, results)
	}
	style := styleOf(results[0].Outcome)
	b := banner{look: style.look, heading: action.colon(style.name)}
	if said := explanationOf(results[0]); said.en != "" {
		b.lines = []bannerLine{{text: said}}
	}
	return b
}

// bulkBanner counts each kind of outcome, and names the records that did not simply succeed.
func bulkBanner(action words, results []user.Result) banner {
	var b banner
	var counts words
	for _, style := range outcomeStyles {
		ofKind := slices.DeleteFunc(slices.Clone(results), func(r user.Result) bool { return r.Outcome != style.kind })
		if len(ofKind) == 0 {
			continue
		}
		counts = counts.joinedBy(words{", ", "，"}, style.counted.format(len(ofKind)))
		b.look = "wanting"
		if len(ofKind) == len(results) {
			b.look = style.look
		}
		if style.kind != user.Succeeded {
			for _, r := range ofKind {
				b.lines = append(b.lines, bannerLine{record: numberOrText(r.Record), text: style.name.colon(explanationOf(r))})
			}
		}
	}
	b.heading = action.colon(counts.joinedBy(words{", ", "，"}, words{"of %d", "共 %d 条"}.format(len(results))))
	return b
}

func explanationOf(r user.Result) words {
	why := worded(reason.FromStored(r.Why))
	note := storedWords(r.Note)
	if why.en == "" || note.en == "" {
		return note.join("", why)
	}
	return note.joinedBy(words{" Reason: ", "原因："}, why)
}

// joinedBy is join for a separator that differs between the languages.
func (w words) joinedBy(separator, next words) words {
	if w.en == "" || next.en == "" {
		return w.join("", next)
	}
	return w.join("", separator).join("", next)
}

func (w words) colon(next words) words { return w.joinedBy(words{": ", "："}, next) }

// then joins two sentences.
func (w words) then(next words) words { return w.joinedBy(words{" ", ""}, next) }
