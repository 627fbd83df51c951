package console

import (
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
)

func cancellations() register[order.Cancellation, order.CancellationFilter] {
	type cancellation = order.Cancellation
	return register[cancellation, order.CancellationFilter]{
		tab:   tab{path: "cancellations", title: words{"Cancellations", "取消单"}},
		noun:  words{"Cancellation", "取消单"},
		empty: words{"When a campaign or a group is cancelled, its progress shows here.", "取消团购后，这里会显示退款进度。"},
		list: func(v *visit, f order.CancellationFilter, p db.Paging) (db.Page[cancellation], error) {
			return v.Orders.ListCancellations(v.ctx, v.application, f, p)
		},
		key: func(c cancellation) string { return c.Number },
		find: func(v *visit, n string) (cancellation, error) {
			return v.Orders.FindCancellation(v.ctx, v.application, n)
		},
		columns: []column[cancellation]{
			col("Number", "编号", func(c cancellation) cell { return number(c.Number) }),
			col("Status", "状态", func(c cancellation) cell { return status(c.Status) }),
			col("Campaign or group", "团购或团号", func(c cancellation) cell {
				return cellIf(c.Campaign != "", nameOrNumber(c.Campaign), text(c.Group))
			}),
			col("Goods", "商品", func(c cancellation) cell { return cellIf(c.SKU != "", text(c.SKU), translated("All", "全部")) }),
			col("Orders", "订单数", func(c cancellation) cell { return count(c.Counts.Orders) }),
			col("Under way", "处理中", func(c cancellation) cell { return count(c.Counts.Waiting + c.Counts.Refunding) }),
			col("Failed", "失败", func(c cancellation) cell { return count(c.Counts.Failed) }),
			col("Refunded", "已退款", func(c cancellation) cell { return yuan(c.Amounts.Refunded) }),
			col("Cancelled", "取消时间", func(c cancellation) cell { return timestamp(c.CreatedAt) }),
			detailCol("Reason", "原因", func(c cancellation) cell { return prose(c.Reason) }),
			detailCol("Reference", "业务单号", func(c cancellation) cell { return text(c.Reference) }),
			detailCol("By", "操作者", func(c cancellation) cell { return actor(c.Actor) }),
		},
		sections: cancellationSections,
		actions:  []action[cancellation]{cancelGroup(), retryCancellation(), waiveCancelledOrder()},
	}
}

func cancellationSections(v *visit, c order.Cancellation) ([]section, error) {
	sections := []section{{title: words{"Progress", "进度"}, table: progressTable(c)}}
	for _, held := range []struct {
		status order.CancelledStatus
		title  words
	}{
		{order.CancelFailed, words{"Orders that could not be refunded", "未能退款的订单"}},
		{order.CancelClosing, words{"Orders that wait for a channel to close a payment", "等待渠道关单的订单"}},
		{order.CancelRefunding, words{"Orders whose refund is under way", "退款中的订单"}},
	} {
		page, err := v.Orders.ListCancelledOrders(v.ctx, v.application, c.Number, order.CancelledOrderFilter{Status: held.status}, db.Paging{Limit: pageSize})
		if err != nil {
			return nil, fmt.Errorf("list the orders of cancellation %s: %w", c.Number, err)
		}
		if len(page.Items) == 0 {
			continue
		}
		s := section{title: held.title, table: cancelledOrderTable(page.Items)}
		if page.NextCursor != "" {
			s.note = words{"Only the newest %d are shown.", "仅显示最新的 %d 条。"}.format(pageSize)
		}
		sections = append(sections, s)
	}
	return sections, nil
}

// stage is some orders, and their money, at one stage of a cancellation.
type stage struct {
	name   words
	orders int
	amount money.Fen
}

func stageTable(stages ...stage) table {
	return tableOf(stages,
		col("Which", "类别", func(s stage) cell { return cell{text: s.name} }),
		col("Orders", "订单数", func(s stage) cell { return count(s.orders) }),
		col("Amount", "金额", func(s stage) cell { return yuanOrBlank(s.amount) }),
	)
}

