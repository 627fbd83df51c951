package console

import (
	"fmt"
	"io"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/recon"
	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
	"github.com/zhangfang-ledger/zhangfang/internal/web/api"
)

// runResult sums up a reconciliation run in a badge.
func runResult(r recon.Reconciliation) cell {
	s := r.Summary
	switch {
	case s.Unresolved > 0:
		return cell{text: words{"%d to resolve", "%d 笔待处理"}.format(s.Unresolved), look: badBadge}
	case r.Status == recon.Waiting:
		return badge(warningBadge, "Awaits a bill", "等待账单")
	case s.EarlierUnresolved > 0:
		return cell{text: words{"%d of earlier days to resolve", "此前 %d 笔待处理"}.format(s.EarlierUnresolved), look: warningBadge}
	case len(r.Unchecked) > 0:
		return cell{text: words{"Matched; bills not checked: %d", "已对平，另有 %d 份账单未核对"}.format(len(r.Unchecked)), look: warningBadge}
	case s.Differences > 0:
		return badge(goodBadge, "Resolved", "已处理")
	}
	return badge(goodBadge, "Matched", "已对平")
}

func reconciliations() register[recon.Reconciliation, recon.Filter] {
	return register[recon.Reconciliation, recon.Filter]{
		tab:              tab{path: "reconciliations", title: words{"Runs", "对账记录"}},
		noun:             words{"Run", "对账记录"},
		installationWide: true,
		empty:            words{"Each merchant account's bills are checked the morning after.", "系统每天上午核对各商户账户前一日的账单。"},
		invitation: invitation{user.Finance, words{
			"You can also upload a bill.",
			"也可以手动上传账单。",
		}},
		list: func(v *visit, f recon.Filter, p db.Paging) (db.Page[recon.Reconciliation], error) {
			return recon.List(v.ctx, v.DB, f, p)
		},
		key:  func(r recon.Reconciliation) string { return r.Number },
		find: func(v *visit, n string) (recon.Reconciliation, error) { return recon.Find(v.ctx, v.DB, n) },
		columns: []column[recon.Reconciliation]{
			col("Day", "日期", func(r recon.Reconciliation) cell { return day(r.Day).linkedTo(pageOf(r.Number)) }),
			detailCol("Number", "单号", func(r recon.Reconciliation) cell { return number(r.Number) }),
			detailCol("Channel", "渠道", func(r recon.Reconciliation) cell { return term(r.Channel) }),
			col("Merchant account", "商户账户", func(r recon.Reconciliation) cell { return text(r.MerchantAccount) }),
			col("Result", "结果", runResult),
			col("Lines", "总笔数", func(r recon.Reconciliation) cell { return count(r.Summary.Total) }),
			detailCol("Succeeded", "成功笔数", func(r recon.Reconciliation) cell { return count(r.Summary.Succeeded) }),
			detailCol("Pending", "处理中笔数", func(r recon.Reconciliation) cell { return count(r.Summary.Pending) }),
			detailCol("Failed", "失败笔数", func(r recon.Reconciliation) cell { return count(r.Summary.Failed) }),
			col("Paid", "支付金额", func(r recon.Reconciliation) cell { return yuan(r.Summary.Payments.Amount) }),
			col("Refunded", "退款金额", func(r recon.Reconciliation) cell { return yuan(r.Summary.Refunds.Amount) }),
			col("Channel's fees", "渠道手续费", func(r recon.Reconciliation) cell { return yuan(r.Summary.Fee) }),
			detailCol("Above the contract", "高于合同费率", func(r recon.Reconciliation) cell { return yuanOrBlank(r.Summary.ExcessFee) }),
			detailCol("Other systems'", "其他系统净额", func(r recon.Reconciliation) cell { return yuanOrBlank(r.Summary.Foreign.Amount) }),
			detailCol("Matched", "已匹配", func(r recon.Reconciliation) cell { return count(r.Summary.Matched) }),
			col("Differences", "差异", func(r recon.Reconciliation) cell { return count(r.Summary.Differences) }),
			detailCol("Carried over midnight", "跨日待核", func(r recon.Reconciliation) cell { return count(r.Summary.Carried) }),
		},
		sections: func(v *visit, r recon.Reconciliation) ([]section, error) {
			found, err := discrepancies().section(v, discrepancy.Filter{Reconciliation: r.Number}, "Channel")
			if err != nil {
				return nil, err
			}
			all := []section{found, {title: words{"Bills", "账单"}, table: billTable(v, r), note: uncheckedNote(r)}}
			if hasReplaced(r) {
				all = append(all, section{title: words{"Replaced bills", "被替换的账单"}, table: replacedTable(v, r)})
			}
			suppliers, err := supplierDaySections(v, recon.SupplierDayFilter{Reconciliation: r.Number}, "Day")
			if err != nil {
				return nil, err
			}
			return slices.Concat(all, []section{balanceSection(r)}, suppliers), nil
		},
		actions: []action[recon.Reconciliation]{uploadBill(), restoreBill(), rerunReconciliation(), waiveBill()},
		extraRoutes: func(c *Console) {
			c.handleFor(api.FileTimeout, "GET /reconciliations/{key}/bills/{kind}", user.Finance, downloadBill)
		},
	}
}

