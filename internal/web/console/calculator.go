package console

import (
	"cmp"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/risk"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/rule"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/wallet"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
)

// trial is one of the calculator's forms.
type trial struct {
	name         string
	title, about words
	fields       []field
	work         func(*visit, *form) ([]section, error)
}

func trials() []trial {
	past := words{"What such a rule alone would have caught in the last 7 days. Nothing is saved.", "用最近 7 天的交易单独试算这条规则，不会保存任何内容。"}
	return []trial{
		{"fee", words{"A fee", "手续费"}, words{"What the rules in force would charge now.", "按当前生效的规则计算。"}, []field{
			choice("kind", "Kind", "交易类型", ledger.Consume, optionsOf[wallet.QuoteRequest]("Kind")), yuanInput("amount", "Amount", "金额", 0),
			input("owner", "Who bears it", "承担方（户主）").optional(), choice("channel", "Channel", "渠道", "", optionsOf[wallet.QuoteRequest]("Channel")).optional(),
		}, quoteFee},
		{"limit", words{"A limit", "限额"}, past, limitType.fields(risk.LimitRule{}), func(v *visit, f *form) ([]section, error) {
			return tryRule(v, f, risk.Trial{LimitRule: new(limitType.read(f, rule.Header{}))})
		}},
		{"frequency", words{"A frequency rule", "频次"}, past, frequencyType.fields(risk.FrequencyRule{}), func(v *visit, f *form) ([]section, error) {
			return tryRule(v, f, risk.Trial{FrequencyRule: new(frequencyType.read(f, rule.Header{}))})
		}},
		{"risk", words{"A risk rule", "风控"}, past, riskType.fields(risk.RiskRule{Name: "trial", Expression: "amount > 10000"}), func(v *visit, f *form) ([]section, error) {
			return tryRule(v, f, risk.Trial{RiskRule: new(riskType.read(f, rule.Header{}))})
		}},
	}
}

func calculator() screen {
	title := words{"Calculator", "试算"}
	return screen{tab: tab{path: "calculator", title: title}, show: func(v *visit) error {
		var tools []tool
		for _, t := range trials() {
			shown := tool{title: t.title, about: t.about, path: "/calculator", fields: t.fields, submit: []submitter{{words{"Work it out", "计算"}, "try", t.name}}}
			if f := (&form{values: v.query}); f.text("try") == t.name {
				err := f.check(t.fields)
				if err == nil {
					shown.results, err = t.work(v, f)
				}
				if err = cmp.Or(err, v.fillNames(shown.results...)); fault.Internal(err) != nil {
					return err
				} else if err != nil {
					shown.results, shown.problem = nil, new(v.problemOf(err))
				}
				shown.fields = f.filled(t.fields)
			}
			tools = append(tools, shown)
		}
		return v.show(toolsPage(v, title, tools))
	}}
}

func quoteFee(v *visit, f *form) ([]section, error) {
	request := wallet.QuoteRequest{Kind: ledger.Kind(f.text("kind")), Amount: f.yuan("amount"), Owner: f.text("owner"), Channel: channel.Name(f.text("channel"))}
	if f.err != nil {
		return nil, f.err
	}
	q, err := v.Wallets.Quote(v.ctx, v.application, request)
	return []section{{
		figures: []fact{factOf("Fee", "手续费", yuan(q.Fee)), factOf("They get", "实收金额", yuan(q.Net))},
		facts:   []fact{factOf("How", "计算过程", cell{text: cmp.Or(feeArithmetic(q.FeeBasis), words{"No rule applies.", "没有适用的规则。"}), look: asProse})},
	}}, err
}

func tryRule(v *visit, f *form, t risk.Trial) ([]section, error) {
	if err := valid(f, t); err != nil {
		return nil, err
	}
	r, err := risk.Try(v.ctx, v.DB, v.application, t)
	return []section{{
		figures: []fact{
			factOf("Examined", "试算笔数", count(r.Examined)), factOf("Caught", "命中笔数", count(r.Matched)),
			factOf("Their amount", "命中金额", yuan(r.MatchedAmount)), factOf("Failed to run", "执行出错", count(r.Errors)),
		},
		table: tableOf(r.Examples[:min(len(r.Examples), sectionSize)],
			col("Time", "时间", func(m risk.TrialMatch) cell { return when(m.CreatedAt) }),
			col("Number", "单号", func(m risk.TrialMatch) cell { return number(m.Number) }),
			col("Kind", "交易类型", func(m risk.TrialMatch) cell { return term(m.Kind) }),
			col("Owner", "户主", func(m risk.TrialMatch) cell { return text(m.Owner) }),
			col("Amount", "金额", func(m risk.TrialMatch) cell { return yuan(m.Amount) }),
		),
	}}, err
}
