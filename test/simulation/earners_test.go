package simulation

import (
	"net/http"
	"slices"
	"strings"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/debt"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/leader"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
	"github.com/zhangfang-ledger/zhangfang/internal/web/api"
)

var reason = api.Reason{Reason: "投诉"}

// earner is a leader or a promoter. Where their money is at any time depends on which share failed and which
// debt was netted first, so the model predicts only their total: wallet, channels and debts together.
type earner struct {
	number, wallet  string
	writtenOff      fen // debts of theirs that were written off, less their receivables that were
	receivedOutside fen // spent from their wallet, or paid to them outside
}

// modelLeader is a leader who both supplies and helps.
type modelLeader struct {
	earner
	campaign                  *campaign
	inviter                   *modelLeader
	payModes                  []payMode
	subMerchant               string
	accounts                  []string // theirs at the stand-ins
	gross, refunded, adjusted fen
	coupons                   fen // that they bore as a supplier
}

func (w *world) openMarket() {
	keys := w.Sandbox.Credentials()
	for i := range 3 {
		l := must[leader.Leader](w, "/v1/leaders", leader.LeaderRequest{Reference: w.reference(), Name: "团长"})
		t := &modelLeader{
			earner:      earner{number: l.Number, wallet: l.Wallet},
			payModes:    []payMode{{"wechat-partner", channel.QR}, inMiniProgram},
			subMerchant: l.Payout.WeChat.Account,
			accounts:    []string{l.Payout.WeChat.Account, l.Payout.Alipay.Account},
		}
		// The stand-ins have one direct account each, so only one leader can own it.
		switch i {
		case 0:
			t.payModes = append(t.payModes, payMode{"alipay", channel.Page}, payMode{"alipay", channel.QR}, payMode{"alipay", channel.JSAPI})
			t.accounts = append(t.accounts, keys.Alipay.SellerID)
		case 1:
			const openID = "oLeader0AJO_M2pxb1Q9zNjWeS6o"
			t.payModes = append(t.payModes, payMode{"wechat", channel.QR})
			t.accounts = append(t.accounts, keys.WeChat.MerchantID, openID)
			l.Payout.Collects = append(l.Payout.Collects, leader.Collector{MerchantAccount: "wechat"})
			l.Payout.WeChat = &channel.Receiver{Type: channel.Person, Account: openID, Name: "帮卖"}
			send[leader.Leader](w, http.MethodPatch, "/v1/leaders/"+l.Number, leader.LeaderChange{Payout: &l.Payout})
		}
		w.leaders = append(w.leaders, t)
	}
	for _, t := range w.leaders {
		w.openCampaign(t)
	}
}

func (w *world) changeInviter() bool {
	w.invite(pick(w, w.leaders...), pick(w, w.leaders...))
	return true
}

// invite makes one leader another's inviter. If that would make a circle, it takes the other's inviter away.
func (w *world) invite(inviter, invited *modelLeader) {
	number := inviter.number
	invited.inviter = inviter
	for l := inviter; l != nil; l = l.inviter {
		if l == invited {
			number = ""
			invited.inviter = nil
			break
		}
	}
	send[leader.Leader](w, http.MethodPatch, "/v1/leaders/"+invited.number, leader.LeaderChange{Inviter: &number})
}

func (w *world) earners() (all []*earner) {
	for _, t := range w.leaders {
		all = append(all, &t.earner)
	}
	for _, p := range w.promoters {
		all = append(all, &p.earner)
	}
	return all
}

func (w *world) dispute() bool {
	if len(w.disputes) > 1 {
		w.endDisputes()
		return true
	}
	path := "/v1/leaders/" + pick(w, w.leaders...).number
	if o := pickRecent(w, w.orders, always); o != nil && w.chance(2, 3) {
		path = "/v1/orders/" + o.number
	}
	must[numbered](w, path+"/dispute", reason)
	w.disputes = append(w.disputes, path)
	return true
}

func (w *world) endDisputes() {
	for _, path := range w.disputes {
		must[numbered](w, path+"/end-dispute", nil)
	}
	w.disputes = nil
}