// billsChecked is the outcome of checking a run's bills, with what was found.
func billsChecked(r recon.Reconciliation) outcome {
	return succeeded().saying(words{"Result", "对账结果"}.colon(runResult(r).text))
}

func rerunReconciliation() action[recon.Reconciliation] {
	return action[recon.Reconciliation]{
		name:       "rerun",
		repeatable: true,
		title:      words{"Check again", "重新对账"},
		role:       user.Finance,
		bulk:       true,
		about: words{
			"Its bills are checked again, and any that is missing is asked for. Nothing is booked or raised twice.",
			"重新核对已有账单，并再次下载缺少的账单；不会重复入账或重复生成差异。",
		},
		do: func(v *visit, r recon.Reconciliation, _ *form) (outcome, error) {
			after, err := v.Reconciler.Rerun(v.ctx, r.Number)
			if after.Status == recon.Waiting {
				return waiting(words{"The channel has still not given every bill.", "渠道仍未提供全部账单。"}), err
			}
			return billsChecked(after), err
		},
	}
}

func waiveBill() action[recon.Reconciliation] {
	return action[recon.Reconciliation]{
		name:       "waive",
		title:      words{"Do without a bill", "放弃账单"},
		role:       user.Finance,
		danger:     true,
		offeredFor: func(r recon.Reconciliation) bool { return r.Status == recon.Waiting },
		about: words{
			"For a bill that cannot be had. It counts as empty, so what it should have listed becomes discrepancies.",
			"适用于无法取得的账单。该账单按空账单处理，其应有的记录将成为差异。",
		},
		fields: fields[recon.Reconciliation](billKindField, reasonField),
		do: func(v *visit, r recon.Reconciliation, f *form) (outcome, error) {
			return outcomeOf(v.Reconciler.Waive(v.ctx, v.user.Actor(), r.Number, channel.BillKind(f.text("kind")), f.reason()))
		},
	}
}

var billKindField = choice("kind", "Kind of bill", "账单类型", channel.TradeBill, optionsOf[recon.UploadRequest]("Kind"))

func uploadBill() action[recon.Reconciliation] {
	return action[recon.Reconciliation]{
		name:          "upload",
		title:         words{"Upload a bill", "上传账单"},
		role:          user.Finance,
		needsNoRecord: true,
		maxUpload:     recon.MaxFile,
		about: words{
			"One day's bill, as the channel gave it. It takes the place of any other of that day and kind, which can be put back.",
			"请上传渠道提供的单日原始账单；同一日期、同一类型的已有账单将被替换，之后可以恢复。",
		},
		fields: func(v *visit, _ recon.Reconciliation) []field {
			account := input("merchant_account", "Merchant account", "商户账户").withOptions()
			for _, a := range v.Reconciler.Accounts() {
				account.options = append(account.options, option{a.Name, plain(a.Name)})
			}
			lastDayOver := clock.Date(v.now().Add(-ledger.DayEndDelay).AddDate(0, 0, -1))
			return []field{
				account,
				input("day", "Day of the bill", "账单日期").ofKind(dateInput).withValue(lastDayOver),
				billKindField,
				input("file", "File", "文件").ofKind(fileInput).withHint("CSV or xlsx; plain, gzip or zip.", "支持 CSV、xlsx 及其 gzip、zip 压缩包。"),
			}
		},
		do: func(v *visit, _ recon.Reconciliation, f *form) (outcome, error) {
			file, err := f.file().Open()
			if err != nil {
				return outcome{}, fmt.Errorf("open the uploaded bill: %w", err)
			}
			defer file.Close()
			request := recon.UploadRequest{MerchantAccount: f.text("merchant_account"), Day: f.text("day"), Kind: channel.BillKind(f.text("kind"))}
			checked, err := v.Reconciler.Upload(v.ctx, v.user.Actor(), request, file)
			if err != nil {
				return outcome{}, err
			}
			return billsChecked(checked.Record).leadingTo(pageOf(checked.Record.Number)), nil
		},
	}
}

