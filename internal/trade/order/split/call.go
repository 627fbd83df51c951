package split

import (
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
)

// MayJoinCall reports whether a planned share order can go in one call with the open shares.
//
// A channel that refuses a call does not say which receiver is at fault, and one must not hold up
// the rest. So after such a refusal, or when a share has had to give way, each goes in a call of its own.
func (f Funds) MayJoinCall(planned ShareOrder) bool {
	if planned.Kind != Share || planned.Receiver == nil || planned.DebtID != 0 {
		return false
	}
	return !slices.ContainsFunc(f.ShareOrders, func(o ShareOrder) bool {
		if o.Kind != Share {
			return false
		}
		clashes := o.Status == Processing && clash(*o.Receiver, *planned.Receiver)
		partedThem := o.Reason.Is(GoesAlone) || o.Reason.Is(GivesWay)
		return clashes || o.Status == Cancelled && partedThem
	})
}

// clash reports whether two receivers cannot be in one call. A call names each receiver once, and one app for its people.
func clash(a, b channel.Receiver) bool {
	bothPeople := a.Type == channel.Person && b.Type == channel.Person
	return a.Account == b.Account || bothPeople && a.AppID != b.AppID
}

// WhoseLines says which party had each line that the channel has in a call and our books lack, as happens
// after a restore. A line goes by its account or, since Alipay may show another id, by what a party is owed.
// It reports false if a line fits nobody, or the lines come to more than is held.
func (f Funds) WhoseLines(lines []channel.OtherLine, receiverOf func(Role) *channel.Receiver) ([]Role, bool) {
	candidates := slices.DeleteFunc(f.receivingRoles(), func(role Role) bool { return f.sending(role) > 0 })
	var roles []Role
	var total money.Fen
	for _, line := range lines {
		i := slices.IndexFunc(candidates, func(role Role) bool {
			receiver := receiverOf(role)
			return receiver != nil && receiver.Account == line.Account
		})
		if i < 0 {
			i = slices.IndexFunc(candidates, func(role Role) bool { return f.owed(role) == line.Amount })
		}
		if i < 0 {
			return nil, false
		}
		roles = append(roles, candidates[i])
		candidates = slices.Delete(candidates, i, i+1)
		total += line.Amount
	}
	return roles, total <= f.unpromised()
}
