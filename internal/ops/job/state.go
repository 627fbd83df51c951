package job

import (
	"context"
	"errors"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
)

// idleEvery is how often it is written down that a job has nothing to do.
const idleEvery = time.Minute

// State is how a job stands, across all instances. Its times are wall time.
type State struct {
	Name       string
	UpToDateAt time.Time // a run succeeded, nothing was due, or the job was new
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
	return db.All[State](ctx, r.db, selectStates+" WHERE name = ANY($1)", names)
}

// State says how one job stands.
func (r *Runner) State(ctx context.Context, name string) (State, error) {
	return db.One[State](ctx, r.db, selectStates+" WHERE name = $1", name)
}

// addStates gives a job that never runs a time to be late from.
func (r *Runner) addStates(ctx context.Context) error {
	states := make([]State, len(r.jobs))
	for i, job := range r.jobs {
		states[i] = State{Name: job.Name, UpToDateAt: time.Now()}
	}
	return r.db.Write(ctx, func(tx *db.Tx) error { return db.InsertNew(ctx, tx, "job_states", states...) })
}

func (r *Runner) noteRun(ctx context.Context, job Job, failure error) {
	if errors.Is(ctx.Err(), context.Canceled) { // a shutdown says nothing about the job
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), probeTimeout)
	defer cancel()
	if failure != nil {
		r.note(ctx, job, "finished_at = $1, failing = true")
	} else {
		r.note(ctx, job, "finished_at = $1, up_to_date_at = $1, failing = false")
	}
}

func (r *Runner) noteIdle(ctx context.Context, job Job) {
	if last, ok := r.idleNoted.Load(job.Name); !ok || time.Since(last.(time.Time)) >= idleEvery {
		r.idleNoted.Store(job.Name, time.Now())
		r.note(ctx, job, "up_to_date_at = $1")
	}
}

// note only logs its failure, since the job's work stands either way.
func (r *Runner) note(ctx context.Context, job Job, assignments string) {
	err := r.db.Write(ctx, func(tx *db.Tx) error {
		_, err := tx.Exec(ctx, "UPDATE job_states SET "+assignments+" WHERE name = $2", time.Now(), job.Name)
		return err
	})
	if err != nil {
		r.log.Warn("cannot record how a job stands", "job", job.Name, "error", err)
	}
}
