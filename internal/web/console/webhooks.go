package console

import (
	"strings"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/event"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
)

func webhookFields(w event.Webhook) []field {
	return []field{
		input("url", "URL", "回调地址").withValue(w.URL),
		input("types", "Events", "事件类型").withValue(strings.Join(w.Types, " ")).optional().withHint(
			"Such as payment.succeeded order.*. Empty for all.",
			"如 payment.succeeded order.*，留空表示全部。",
		),
		remarkField.withValue(w.Remark),
	}
}

func eventTypes(f *form) []string {
	return strings.Fields(strings.ReplaceAll(f.text("types"), ",", " "))
}

func webhooks() register[event.Webhook, noFilter] {
	return register[event.Webhook, noFilter]{
		tab:  tab{path: "webhooks", title: words{"Webhooks", "Webhook"}, role: user.Administrator},
		noun: plain("Webhook"),
		empty: words{
			"Add a webhook to tell your systems when a payment succeeds or a sheet is paid.",
			"添加 Webhook 后，支付成功、结算完成等事件会推送给你的系统。",
		},
		list: func(v *visit, _ noFilter, p db.Paging) (db.Page[event.Webhook], error) {
			return v.Events.ListWebhooks(v.ctx, v.application, p)
		},
		key:  func(w event.Webhook) string { return w.Number },
		find: func(v *visit, n string) (event.Webhook, error) { return v.Events.FindWebhook(v.ctx, v.application, n) },
		columns: []column[event.Webhook]{
			col("Number", "编号", func(w event.Webhook) cell { return numberIn("webhooks", w.Number) }),
			col("URL", "回调地址", func(w event.Webhook) cell { return text(w.URL) }),
			col("Events", "事件类型", func(w event.Webhook) cell {
				return cellIf(len(w.Types) > 0, text(strings.Join(w.Types, ", ")), translated("All", "全部"))
			}),
			col("Status", "状态", func(w event.Webhook) cell {
				return cellIf(w.Enabled, badge(goodBadge, "Enabled", "已启用"), badge(neutralBadge, "Disabled", "已停用"))
			}),
			col("Remark", "备注", func(w event.Webhook) cell { return text(w.Remark) }),
			col("Created", "创建时间", func(w event.Webhook) cell { return timestamp(w.CreatedAt) }),
		},
		sections: func(v *visit, w event.Webhook) ([]section, error) {
			sent, err := deliveries().section(v, deliveryFilter{Webhook: w.Number})
			if err != nil {
				return nil, err
			}
			if !v.Events.CanSign(w) {
				sent.note = words{
					"Nothing is sent, because this webhook's secret was sealed under another secret key. Replace the secret, and the waiting events follow.",
					"此 Webhook 的签名密钥由另一把主密钥加密，无法解密，推送已暂停。更换密钥后，积压的事件会继续推送。",
				}
			}
			return []section{sent}, nil
		},
		actions: []action[event.Webhook]{createWebhook(), changeWebhook(), resendSince(), rotateWebhookSecret(), deleteWebhook()},
	}
}

func createWebhook() action[event.Webhook] {
	return action[event.Webhook]{
		name:          "create",
		title:         words{"Add a webhook", "添加 Webhook"},
		role:          user.Administrator,
		needsNoRecord: true,
		fields:        fields[event.Webhook](webhookFields(event.Webhook{})...),
		about:         words{"It gets this application's events from now on.", "从现在起接收当前接入方的事件。"},
		do: func(v *visit, _ event.Webhook, f *form) (outcome, error) {
			request := event.WebhookRequest{URL: f.text("url"), Types: eventTypes(f), Remark: f.text("remark")}
			if err := validate(f, request); err != nil {
				return outcome{}, err
			}
			w, err := v.Events.CreateWebhook(v.ctx, v.caller(), request)
			if err != nil {
				return outcome{}, err
			}
			return secretOnce("Signing secret", "签名密钥", w.Shown, pathTo("webhooks", w.Number)), nil
		},
	}
}

