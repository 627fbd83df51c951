package earnings

import "slices"

// overview is the first tab. The label names the money that is not earned yet.
func (v *visit) overview(o Outlook, unearnedLabel, unearnedNote string) content {
	c := content{headline: v.headlineOf(o)}
	var heldUp, undated, dated []entry
	for _, p := range o.Waits {
		e := entry{title: chinese(p.Why()), amount: p.Amount.Display(), details: []string{times(p.Count)}}
		if p.Held() {
			heldUp = append(heldUp, e)
		} else {
			undated = append(undated, e)
		}
	}
	for _, p := range o.Arrivals {
		dated = append(dated, entry{title: v.day(p.By), amount: p.Amount.Display(), details: []string{times(p.Count) + " · " + chinese(p.Why())}})
	}
	for _, section := range []card{
		{title: "暂缓到账", entries: heldUp},
		{title: "预计到账", entries: dated, note: "预计在所列日期或之前到账。发生退款时，金额会相应减少。"},
		{title: "到账时间待定", entries: undated},
	} {
		if len(section.entries) > 0 {
			c.cards = append(c.cards, section)
		}
	}
	if o.Unearned > 0 {
		c.cards = append(c.cards, card{entries: []entry{{title: unearnedLabel, amount: o.Unearned.Display(), details: []string{unearnedNote}}}})
	}
	c.cards = append(c.cards, totalEarned(o))
	return c
}

// totalEarned adds up to the net earnings of all the months.
func totalEarned(o Outlook) card {
	received := []sum{{label: "已到账", amount: o.Received}}
	rest := withoutZeros(
		sum{label: "已抵扣欠款", amount: o.Netted},
		sum{label: "待到账", amount: o.Coming},
		sum{label: "已核销，不再补付", amount: o.WrittenOff},
		sum{label: "扣回超出收益，记为欠款", amount: -o.Overdrawn},
		sum{label: "合计", amount: o.Received + o.Netted + o.Coming + o.WrittenOff - o.Overdrawn, total: true},
	)
	total := card{title: "累计收益", aside: "已扣除退款", sums: slices.Concat(received, rest)}
	if o.Fronted > 0 {
		total.note = "退款时你的账户垫付了其他团长的佣金 " + o.Fronted.Display() + "，已从已到账中减去，对方退回前计入待到账。"
	}
	return total
}

func (v *visit) headlineOf(o Outlook) *headline {
	h := &headline{label: "待到账", amount: o.Coming.Display()}
	switch {
	case o.Coming == 0:
		h.notes = append(h.notes, "目前没有待到账的收益")
	case len(o.Arrivals) > 0:
		next := o.Arrivals[0]
		h.notes = append(h.notes, "下一次预计 "+v.day(next.By)+"或之前到账 "+next.Amount.Display())
	case o.HeldUp() < o.Coming:
		h.notes = append(h.notes, "到账时间待定，原因见下方")
	}
	if o.HeldUp() > 0 {
		h.notes = append(h.notes, "有 "+o.HeldUp().Display()+" 暂缓到账，原因见下方")
	}
	if o.Owes > 0 {
		h.notes = append(h.notes, "你有 "+o.Owes.Display()+" 欠款，将从之后的收益中先行抵扣")
	}
	return h
}
