package report

import (
	"context"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/recon"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/tabular"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/leader"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
)

var (
	payments    = paymentReport("payments", "支付")
	refunds     = paymentReport("refunds", "退款")
	withdrawals = paymentReport("withdrawals", "提现")
)

// paymentReport lists what payments, refunds and withdrawals have in common. Its name is their table's.
func paymentReport(name, worksheet string) Report {
	listing := db.Listing[payment.Header]{
		Select:   db.Select[payment.Header](name),
		Time:     "created_at",
		ID:       "id",
		Position: func(h payment.Header) (time.Time, int64) { return h.CreatedAt, h.ID },
	}
	return Report{
		Name:      name,
		Title:     name,
		Worksheet: worksheet,
		Filters:   []string{"channel", "status"},
		statuses:  valuesOf[payment.Filter]("Status"),
		headings: []tabular.Heading{
			column("创建时间 created", medium),
			column("单号 number", long),
			column("业务单号 reference", long),
			column("状态 status", short),
			column("金额 amount", short),
			column("手续费 fee", short),
			column("渠道 channel", short),
			column("商户账户 merchant account", medium),
			column("渠道单号 channel number", long),
			column("成功时间 succeeded", medium),
			column("原因 reason", long),
		},
		rows: func(ctx context.Context, e *export) error {
			filter := db.Filter{}.And("application = ?", e.Application).If("channel = ?", e.Channel).If("status = ?", e.Status)
			list := func(p db.Paging) (db.Page[payment.Header], error) { return listing.Page(ctx, e.DB, filter, p) }
			return writeTable(e, list, func(h payment.Header) []tabular.Cell {
				return []tabular.Cell{
					tabular.TimeCell(h.CreatedAt), text(h.Number), text(h.Reference), text(h.Status), yuan(h.Amount), yuan(h.Fee), text(h.Channel),
					text(h.MerchantAccount), text(h.ChannelNumber), tabular.TimeCell(h.SucceededAt), text(h.Reason.In(e.Language)),
				}
			})
		},
	}
}

var settlements = Report{
	Name:      "sheets",
	Title:     "settlement sheets",
	Worksheet: "结算单",
	Filters:   []string{"leader", "status"},
	statuses:  valuesOf[order.SettlementFilter]("Status"),
	headings: []tabular.Heading{
		column("创建时间 created", medium),
		column("结算单号 number", long),
		column("周期 period", short),
		column("团长 leader", long),
		column("名称 name", medium),
		column("状态 status", short),
		column("笔数 items", short),
		column("金额 amount", short),
		column("原因 reason", long),
	},
	rows: writeSettlements,
}

func writeSettlements(ctx context.Context, e *export) error {
	filter := db.Filter{}.And("application = ?", e.Application).If("status = ?", e.Status)
	filter, err := idempotency.OfLeader(ctx, e.DB, filter, "leader_id", e.Leader)
	if err != nil {
		return fmt.Errorf("look up the leader: %w", err)
	}
	var leaders map[int64]leader.Leader // of the page that is being written
	list := func(p db.Paging) (db.Page[order.Settlement], error) {
		page, err := order.SettlementListing.Page(ctx, e.DB, filter, p)
		if err != nil {
			return page, fmt.Errorf("list settlements: %w", err)
		}
		ids := make([]int64, len(page.Items))
		for i, s := range page.Items {
			ids[i] = s.LeaderID
		}
		leaders, err = leader.ByIDs(ctx, e.DB, ids)
		if err != nil {
			return page, fmt.Errorf("load the settlements' leaders: %w", err)
		}
		return page, nil
	}
	return writeTable(e, list, func(s order.Settlement) []tabular.Cell {
		return []tabular.Cell{
			tabular.TimeCell(s.CreatedAt), text(s.Number), text(s.Period), text(s.Leader), text(leaders[s.LeaderID].Name), text(s.Status),
			tabular.CountCell(int(s.ItemCount)), yuan(s.TotalAmount), text(s.Reason.In(e.Language)),
		}
	})
}

