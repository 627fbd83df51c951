package supplier

import (
	"context"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/leader"
)

// Balance (二级商户余额) is what the channel says that a supplier has there.
type Balance struct {
	MerchantAccount string    `json:"merchant_account" example:"wechat-partner"`
	SubMerchant     string    `json:"sub_merchant" example:"1900000109"`
	Available       money.Fen `json:"available" doc:"What can be withdrawn, or spent on refunds." example:"794000"`
	Pending         money.Fen `json:"pending" doc:"What the channel still holds, such as the money of orders that have not been paid out." example:"9940"`
	SharedWith      []string  `json:"shared_with,omitempty" doc:"Other leaders who name this sub-merchant, or once did. The balance has their money too."`
	At              time.Time `json:"at" doc:"When the channel was asked."`
}

// Balance asks the channel what a leader has. The sub-merchant may be empty if they have only one.
func (s *Service) Balance(ctx context.Context, application, leaderNumber, subMerchant string) (Balance, error) {
	l, err := leader.Find(ctx, s.DB, application, leaderNumber)
	if err != nil {
		return Balance{}, err
	}
	accounts, err := s.Accounts(ctx, l)
	if err != nil {
		return Balance{}, err
	}
	account, err := chooseAccount(accounts, subMerchant)
	if err != nil {
		return Balance{}, err
	}
	sharers, err := holdersOf(ctx, s.DB, account.SubMerchant)
	if err != nil {
		return Balance{}, err
	}
	if !sharers.belongTo(application) {
		return Balance{}, obstacle{code: OtherApplication}.refusal()
	}
	balance, callErr := s.queryBalance(ctx, account)
	if callErr != nil {
		return Balance{}, callFault(callErr)
	}
	for _, h := range sharers.of(application) {
		if h.ID != l.ID {
			balance.SharedWith = append(balance.SharedWith, h.Number)
		}
	}
	return balance, nil
}

func (s *Service) queryBalance(ctx context.Context, a Account) (Balance, error) {
	client, err := s.client(a.MerchantAccount)
	if err != nil {
		return Balance{}, err
	}
	at := s.DB.Clock().Now()
	theirs, callErr := client.QuerySubMerchantBalance(ctx, a.SubMerchant)
	return Balance{MerchantAccount: a.MerchantAccount, SubMerchant: a.SubMerchant, Available: theirs.Available, Pending: theirs.Pending, At: at}, callErr
}

// callFault tells a caller why a query brought no answer. Only a refusal about the sub-merchant is a reason not to try again.
func callFault(callErr error) error {
	if channel.OutcomeOf(callErr) != channel.Rejected {
		return fault.New(fault.Unavailable, "channel_unavailable", queryUnanswered.With(reason.Of(callErr)))
	}
	code := reasonOf(callErr)
	return fault.Refuse(string(code), code.Explain(reason.Of(callErr)))
}
