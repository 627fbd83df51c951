package console

import (
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/alert"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
)

func alerts() register[alert.Alert, alert.Filter] {
	return register[alert.Alert, alert.Filter]{
		tab:              tab{path: "alerts", title: words{"Alerts", "告警"}},
		installationWide: true,
		empty:            words{"Nothing has needed an alert.", "暂无告警。"},
		invitation: invitation{user.Administrator, words{
			"To get them in a WeCom group, add a robot to the configuration file.",
			"如需在企业微信群接收告警，请在配置文件中添加机器人。",
		}},
		list: func(v *visit, f alert.Filter, p db.Paging) (db.Page[alert.Alert], error) {
			return alert.List(v.ctx, v.DB, []string{v.application, alert.Installation}, f, p)
		},
		columns: []column[alert.Alert]{
			col("Time", "时间", func(a alert.Alert) cell { return timestamp(a.CreatedAt) }),
			col("Kind", "类型", func(a alert.Alert) cell { return term(a.Kind) }),
			col("Subject", "对象", func(a alert.Alert) cell { return numberOrText(a.Subject) }),
			col("Message", "内容", func(a alert.Alert) cell { return because(a.Message) }),
		},
	}
}
