package leader

import (
	"context"
	"reflect"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
)

var payoutUnchanged = reason.Define("leader.payout_unchanged",
	"these are the details that {leader} already has, so there is nothing to change",
	"{leader} 目前的收款信息就是如此，无需修改")

// PayoutChange replaces one of the places where a leader is paid: their receiver at a channel, or else their wallet.
// Its JSON is a stored format.
type PayoutChange struct {
	Channel  channel.Name      `json:"channel,omitempty"`
	Receiver *channel.Receiver `json:"receiver,omitempty"` // nil removes it
	OpenIDs  []AppOpenID       `json:"openids,omitempty"`  // at WeChat; the old ones go, since they may be another person's
	Wallet   string            `json:"wallet,omitempty"`
}

// Masked (脱敏) is the change as shown to those who need not know the leader's accounts or names.
func (c PayoutChange) Masked() PayoutChange {
	masked := PayoutDetails{WeChat: c.Receiver, WeChatOpenIDs: c.OpenIDs}.Masked()
	c.Receiver = masked.WeChat
	c.OpenIDs = masked.WeChatOpenIDs
	return c
}

// on returns the change that puts c among the details that a leader has now.
func (c PayoutChange) on(details PayoutDetails) LeaderChange {
	switch c.Channel {
	case channel.WeChat:
		details.WeChat = c.Receiver
		details.WeChatOpenIDs = c.OpenIDs
	case channel.Alipay:
		details.Alipay = c.Receiver
	default:
		return LeaderChange{Wallet: c.Wallet}
	}
	return LeaderChange{Payout: &details}
}

// ChangePayout is [Service.Change] for one place where a leader is paid. Making it again changes nothing.
func (s *Service) ChangePayout(ctx context.Context, caller idempotency.Caller, number string, c PayoutChange, why string) (Leader, error) {
	return s.update(ctx, caller, number, "leader.changed", why, func(tx *db.Tx, l *Leader) error {
		return s.applyChange(ctx, tx, caller, l, c.on(l.Payout), nil)
	})
}

// CheckPayoutChange refuses what ChangePayout would refuse now, and a change that changes nothing.
func (s *Service) CheckPayoutChange(ctx context.Context, application, number string, c PayoutChange) error {
	return s.DB.Write(ctx, func(tx *db.Tx) error {
		tx.Rehearse()
		before, err := find(ctx, tx, application, number, " FOR UPDATE")
		if err != nil {
			return err
		}
		after := before
		if err := s.applyChange(ctx, tx, idempotency.Caller{Application: application}, &after, c.on(before.Payout), nil); err != nil {
			return err
		}
		if after.Wallet == before.Wallet && reflect.DeepEqual(after.Payout, before.Payout) {
			return fault.Refuse("invalid_request", payoutUnchanged.With(reason.Record(number))).About(number)
		}
		return nil
	})
}
