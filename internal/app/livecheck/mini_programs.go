package livecheck

import (
	"context"

	"github.com/zhangfang-ledger/zhangfang/internal/channel/wechat"
)

// checkMiniPrograms tries each mini-program's secret. The token that it fetches is the one in force, so no other server's is ended.
func (c *checker) checkMiniPrograms(ctx context.Context) {
	client, isWeChat := c.client.(*wechat.Client)
	if !isWeChat {
		return
	}
	for _, app := range c.settings.WeChat.MiniPrograms {
		topic := "shipping in " + app.AppID
		var managed bool
		result := c.askAside(ctx, func(ctx context.Context) (err error) {
			managed, err = client.QueryShippingManaged(ctx, app.AppID)
			return err
		})
		switch {
		case result.err != nil:
			c.addFailure(Missing, topic, result, "Check the secret, and that this machine's address is on the mini-program's allow-list.")
		case managed:
			c.add(Works, topic, "The secret is right, and WeChat manages its shipping (发货信息管理).")
		default:
			c.add(Warning, topic, "The secret is right, but WeChat does not manage its shipping, so it may refuse every report. "+
				"Turn on 发货信息管理, or take the mini-program out of mini_programs.")
		}
	}
}

// askAside puts a question to another host than the channel's own, whose answer or silence says nothing about the account's keys.
func (c *checker) askAside(ctx context.Context, question func(context.Context) error) answer {
	if c.obstacle != nil {
		return answer{}
	}
	limited, cancel := context.WithTimeout(ctx, questionTimeout)
	defer cancel()
	return c.use(limited, question)
}
