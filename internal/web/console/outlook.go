package console

import (
	"fmt"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate"
	"github.com/zhangfang-ledger/zhangfang/internal/web/earnings"
)

func leaderLead(v *visit, l leaderRow) ([]section, error) {
	o, err := earnings.OfLeader(v.ctx, v.Services, l.Leader)
	if err != nil {
		return nil, fmt.Errorf("work out what is coming to leader %s: %w", l.Number, err)
	}
	return []section{outlookSection(o, words{"On unpaid orders", "待付款订单"})}, nil
}

func promoterLead(v *visit, p rebate.Promoter) ([]section, error) {
	o, err := earnings.OfPromoter(v.ctx, v.Services, p)
	if err != nil {
		return nil, fmt.Errorf("work out what is coming to promoter %s: %w", p.Number, err)
	}
	return []section{outlookSection(o, words{"Estimated, not settled yet", "预估（联盟未结算）"})}, nil
}

// outlookSection says what the person's own page says first, and adds what only staff may read.
func outlookSection(o earnings.Outlook, unearned words) section {
	s := section{answer: outlookAnswer(o), figures: []fact{factOf("To come", "待到账", yuan(o.Coming)), factOf("Received", "已到账", yuan(o.Received))}}
	for _, figure := range []fact{
		factOf("Kept for debts", "已抵扣欠款", yuanOrBlank(o.Netted)),
		factOf("Written off", "已核销", yuanOrBlank(o.WrittenOff)),
		factOf("Taken back beyond earnings", "扣回超出收益", yuanOrBlank(o.Overdrawn)),
		{unearned, yuanOrBlank(o.Unearned)},
		factOf("Owes", "欠款", yuanOrBlank(o.Owes)),
	} {
		if figure.text.en != "" {
			s.figures = append(s.figures, figure)
		}
	}
	if o.Owes > 0 {
		s.note = words{"Their debts of %s come out of their next earnings first.", "其欠款 %s 将从之后的收益中先行抵扣。"}.format(o.Owes.Display())
	}
	parts := slices.Concat(o.Arrivals, o.Waits)
	slices.SortStableFunc(parts, earnings.HeldFirst)
	if slices.ContainsFunc(parts, earnings.Part.Held) {
		s.tone = warningTone
	}
	columns := []column[earnings.Part]{
		col("Expected by", "预计到账", expectedBy),
		col("Amount", "金额", func(p earnings.Part) cell { return yuan(p.Amount) }),
		col("Count", "笔数", func(p earnings.Part) cell { return count(p.Count) }),
		col("Waits for", "等待原因", whyPartWaits),
	}
	if slices.ContainsFunc(parts, func(p earnings.Part) bool { return p.Example.Number != "" }) {
		columns = append(columns, col("Example", "佣金示例", func(p earnings.Part) cell { return number(p.Example.Number) }))
	}
	s.table = tableOf(parts, columns...)
	return s
}

func outlookAnswer(o earnings.Outlook) words {
	if o.Coming == 0 {
		return words{"Nothing is on its way to them.", "目前没有待到账的收益。"}
	}
	answer := words{"%s is to come.", "待到账 %s。"}.format(o.Coming.Display())
	if len(o.Arrivals) > 0 {
		next := o.Arrivals[0]
		answer = answer.join("", words{" %s should arrive by %s.", "其中 %s 预计 %s 或之前到账。"}.format(next.Amount.Display(), clock.Date(next.By)))
	}
	if o.HeldUp() > 0 {
		return answer.join("", words{" %s is held up.", "有 %s 暂缓到账。"}.format(o.HeldUp().Display()))
	}
	if len(o.Arrivals) == 0 {
		return answer.join("", words{" Nobody can know its day yet.", "到账时间待定。"})
	}
	return answer
}

func expectedBy(p earnings.Part) cell {
	switch {
	case !p.By.IsZero():
		return text(clock.Date(p.By))
	case p.Held():
		return badge(warningBadge, "Held up", "暂缓")
	default:
		return badge(neutralBadge, "Not known", "待定")
	}
}

// whyPartWaits gives a hold in staff's own words, with the note or the error of one of its commissions.
func whyPartWaits(p earnings.Part) cell {
	if !p.By.IsZero() || p.Example.Number == "" {
		return because(p.Why())
	}
	why := because(p.Example.WhyWaiting())
	othersMayDiffer := p.Count > 1 && !p.Example.WaitingDetail.IsZero()
	if othersMayDiffer {
		why.text = words{"One of them: ", "其中一笔："}.join("", why.text)
	}
	return why
}
