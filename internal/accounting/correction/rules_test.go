package correction

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/recon"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
)

func TestEffectOfACorrection(t *testing.T) {
	billed := func(gap money.Fen, applied ...Proposal) target {
		return target{Discrepancy: discrepancy.Discrepancy{Gap: gap, Clearing: "clearing", DedupKey: "bill"}, applied: applied}
	}
	posted := func(kind ledger.Kind, applied ...Proposal) target {
		return target{posting: ledger.Transaction{Kind: kind, Amount: 500}, applied: applied}
	}
	adjust := func(amount money.Fen) Proposal { return Proposal{Adjust, amount, "wallet"} }
	for name, c := range map[string]struct {
		of       target
		proposal Proposal
		cleared  money.Fen
		want     Effect
	}{
		"the gap":                         {billed(-200), Proposal{Book, -200, ""}, -200, Effect{-200, 0, 0}},
		"the wrong sign":                  {billed(-200), Proposal{Book, 200, ""}, 200, Effect{-200, -400, 0}},
		"a part":                          {billed(200), Proposal{Book, 50, "wallet"}, 50, Effect{200, 150, 0}},
		"too much":                        {billed(200), Proposal{Book, 2000, "wallet"}, 2000, Effect{200, -1800, 0}},
		"an advance out of suspense":      {billed(200), adjust(200), 0, Effect{200, 200, -200}},
		"the gap, after an advance":       {billed(200, adjust(200)), Proposal{Book, 200, ""}, 200, Effect{200, 0, 0}},
		"to the wallet, after an advance": {billed(200, adjust(200)), Proposal{Book, 200, "wallet"}, 200, Effect{200, 0, -200}},
		"a reversal before any bill":      {posted(ledger.Withdrawal), Proposal{Action: Reverse}, 500, Effect{}},
		"part of a surplus":               {posted(ledger.Surplus), adjust(100), 0, Effect{SuspenseAfter: 400}},
		"a shortfall, the wrong way":      {posted(ledger.Shortfall), adjust(500), 0, Effect{SuspenseAfter: -1000}},
		"the rest of a shortfall":         {posted(ledger.Shortfall, adjust(-100)), adjust(-400), 0, Effect{}},
	} {
		assert.Equal(t, c.want, c.of.effectOf(c.proposal, c.cleared), name)
	}
}

func TestOnlyAnAnswerAgainstTheRecordAllowsACorrection(t *testing.T) {
	for name, c := range map[string]struct {
		record     discrepancy.RecordType
		answer     payment.ChannelAnswer
		onlyAmount bool
		refusal    string
	}{
		"silence":                     {discrepancy.Payment, payment.ChannelAnswer{Err: errors.New("timed out")}, false, "channel_unavailable"},
		"no such payment":             {discrepancy.Payment, payment.ChannelAnswer{}, false, ""},
		"unpaid":                      {discrepancy.Payment, payment.ChannelAnswer{State: channel.Pending}, false, ""},
		"closed":                      {discrepancy.Payment, payment.ChannelAnswer{State: channel.Closed}, false, ""},
		"paid":                        {discrepancy.Payment, payment.ChannelAnswer{State: channel.Succeeded, Amount: 100}, false, "channel_confirmed"},
		"paid less":                   {discrepancy.Payment, payment.ChannelAnswer{State: channel.Succeeded, Amount: 90}, false, "channel_confirmed"},
		"paid less, as the bill says": {discrepancy.Payment, payment.ChannelAnswer{State: channel.Succeeded, Amount: 90}, true, ""},
		"paid as it was booked":       {discrepancy.Payment, payment.ChannelAnswer{State: channel.Succeeded, Amount: 100}, true, "channel_confirmed"},
		"a transfer on its way":       {discrepancy.Withdrawal, payment.ChannelAnswer{State: channel.Pending}, false, "query_first"},
		"a transfer that bounced":     {discrepancy.Withdrawal, payment.ChannelAnswer{State: channel.Failed}, false, ""},
	} {
		record := recon.Record{Amount: 100}
		record.Type = c.record
		assert.Equal(t, c.refusal, fault.Code(checkChannelAnswer(c.answer, record, c.onlyAmount)), name)
	}
}

func TestWhichAccountsACorrectionMayChange(t *testing.T) {
	for name, c := range map[string]struct {
		account ledger.Account
		want    bool
	}{
		"a wallet":            {ledger.Account{Application: "shop", Type: ledger.Balance, Unit: ledger.Yuan}, true},
		"points":              {ledger.Account{Application: "shop", Type: ledger.Points, Unit: ledger.Point}, false},
		"an expense":          {ledger.Account{Reference: "channel_fees", Type: ledger.Expense, Unit: ledger.Yuan}, true},
		"the bank":            {ledger.Account{Reference: "bank:wechat", Type: ledger.Clearing, Unit: ledger.Yuan}, true},
		"a channel's balance": {ledger.Account{Reference: "clearing:wechat", Type: ledger.Clearing, Unit: ledger.Yuan}, false},
		"escrow":              {ledger.Account{Reference: "escrow:wechat", Type: ledger.Clearing, Unit: ledger.Yuan}, false},
		"no such account":     {ledger.Account{}, false},
	} {
		assert.Equal(t, c.want, isCorrectable(c.account), name)
	}
}