func changeWebhook() action[event.Webhook] {
	return action[event.Webhook]{
		name:  "change",
		title: words{"Change", "修改"},
		role:  user.Administrator,
		about: words{"A change holds at once.", "修改立即生效。"},
		fields: func(_ *visit, w event.Webhook) []field {
			return append(webhookFields(w), checkbox("enabled", "Enabled", "启用", w.Enabled))
		},
		do: func(v *visit, w event.Webhook, f *form) (outcome, error) {
			change := event.WebhookChange{
				URL:     new(f.text("url")),
				Types:   new(eventTypes(f)),
				Remark:  new(f.text("remark")),
				Enabled: new(f.ticked("enabled")),
			}
			if err := validate(f, change); err != nil {
				return outcome{}, err
			}
			return outcomeOf(v.Events.ChangeWebhook(v.ctx, v.caller(), w.Number, change))
		},
	}
}

func rotateWebhookSecret() action[event.Webhook] {
	return action[event.Webhook]{
		name:  "rotate",
		title: words{"Replace the secret", "更换密钥"},
		role:  user.Administrator,
		about: words{"For 24 hours, requests are signed with both secrets.", "24 小时内，请求会同时带有新旧两个密钥的签名。"},
		// A second replacement would end the grace of the secret that the receiver still has.
		dependsOn: func(_ *visit, w event.Webhook) (string, error) { return string(w.Secret), nil },
		do: func(v *visit, w event.Webhook, _ *form) (outcome, error) {
			rotated, err := v.Events.RotateSecret(v.ctx, v.caller(), w.Number)
			if err != nil {
				return outcome{}, err
			}
			return secretOnce("Signing secret", "签名密钥", rotated.Shown, ""), nil
		},
	}
}

func deleteWebhook() action[event.Webhook] {
	return action[event.Webhook]{
		name:   "delete",
		title:  words{"Delete", "删除"},
		role:   user.Administrator,
		danger: true,
		about:  words{"What is still to be delivered is dropped.", "尚未送达的事件将被丢弃。"},
		do: func(v *visit, w event.Webhook, _ *form) (outcome, error) {
			_, err := v.Events.DeleteWebhook(v.ctx, v.caller(), w.Number)
			if err != nil {
				return outcome{}, err
			}
			return succeeded().leadingTo("/webhooks"), nil
		},
	}
}

func resendSince() action[event.Webhook] {
	return action[event.Webhook]{
		name:  "resend",
		title: words{"Send again from a time", "按时间重新推送"},
		role:  user.Administrator,
		about: words{
			"The logged deliveries from that time on are due at once, and are retried until they arrive.",
			"该时间之后的推送记录将立即重新推送；如失败，将持续重试直至送达。",
		},
		offeredFor: func(w event.Webhook) bool { return w.Enabled },
		fields: func(v *visit, _ event.Webhook) []field {
			return []field{
				timeField("since", "From", "起始时间", v.now().AddDate(0, 0, -1)).asSuggestion(),
				choice("status", "Which", "范围", "", []option{
					{"", words{"All, also those that arrived", "全部（含已送达）"}},
					{string(event.Pending), words{"Those being retried", "重试中的"}},
					{string(event.Failed), words{"Those that failed", "已失败的"}},
				}).optional(),
			}
		},
		do: func(v *visit, w event.Webhook, f *form) (outcome, error) {
			request := event.ResendRequest{Since: f.time("since"), Status: event.DeliveryStatus(f.text("status"))}
			if err := validate(f, request); err != nil {
				return outcome{}, err
			}
			if err := v.requireDeliverable(w); err != nil {
				return outcome{}, err
			}
			resent, err := v.Events.ResendSince(v.ctx, v.caller(), w, request)
			if err != nil {
				return outcome{}, err
			}
			if resent.Deliveries == 0 {
				return outcome{}, fault.BadField("since", nothingToResend.With())
			}
			return waiting(words{"Deliveries that are queued, and have not arrived yet: %d.", "%d 条推送已加入队列，尚未送达。"}.format(resent.Deliveries)), nil
		},
	}
}
