package report

import (
	"strings"
	"time"

	"github.com/sparktune/sparktune/internal/human"
	"github.com/sparktune/sparktune/internal/job"
	"github.com/sparktune/sparktune/internal/tuning"
)

// Job is one line of the fleet.
type Job struct {
	ID    string       `json:"id"`
	Name  string       `json:"name"`
	Runs  int          `json:"runs"`
	State tuning.State `json:"state"`
	// Imported is set when it is known from logs alone, and so has no command.
	Imported bool      `json:"imported"`
	LastRun  time.Time `json:"last_run,omitzero"`
	// Seconds is the time of its latest successful run that was no experiment.
	Seconds float64 `json:"seconds"`
	// LikelySaving is in core-hours over 30 days, with 8 GiB counted as a core.
	LikelySaving float64       `json:"likely_saving_core_hours"`
	Speedup      *job.Interval `json:"speedup"`
	Savings      Savings       `json:"savings"`
	// Trend is the last week's mean time over that of the 23 days before it. It is absent without runs in both.
	Trend float64 `json:"trend,omitempty"`
	// Failures counts scheduled runs of the last 30 days.
	Failures    int `json:"failures"`
	Withdrawals int `json:"withdrawals"`

	lowerName                    string
	ranLately, logged, suspended bool
}

func newJob(standing tuning.Standing) Job {
	return Job{
		ID: standing.Job.ID, Name: standing.Job.Name, Runs: standing.Runs, State: standing.State, LastRun: standing.LastRun.Truncate(time.Second),
		Seconds: rounded(standing.Seconds), LikelySaving: inHours(standing.MonthlySaving), Imported: standing.Job.OnlyImported(),
		Savings: newSavings(standing.Balance), Trend: rounded(standing.Trend), Failures: standing.RecentFailures, Withdrawals: standing.Withdrawals,
		lowerName: strings.ToLower(standing.Job.Name), Speedup: standing.Speedup, ranLately: standing.RecentRuns > 0, logged: standing.Logged,
		suspended: len(standing.Recommendations) > 0 && standing.Recommendations[0].Suspended,
	}
}

// Jobs is the fleet.
type Jobs []Job

// NewJobs builds the view of the fleet.
func NewJobs(standings []tuning.Standing) Jobs {
	jobs := make(Jobs, len(standings))
	for i, standing := range standings {
		jobs[i] = newJob(standing)
	}
	return jobs
}

// Text is a table of the jobs.
func (jobs Jobs) Text() string {
	if len(jobs) == 0 {
		return "No jobs yet. Start with: sparktune tune -- spark-submit your_job.py\nOr record past runs with: sparktune import LOG_FOLDER\n"
	}
	var rows [][]string
	for _, j := range jobs {
		var last, took, speedup string
		if !j.LastRun.IsZero() {
			last = when(j.LastRun)
		}
		if j.Seconds > 0 {
			took = human.Seconds(j.Seconds)
		}
		if j.Speedup != nil {
			speedup = times(j.Speedup.Estimate)
		}
		rows = append(rows, []string{j.ID, human.Shorten(j.Name, 40), string(j.State), human.Number(j.Runs), last, took, speedup, j.savingInWords()})
	}
	var p textPage
	p.table([]string{"Job", "Name", "State", ">Runs", "Last run", ">Time", ">Speed-up", ">Likely saving"}, rows)
	return p.String()
}

func (j Job) savingInWords() string {
	switch {
	case j.LikelySaving >= 0.1:
		return human.Number(j.LikelySaving) + " core-h a month"
	case j.LikelySaving > 0:
		return "small"
	case j.State != tuning.Untuned:
		return ""
	case !j.ranLately:
		return "no scheduled run"
	case !j.logged && j.Seconds == 0 && j.Failures > 0:
		return "it fails"
	case !j.logged:
		return "no log"
	}
	return "none seen"
}