func progressTable(c order.Cancellation) table {
	return stageTable(
		stage{words{"Yet to be ended or refunded", "等待处理"}, c.Counts.Waiting, 0},
		stage{words{"Unpaid, and ended", "未付款，已取消"}, c.Counts.Ended, 0},
		stage{words{"Refund under way", "退款中"}, c.Counts.Refunding, c.Amounts.Refunding},
		stage{words{"Refunded", "已退款"}, c.Counts.Refunded, c.Amounts.Refunded},
		stage{words{"Could not be refunded", "退款失败"}, c.Counts.Failed, c.Amounts.Failed},
		stage{words{"Refund waived", "已放弃退款"}, c.Counts.Waived, c.Amounts.Waived},
		stage{words{"Paid after it had ended, and refunded as a surplus", "取消后才付款，按多收款退回"}, c.Counts.PaidLate, c.Amounts.PaidLate},
	)
}

func cancelledOrderTable(rows []order.CancelledOrder) table {
	return tableOf(rows,
		col("Order", "订单", func(r order.CancelledOrder) cell { return number(r.OrderNumber) }),
		col("Still to refund", "待退金额", func(r order.CancelledOrder) cell { return yuanOrBlank(r.Amount - r.Refunded) }),
		col("Why", "原因", func(r order.CancelledOrder) cell { return because(r.Why()) }),
	)
}

// campaignProgress returns a section for each cancellation of a campaign.
func campaignProgress(v *visit, c order.Campaign) ([]section, error) {
	page, err := v.Orders.ListCancellations(v.ctx, v.application, order.CancellationFilter{Campaign: c.Number}, db.Paging{Limit: sectionSize})
	if err != nil {
		return nil, fmt.Errorf("list the cancellations of campaign %s: %w", c.Number, err)
	}
	sections := make([]section, len(page.Items))
	for i, cancelled := range page.Items {
		title := words{"Cancellation", "取消单"}.join(" · ", plain(cancelled.SKU)).join(" · ", term(cancelled.Status).text)
		sections[i] = section{title: title, note: plain(cancelled.Reason), table: progressTable(cancelled), seeAll: pageOf(cancelled.Number)}
	}
	return sections, nil
}

var (
	aboutCancelling = words{
		"It cannot be undone. Unpaid orders end, and paid ones are refunded, as are any that are placed or paid before you confirm.",
		"此操作不可撤销。未付款订单将被取消，已付款订单将原路退款；确认前新增或新付款的订单同样处理。",
	}
	cancelReasonField = reasonField.withHint("Buyers see it with their refunds.", "买家会在退款信息中看到。")
)

func hintedSKU(f field) field {
	return f.optional().withHint(
		"Without one, everything is cancelled. With one, a paid order keeps its other goods, and an unpaid one ends whole.",
		"不指定则取消全部商品。指定后，已付款订单保留其他商品，未付款订单整单取消。",
	)
}

// cancelling completes an action that cancels what request reads from its form.
func cancelling[T any](a action[T], request func(T, *form) order.CancellationRequest) action[T] {
	read := func(record T, f *form) (order.CancellationRequest, error) {
		r := request(record, f)
		r.Reference = f.reference
		r.Reason = f.reason()
		r.SKU = f.text("sku")
		return r, validate(f, r)
	}
	a.about = aboutCancelling
	a.previewIsEstimate = true // orders go on arriving until it is confirmed
	a.role = user.Finance
	a.danger = true
	a.preview = func(v *visit, record T, f *form) (table, error) {
		r, err := read(record, f)
		if err != nil {
			return table{}, err
		}
		preview, err := v.Orders.PreviewCancellation(v.ctx, v.application, r)
		return stageTable(
			stage{words{"Unpaid orders that will end", "将取消的未付款订单"}, preview.Unpaid, 0},
			stage{words{"Paid orders that will be refunded", "将退款的已付款订单"}, preview.Paid, preview.Amount},
		), err
	}
	a.do = func(v *visit, record T, f *form) (outcome, error) {
		r, err := read(record, f)
		if err != nil {
			return outcome{}, err
		}
		written, err := v.Orders.CancelAll(v.ctx, v.caller(), r)
		return cancellationOutcome(written.Record), err
	}
	return a
}