func downloadBill(v *visit) error {
	r, err := recon.Find(v.ctx, v.DB, v.r.PathValue("key"))
	if err != nil {
		return fmt.Errorf("find the bill's run: %w", err)
	}
	b, err := r.File(channel.BillKind(v.r.PathValue("kind")), v.query.Get("sha256"))
	if err != nil {
		return err
	}
	return v.download(b.FileName(), func(out io.Writer) error { return b.WriteFile(v.ctx, v.DB, out) })
}

// uncheckedNote says what to do about a run's optional bills that were not checked. The most pressing reason comes first.
func uncheckedNote(r recon.Reconciliation) words {
	has := func(status recon.BillStatus) bool {
		return slices.ContainsFunc(r.Bills, func(b recon.Bill) bool { return b.Kind.Optional() && b.Status == status })
	}
	switch {
	case has(recon.BillUnreadable):
		return words{
			"A bill's layout is not known, so none of its lines was checked. Download it, report its header, and check again after an upgrade.",
			"有账单的格式无法识别，其明细均未核对。请下载该文件并反馈表头，升级后重新对账。",
		}
	case has(recon.BillNotGranted):
		return words{
			"WeChat Pay has not granted a bill, so it was not checked. That is no fault. Once it is granted, check this day again.",
			"微信支付未开通某类账单，因此未核对，这不是故障。开通后可对本日重新对账。",
		}
	case has(recon.BillWaiting):
		return words{
			"Balances and the daily close do not wait for the sharing bill or the sub-merchants' bill.",
			"余额比对和日结不等待分账账单与二级商户资金账单。",
		}
	default:
		return words{}
	}
}

func billTable(v *visit, r recon.Reconciliation) table {
	return tableOf(r.Bills,
		col("Bill", "账单", func(b recon.Bill) cell { return term(b.Kind) }),
		col("Status", "状态", func(b recon.Bill) cell { return status(b.Status) }),
		col("Lines", "行数", func(b recon.Bill) cell { return count(b.Summary.Lines) }),
		col("Checked", "核对时间", func(b recon.Bill) cell { return timestamp(b.CheckedAt) }),
		col("Brought by", "来源", func(b recon.Bill) cell { return cellIf(b.LastError.IsZero(), actor(b.Actor), because(b.LastError)) }),
		col("SHA-256", "SHA-256", func(b recon.Bill) cell { return cell{text: shortHash(b.Hash), look: asNumber} }),
		col("File", "文件", func(b recon.Bill) cell { // only finance may download a bill, since it names the payers
			return cellIf(b.Hash != "" && v.may(user.Finance), translated("Download", "下载").linkedTo(fmt.Sprint(pageOf(r.Number), "/bills/", b.Kind)), cell{})
		}),
	)
}

func balanceSection(runs ...recon.Reconciliation) section {
	s := section{
		title: words{"The channels' balances", "余额调节表"},
		empty: words{"Balances are compared once this day's bills, and all earlier ones, are in.", "当日及此前的账单全部核对后，才会比对余额。"},
		note: words{
			"At the channel = books + orders + other systems + unmatched + fees due + unexplained.",
			"渠道余额 = 账面余额 + 团购资金 + 其他系统 + 未达及差异 + 待扣手续费 + 无法解释。",
		},
	}
	var checks []recon.BalanceCheck
	for _, r := range runs {
		checks = append(checks, r.Balances...)
	}
	s.table = tableOf(checks,
		col("Account", "账户", func(c recon.BalanceCheck) cell { return nameOrNumber(c.Account) }),
		col("At the channel", "渠道余额", func(c recon.BalanceCheck) cell { return optionalYuan(c.Channel) }),
		col("Books", "账面余额", func(c recon.BalanceCheck) cell { return yuan(c.Books) }),
		col("Orders", "团购资金", func(c recon.BalanceCheck) cell { return yuan(c.Orders) }),
		col("Other systems", "其他系统", func(c recon.BalanceCheck) cell { return yuan(c.Others) }),
		col("Unmatched", "未达及差异", func(c recon.BalanceCheck) cell { return yuan(c.Unmatched) }),
		col("Fees due", "待扣手续费", func(c recon.BalanceCheck) cell { return yuanOrBlank(c.FeesDue) }),
		col("Unexplained", "无法解释", func(c recon.BalanceCheck) cell { return yuan(c.Difference) }),
	)
	return s
}
