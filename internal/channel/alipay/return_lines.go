package alipay

import (
	"cmp"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/internal/wire"
)

// errReturnsPending reports that Alipay has not finished taking a share back.
var errReturnsPending = wire.Unknown("RETURN_PENDING", returnPending.With())

// returnLine is money that went back from a receiver, from whichever query lists it.
type returnLine struct {
	state  channel.State
	amount money.Fen
	ids    []string // the receiver, in each form that the query gives
}

// newReturnLine drops the amount's sign, since no document says which one a return has.
func newReturnLine(state channel.State, amount yuan, ids ...string) returnLine {
	return returnLine{state: state, amount: money.Fen(max(amount, -amount)), ids: ids}
}

// account is the first id that the line has, or "".
func (l returnLine) account() string { return cmp.Or(l.ids...) }

// holder is a receiver with all the shares that they were paid of one payment.
type holder struct {
	channel.Receiver
	shares   int
	returned money.Fen // before this refund
	proRata  money.Fen // this refund's part
}

func holdersOf(shares []channel.PaidShare) []holder {
	var holders []holder
	for _, share := range shares {
		i := slices.IndexFunc(holders, func(h holder) bool { return h.Account == share.Account })
		if i < 0 {
			i = len(holders)
			holders = append(holders, holder{Receiver: share.Receiver})
		}
		holders[i].shares++
		holders[i].returned += share.Returned
		holders[i].proRata += share.ProRata
	}
	return holders
}

// sumByAccount adds up the lines that moved money, for each account that they show.
func sumByAccount(lines []returnLine) ([]returnLine, error) {
	var sums []returnLine
	for _, line := range lines {
		if line.state == channel.Failed {
			continue
		}
		if line.state != channel.Succeeded {
			return nil, errReturnsPending
		}
		i := slices.IndexFunc(sums, func(sum returnLine) bool { return sum.account() != "" && sum.account() == line.account() })
		switch {
		case i >= 0:
			sums[i].amount += line.amount
		case line.amount > 0:
			sums = append(sums, line)
		}
	}
	return sums, nil
}

// attributeReturns says how much the lines took from each holder. Where Alipay shows another kind of id than
// we sent, a line goes to the holder whose expected amount is nearest. A line that fits nobody keeps Alipay's id.
func attributeReturns(lines []returnLine, holders []holder, expected func(holder) money.Fen) ([]channel.ReturnedShare, error) {
	sums, err := sumByAccount(lines)
	if err != nil {
		return nil, err
	}
	var returned []channel.ReturnedShare
	var unnamed []returnLine
	left := slices.Clone(holders)
	take := func(from holder, amount money.Fen) {
		left = slices.DeleteFunc(left, func(h holder) bool { return h.Account == from.Account })
		i := slices.IndexFunc(returned, func(r channel.ReturnedShare) bool { return r.Account == from.Account })
		if i >= 0 {
			returned[i].Amount += amount
			return
		}
		returned = append(returned, channel.ReturnedShare{Account: from.Account, Amount: amount})
	}
	for _, sum := range sums {
		i := slices.IndexFunc(holders, func(h holder) bool { return naming(h.Receiver, sum.ids...) == wire.NamesThem })
		if i < 0 {
			unnamed = append(unnamed, sum)
			continue
		}
		take(holders[i], sum.amount)
	}
	for _, sum := range unnamed {
		possible := slices.DeleteFunc(slices.Clone(left), func(h holder) bool { return naming(h.Receiver, sum.ids...) != wire.CannotTell })
		if len(possible) == 0 {
			returned = append(returned, channel.ReturnedShare{Account: sum.account(), Amount: sum.amount})
			continue
		}
		distance := func(h holder) money.Fen { return max(expected(h)-sum.amount, sum.amount-expected(h)) }
		take(slices.MinFunc(possible, func(a, b holder) int { return cmp.Compare(distance(a), distance(b)) }), sum.amount)
	}
	return returned, nil
}

// attributeNewReturns is attributeReturns for lines that list every return of a payment, and name no refund.
// It gives what has gone back beyond what was known before this refund.
func attributeNewReturns(lines []returnLine, holders []holder) ([]channel.ReturnedShare, error) {
	totals, err := attributeReturns(lines, holders, func(h holder) money.Fen { return h.returned + h.proRata })
	if err != nil {
		return nil, err
	}
	var unknown money.Fen
	for _, total := range totals {
		unknown += total.Amount
	}
	for _, h := range holders {
		unknown -= h.returned
	}
	if unknown <= 0 {
		return nil, nil
	}

	var returned []channel.ReturnedShare
	for _, total := range totals {
		i := slices.IndexFunc(holders, func(h holder) bool { return h.Account == total.Account })
		if i >= 0 {
			total.Amount = holders[i].newPart(total.Amount)
		}
		if total.Amount > 0 {
			returned = append(returned, total)
		}
	}
	return returned, nil
}

// newPart is how much of all that has gone back from a holder went with this refund. Rounding can add a fen
// to each share's part. Any more belongs to a later refund, which we meet again after a backup is restored.
func (h holder) newPart(total money.Fen) money.Fen {
	part := total - h.returned
	if part > h.proRata+money.Fen(h.shares) {
		return h.proRata
	}
	return part
}
