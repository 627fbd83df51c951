package console

import (
	"cmp"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/report"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
)

// termsOf reads a column's words as values of one of the API's types.
func termsOf[S ~string](word string) words { return term(S(word)).text }

func ledgerAccountName(reference string) words {
	return cmp.Or(platformName(reference), plain(reference))
}

// wording translates the words in one column of a report.
type wording map[string]func(word string) words

var (
	trialBalanceWording = wording{"name": ledgerAccountName, "type": termsOf[ledger.Type], "unit": termsOf[ledger.Unit]}

	// reportWordings has the reports that the console offers, and whose rows have the API's words.
	reportWordings = map[string]wording{
		"trial-balance": trialBalanceWording,
		"monthly-close": trialBalanceWording,
		"journal": {
			"kind": termsOf[ledger.Kind], "entry": termsOf[ledger.Kind], "channel": termsOf[channel.Name],
			"type": termsOf[ledger.Type], "unit": termsOf[ledger.Unit],
		},
		"fees":   {"kind": termsOf[ledger.Kind], "channel": termsOf[channel.Name]},
		"orders": {"status": termsOf[order.Status], "channel": termsOf[channel.Name]},
		"commissions": {
			"role": termsOf[split.Role], "source": termsOf[order.Source], "status": termsOf[order.CommissionStatus],
			"line status": termsOf[order.LineStatus], "waiting code": termsOf[order.WaitingCode],
		},
	}
)

// presentationOf fits a report to the user's language, and gives it totals.
func (v *visit) presentationOf(name string) (report.Presentation, error) {
	p := report.Presentation{Total: v.localize(totalInYuan), Reword: map[string]func(string) string{}}
	switch name {
	case "vouchers": // accounting software reads it, and would take the totals for an entry
		p.Total = ""
	case "fees": // a payment into a wallet is in a row of the platform's fees, and in one of the channel's
		p.Unsummed = []string{"amount"}
	case "journal":
		references, err := report.PlatformReferences(v.ctx, v.Reporter.DB)
		if err != nil {
			return p, err
		}
		p.Reword["account"] = func(number string) string {
			if references[number] == "" {
				return number
			}
			return v.localize(ledgerAccountName(references[number])) + " (" + number + ")"
		}
	case "statement":
		p.Unsummed = []string{"before", "after"}
	}
	for column, translate := range reportWordings[name] {
		p.Reword[column] = func(word string) string { return cmp.Or(v.localize(translate(word)), word) }
	}
	return p, nil
}
