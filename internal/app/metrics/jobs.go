package metrics

import (
	"context"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/ops/job"
)

// Jobs are the figures on recurring work. Their label is not "job", which Prometheus keeps for itself.
func Jobs(runner *job.Runner) []Figure {
	each := func(value func(job.State) int64) func(context.Context) ([]Sample, error) {
		return func(ctx context.Context) (samples []Sample, err error) {
			states, err := runner.States(ctx)
			if err != nil {
				return nil, fmt.Errorf("read the jobs' states: %w", err)
			}
			for _, s := range states {
				samples = append(samples, Sample{s.Name, value(s)})
			}
			return samples, nil
		}
	}
	return []Figure{
		{
			Name: "zhangfang_job_age_seconds", Help: "Time since a job last succeeded, or was found to have nothing to do.", Label: "name",
			Read: each(func(s job.State) int64 { return int64(time.Since(s.UpToDateAt) / time.Second) }),
		},
		{
			Name: "zhangfang_job_failing", Help: "1 if a job's last run failed.", Label: "name",
			Read: each(func(s job.State) int64 {
				if s.Failing {
					return 1
				}
				return 0
			}),
		},
		{
			Name: "zhangfang_job_interval_seconds", Help: "How often a job is looked at.", Label: "name",
			Read: func(context.Context) (samples []Sample, _ error) {
				for _, j := range runner.Jobs() {
					samples = append(samples, Sample{j.Name, int64(j.Every / time.Second)})
				}
				return samples, nil
			},
		},
	}
}
