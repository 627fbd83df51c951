// Package job runs the service's recurring work on River, which elects the
// instance that keeps the timetable and stores the history.
//
// Jobs carry no work of their own: each sweeps the rows that are due. So a run
// that fails or is lost needs no retry, only the next run.
package job

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	"github.com/riverqueue/river/rivermigrate"
	"github.com/riverqueue/river/rivertype"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
)

// Timeout is the longest that one run may take.
const Timeout = 30 * time.Minute

const (
	history      = 30 * 24 * time.Hour
	probeTimeout = 5 * time.Second
	snooze       = 200 * time.Millisecond // before a run that has found another waiting asks again
)

// Job is a piece of recurring work. It must be safe to run twice.
type Job struct {
	Name        string
	Description string
	Every       time.Duration
	// Due, if set, is asked before each timed run. A job that is looked at every
	// second then leaves only its real work in the history.
	Due func(context.Context) (bool, error)
	// Run does the work and says how many records it dealt with.
	Run func(context.Context) (int, error)
}

// Runner runs jobs, each in one place at a time across all instances.
type Runner struct {
	db     *db.DB
	jobs   []Job
	client *river.Client[*sql.Tx]
	log    *slog.Logger

	ownQueue  string        // so that whoever waits for a run is cut off, and not left waiting, if its instance dies
	started   chan struct{} // River takes no job safely while it is starting
	stopping  chan struct{}
	waiting   sync.Map // the locks for which a worker is waiting
	idleNoted sync.Map // job name to time.Time
}

// New prepares River's tables. Unless timetable is set, jobs run only by hand.
func New(ctx context.Context, d *db.DB, log *slog.Logger, jobs []Job, timetable bool) (*Runner, error) {
	r := &Runner{db: d, jobs: jobs, log: log, ownQueue: strings.ToLower(rand.Text()), started: make(chan struct{}), stopping: make(chan struct{})}
	driver, config := driverFor(d), r.riverConfig(timetable)
	if err := migrate(ctx, d, driver, config.Logger); err != nil {
		return nil, fmt.Errorf("migrate job tables: %w", err)
	}
	if err := r.addStates(ctx); err != nil {
		return nil, err
	}
	var err error
	r.client, err = river.NewClient(driver, config)
	return r, err
}

func driverFor(d *db.DB) riverdriver.Driver[*sql.Tx] {
	if d.Dialect() == db.Postgres {
		return riverdatabasesql.New(d.Pool())
	}
	return riversqlite.New(d.Pool())
}

func (r *Runner) riverConfig(timetable bool) *river.Config {
	config := &river.Config{
		Logger:  slog.New(warnings{r.log.Handler()}),
		Workers: river.NewWorkers(),
		// A job holds one worker for its run, and by hand one more for the run that waits. So a worker is always free.
		Queues: map[string]river.QueueConfig{
			river.QueueDefault: {MaxWorkers: len(r.jobs) + 1},
			r.ownQueue:         {MaxWorkers: 2*len(r.jobs) + 1},
		},
		FetchCooldown:               5 * time.Millisecond,
		MaxAttempts:                 1,
		JobTimeout:                  Timeout,
		RescueStuckJobsAfter:        Timeout + time.Minute,
		CompletedJobRetentionPeriod: history,
		DiscardedJobRetentionPeriod: history,
		// A rebuild waits for every long reader, such as a dump, and leaves an invalid index when it times out.
		// The history has a steady size, so vacuuming is enough.
		ReindexerIndexNames: []string{},
	}
	river.AddWorker(config.Workers, river.WorkFunc(r.work))
	if timetable {
		for _, job := range r.jobs {
			config.PeriodicJobs = append(config.PeriodicJobs, r.periodic(job))
		}
	}
	return config
}

func migrate(ctx context.Context, d *db.DB, driver riverdriver.Driver[*sql.Tx], log *slog.Logger) error {
	migrator, err := rivermigrate.New(driver, &rivermigrate.Config{Logger: log})
	if err != nil {
		return err
	}
	return d.Exclusively(ctx, db.SchemaLock, func() error {
		_, err := migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
		return err
	})
}

