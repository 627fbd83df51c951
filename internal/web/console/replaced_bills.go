package console

import (
	"fmt"
	"slices"
	"strings"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/recon"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
)

type replacedBill struct {
	kind channel.BillKind
	recon.ReplacedBill
}

func replacedBills(r recon.Reconciliation) (all []replacedBill) {
	for _, b := range r.Bills {
		for _, old := range b.Replaced {
			all = append(all, replacedBill{b.Kind, old})
		}
	}
	return all
}

func hasReplaced(r recon.Reconciliation) bool {
	return slices.ContainsFunc(r.Bills, func(b recon.Bill) bool { return len(b.Replaced) > 0 })
}

func shortHash(hash string) words { return plain(hash[:min(len(hash), 16)]) }

func replacedTable(v *visit, r recon.Reconciliation) table {
	return tableOf(replacedBills(r),
		col("Bill", "账单", func(b replacedBill) cell { return term(b.kind) }),
		col("Replaced", "替换时间", func(b replacedBill) cell { return timestamp(b.ReplacedAt) }),
		col("Brought by", "来源", func(b replacedBill) cell { return actor(b.Actor) }),
		col("SHA-256", "SHA-256", func(b replacedBill) cell { return cell{text: shortHash(b.Hash), look: asNumber} }),
		col("File", "文件", func(b replacedBill) cell { // only finance may download a bill, since it names the payers
			if !v.may(user.Finance) {
				return cell{}
			}
			return translated("Download", "下载").linkedTo(fmt.Sprint(pageOf(r.Number), "/bills/", b.kind, "?sha256=", b.Hash))
		}),
	)
}

func restoreBill() action[recon.Reconciliation] {
	return action[recon.Reconciliation]{
		name:       "restore",
		title:      words{"Put a bill back", "恢复账单"},
		role:       user.Finance,
		offeredFor: hasReplaced,
		about: words{
			"A replaced file is checked again. What the present one raised or booked is undone, and it is kept too.",
			"重新核对被替换的账单；当前账单产生的差异与入账将被撤销，其文件同样保留。",
		},
		fields: func(_ *visit, r recon.Reconciliation) []field {
			choices := input("sha256", "Replaced bill", "被替换的账单").withOptions()
			for _, b := range replacedBills(r) {
				label := term(b.kind).text.join(" · ", actor(b.Actor).text).join(" · ", timestamp(b.ReplacedAt).text).join(" · ", shortHash(b.Hash))
				choices.options = append(choices.options, option{fmt.Sprint(b.kind, ":", b.Hash), label})
			}
			return []field{choices, reasonField}
		},
		do: func(v *visit, r recon.Reconciliation, f *form) (outcome, error) {
			kind, hash, _ := strings.Cut(f.text("sha256"), ":")
			request := recon.BillRestoreRequest{Hash: hash, Reason: f.reason()}
			return outcomeOf(v.Reconciler.Restore(v.ctx, v.user.Actor(), r.Number, channel.BillKind(kind), request))
		},
	}
}
