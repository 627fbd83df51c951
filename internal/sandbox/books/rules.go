package books

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
)

// Rules are the terms that differ from one merchant's contract to the next.
type Rules struct {
	FeeRateBP              money.Rate `json:"fee_rate_bp" minimum:"0" maximum:"10000" example:"60" doc:"The fee on payments from now on, rounded half up."`
	RefundGapSeconds       int64      `json:"refund_gap_seconds" minimum:"0" maximum:"86400" example:"60" doc:"The wait between two refunds of one WeChat payment."`
	ShareCapBP             money.Rate `json:"share_cap_bp" minimum:"0" maximum:"10000" example:"3000" doc:"The most of a payment that can be shared with others, rounded down."`
	WechatShareWaitSeconds int64      `json:"wechat_share_wait_seconds" minimum:"0" maximum:"86400" example:"60" doc:"The wait from a payment to its first share or release."`
	WechatShareGapSeconds  int64      `json:"wechat_share_gap_seconds" minimum:"0" maximum:"86400" example:"1" doc:"The wait between two shares or releases of one payment."`
	AlipayShareWaitSeconds int64      `json:"alipay_share_wait_seconds" minimum:"0" maximum:"86400" example:"30" doc:"The wait from a payment to its first share or release."`
	WechatTransferMax      money.Fen  `json:"wechat_transfer_max" minimum:"0" example:"20000" doc:"The most in one transfer."`
	WechatPayeeDailyMax    money.Fen  `json:"wechat_payee_daily_max" minimum:"0" example:"200000" doc:"The most to one payee in a day."`
	WechatDailyMax         money.Fen  `json:"wechat_daily_max" minimum:"0" example:"5000000" doc:"The most that a merchant transfers in a day."`
	AlipayTransferMax      money.Fen  `json:"alipay_transfer_max" minimum:"0" example:"5000000" doc:"The most in one transfer."`
	AlipayDailyMax         money.Fen  `json:"alipay_daily_max" minimum:"0" example:"100000000" doc:"The most that a merchant transfers in a day."`
}

// DefaultRules are what the channels publish for a new merchant.
var DefaultRules = Rules{
	FeeRateBP:              60,
	RefundGapSeconds:       60,
	ShareCapBP:             3000,
	WechatShareWaitSeconds: 60,
	WechatShareGapSeconds:  1,
	AlipayShareWaitSeconds: 30,
	WechatTransferMax:      200_00,
	WechatPayeeDailyMax:    2_000_00,
	WechatDailyMax:         50_000_00,
	AlipayTransferMax:      50_000_00,
	AlipayDailyMax:         1_000_000_00,
}

// Rules returns the rules in force.
func (b *Books) Rules(ctx context.Context) (Rules, error) {
	s, err := db.One[state](ctx, b, db.Select[state]("sandbox_state")+` WHERE id = 1`)
	if err != nil {
		return Rules{}, fmt.Errorf("read the rules: %w", err)
	}
	return s.rules(), nil
}

// SetRules replaces the rules.
func (tx *Tx) SetRules(ctx context.Context, rules Rules) error {
	text, err := json.Marshal(rules)
	if err != nil {
		return err
	}
	_, err = tx.Exec(ctx, `UPDATE sandbox_state SET rules = $1 WHERE id = 1`, string(text))
	if err != nil {
		return fmt.Errorf("save the rules: %w", err)
	}
	return nil
}
