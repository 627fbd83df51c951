package wechat

import (
	"context"
	"net/url"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/internal/wire"
)

var _ channel.DayEndClient = (*Client)(nil)

// QueryDayEndBalance implements channel.DayEndClient. WeChat answers only a 收付通 platform.
func (c *Client) QueryDayEndBalance(ctx context.Context, subMerchant string, day time.Time) (channel.Balance, error) {
	r := request{
		path:  "/v3/ecommerce/fund/enddaybalance/" + url.PathEscape(subMerchant),
		query: url.Values{"date": {clock.Date(day)}},
		codes: dayEndBalanceCodes,
	}
	var answer struct {
		SubMerchant string     `json:"sub_mchid"`
		Available   *money.Fen `json:"available_amount"`
		Pending     money.Fen  `json:"pending_amount"`
	}
	if err := c.call(ctx, r, &answer); err != nil {
		return channel.Balance{}, err
	}
	if err := wire.Expect("sub_mchid", answer.SubMerchant, subMerchant); err != nil {
		return channel.Balance{}, err
	}
	if answer.Available == nil {
		return channel.Balance{}, wire.Lacks("available_amount")
	}
	return channel.Balance{Available: *answer.Available, Pending: answer.Pending}, nil
}
