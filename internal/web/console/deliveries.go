package console

import (
	"strconv"
	"strings"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/event"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
)

type delivery struct {
	event.Delivery
	webhook event.Webhook
}

type deliveryFilter struct {
	Webhook string `query:"webhook"`
	event.DeliveryFilter
}

func listDeliveries(v *visit, f deliveryFilter, p db.Paging) (page db.Page[delivery], err error) {
	if f.Webhook == "" {
		return page, nil
	}
	w, err := v.Events.FindWebhook(v.ctx, v.application, f.Webhook)
	if err != nil {
		return page, err
	}
	sent, err := v.Events.ListDeliveries(v.ctx, w, f.DeliveryFilter, p)
	if err != nil {
		return db.Page[delivery]{}, err
	}
	return mapPage(sent, func(d event.Delivery) delivery { return delivery{d, w} }), nil
}

func attemptAnswer(a event.DeliveryAttempt) cell {
	return cellIf(a.Status != 0, text("HTTP "+strconv.Itoa(a.Status)), text(a.Error))
}

func deliveries() register[delivery, deliveryFilter] {
	key := func(d delivery) string { return d.webhook.Number + "." + d.Event }
	return register[delivery, deliveryFilter]{
		tab:   tab{path: "deliveries", title: words{"Deliveries", "推送记录"}, role: user.Administrator, parent: "webhooks"},
		noun:  words{"Delivery", "推送记录"},
		empty: words{"Open a webhook to see its deliveries.", "请先打开一个 Webhook。"},
		list:  listDeliveries,
		key:   key,
		find: func(v *visit, deliveryKey string) (delivery, error) {
			webhook, id, _ := strings.Cut(deliveryKey, ".")
			page, err := listDeliveries(v, deliveryFilter{Webhook: webhook, DeliveryFilter: event.DeliveryFilter{Event: id}}, db.Paging{Limit: 1})
			if err != nil {
				return delivery{}, err
			}
			return findIn(page.Items, key, deliveryKey)
		},
		columns: []column[delivery]{
			col("Time", "时间", func(d delivery) cell { return timestamp(d.CreatedAt).linkedTo(pathTo("deliveries", key(d))) }),
			col("Event", "事件", func(d delivery) cell { return text(d.Type) }),
			detailCol("Event id", "事件编号", func(d delivery) cell { return text(d.Event) }),
			col("Status", "状态", func(d delivery) cell { return status(d.Status) }),
			col("Attempts", "尝试次数", func(d delivery) cell { return count(len(d.Attempts)) }),
			col("Last answer", "最近响应", func(d delivery) (c cell) {
				if n := len(d.Attempts); n > 0 {
					c = attemptAnswer(d.Attempts[n-1])
				}
				return c
			}),
			col("Next attempt", "下次尝试", func(d delivery) cell { return timestamp(d.NextAttemptAt) }),
		},
		sections: func(_ *visit, d delivery) ([]section, error) {
			return []section{{
				title: words{"Attempts", "尝试记录"},
				empty: words{"None yet.", "暂无。"},
				table: tableOf(d.Attempts,
					col("Time", "时间", func(a event.DeliveryAttempt) cell { return timestamp(a.At) }), col("Answer", "响应", attemptAnswer),
					col("Milliseconds", "耗时（毫秒）", func(a event.DeliveryAttempt) cell { return count(a.Millis) }),
				),
			}}, nil
		},
		actions: []action[delivery]{resendDelivery()},
	}
}

func resendDelivery() action[delivery] {
	return action[delivery]{
		name:       "resend",
		repeatable: true,
		title:      words{"Send again", "重新推送"},
		role:       user.Administrator,
		bulk:       true,
		about:      words{"It is due at once, and is retried until it arrives.", "立即重新推送；如失败，将持续重试直至送达。"},
		do: func(v *visit, d delivery, _ *form) (outcome, error) {
			if err := v.requireDeliverable(d.webhook); err != nil {
				return outcome{}, err
			}
			_, err := v.Events.Resend(v.ctx, v.caller(), d.webhook, d.Event)
			return waiting(words{"It is queued, and has not arrived yet.", "已加入推送队列，尚未送达。"}), err
		},
	}
}

// requireDeliverable refuses a webhook to which nothing is being sent.
func (v *visit) requireDeliverable(w event.Webhook) error {
	if !w.Enabled {
		return fault.Refuse("wrong_status", webhookDisabled.With())
	}
	if !v.Events.CanSign(w) {
		return fault.Refuse("wrong_status", webhookCannotSign.With())
	}
	return nil
}
