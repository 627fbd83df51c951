package job

import (
	"context"
	"encoding/json"
	"fmt"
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
		return Run{}, fmt.Errorf("decode run %d: %w", row.ID, err)
	}
	run := Run{Job: args.Name, Actor: args.Actor, Status: statuses[row.State], CreatedAt: row.CreatedAt.UTC()}
	if row.FinalizedAt != nil {
		run.FinishedAt = row.FinalizedAt.UTC()
	}
	if len(row.Errors) > 0 {
		run.Error = row.Errors[0].Error
	}
	if output := row.Output(); output != nil {
		if err := json.Unmarshal(output, &run.Records); err != nil {
			return Run{}, fmt.Errorf("decode the output of run %d: %w", row.ID, err)
		}
	}
	return run, nil
}

var errStopping = fault.New(fault.Unavailable, "unavailable", instanceStopping.With())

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
	inserted, err := r.client.Insert(ctx, runArgs{Name: name, Actor: actor}, &river.InsertOpts{Queue: r.ownQueue})
	if err != nil {
		return Run{}, fmt.Errorf("queue a run of %s: %w", name, err)
	}
	return r.awaitRun(ctx, name, inserted.Job)
}

// awaitRun polls a run until it has ended. The pause between polls grows to a second.
func (r *Runner) awaitRun(ctx context.Context, name string, row *rivertype.JobRow) (Run, error) {
	pause := 10 * time.Millisecond
	for row.FinalizedAt == nil {
		select {
		case <-ctx.Done():
			return Run{}, ctx.Err()
		case <-r.stopping:
			// No other instance works this queue, so a run that has not begun would be listed as waiting forever.
			if _, err := r.client.JobCancel(ctx, row.ID); err != nil {
				r.log.Warn("cannot cancel a run", "job", name, "error", err)
			}
			return Run{}, errStopping
		case <-time.After(pause):
		}
		var err error
		row, err = r.client.JobGet(ctx, row.ID)
		if err != nil {
			return Run{}, fmt.Errorf("check on the run of %s: %w", name, err)
		}
		pause = min(pause*5/4, time.Second)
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
			return page, fault.BadField("cursor", foreignCursor.With())
		}
		params = params.After(&after)
	}
	listed, err := r.client.JobList(ctx, params)
	if err != nil {
		return page, fmt.Errorf("list the runs of %s: %w", name, err)
	}
	page.Items = make([]Run, len(listed.Jobs))
	for i, row := range listed.Jobs {
		page.Items[i], err = runOf(row)
		if err != nil {
			return page, err
		}
	}
	if len(page.Items) < limit {
		return page, nil
	}
	next, err := listed.LastCursor.MarshalText()
	if err != nil {
		return page, fmt.Errorf("encode the next cursor: %w", err)
	}
	page.NextCursor = string(next)
	return page, nil
}
