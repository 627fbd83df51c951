package job

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
)

// idleEvery is how often we record that a job has nothing to do.
const idleEvery = time.Minute

// State is how a job stands, across all instances. Its times are wall time.
type State struct {
	Name       string
	UpToDateAt time.Time // when last a run succeeded, nothing was due, or the job was new
	FinishedAt time.Time
	Failing    bool // the last run failed
}

var selectStates = db.Select[State]("job_states")

// States says how each job stands.
func (r *Runner) States(ctx context.Context) ([]State, error) {
	names := make([]string, len(r.jobs))
	for i, job := range r.jobs {
		names[i] = job.Name
	}
	states, err := db.All[State](ctx, r.db, selectStates+" WHERE name = ANY($1)", names)
	if err != nil {
		return nil, fmt.Errorf("load the jobs' states: %w", err)
	}
	return states, nil
}

// State says how one job stands.
func (r *Runner) State(ctx context.Context, name string) (State, error) {
	state, err := db.One[State](ctx, r.db, selectStates+" WHERE name = $1", name)
	if err != nil {
		return state, fmt.Errorf("load the state of job %s: %w", name, err)
	}
	return state, nil
}

// addStates stores a state for each new job, so that even a job that never runs shows up as late.
func (r *Runner) addStates(ctx context.Context) error {
	states := make([]State, len(r.jobs))
	for i, job := range r.jobs {
		states[i] = State{Name: job.Name, UpToDateAt: time.Now()}
	}
	if err := r.db.Write(ctx, func(tx *db.Tx) error { return db.InsertNew(ctx, tx, "job_states", states...) }); err != nil {
		return fmt.Errorf("add the jobs' states: %w", err)
	}
	return nil
}

// recordRun stores whether a run succeeded.
func (r *Runner) recordRun(ctx context.Context, job Job, failure error) {
	if errors.Is(ctx.Err(), context.Canceled) { // a shutdown says nothing about the job
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), probeTimeout)
	defer cancel()
	if failure != nil {
		r.updateState(ctx, job, "finished_at = $1, failing = true")
	} else {
		r.updateState(ctx, job, "finished_at = $1, up_to_date_at = $1, failing = false")
	}
}

// recordIdle stores that a job has nothing to do, at most once in idleEvery.
func (r *Runner) recordIdle(ctx context.Context, job Job) {
	last, recorded := r.idleRecordedAt.Load(job.Name)
	if recorded && time.Since(last.(time.Time)) < idleEvery {
		return
	}
	r.idleRecordedAt.Store(job.Name, time.Now())
	r.updateState(ctx, job, "up_to_date_at = $1")
}

// updateState applies SQL assignments, in which $1 is the present time. It only logs a failure, because the job's work stands either way.
func (r *Runner) updateState(ctx context.Context, job Job, assignments string) {
	err := r.db.Write(ctx, func(tx *db.Tx) error {
		_, err := tx.Exec(ctx, "UPDATE job_states SET "+assignments+" WHERE name = $2", time.Now(), job.Name)
		return err
	})
	if err != nil {
		r.log.Warn("cannot record how a job stands", "job", job.Name, "error", err)
	}
}