// Serve works until ctx ends, then interrupts the running jobs and waits for them.
func (r *Runner) Serve(ctx context.Context) error {
	if err := r.client.Start(context.WithoutCancel(ctx)); err != nil {
		return fmt.Errorf("start jobs: %w", err)
	}
	close(r.started)
	<-ctx.Done()
	close(r.stopping)
	return r.client.StopAndCancel(context.WithoutCancel(ctx))
}

// runArgs are what River stores for a run.
type runArgs struct {
	Name  string `json:"name"`
	Actor string `json:"actor"`
}

const timetableActor = "timetable"

func (runArgs) Kind() string { return "sweep" }

func (r *Runner) periodic(job Job) *river.PeriodicJob {
	// A slow run keeps its successors out of the queue, but only for a minute:
	// one that died with its instance looks as if it were running for much longer.
	unique := &river.InsertOpts{UniqueOpts: river.UniqueOpts{ByArgs: true, ByPeriod: time.Minute, ByState: []rivertype.JobState{
		rivertype.JobStateAvailable, rivertype.JobStatePending, rivertype.JobStateRunning, rivertype.JobStateScheduled,
	}}}
	return river.NewPeriodicJob(river.PeriodicInterval(job.Every), func() (river.JobArgs, *river.InsertOpts) {
		if !r.due(job) {
			return nil, nil
		}
		return runArgs{job.Name, timetableActor}, unique
	}, &river.PeriodicJobOpts{RunOnStart: true})
}

func (r *Runner) due(job Job) bool {
	if job.Due == nil {
		return true
	}
	ctx, cancel := context.WithTimeout(context.Background(), probeTimeout)
	defer cancel()
	due, err := job.Due(ctx)
	if err != nil {
		r.log.Error("cannot tell whether a job is due", "job", job.Name, "error", err)
	} else if !due {
		r.noteIdle(ctx, job)
	}
	return due
}

func (r *Runner) work(ctx context.Context, run *river.Job[runArgs]) error {
	job, err := r.find(run.Args.Name)
	if err != nil {
		return err
	}
	// Whoever asks by hand wants a run that starts after they asked, so theirs waits its turn.
	exclusively := r.inTurn
	if run.Args.Actor == timetableActor {
		exclusively = r.db.TryExclusively
	}
	err = exclusively(ctx, "job-"+job.Name, func() error {
		count, err := job.Run(ctx)
		r.noteRun(ctx, job, err)
		return errors.Join(err, river.RecordOutput(ctx, count))
	})
	if errors.Is(err, db.ErrLocked) {
		return river.JobCancel(err)
	}
	if errors.Is(err, errAnotherWaits) {
		return river.JobSnooze(snooze)
	}
	if err != nil {
		r.log.Error("job failed", "job", job.Name, "error", err)
	}
	return err
}

var errAnotherWaits = errors.New("another run is waiting for the job")

// inTurn runs fn under a lock. Only one worker waits for each lock, so that requests for a slow job cannot take them all.
func (r *Runner) inTurn(ctx context.Context, lock string, fn func() error) error {
	if _, taken := r.waiting.LoadOrStore(lock, true); taken {
		return errAnotherWaits
	}
	stopWaiting := sync.OnceFunc(func() { r.waiting.Delete(lock) })
	defer stopWaiting()
	return r.db.Exclusively(ctx, lock, func() error {
		stopWaiting()
		return fn()
	})
}

// RunHere runs a job in the caller's goroutine, with no record in its history. It is for an instance that does not work the queue yet.
func (r *Runner) RunHere(ctx context.Context, name string) error {
	job, err := r.find(name)
	if err == nil {
		_, err = job.Run(ctx)
		r.noteRun(ctx, job, err)
	}
	return err
}

// Jobs lists the jobs.
func (r *Runner) Jobs() []Job { return r.jobs }

func (r *Runner) find(name string) (Job, error) {
	i := slices.IndexFunc(r.jobs, func(job Job) bool { return job.Name == name })
	if i < 0 {
		return Job{}, fault.Missing("job", name)
	}
	return r.jobs[i], nil
}

// warnings keeps River's chatter out of the log.
type warnings struct{ slog.Handler }

func (w warnings) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && w.Handler.Enabled(ctx, level)
}
