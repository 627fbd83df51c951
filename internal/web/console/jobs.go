package console

import (
	"fmt"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/job"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
)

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
		key:  name,
		name: func(j jobState) words { return jobName(j.Name) },
		find: func(v *visit, key string) (jobState, error) {
			all, err := v.jobStates()
			if err != nil {
				return jobState{}, err
			}
			return findIn(all, name, key)
		},
		columns: []column[jobState]{
			col("Job", "任务", func(j jobState) cell { return cell{text: jobName(j.Name), href: pathTo("jobs", j.Name)} }),
			col("Does", "说明", func(j jobState) cell {
				return cell{text: words{j.Description, chineseJobs[j.Name].does}, look: asProse}
			}),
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
		name:       "run",
		repeatable: true,
		title:      words{"Run now", "立即运行"},
		role:       user.Administrator,
		about:      words{"It does only what is due, so it is safe to run at any time.", "任务只处理已到期的事项，随时运行都是安全的。"},
		do: func(v *visit, j jobState, _ *form) (outcome, error) {
			run, err := v.Jobs.RunNow(v.ctx, v.user.Actor(), j.Name)
			if err != nil {
				return outcome{}, err
			}
			if run.Status == job.Failed {
				return refused(words{"The job has failed.", "任务运行失败。"}).because(reason.Text(run.Error)), nil
			}
			if run.Status != job.Succeeded {
				return waiting(words{"The job is still running.", "任务仍在运行。"}), nil
			}
			return succeeded().saying(words{"Records that it dealt with: %d.", "本次处理了 %d 条记录。"}.format(run.Records)), nil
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
			col("Started by", "发起者", func(r job.Run) cell { return actor(r.Actor) }),
			col("Error", "错误", func(r job.Run) cell { return prose(r.Error) }),
		},
	}
}
