package api

import (
	"context"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/auth"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/job"
)

// Job is a piece of recurring work.
type Job struct {
	Name        string `json:"name" example:"expire-holds"`
	Description string `json:"description"`
	Every       string `json:"every" doc:"How often it is looked at." example:"5m0s"`
}

type jobPath struct {
	Name string `path:"name"`
}

type jobRunQuery struct {
	Name string `path:"name"`
	Position
}

func (s *Server) jobRoutes() {
	g := routeGroup{server: s, tag: "Jobs"}

	handle(g, route{
		id:      "listJobs",
		pattern: "GET /v1/jobs",
		scope:   auth.Admin,
		summary: "List the jobs",
	}, func(context.Context, *struct{}) (page db.Page[Job], err error) {
		for _, j := range s.Jobs.Jobs() {
			page.Items = append(page.Items, Job{Name: j.Name, Description: j.Description, Every: j.Every.String()})
		}
		return page, nil
	})

	handle(g, route{
		id:         "runJob",
		pattern:    "POST /v1/jobs/{name}/run",
		repeatable: true,
		scope:      auth.Admin,
		timeout:    job.Timeout,
		summary:    "Run a job now",
		about:      "Answers when the run has ended; its status says how. Every job is safe to run at any time.",
	}, func(ctx context.Context, in *jobPath) (job.Run, error) {
		return s.Jobs.RunNow(ctx, callerOf(ctx).Actor, in.Name)
	})

	handle(g, route{
		id:      "listJobRuns",
		pattern: "GET /v1/jobs/{name}/runs",
		scope:   auth.Admin,
		summary: "List a job's runs of the last 30 days",
	}, func(ctx context.Context, in *jobRunQuery) (db.Page[job.Run], error) {
		return s.Jobs.History(ctx, in.Name, in.Cursor, in.Limit)
	})
}
