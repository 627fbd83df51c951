package closing

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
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

// Tie compares a part of the ledger with the records that must explain it, at the end of the day.
type Tie struct {
	Name    string    `json:"name" enum:"wallets,holds,leaders,escrow"`
	Ledger  money.Fen `json:"ledger"`
	Records money.Fen `json:"records"`
}

// LeaderTotals are all leaders' together.
type LeaderTotals struct {
	Commissions money.Fen `json:"commissions" doc:"Earned, and not yet paid."`
	Claims      money.Fen `json:"claims" doc:"Debts owed to leaders."`
	Debts       money.Fen `json:"debts" doc:"Debts owed by them."`
}

const (
	leadersLine    = "leaders"
	customersLines = "customers:" // and the type of account
)

// OfCustomers reports whether the line adds up customers' accounts, and not the platform's or leaders'.
func (l TrialLine) OfCustomers() bool { return strings.HasPrefix(l.Name, customersLines) }

// platformAccounts names the platform's accounts, by id.
type platformAccounts map[int64]ledger.Account

func loadPlatformAccounts(ctx context.Context, q db.Querier) (platformAccounts, error) {
	c := platformAccounts{}
	return c, db.Each(ctx, q, func(a ledger.Account) error {
		c[a.ID] = a
		return nil
	}, `SELECT id, number, reference, type, unit FROM accounts WHERE application = ''`)
}

// line says on which line of a trial balance entries belong.
func (c platformAccounts) line(accountID int64, t ledger.Type) TrialLine {
	switch a := c[accountID]; {
	case accountID == 0 && t == ledger.Points:
		return TrialLine{Name: customersLines + string(t), Type: t, Unit: ledger.Point}
	case accountID == 0:
		return TrialLine{Name: customersLines + string(t), Type: t, Unit: ledger.Yuan}
	case strings.HasPrefix(a.Reference, ledger.LeaderPrefix):
		return TrialLine{Name: leadersLine, Type: t, Unit: a.Unit}
	default:
		return TrialLine{Name: a.Reference, Type: t, Unit: a.Unit}
	}
}

// trialBalance is a trial balance being drawn up.
type trialBalance map[string]*TrialLine

func openTrialBalance(before []TrialLine) trialBalance {
	t := trialBalance{}
	for _, line := range before {
		if line.Closing != 0 {
			t[line.Name] = &TrialLine{Name: line.Name, Type: line.Type, Unit: line.Unit, Opening: line.Closing, Closing: line.Closing}
		}
	}
	return t
}

func (t trialBalance) add(line TrialLine, debit, credit money.Fen) {
	if t[line.Name] == nil {
		t[line.Name] = &TrialLine{Name: line.Name, Type: line.Type, Unit: line.Unit}
	}
	sum := t[line.Name]
	sum.Debit, sum.Credit, sum.Closing = sum.Debit+debit, sum.Credit+credit, sum.Closing+credit-debit
}

func (t trialBalance) lines() []TrialLine {
	lines := make([]TrialLine, 0, len(t))
	for _, line := range t {
		lines = append(lines, *line)
	}
	slices.SortFunc(lines, func(a, b TrialLine) int {
		return cmp.Or(cmp.Compare(a.Unit, b.Unit), cmp.Compare(a.Type, b.Type), cmp.Compare(a.Name, b.Name))
	})
	return lines
}

// isBalanced reports whether debits equal credits, and the balances add up to zero, in each unit.
func isBalanced(lines []TrialLine) bool {
	moved, closing := map[ledger.Unit]money.Fen{}, map[ledger.Unit]money.Fen{}
	for _, line := range lines {
		moved[line.Unit] += line.Credit - line.Debit
		closing[line.Unit] += line.Closing
	}
	return !slices.ContainsFunc(lines, func(line TrialLine) bool { return moved[line.Unit] != 0 || closing[line.Unit] != 0 })
}