func (w *world) adjust() bool {
	who := pick(w, w.leaders...)
	amount := pick[fen](w, 1, -1) * w.between(1, 3000)
	must[order.Commission](w, "/v1/commissions", order.AdjustmentRequest{
		Reference: w.reference(),
		Leader:    who.number,
		Amount:    amount,
		Reason:    "调整",
	})
	who.adjusted += amount
	w.post(w.platformAccount("commission_income"), -amount)
	return true
}

func (w *world) payOutside() bool {
	who := pick(w, w.leaders...)
	lines := get[db.Page[order.Commission]](w, "/v1/commissions?limit=5&status="+pick(w, "settleable", "settled")+"&leader="+who.number).Items
	i := slices.IndexFunc(lines, func(c order.Commission) bool { return c.LineStatus.Open() && c.Net > c.Paid })
	if i < 0 {
		return false
	}
	owed := lines[i].Net - lines[i].Paid
	if w.attempt("/v1/commissions/"+lines[i].Number+"/outside-payout", order.OutsidePayout{Amount: owed, Evidence: "回单"}) {
		who.receivedOutside += owed
		w.post(w.platformAccount("clearing"), owed)
	}
	return true
}

func (w *world) settleDebt() bool {
	open := list[debt.Debt](w, "/v1/debts?status=open")
	if len(open) == 0 {
		return false
	}
	d := pick(w, open...)
	repaid := w.chance(1, 2)
	amount := min(w.amountNear(d.Remaining), d.Remaining)
	route := "/write-offs"
	platform := "commission_income"
	if repaid {
		route, platform = "/repayments", "clearing"
	} else if slices.ContainsFunc(w.promoters, func(p *promoter) bool { return p.number == d.Debtor }) {
		platform = "rebate_expense"
	}
	if !w.attempt("/v1/debts/"+d.Number+route, debt.DebtStepRequest{Reference: w.reference(), Amount: amount, Evidence: "回单"}) {
		return true
	}
	w.bookDebtRelief(d, amount, platform, repaid)
	return true
}

// bookReversedWriteOffs books the write-offs that refunds made.
// It reads them from the service, because the model does not know which debt each refund met.
func (w *world) bookReversedWriteOffs() {
	for _, listed := range list[debt.Debt](w, "/v1/debts") {
		d := get[debt.Debt](w, "/v1/debts/"+listed.Number)
		for _, step := range d.Steps {
			if strings.HasPrefix(step.Evidence.String(), "the debtor never had this money") {
				w.bookDebtRelief(d, step.Amount, "commission_income", false)
			}
		}
	}
}

// bookDebtRelief books part of a debt as repaid outside, or else as written off.
func (w *world) bookDebtRelief(d debt.Debt, amount fen, platform string, repaid bool) {
	earners := w.earners()
	for party, relief := range map[string]fen{d.Debtor: amount, d.Creditor: -amount} {
		i := slices.IndexFunc(earners, func(e *earner) bool { return e.number == party })
		switch {
		case i < 0: // the party is the platform
			w.post(w.platformAccount(platform), relief)
		case repaid:
			earners[i].receivedOutside -= relief
		default:
			earners[i].writtenOff += relief
		}
	}
}

// spendEarnings empties an earner's wallet, so that a later clawback becomes a debt.
func (w *world) spendEarnings() bool {
	who := pick(w, w.earners()...)
	theirs := get[ledger.Account](w, "/v1/accounts/"+who.wallet)
	if theirs.Available == 0 {
		return false
	}
	from := &account{number: who.wallet, owner: theirs.Owner, status: ledger.Active, available: theirs.Available}
	if w.submit(w.planBetween(ledger.Transfer, from, w.anyAccount(), from.available)) {
		who.receivedOutside += theirs.Available
		w.spent = append(w.spent, w.transactions[len(w.transactions)-1])
		w.transactions = w.transactions[:len(w.transactions)-1] // its refund would go to a wallet that the model does not follow
	}
	return true
}
