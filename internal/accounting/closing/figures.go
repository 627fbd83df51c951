package closing

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
)

// Figures are the part of a statement that is sealed.
type Figures struct {
	Transactions int64        `json:"transactions"`
	Entries      int64        `json:"entries"`
	Balanced     bool         `json:"balanced" doc:"Debits equal credits, the balances add up to zero, and every tie holds."`
	TrialBalance []TrialLine  `json:"trial_balance"`
	Ties         []Tie        `json:"ties"`
	Held         money.Fen    `json:"held" doc:"The part of customers' money that holds kept frozen."`
	Leaders      LeaderTotals `json:"leaders" doc:"What their accounts are made of: commissions plus claims, less debts."`
}

// TrialLine is an account in a trial balance (试算平衡表). A credit balance is positive.
type TrialLine struct {
	Name    string      `json:"name" doc:"A platform account's reference; leaders; or customers:TYPE." example:"clearing:wechat"`
	Type    ledger.Type `json:"type" example:"clearing"`
	Unit    ledger.Unit `json:"unit" example:"CNY"`
	Opening money.Fen   `json:"opening"`
	Debit   money.Fen   `json:"debit"`
	Credit  money.Fen   `json:"credit"`
	Closing money.Fen   `json:"closing"`
}

// Tie (总分核对) compares a part of the ledger with the records that must explain it, at the end of the day.
type Tie struct {
	Name    string    `json:"name" enum:"wallets,holds,leaders,escrow"`
	Ledger  money.Fen `json:"ledger"`
	Records money.Fen `json:"records"`
}

// LeaderTotals add up the accounts of all leaders.
type LeaderTotals struct {
	Commissions money.Fen `json:"commissions" doc:"Earned, and not yet paid."`
	Receivables money.Fen `json:"claims" doc:"Debts owed to leaders."`
	Debts       money.Fen `json:"debts" doc:"Debts owed by them."`
}

// subledgers (明细账) are the records' own totals at the time of reading. Records keep no history,
// so a tie at the end of a day takes these totals, less what the ledger has moved since.
type subledgers struct{ Wallets, Frozen, Leaders, Escrow money.Fen }

const (
	inYuan    = `application <> '' AND unit = 'CNY'`
	isLeaders = ` IN (SELECT id FROM leaders)`
	openDebts = `(SELECT COALESCE(SUM(remaining), 0) FROM debts WHERE status = 'open' AND `
)

func loadSubledgers(ctx context.Context, tx *db.Tx) (subledgers, error) {
	totals, err := db.One[subledgers](ctx, tx, `SELECT
		(SELECT COALESCE(SUM(available + frozen), 0) FROM accounts WHERE `+inYuan+`) AS wallets,
		(SELECT COALESCE(SUM(frozen), 0) FROM accounts WHERE `+inYuan+`) AS frozen,
		(SELECT COALESCE(SUM(net - paid), 0) FROM commissions WHERE status <> 'pending')
			+ `+openDebts+`creditor_id`+isLeaders+`) - `+openDebts+`debtor_id`+isLeaders+`) AS leaders,
		(SELECT COALESCE(-SUM(held), 0) FROM payouts WHERE held > 0) AS escrow`)
	if err != nil {
		return totals, fmt.Errorf("add up the subledgers: %w", err)
	}
	return totals, nil
}

// dayEndTotals are the totals that can be worked out for the end of a past day, since holds and debts keep their steps.
type dayEndTotals struct {
	Held        money.Fen
	HeldNow     money.Fen
	Receivables money.Fen // owed to leaders
	Debts       money.Fen // owed by leaders
}

func loadDayEndTotals(ctx context.Context, tx *db.Tx, end time.Time) (dayEndTotals, error) {
	const (
		fromHolds = ` FROM holds h JOIN accounts a ON a.id = h.account_id WHERE a.unit = 'CNY' AND (h.status = 'open' OR h.updated_at >= $1)`
		heldAtEnd = `h.amount - (SELECT COALESCE(SUM(amount), 0) FROM hold_steps WHERE hold_id = h.id AND created_at < $1)`
		debts     = `SELECT COALESCE(SUM(d.amount - (SELECT COALESCE(SUM(amount), 0) FROM debt_steps WHERE debt_id = d.id AND created_at < $1)), 0)
			FROM debts d WHERE d.created_at < $1 AND (d.status = 'open' OR d.updated_at >= $1) AND `
	)
	totals, err := db.One[dayEndTotals](ctx, tx, `SELECT
		(SELECT COALESCE(SUM(`+heldAtEnd+`), 0)`+fromHolds+` AND h.created_at < $1) AS held,
		(SELECT COALESCE(SUM(h.remaining), 0)`+fromHolds+`) AS held_now,
		(`+debts+`d.creditor_id`+isLeaders+`) AS receivables,
		(`+debts+`d.debtor_id`+isLeaders+`) AS debts`, end)
	if err != nil {
		return totals, fmt.Errorf("add up the holds and debts: %w", err)
	}
	return totals, nil
}

// tieOut completes a day's figures, which have their trial balance. Now is the trial balance at the time when records was read.
func (f *Figures) tieOut(records subledgers, now []TrialLine, dayEnd dayEndTotals) {
	tie := func(name, prefix string, recordsNow money.Fen) Tie {
		atDayEnd := closingOf(f.TrialBalance, prefix)
		movedSince := closingOf(now, prefix) - atDayEnd
		return Tie{Name: name, Ledger: atDayEnd, Records: recordsNow - movedSince}
	}
	leaders := tie("leaders", leadersLine, records.Leaders)
	frozenSince := dayEnd.HeldNow - dayEnd.Held
	f.Ties = []Tie{
		tie("wallets", customersLines, records.Wallets),
		{Name: "holds", Ledger: records.Frozen - frozenSince, Records: dayEnd.Held},
		leaders,
		tie("escrow", ledger.EscrowPrefix, records.Escrow),
	}
	f.Held = dayEnd.Held
	f.Leaders = LeaderTotals{
		Commissions: leaders.Records - dayEnd.Receivables + dayEnd.Debts,
		Receivables: dayEnd.Receivables,
		Debts:       dayEnd.Debts,
	}
	tiesHold := !slices.ContainsFunc(f.Ties, func(t Tie) bool { return t.Ledger != t.Records })
	f.Balanced = isBalanced(f.TrialBalance) && tiesHold
}
