package console

import (
	"strconv"
	"strings"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/event"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
)

func webhookFields(w event.Webhook) []field {
	return []field{
		input("url", "URL", "回调地址").holding(w.URL),
		input("types", "Events", "事件类型").holding(strings.Join(w.Types, " ")).optional().hinted("Such as payment.succeeded order.*. Empty for all.", "如 payment.succeeded order.*，留空表示全部。"),
		remarkField.holding(w.Remark),
	}
}

func eventTypes(f *form) []string {
	return strings.Fields(strings.ReplaceAll(f.text("types"), ",", " "))
}

func webhooks() register[event.Webhook, noFilter] {
	return register[event.Webhook, noFilter]{
		tab: tab{path: "webhooks", title: words{"Webhooks", "Webhook"}, role: user.Administrator}, noun: plain("Webhook"),
		empty: words{"Add a webhook to tell your systems when a payment succeeds or a sheet is paid.", "添加 Webhook 后，支付成功、结算完成等事件会推送给你的系统。"},
		list: func(v *visit, _ noFilter, p db.Paging) (db.Page[event.Webhook], error) {
			return v.Events.ListWebhooks(v.ctx, v.application, p)
		},
		key:  func(w event.Webhook) string { return w.Number },
		find: func(v *visit, n string) (event.Webhook, error) { return v.Events.FindWebhook(v.ctx, v.application, n) },
		columns: []column[event.Webhook]{
			col("Number", "编号", func(w event.Webhook) cell { return numberIn("webhooks", w.Number) }),
			col("URL", "回调地址", func(w event.Webhook) cell { return text(w.URL) }),
			col("Events", "事件类型", func(w event.Webhook) cell {
				return either(len(w.Types) > 0, text(strings.Join(w.Types, ", ")), said("All", "全部"))
			}),
			col("Status", "状态", func(w event.Webhook) cell {
				return either(w.Enabled, badge(good, "Enabled", "已启用"), badge(neutral, "Disabled", "已停用"))
			}),
			col("Remark", "备注", func(w event.Webhook) cell { return text(w.Remark) }),
			col("Created", "创建时间", func(w event.Webhook) cell { return when(w.CreatedAt) }),
		},
		sections: func(v *visit, w event.Webhook) ([]section, error) {
			sent, err := deliveries().section(v, deliveryFilter{Webhook: w.Number})
			if !v.Events.CanSign(w) {
				sent.note = words{
					"Nothing is sent, because this webhook's secret was sealed under another secret key. Replace the secret, and the waiting events follow.",
					"此 Webhook 的签名密钥由另一把主密钥加密，无法解密，推送已暂停。更换密钥后，积压的事件会继续推送。",
				}
			}
			return []section{sent}, err
		},
		actions: webhookActions(),
	}
}

func webhookActions() []action[event.Webhook] {
	return []action[event.Webhook]{{
		name: "create", title: words{"Add a webhook", "添加 Webhook"}, role: user.Administrator, alone: true, fields: fields[event.Webhook](webhookFields(event.Webhook{})...),
		about: words{"It gets this application's events from now on.", "从现在起接收当前接入方的事件。"},
		do: func(v *visit, _ event.Webhook, f *form) (outcome, error) {
			request := event.WebhookRequest{URL: f.text("url"), Types: eventTypes(f), Remark: f.text("remark")}
			if err := valid(f, request); err != nil {
				return outcome{}, err
			}
			w, err := v.Events.CreateWebhook(v.ctx, v.caller(), request)
			return secretOnce("Signing secret", "签名密钥", w.Shown, pathTo("webhooks", w.Number)), err
		},
	}, {
		name: "change", title: words{"Change", "修改"}, role: user.Administrator, about: words{"A change holds at once.", "修改立即生效。"},
		fields: func(_ *visit, w event.Webhook) []field {
			return append(webhookFields(w), checkbox("enabled", "Enabled", "启用", w.Enabled))
		},
		do: func(v *visit, w event.Webhook, f *form) (outcome, error) {
			change := event.WebhookChange{URL: new(f.text("url")), Types: new(eventTypes(f)), Remark: new(f.text("remark")), Enabled: new(f.ticked("enabled"))}
			if err := valid(f, change); err != nil {
				return outcome{}, err
			}
			return done(v.Events.ChangeWebhook(v.ctx, v.caller(), w.Number, change))
		},
	}, resendSince(), {
		name: "rotate", title: words{"Replace the secret", "更换密钥"}, role: user.Administrator,
		about: words{"For 24 hours, requests are signed with both secrets.", "24 小时内，请求会同时带有新旧两个密钥的签名。"},
		do: func(v *visit, w event.Webhook, _ *form) (outcome, error) {
			rotated, err := v.Events.RotateSecret(v.ctx, v.caller(), w.Number)
			return secretOnce("Signing secret", "签名密钥", rotated.Shown, ""), err
		},
	}, {
		name: "delete", title: words{"Delete", "删除"}, role: user.Administrator, danger: true, about: words{"What is still to be delivered is dropped.", "尚未送达的事件将被丢弃。"},
		do: func(v *visit, w event.Webhook, _ *form) (outcome, error) {
			_, err := v.Events.DeleteWebhook(v.ctx, v.caller(), w.Number)
			return outcome{next: "/webhooks"}, err
		},
	}}
}

