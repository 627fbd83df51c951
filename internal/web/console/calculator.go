package console

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/risk"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/rule"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/wallet"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
)

// calculation is one of the calculator's forms.
type calculation struct {
	name         string
	title, about words
	fields       []field
	calculate    func(*visit, *form) ([]section, error)
}

func calculations() []calculation {
	past := words{
		"What such a rule alone would have caught in the last 7 days. Nothing is saved.",
		"用最近 7 天的交易单独试算这条规则，不会保存任何内容。",
	}
	return []calculation{{
		name:  "fee",
		title: words{"A fee", "手续费"},
		about: words{"What the rules in force would charge now.", "按当前生效的规则计算。"},
		fields: []field{
			choice("kind", "Kind", "交易类型", ledger.Consume, optionsOf[wallet.QuoteRequest]("Kind")),
			yuanInput("amount", "Amount", "金额", 0),
			recordInput("owner", "Who bears it", "承担方（户主）", ownerRecord).optional(),
			choice("channel", "Channel", "渠道", "", optionsOf[wallet.QuoteRequest]("Channel")).optional(),
		},
		calculate: quoteFee,
	}, {
		name:   "limit",
		title:  words{"A limit", "限额"},
		about:  past,
		fields: limitType.fields(risk.LimitRule{}),
		calculate: func(v *visit, f *form) ([]section, error) {
			return tryRule(v, f, risk.Trial{LimitRule: new(limitType.read(f, rule.Header{}))})
		},
	}, {
		name:   "frequency",
		title:  words{"A frequency rule", "频次"},
		about:  past,
		fields: frequencyType.fields(risk.FrequencyRule{}),
		calculate: func(v *visit, f *form) ([]section, error) {
			return tryRule(v, f, risk.Trial{FrequencyRule: new(frequencyType.read(f, rule.Header{}))})
		},
	}, {
		name:   "risk",
		title:  words{"A risk rule", "风控"},
		about:  past,
		fields: riskType.fields(risk.RiskRule{Name: "trial", Expression: "amount > 10000"}),
		calculate: func(v *visit, f *form) ([]section, error) {
			return tryRule(v, f, risk.Trial{RiskRule: new(riskType.read(f, rule.Header{}))})
		},
	}}
}

var calculatorTitle = words{"Calculator", "试算"}

func calculator() screen {
	return screen{tab: tab{path: "calculator", title: calculatorTitle}, show: showCalculator}
}

// showCalculator shows every form, and first the one that was sent, so that its results are in sight.
func showCalculator(v *visit) error {
	sent := &form{values: maps.Clone(v.query)}
	var forms []queryForm
	for _, t := range calculations() {
		button := submitButton{label: words{"Work it out", "计算"}, name: "try", value: t.name}
		shown := queryForm{title: t.title, about: t.about, path: "/calculator", fields: t.fields, submit: []submitButton{button}}
		if sent.text("try") == t.name {
			shown.fields = sent.filled(t.fields)
			results, err := t.results(v, sent, shown.fields)
			if fault.Internal(err) != nil {
				return fmt.Errorf("work out the %s: %w", t.name, err)
			}
			if err != nil {
				shown.problem = new(v.problemOf(err, t.fields...))
			}
			shown.results = results
			forms = slices.Insert(forms, 0, shown)
			continue
		}
		forms = append(forms, shown)
	}
	return v.show(queryFormsPage(v, calculatorTitle, forms))
}

func (t calculation) results(v *visit, f *form, shown []field) ([]section, error) {
	if err := f.check(t.fields); err != nil {
		return nil, err
	}
	if err := v.resolveRecords(f, shown); err != nil {
		return nil, err
	}
	results, err := t.calculate(v, f)
	if err != nil {
		return nil, err
	}
	if err := v.fillNames(results...); err != nil {
		return nil, err
	}
	return results, nil
}

func quoteFee(v *visit, f *form) ([]section, error) {
	request := wallet.QuoteRequest{
		Kind:    ledger.Kind(f.text("kind")),
		Amount:  f.yuan("amount"),
		Owner:   f.text("owner"),
		Channel: channel.Name(f.text("channel")),
	}
	if f.err != nil {
		return nil, f.err
	}
	q, err := v.Wallets.Quote(v.ctx, v.application, request)
	if err != nil {
		return nil, err
	}
	return []section{{
		figures: []fact{factOf("Fee", "手续费", yuan(q.Fee)), factOf("They get", "实收金额", yuan(q.Net))},
		facts: []fact{factOf("How", "计算过程", cell{
			text: cmp.Or(feeArithmetic(q.FeeBasis), words{"No rule applies.", "没有适用的规则。"}),
			look: asProse,
		})},
	}}, nil
}

func tryRule(v *visit, f *form, t risk.Trial) ([]section, error) {
	if err := validate(f, t); err != nil {
		return nil, err
	}
	r, err := risk.RunTrial(v.ctx, v.DB, v.application, t)
	if err != nil {
		return nil, err
	}
	return []section{{
		figures: []fact{
			factOf("Examined", "试算笔数", count(r.Examined)),
			factOf("Caught", "命中笔数", count(r.Matched)),
			factOf("Their amount", "命中金额", yuan(r.MatchedAmount)),
			factOf("Failed to run", "执行出错", count(r.Errors)),
		},
		table: tableOf(r.Examples[:min(len(r.Examples), sectionSize)],
			col("Time", "时间", func(m risk.TrialMatch) cell { return timestamp(m.CreatedAt) }),
			col("Number", "单号", func(m risk.TrialMatch) cell { return number(m.Number) }),
			col("Kind", "交易类型", func(m risk.TrialMatch) cell { return term(m.Kind) }),
			col("Owner", "户主", func(m risk.TrialMatch) cell { return text(m.Owner) }),
			col("Amount", "金额", func(m risk.TrialMatch) cell { return yuan(m.Amount) }),
		),
	}}, nil
}