// Total adds up the lines of a trial balance that are in one unit.
func Total(lines []TrialLine, unit ledger.Unit) TrialLine {
	sum := TrialLine{Unit: unit}
	for _, l := range lines {
		if l.Unit == unit {
			sum.Opening, sum.Debit, sum.Credit, sum.Closing = sum.Opening+l.Opening, sum.Debit+l.Debit, sum.Credit+l.Credit, sum.Closing+l.Closing
		}
	}
	return sum
}

// closingOf adds up the balances, in yuan, of the lines whose names begin so.
func closingOf(lines []TrialLine, prefix string) (sum money.Fen) {
	for _, line := range lines {
		if line.Unit == ledger.Yuan && strings.HasPrefix(line.Name, prefix) {
			sum += line.Closing
		}
	}
	return sum
}

// subledgers are the records' own totals, now. Records keep no past, so a tie at
// the end of a day takes these, less what the ledger has moved since.
type subledgers struct{ Wallets, Frozen, Leaders, Escrow money.Fen }

const (
	inYuan    = `application <> '' AND unit = 'CNY'`
	isLeaders = ` IN (SELECT id FROM leaders)`
	openDebts = `(SELECT COALESCE(SUM(remaining), 0) FROM debts WHERE status = 'open' AND `
)

func loadSubledgers(ctx context.Context, tx *db.Tx) (subledgers, error) {
	return db.One[subledgers](ctx, tx, `SELECT
		(SELECT COALESCE(SUM(available + frozen), 0) FROM accounts WHERE `+inYuan+`) AS wallets,
		(SELECT COALESCE(SUM(frozen), 0) FROM accounts WHERE `+inYuan+`) AS frozen,
		(SELECT COALESCE(SUM(net - paid), 0) FROM commissions WHERE status <> 'pending')
			+ `+openDebts+`creditor_id`+isLeaders+`) - `+openDebts+`debtor_id`+isLeaders+`) AS leaders,
		(SELECT COALESCE(-SUM(held), 0) FROM payouts WHERE held > 0) AS escrow`)
}

// tie completes a day's figures. Now is the trial balance at the moment at which the subledgers were read.
func (f *Figures) tie(ctx context.Context, tx *db.Tx, end time.Time, records subledgers, now []TrialLine) error {
	const (
		holds = `SELECT COALESCE(SUM(%s), 0) FROM holds h JOIN accounts a ON a.id = h.account_id WHERE a.unit = 'CNY' AND (h.status = 'open' OR h.updated_at >= $1)`
		debts = `SELECT COALESCE(SUM(d.amount - (SELECT COALESCE(SUM(amount), 0) FROM debt_steps WHERE debt_id = d.id AND created_at < $1)), 0)
			FROM debts d WHERE d.created_at < $1 AND (d.status = 'open' OR d.updated_at >= $1) AND `
	)
	past, err := db.One[struct{ Held, HeldNow, Claims, Debts money.Fen }](ctx, tx, `SELECT
		(`+fmt.Sprintf(holds, `h.amount - (SELECT COALESCE(SUM(amount), 0) FROM hold_steps WHERE hold_id = h.id AND created_at < $1)`)+` AND h.created_at < $1) AS held,
		(`+fmt.Sprintf(holds, `h.remaining`)+`) AS held_now,
		(`+debts+`d.creditor_id`+isLeaders+`) AS claims, (`+debts+`d.debtor_id`+isLeaders+`) AS debts`, end)
	tie := func(name, prefix string, total money.Fen) Tie {
		then := closingOf(f.TrialBalance, prefix)
		return Tie{name, then, total - (closingOf(now, prefix) - then)}
	}
	leaders := tie("leaders", leadersLine, records.Leaders)
	f.Ties = []Tie{tie("wallets", customersLines, records.Wallets), {"holds", records.Frozen - (past.HeldNow - past.Held), past.Held}, leaders, tie("escrow", ledger.EscrowPrefix, records.Escrow)}
	f.Held, f.Leaders = past.Held, LeaderTotals{leaders.Records - past.Claims + past.Debts, past.Claims, past.Debts}
	f.Balanced = isBalanced(f.TrialBalance) && !slices.ContainsFunc(f.Ties, func(t Tie) bool { return t.Ledger != t.Records })
	return err
}
