package job

import (
	"context"
	"encoding/json"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
)

// Status is where a run stands.
type Status string

// The statuses of a run.
const (
	Waiting   Status = "waiting"
	Running   Status = "running"
	Succeeded Status = "succeeded"
	Failed    Status = "failed"
	Skipped   Status = "skipped" // the run before it had not finished
)

var statuses = map[rivertype.JobState]Status{
	rivertype.JobStateAvailable: Waiting,
	rivertype.JobStatePending:   Waiting,
	rivertype.JobStateRetryable: Waiting,
	rivertype.JobStateScheduled: Waiting,
	rivertype.JobStateRunning:   Running,
	rivertype.JobStateCompleted: Succeeded,
	rivertype.JobStateDiscarded: Failed,
	rivertype.JobStateCancelled: Skipped,
}

// Run is one run of a job. Its times are wall time, even in the sandbox.
type Run struct {
	Job        string    `json:"job" example:"expire-holds"`
	Actor      string    `json:"actor" doc:"timetable, or the key that asked." example:"timetable"`
	Status     Status    `json:"status" enum:"waiting,running,succeeded,failed,skipped"`
	Records    int       `json:"records" doc:"How many records it dealt with." example:"3"`
	Error      string    `json:"error,omitempty"`
	CreatedAt  time.Time `json:"created_at"`
	FinishedAt time.Time `json:"finished_at,omitzero"`
}

func runOf(row *rivertype.JobRow) (Run, error) {
	var args runArgs
	if err := json.Unmarshal(row.EncodedArgs, &args); err != nil {
		return Run{}, err
	}
	run := Run{Job: args.Name, Actor: args.Actor, Status: statuses[row.State], CreatedAt: row.CreatedAt.UTC()}
	if row.FinalizedAt != nil {
		run.FinishedAt = row.FinalizedAt.UTC()
	}
	if len(row.Errors) > 0 {
		run.Error = row.Errors[0].Error
	}
	if output := row.Output(); output != nil {
		return run, json.Unmarshal(output, &run.Records)
	}
	return run, nil
}

var errStopping = fault.New(fault.Unavailable, "unavailable", "this instance is stopping, and has interrupted its jobs; ask again")

// RunNow runs a job on this instance, and waits for its end, or for the instance to stop.
func (r *Runner) RunNow(ctx context.Context, actor, name string) (Run, error) {
	if _, err := r.find(name); err != nil {
		return Run{}, err
	}
	select {
	case <-r.started:
	case <-ctx.Done():
		return Run{}, ctx.Err()
	}
	inserted, err := r.client.Insert(ctx, runArgs{name, actor}, &river.InsertOpts{Queue: r.ownQueue})
	if err != nil {
		return Run{}, err
	}
	row := inserted.Job
	for pause := 10 * time.Millisecond; row.FinalizedAt == nil; pause = min(pause*5/4, time.Second) {
		select {
		case <-ctx.Done():
			return Run{}, ctx.Err()
		case <-r.stopping:
			// Nobody else works this queue, so a run that has not begun would be listed as waiting for good.
			if _, err := r.client.JobCancel(ctx, row.ID); err != nil {
				r.log.Warn("cannot cancel a run", "job", name, "error", err)
			}
			return Run{}, errStopping
		case <-time.After(pause):
		}
		if row, err = r.client.JobGet(ctx, row.ID); err != nil {
			return Run{}, err
		}
	}
	return runOf(row)
}

// History lists a job's runs of the last 30 days, newest first.
func (r *Runner) History(ctx context.Context, name, cursor string, limit int) (page db.Page[Run], err error) {
	if _, err := r.find(name); err != nil {
		return page, err
	}
	params := river.NewJobListParams().Where("args->>'name' = @name", river.NamedArgs{"name": name}).
		OrderBy(river.JobListOrderByID, river.SortOrderDesc).First(limit)
	if cursor != "" {
		var after river.JobListCursor
		if after.UnmarshalText([]byte(cursor)) != nil {
			return page, fault.BadField("cursor", "does not belong to this list")
		}
		params = params.After(&after)
	}
	listed, err := r.client.JobList(ctx, params)
	if err != nil {
		return page, err
	}
	page.Items = make([]Run, len(listed.Jobs))
	for i, row := range listed.Jobs {
		if page.Items[i], err = runOf(row); err != nil {
			return page, err
		}
	}
	if len(page.Items) < limit {
		return page, nil
	}
	next, err := listed.LastCursor.MarshalText()
	page.NextCursor = string(next)
	return page, err
}