func resendSince() action[event.Webhook] {
	return action[event.Webhook]{
		name: "resend", title: words{"Send again from a time", "按时间重新推送"}, role: user.Administrator,
		about: words{"The logged deliveries from that time on are due at once, and are retried until they arrive.", "该时间之后的推送记录将立即重新推送；如失败，将持续重试直至送达。"},
		when:  func(w event.Webhook) bool { return w.Enabled },
		fields: func(v *visit, _ event.Webhook) []field {
			return []field{
				timeField("since", "From", "起始时间", v.now().AddDate(0, 0, -1)),
				choice("status", "Which", "范围", "", []option{
					{"", words{"All, also those that arrived", "全部（含已送达）"}},
					{string(event.Pending), words{"Those being retried", "重试中的"}},
					{string(event.Failed), words{"Those that failed", "已失败的"}},
				}).optional(),
			}
		},
		do: func(v *visit, w event.Webhook, f *form) (outcome, error) {
			request := event.ResendRequest{Since: f.time("since"), Status: event.DeliveryStatus(f.text("status"))}
			if err := valid(f, request); err != nil {
				return outcome{}, err
			}
			resent, err := v.Events.ResendSince(v.ctx, v.caller(), w, request)
			if err != nil {
				return outcome{}, err
			}
			if resent.Deliveries == 0 {
				return outcome{}, fault.BadField("since", "has no such deliveries after it")
			}
			return outcome{}, nil
		},
	}
}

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
	return mapPage(sent, func(d event.Delivery) delivery { return delivery{d, w} }), err
}

func attemptAnswer(a event.DeliveryAttempt) cell {
	return either(a.Status != 0, text("HTTP "+strconv.Itoa(a.Status)), text(a.Error))
}

func deliveries() register[delivery, deliveryFilter] {
	key := func(d delivery) string { return d.webhook.Number + "." + d.Event }
	return register[delivery, deliveryFilter]{
		tab: tab{path: "deliveries", title: words{"Deliveries", "推送记录"}, role: user.Administrator, parent: "webhooks"}, noun: words{"Delivery", "推送记录"},
		empty: words{"Open a webhook to see its deliveries.", "请先打开一个 Webhook。"}, list: listDeliveries, key: key,
		find: func(v *visit, wanted string) (delivery, error) {
			webhook, id, _ := strings.Cut(wanted, ".")
			page, err := listDeliveries(v, deliveryFilter{webhook, event.DeliveryFilter{Event: id}}, db.Paging{Limit: 1})
			return findIn(page.Items, err, key, wanted)
		},
		columns: []column[delivery]{
			col("Time", "时间", func(d delivery) cell { return when(d.CreatedAt).to(pathTo("deliveries", key(d))) }),
			col("Event", "事件", func(d delivery) cell { return text(d.Type) }),
			minor("Event id", "事件编号", func(d delivery) cell { return text(d.Event) }),
			col("Status", "状态", func(d delivery) cell { return status(d.Status) }),
			col("Attempts", "尝试次数", func(d delivery) cell { return count(len(d.Attempts)) }),
			col("Last answer", "最近响应", func(d delivery) (c cell) {
				if n := len(d.Attempts); n > 0 {
					c = attemptAnswer(d.Attempts[n-1])
				}
				return c
			}),
			col("Next attempt", "下次尝试", func(d delivery) cell { return when(d.NextAttemptAt) }),
		},
		sections: func(_ *visit, d delivery) ([]section, error) {
			return []section{{title: words{"Attempts", "尝试记录"}, empty: words{"None yet.", "暂无。"}, table: tableOf(d.Attempts,
				col("Time", "时间", func(a event.DeliveryAttempt) cell { return when(a.At) }), col("Answer", "响应", attemptAnswer),
				col("Milliseconds", "耗时（毫秒）", func(a event.DeliveryAttempt) cell { return count(a.Millis) }),
			)}}, nil
		},
		actions: []action[delivery]{{
			name: "resend", title: words{"Send again", "重新推送"}, role: user.Administrator, bulk: true,
			about: words{"It is due at once, and is retried until it arrives.", "立即重新推送；如失败，将持续重试直至送达。"},
			do: func(v *visit, d delivery, _ *form) (outcome, error) {
				return done(v.Events.Resend(v.ctx, v.caller(), d.webhook, d.Event))
			},
		}},
	}
}
