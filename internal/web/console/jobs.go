package console

import (
	"fmt"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/job"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
)

// jobNotes has each job's description in Chinese.
var jobNotes = map[string]string{
	"watch-recovery":              "发现数据库在运行中被替换时暂停出款，并每天提醒尚未结束的恢复。",
	"expire-holds":                "解冻已到期的冻结。",
	"query-pending":               "向渠道查询未完结的记录，补发待发送的请求，关闭过期的支付。",
	"advance-cancellations":       "取消已取消团购的未付款订单，并为已付款订单退款。",
	"follow-shipments":            "向微信上报发货和预售信息，并查询确认收货情况。",
	"follow-enrolments":           "向微信查询二级商户进件的进度。",
	"check-sub-merchants":         "向微信校验尚未确认的二级商户号，并查询结算账户的验证结果。",
	"follow-supplier-withdrawals": "向微信查询供货团长的提现，直至不再可能退票，并补发等待中的提现。",
	"auto-withdraw":               "每天一次，为已开启的供货团长提现留存金额以上的余额。",
	"watch-unshipped":             "订单超过发货期限时，按团购发出告警。",
	"advance-orders":              "到期后取消未付款订单、完成已付款订单。",
	"unfreeze":                    "冻结期满后，将佣金转为可结算。",
	"settle":                      "为有可结算佣金的团长生成本期结算单。",
	"payout":                      "校验结算单，将其订单及临近渠道期限的订单排入出款队列。手动运行时会等到出款完成。",
	"recover-advances":            "供货团长余额足够时，回补平台垫付的退款。",
	"watch-fee-accounts":          "手续费账户余额不足或与配置不符时告警。",
	"reconcile":                   "下载并核对到期账单，修复丢失的回调，比对余额。",
	"close":                       "为已结束的日期生成日结并封存。",
	"poll-rebates":                "从各联盟拉取有变动的订单。",
	"audit-rebates":               "全量拉取前一日的联盟订单，补记漏单。",
	"send-alerts":                 "向机器人和 Webhook 发送告警。",
	"watch-sheets":                "对超过一天未付清的结算单告警。",
	"verify":                      "每日校验账本，发现问题时告警。",
	"tally":                       "汇总监控指标所需的计数。",
}

type jobState struct {
	job.Job
	state job.State
}

type jobFilter struct {
	Status job.Status `query:"status" enum:"succeeded,failed"`
}

func (j jobState) status() job.Status {
	switch {
	case j.state.Failing:
		return job.Failed
	case j.state.FinishedAt.IsZero():
		return ""
	}
	return job.Succeeded
}

func (v *visit) jobStates() (all []jobState, err error) {
	states, err := v.Jobs.States(v.ctx)
	if err != nil {
		return nil, fmt.Errorf("load the states of the jobs: %w", err)
	}
	for _, j := range v.Jobs.Jobs() {
		if i := slices.IndexFunc(states, func(s job.State) bool { return s.Name == j.Name }); i >= 0 {
			all = append(all, jobState{j, states[i]})
		}
	}
	return all, nil
}

func jobs() register[jobState, jobFilter] {
	name := func(j jobState) string { return j.Name }
	return register[jobState, jobFilter]{
		tab:              tab{path: "jobs", title: words{"Jobs", "定时任务"}},
		noun:             words{"Job", "定时任务"},
		installationWide: true,
		undated:          true,
		list: func(v *visit, f jobFilter, p db.Paging) (db.Page[jobState], error) {
			all, err := v.jobStates()
			if err != nil {
				return db.Page[jobState]{}, err
			}
			return pageFrom(all, p, func(j jobState) bool { return passesFilter(f.Status, j.status()) }), nil
		},
		key: name,
		find: func(v *visit, key string) (jobState, error) {
			all, err := v.jobStates()
			if err != nil {
				return jobState{}, err
			}
			return findIn(all, name, key)
		},
		columns: []column[jobState]{
			col("Job", "任务", func(j jobState) cell { return numberIn("jobs", j.Name) }),
			col("Does", "说明", func(j jobState) cell { return cell{text: words{j.Description, jobNotes[j.Name]}, look: asProse} }),
			col("Looked at every", "检查间隔", func(j jobState) cell { return duration(j.Every) }),
			col("Last run", "上次结果", func(j jobState) cell { return status(j.status()) }),
			col("Finished", "完成时间", func(j jobState) cell { return timestamp(j.state.FinishedAt) }),
		},
		sections: func(v *visit, j jobState) ([]section, error) {
			runs, err := jobRuns().section(v, jobRunFilter{Job: j.Name})
			if err != nil {
				return nil, err
			}
			return []section{runs}, nil
		},
		actions: []action[jobState]{runJobNow()},
	}
}

func runJobNow() action[jobState] {
	return action[jobState]{
		name:  "run",
		title: words{"Run now", "立即运行"},
		role:  user.Administrator,
		about: words{"It does only what is due, so it is safe to run at any time.", "任务只处理已到期的事项，随时运行都是安全的。"},
		do: func(v *visit, j jobState, _ *form) (outcome, error) {
			run, err := v.Jobs.RunNow(v.ctx, v.user.Actor(), j.Name)
			if err != nil {
				return outcome{}, err
			}
			if run.Status == job.Failed {
				return outcome{}, fault.RefuseEnglish("job_failed", "%s", run.Error)
			}
			return outcome{}, nil
		},
	}
}

type jobRunFilter struct {
	Job string `query:"job"`
}

func jobRuns() register[job.Run, jobRunFilter] {
	return register[job.Run, jobRunFilter]{
		tab:              tab{path: "job-runs", title: words{"Runs of the last 30 days", "近 30 天运行记录"}, parent: "jobs"},
		installationWide: true,
		undated:          true,
		empty:            words{"Open a job to see its runs.", "请先打开一个任务。"},
		list: func(v *visit, f jobRunFilter, p db.Paging) (db.Page[job.Run], error) {
			if f.Job == "" {
				return db.Page[job.Run]{}, nil
			}
			return v.Jobs.History(v.ctx, f.Job, p.Cursor, p.Limit)
		},
		columns: []column[job.Run]{
			col("Started", "开始时间", func(r job.Run) cell { return timestamp(r.CreatedAt) }),
			col("Finished", "完成时间", func(r job.Run) cell { return timestamp(r.FinishedAt) }),
			col("Status", "状态", func(r job.Run) cell { return status(r.Status) }),
			col("Records", "处理条数", func(r job.Run) cell { return count(r.Records) }),
			col("Started by", "发起者", func(r job.Run) cell { return text(r.Actor) }),
			col("Error", "错误", func(r job.Run) cell { return prose(r.Error) }),
		},
	}
}