// cancellationOutcome leads to a cancellation's page, and says how far it has come.
func cancellationOutcome(c order.Cancellation) outcome {
	result := waiting(words{"It has begun, and this page shows how far it has come.", "已发起，尚有订单未处理完，进度见本页。"})
	if c.Status == order.CancellationCompleted {
		result = succeeded()
	}
	if c.Status == order.CancellationFailed {
		result = refused(words{"Orders that could not be refunded: %d. This page says why.", "有 %d 笔订单未能退款，原因见本页。"}.format(c.Counts.Failed))
	}
	return result.leadingTo(pageOf(c.Number))
}

func cancelCampaign() action[campaignRow] {
	return cancelling(action[campaignRow]{
		name:       "cancel",
		title:      words{"Cancel and refund", "取消并退款"},
		offeredFor: func(c campaignRow) bool { return c.Cancellation == "" },
		fields: func(_ *visit, c campaignRow) []field {
			// A cancelled SKU stays on offer. Dropping it from a stale form would turn the choice into "everything".
			skus := make([]option, len(c.SKUs))
			for i, sku := range c.SKUs {
				skus[i] = option{value: sku.Code, label: plain(sku.Code)}
			}
			return []field{hintedSKU(choice("sku", "Only this SKU", "仅取消此 SKU", "", skus)), cancelReasonField}
		},
	}, func(c campaignRow, _ *form) order.CancellationRequest {
		return order.CancellationRequest{Campaign: c.Number}
	})
}

func cancelGroup() action[order.Cancellation] {
	group := input("group", "Group", "团号").withHint("The id that your system gave its priced orders.", "业务系统在自带价格的订单中传入的团号。")
	return cancelling(action[order.Cancellation]{
		name:          "cancel-group",
		title:         words{"Cancel a group", "按团号取消"},
		needsNoRecord: true,
		fields:        fields[order.Cancellation](group, hintedSKU(input("sku", "Only this SKU", "仅取消此 SKU")), cancelReasonField),
	}, func(_ order.Cancellation, f *form) order.CancellationRequest {
		return order.CancellationRequest{Group: f.text("group")}
	})
}

func hasFailedOrders(c order.Cancellation) bool { return c.Counts.Failed > 0 }

func retryCancellation() action[order.Cancellation] {
	return action[order.Cancellation]{
		name:       "retry",
		title:      words{"Retry", "重试"},
		about:      words{"Each order that could not be refunded gets a new refund.", "为每个退款失败的订单重新发起退款。"},
		role:       user.Finance,
		offeredFor: hasFailedOrders,
		fields:     fields[order.Cancellation](reasonField),
		do: func(v *visit, c order.Cancellation, f *form) (outcome, error) {
			after, err := v.Orders.RetryCancellation(v.ctx, v.caller(), c.Number, f.reason())
			return cancellationOutcome(after), err
		},
	}
}

func waiveCancelledOrder() action[order.Cancellation] {
	return action[order.Cancellation]{
		name:  "waive",
		title: words{"Waive a refund", "放弃退款"},
		about: words{
			"For a buyer who has been paid back outside. The order is not refunded, and its leaders are paid as usual.",
			"适用于已线下退款给买家的订单。该订单不再退款，并照常向团长出款。",
		},
		role:       user.Finance,
		danger:     true,
		offeredFor: hasFailedOrders,
		fields: func(_ *visit, c order.Cancellation) []field {
			which := recordInput("order", "Order", "订单", orderRecord).withHint("Its reference or number.", "填写业务单号或订单号。")
			if len(c.Failures) == 1 {
				which = which.withValue(c.Failures[0].OrderNumber)
			}
			return []field{which, reasonField}
		},
		do: func(v *visit, c order.Cancellation, f *form) (outcome, error) {
			waiver := order.Waiver{Order: f.text("order"), Reason: f.reason()}
			if err := validate(f, waiver); err != nil {
				return outcome{}, err
			}
			return outcomeOf(v.Orders.WaiveRefund(v.ctx, v.caller(), c.Number, waiver))
		},
	}
}
