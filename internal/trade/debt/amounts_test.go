package debt

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
)

// All amounts in these tests are fen. A lower id means an older debt.

// amountsByID shows allocations as pairs of debt id and amount, in their order.
func amountsByID(allocations []Allocation) [][2]int64 {
	var pairs [][2]int64
	for _, a := range allocations {
		pairs = append(pairs, [2]int64{a.Debt.ID, int64(a.Amount)})
	}
	return pairs
}

func TestEarningsRepayTheOldestDebtFirst(t *testing.T) {
	older := Debt{ID: 1, Remaining: 300}
	newer := Debt{ID: 2, Remaining: 500}
	for _, c := range []struct {
		name     string
		earnings money.Fen
		debts    []Debt
		want     [][2]int64
	}{
		{"no debts", 630, nil, nil},
		{"no earnings", 0, []Debt{older}, nil},
		{"part of the oldest", 200, []Debt{older, newer}, [][2]int64{{1, 200}}},
		{"exactly the oldest", 300, []Debt{older, newer}, [][2]int64{{1, 300}}},
		{"the oldest and part of the next", 630, []Debt{older, newer}, [][2]int64{{1, 300}, {2, 330}}},
		{"all, and 200 stay with the earner", 1000, []Debt{older, newer}, [][2]int64{{1, 300}, {2, 500}}},
		{"age decides, not the order given", 400, []Debt{newer, older}, [][2]int64{{1, 300}, {2, 100}}},
		{"a reserved part is not collected twice", 400, []Debt{{ID: 1, Remaining: 300, Reserved: 250}, newer}, [][2]int64{{1, 50}, {2, 350}}},
		{"a fully reserved debt holds up no later one", 400, []Debt{{ID: 1, Remaining: 300, Reserved: 300}, newer}, [][2]int64{{2, 400}}},
	} {
		t.Run(c.name, func(t *testing.T) {
			before := slices.Clone(c.debts)
			assert.Equal(t, c.want, amountsByID(Allocate(c.earnings, c.debts)))
			assert.Equal(t, before, c.debts)
		})
	}
}

// A helper earned 1,000 on an order. The share failed, so the supplier owed it. Now a refund asks some of it back.
func TestRefundAsksBackOnlyWhatTheEarnerReceived(t *testing.T) {
	for _, c := range []struct {
		name                               string
		askedBack, stillOpen, writtenOff   money.Fen
		wantOffset, wantWriteOff, wantOwed money.Fen
	}{
		{"never received", 1000, 1000, 0, 1000, 0, 0},
		{"received in full", 1000, 0, 0, 0, 0, 1000},
		{"600 received", 1000, 400, 0, 400, 0, 600},
		{"all written off", 1000, 0, 1000, 0, 1000, 0},
		{"200 received and 300 written off", 1000, 500, 300, 500, 300, 200},
		{"a small refund takes the open debt first", 400, 500, 300, 400, 0, 0},
		{"a larger one reaches the write-off", 600, 500, 300, 500, 100, 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			got := cancelOnOrder(c.askedBack, []Debt{{ID: 1, Remaining: c.stillOpen}}, c.writtenOff)
			var offset money.Fen
			for _, a := range got.offsets {
				offset += a.Amount
			}
			assert.Equal(t, c.wantOffset, offset, "offset")
			assert.Equal(t, c.wantWriteOff, got.writeOff, "written off")
			assert.Equal(t, c.wantOwed, c.askedBack-offset-got.writeOff, "owed back")
		})
	}
}

func TestLastStepDecidesHowADebtEnds(t *testing.T) {
	for _, c := range []struct {
		name          string
		steps         []Step
		wantRemaining money.Fen
		wantStatus    Status
	}{
		{"partly repaid", []Step{{Kind: Repayment, Amount: 100}}, 200, Open},
		{"partly written off", []Step{{Kind: WriteOff, Amount: 299}}, 1, Open},
		{"netted", []Step{{Kind: Netting, Amount: 300}}, 0, Repaid},
		{"set off", []Step{{Kind: Offset, Amount: 300}}, 0, Repaid},
		{"repaid, and the rest written off", []Step{{Kind: Repayment, Amount: 250}, {Kind: WriteOff, Amount: 50}}, 0, WrittenOff},
		{"written off, and the rest repaid", []Step{{Kind: WriteOff, Amount: 250}, {Kind: Repayment, Amount: 50}}, 0, Repaid},
	} {
		t.Run(c.name, func(t *testing.T) {
			d := Debt{Status: Open, Amount: 300, Remaining: 300}
			for _, step := range c.steps {
				d = d.reducedBy(step)
			}
			assert.Equal(t, c.wantRemaining, d.Remaining)
			assert.Equal(t, c.wantStatus, d.Status)
		})
	}
}

func TestRepaymentCannotExceedWhatIsCollectable(t *testing.T) {
	for _, c := range []struct {
		name                        string
		remaining, reserved, amount money.Fen
		wantCode                    string
	}{
		{"all of it", 300, 0, 300, ""},
		{"one fen more", 300, 0, 301, "exceeds_debt"},
		{"all that no channel is paying", 300, 100, 200, ""},
		{"into what a channel is paying", 300, 100, 201, "exceeds_debt"},
		{"a debt that has ended", 0, 0, 1, "exceeds_debt"},
	} {
		t.Run(c.name, func(t *testing.T) {
			d := Debt{Remaining: c.remaining, Reserved: c.reserved}
			assert.Equal(t, c.wantCode, fault.Code(d.checkCollectable(c.amount)))
		})
	}
}

func TestPlatformsSideOfARepaymentOrWriteOff(t *testing.T) {
	promoters := Debt{Accounts: Accounts{CarriedOn: "promoter_debts", WrittenOffTo: "rebate_expense"}}
	for _, c := range []struct {
		name string
		debt Debt
		kind StepKind
		want string
	}{
		{"a leader repays", Debt{}, Repayment, "clearing"},
		{"a leader's debt is written off", Debt{}, WriteOff, "commission_income"},
		{"a promoter repays", promoters, Repayment, "clearing"},
		{"a promoter's debt is written off", promoters, WriteOff, "rebate_expense"},
	} {
		t.Run(c.name, func(t *testing.T) {
			assert.Equal(t, c.want, c.debt.platformAccount(c.kind, "clearing", "commission_income"))
		})
	}
}
