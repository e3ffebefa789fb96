package eventlog

import (
	"cmp"
	"slices"
)

// Outcome is how an application ended, as far as its log shows.
type Outcome string

// The outcomes. Succeeded means that the log shows no failure: code can still crash between jobs.
const (
	Succeeded Outcome = "succeeded"
	Failed    Outcome = "failed"
	Unknown   Outcome = "unknown"
)

// Outcome judges the application by its last work, since code may catch a failure and go on.
func (s *Summary) Outcome() Outcome {
	switch {
	case s.ExitCode != 0:
		return Failed
	case !s.Ended:
		return Unknown
	}

	jobs := s.neededJobs()
	var last Job
	if len(jobs) > 0 {
		last = jobs[len(jobs)-1]
	}
	// The jobs of one query run side by side, so the one that sank it need not be the last.
	if last.Failure != "" || slices.ContainsFunc(jobs, func(j Job) bool {
		return j.Failure != "" && j.Query != NoQuery && j.Query == last.Query
	}) {
		return Failed
	}
	if q := s.lastEndedQuery(); q.Error != "" && last.Submitted <= q.End {
		return Failed
	}
	if last.running() {
		return Unknown
	}
	return Succeeded
}

// neededJobs leaves out jobs that their query finished without, as when adaptive execution drops a stage.
func (s *Summary) neededJobs() []Job {
	finished := map[int64]bool{}
	for _, q := range s.Queries {
		finished[q.ID] = q.End != 0 && q.Error == ""
	}
	return slices.DeleteFunc(slices.Clone(s.Jobs), func(j Job) bool {
		return finished[j.Query] && (j.running() || j.cancelled())
	})
}

func (s *Summary) lastEndedQuery() Query {
	if len(s.Queries) == 0 {
		return Query{}
	}
	return slices.MaxFunc(s.Queries, func(a, b Query) int {
		return cmp.Or(cmp.Compare(a.End, b.End), cmp.Compare(a.ID, b.ID))
	})
}

func (j Job) running() bool { return j.Submitted != 0 && j.Completed == 0 }

func (j Job) cancelled() bool { return cancellation().MatchString(j.Failure) }

var cancellation = pattern(`^(\[SPARK_JOB_CANCELLED\] )?Job \d+ cancelled`)