var reconciliations = Report{
	Name:      "reconciliations",
	Title:     "the daily runs' results",
	Worksheet: "对账结果",
	Audit:     true,
	Filters:   []string{"channel", "status"},
	statuses:  valuesOf[recon.Filter]("Status"),
	headings: []tabular.Heading{
		column("日期 day", short),
		column("渠道 channel", short),
		column("商户账户 merchant account", medium),
		column("状态 status", short),
		column("总笔数 total", short),
		column("成功 succeeded", short),
		column("处理中 pending", short),
		column("失败 failed", short),
		column("支付笔数 payments", medium),
		column("支付金额 paid", short),
		column("退款笔数 refunds", medium),
		column("退款金额 refunded", medium),
		column("手续费 fee", short),
		column("其他系统笔数 foreign lines", long),
		column("其他系统净额 foreign net", long),
		column("差异 differences", medium),
		column("未处理 unresolved", medium),
		column("跨日待核 carried", medium),
		column("对账单号 number", long),
	},
	rows: writeReconciliations,
}

func writeReconciliations(ctx context.Context, e *export) error {
	filter := recon.Filter{Channel: e.Channel, Status: recon.Status(e.Status)}
	list := func(p db.Paging) (db.Page[recon.Reconciliation], error) { return recon.List(ctx, e.DB, filter, p) }
	count := tabular.CountCell
	return writeTable(e, list, func(r recon.Reconciliation) []tabular.Cell {
		s := r.Summary
		return []tabular.Cell{
			tabular.DayCell(r.Day), text(r.Channel), text(r.MerchantAccount), text(r.Status),
			count(s.Total), count(s.Succeeded), count(s.Pending), count(s.Failed),
			count(s.Payments.Count), yuan(s.Payments.Amount), count(s.Refunds.Count), yuan(s.Refunds.Amount),
			yuan(s.Fee), count(s.Foreign.Count), yuan(s.Foreign.Amount),
			count(s.Differences), count(s.Unresolved), count(s.Carried), text(r.Number),
		}
	})
}

var discrepancies = Report{
	Name:      "discrepancies",
	Title:     "discrepancies",
	Worksheet: "差异",
	Audit:     true,
	Filters:   []string{"channel", "kind", "status"},
	kinds:     valuesOf[discrepancy.Filter]("Kind"),
	statuses:  valuesOf[discrepancy.Filter]("Status"),
	headings: []tabular.Heading{
		column("发现时间 found", medium),
		column("差异单号 number", long),
		column("差异类型 kind", long),
		column("状态 status", short),
		column("渠道 channel", short),
		column("商户账户 merchant account", medium),
		column("业务类型 type", short),
		column("单号 record", long),
		column("本地状态 our status", medium),
		column("本地金额 our amount", medium),
		column("渠道状态 their status", medium),
		column("渠道金额 their amount", medium),
		column("渠道单号 channel number", long),
		column("差额 gap", short),
		column("可能原因 cause", 2*long),
		column("处理结果 resolution", long),
	},
	rows: writeDiscrepancies,
}

func writeDiscrepancies(ctx context.Context, e *export) error {
	filter := discrepancy.Filter{Channel: e.Channel, Kind: discrepancy.Kind(e.Kind), Status: discrepancy.Status(e.Status)}
	list := func(p db.Paging) (db.Page[discrepancy.Discrepancy], error) {
		return discrepancy.List(ctx, e.DB, filter, p)
	}
	return writeTable(e, list, func(d discrepancy.Discrepancy) []tabular.Cell {
		ourStatus, ourAmount, _ := sideCells(d.Ours)
		theirStatus, theirAmount, theirNumber := sideCells(d.Theirs)
		return []tabular.Cell{
			tabular.TimeCell(d.CreatedAt), text(d.Number), text(d.Kind.Title()), text(d.Status),
			text(d.Channel), text(d.MerchantAccount), text(d.RecordType), text(d.Record),
			ourStatus, ourAmount, theirStatus, theirAmount, theirNumber,
			yuan(d.Gap), text(d.CauseIn(e.Language)), text(d.Resolution.In(e.Language)),
		}
	})
}

// sideCells returns empty cells for a side that has no such record.
func sideCells(s *discrepancy.Side) (status, amount, number tabular.Cell) {
	if s == nil {
		return tabular.Cell{}, tabular.Cell{}, tabular.Cell{}
	}
	return text(s.Status), yuan(s.Amount), text(s.Number)
}
