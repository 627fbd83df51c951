package console

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/report"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/advance"
)

// timelineLine is a line of a timeline.
type timelineLine struct {
	report.TimelineItem
	title  words
	aside  words // the smaller line under the title
	detail section
}

func showTimeline(v *visit, name string, items []report.TimelineItem) error {
	names, err := v.namesIn(items)
	if err != nil {
		return err
	}
	lines := make([]timelineLine, len(items))
	details := make([]section, len(items))
	for i, item := range items {
		lines[i] = v.timelineLineOf(item, names)
		details[i] = lines[i].detail
	}
	if err := v.fillNames(details...); err != nil {
		return err
	}
	return v.show(timelinePage(v, heading{title: words{"Timeline", "资金轨迹"}, key: name, print: true}, lines))
}

// namesIn looks up the names of the records that the items' details mention.
func (v *visit) namesIn(items []report.TimelineItem) (map[string]string, error) {
	var mentioned []string
	collector := reason.Reader{Name: func(number string) string {
		mentioned = append(mentioned, number)
		return ""
	}}
	for _, item := range items {
		item.Detail.For(collector)
	}
	names, err := report.Names(v.ctx, v.DB, mentioned)
	if err != nil {
		return nil, fmt.Errorf("look up the names in the timeline: %w", err)
	}
	return names, nil
}

func (v *visit) timelineLineOf(item report.TimelineItem, names map[string]string) timelineLine {
	nameOf := func(number string) string { return names[number] }
	line := timelineLine{TimelineItem: item, title: v.eventWords(item.Event)}
	line.aside = words{
		item.Detail.For(reason.Reader{Language: reason.English, Name: nameOf}),
		item.Detail.For(reason.Reader{Language: reason.Chinese, Name: nameOf}),
	}
	switch {
	case item.Entries != nil:
		line.detail.table = journalTable(item.Entries, cmp.Or(item.Unit, ledger.Yuan))
	case item.Routing != nil:
		line.detail.table = routingTable(item.Routing)
	case item.Basis != nil:
		line.aside = line.aside.join(" · ", commissionArithmetic(item.Role, *item.Basis))
	}
	if item.Fee != 0 {
		line.aside = line.aside.join(" · ", words{"Fee %s", "手续费 %s"}.format(item.Fee.Display())).join(" · ", feeArithmetic(item.FeeBasis))
	}
	line.aside = line.aside.join(" · ", actor(item.Actor).text)
	return line
}

// eventWords titles an event by its type of record and its step. If either has no Chinese, the event is one of the audit log's.
func (c *Console) eventWords(event string) words {
	noun, verb, _ := strings.Cut(event, ".")
	record, step := wordsOf(noun), stepWords(verb)
	if noun == "advance" {
		step = term(advance.Status(verb)).text
	}
	if record.zh == "" || step.zh == "" {
		return c.actionWords(event)
	}
	return record.join(" · ", step)
}
