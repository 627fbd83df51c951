package wallet

import (
	"context"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/fee"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/rule"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
)

// QuoteRequest describes a transaction that has not been made.
type QuoteRequest struct {
	Kind    ledger.Kind  `query:"kind" required:"true" enum:"recharge,consume,transfer,withdrawal"`
	Amount  money.Fen    `query:"amount" required:"true" minimum:"1" maximum:"9007199254740991"`
	Owner   string       `query:"owner" doc:"Who would bear the fee: the payee, or the withdrawer."`
	Channel channel.Name `query:"channel" enum:"wechat,alipay,manual"`
}

// Quote (手续费试算) is the fee that a transaction would have now.
type Quote struct {
	Amount money.Fen `json:"amount" example:"3200"`
	ledger.Charge
	Net money.Fen `json:"net" doc:"What the payee or withdrawer would get." example:"3181"`
}

// Quote works out a fee with the code that will charge it.
func (s *Service) Quote(ctx context.Context, application string, r QuoteRequest) (Quote, error) {
	if err := fault.CheckAmount("amount", r.Amount); err != nil {
		return Quote{}, err
	}
	if err := rule.CheckChannel(r.Kind, r.Channel); err != nil {
		return Quote{}, err
	}
	now := s.db.Clock().Now()
	current, err := s.rules.Get(ctx, s.db, application, now)
	if err != nil {
		return Quote{}, err
	}
	bearer, err := rule.FindOwner(ctx, s.db, application, r.Owner)
	if err != nil {
		return Quote{}, err
	}
	feeCase := fee.Case{Kind: r.Kind, Bearer: r.Owner, Level: bearer.Level, Channel: r.Channel}
	charge := current.fees.Charge(feeCase, r.Amount, now)
	return Quote{Amount: r.Amount, Charge: charge, Net: r.Amount - charge.Fee}, nil
}
