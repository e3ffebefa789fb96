package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sparktune/sparktune/internal/human"
	"github.com/sparktune/sparktune/internal/job"
	"github.com/sparktune/sparktune/internal/sparkconf"
	"github.com/sparktune/sparktune/internal/submit"
	"github.com/sparktune/sparktune/internal/tuning"
)

const minute = "2006-01-02 15:04"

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
}

func newJob(standing tuning.Standing) Job {
	view := Job{
		ID: standing.Job.ID, Name: standing.Job.Name, Runs: standing.Runs, State: standing.State, LastRun: standing.LastRun.Truncate(time.Second),
		Seconds: rounded(standing.Seconds), LikelySaving: rounded(standing.MonthlySaving / 3600), Imported: standing.Job.OnlyImported(),
	}
	if proven := standing.Advice.Proven; proven != nil {
		view.Speedup = &proven.Evidence.Speedup
	}
	return view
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
		var last, took, speedup, saving string
		if !j.LastRun.IsZero() {
			last = j.LastRun.Local().Format(minute)
		}
		if j.Seconds > 0 {
			took = human.Seconds(j.Seconds)
		}
		if j.Speedup != nil {
			speedup = fmt.Sprintf("%.2fx", j.Speedup.Estimate)
		}
		if j.LikelySaving >= 0.1 {
			saving = human.Number(j.LikelySaving) + " core-h a month"
		} else if j.LikelySaving > 0 {
			saving = "small"
		}
		rows = append(rows, []string{j.ID, human.Shorten(j.Name, 40), string(j.State), human.Number(j.Runs), last, took, speedup, saving})
	}
	var p page
	p.table([]string{"Job", "Name", "State", ">Runs", "Last run", ">Time", ">Speed-up", ">Likely saving"}, rows)
	return p.String()
}

// Details is one job in full.
type Details struct {
	Job
	Identity job.Identity `json:"identity"`
	// Command has the name of an environment variable in place of each secret.
	Command      []string           `json:"command"`
	Dir          string             `json:"dir"`
	Baseline     sparkconf.Settings `json:"baseline"`
	DeclaredSafe bool               `json:"rerun_safe"`
	SpaceFile    string             `json:"space_file,omitempty"`
	// Recommendation is null when the job runs as it is, and Reason then says why.
	Recommendation *job.Recommendation `json:"recommendation"`
	Reason         string              `json:"reason,omitempty"`
	// Findings come from the latest log of a run that was no experiment. They are not proven.
	Findings []job.Finding `json:"findings"`
	History  []Run         `json:"history"`
	// LatestLog is where the latest of those runs that came from an import has its log.
	LatestLog string `json:"latest_log,omitempty"`

	version sparkconf.Version
}

// NewDetails builds the view of one job.
func NewDetails(details tuning.Details) Details {
	stored := details.Job
	view := Details{
		Job: newJob(details.Standing), Identity: stored.Identity, Command: append([]string{}, stored.Command...), Dir: stored.Dir, Baseline: stored.Baseline,
		DeclaredSafe: stored.Traits.DeclaredSafe, Recommendation: details.Advice.Proven, Reason: details.Advice.Why,
		Findings: []job.Finding{}, History: newRuns(details.LatestRuns, details.Outputs), version: stored.Version,
	}
	if stored.Space != nil {
		view.SpaceFile = stored.Space.File
	}
	for _, run := range details.LatestRuns {
		if run.Origin != nil {
			view.LatestLog = run.Origin.Log
		}
	}
	for _, run := range slices.Backward(details.LatestRuns) {
		if run.Profile != nil && run.Tuned() == (view.Recommendation != nil) && (run.SearchID == "" || !run.Tuned()) {
			view.Findings = append(view.Findings, run.Profile.Findings...)
			break
		}
	}
	return view
}

// Text gives the job's identity, its evidence and its runs.
func (d Details) Text() string {
	var p page
	p.field("Job", d.ID)
	p.field("Name", d.Name)
	p.field("State", strings.TrimSuffix(string(d.State)+": "+d.Reason, ": "))
	p.field("Program", string(d.Identity.Program))
	p.field("Application", d.Identity.Application)
	p.field("Class", d.Identity.Class)
	p.field("Arguments", strings.Join(d.Identity.Arguments, " "))
	p.field("SQL", d.Identity.SQL)
	p.field("Database", d.Identity.Database)
	if d.Identity.Plan != "" {
		p.field("Matched by", "its name and its plan, for want of a command in its logs")
	}
	if d.Imported {
		p.field("Command", "not kept from logs; to tune it: sparktune tune -- COMMAND")
	} else {
		p.field("Command", human.Shorten(submit.Shell(d.Command), 2000))
	}
	p.field("Latest log", d.LatestLog)
	p.field("Folder", d.Dir)
	p.field("Space", d.SpaceFile)
	if d.DeclaredSafe {
		p.field("Repeats", "declared safe to repeat")
	}
	if proven := d.Recommendation; proven != nil {
		p.gap()
		p.linef("Proven on %s: %s.", proven.Created.Local().Format(minute), gain(proven.Evidence))
		p.gap()
		p.comparison(sparkconf.Conf{Values: d.Baseline, Version: cmp.Or(d.version, proven.Version)}, proven.Settings, proven.Evidence)
	}
	if len(d.Findings) > 0 {
		p.gap()
		p.linef("Advice from its latest log, not proven:")
		for _, finding := range d.Findings {
			p.paragraph("  ", finding.Rule+": "+finding.Evidence+" "+submit.Shell(submit.Args(finding.Settings)))
		}
	}
	d.writeHistory(&p)
	return p.String()
}

func (d Details) writeHistory(p *page) {
	if len(d.History) == 0 {
		return
	}
	var rows [][]string
	output := ""
	for _, run := range d.History {
		detail := human.Shorten(brief(run.Settings), 100)
		if run.Role == job.Imported {
			detail = "as in the log of " + cmp.Or(run.AppID, "this run")
		}
		if run.Reason != "" {
			detail += " (" + human.Shorten(run.Reason, 80) + ")"
		}
		rows = append(rows, []string{run.Started.Local().Format(minute), string(run.Role), string(run.Outcome), human.Seconds(run.Seconds), detail})
		output = cmp.Or(run.Output, output)
	}
	p.gap()
	p.table([]string{"Started", "Run", "Outcome", ">Time", "Settings"}, rows)
	if earlier := d.Runs - len(d.History); earlier > 0 {
		p.linef("%s left out; --runs shows more.", human.Count(earlier, "earlier run"))
	}
	if output != "" {
		p.linef("Spark's output of the latest tuning run is in %s; --json names the others.", output)
	}
}

// Recommendation is the JSON form of recommend.
type Recommendation struct {
	Job      string             `json:"job"`
	Proven   bool               `json:"proven"`
	Settings sparkconf.Settings `json:"settings"`
	Reason   string             `json:"reason,omitempty"`
	Speedup  *job.Interval      `json:"speedup,omitempty"`

	asProperties bool
}

// NewRecommendation builds the view of advice, whose text is either options or a properties file.
func NewRecommendation(advice tuning.Advice, asProperties bool) Recommendation {
	view := Recommendation{Job: advice.JobID, Proven: advice.Proven != nil, Settings: advice.Settings(), Reason: advice.Why, asProperties: asProperties}
	if view.Proven {
		view.Speedup = &advice.Proven.Evidence.Speedup
	}
	return view
}

// Text is empty when there is nothing to set.
func (r Recommendation) Text() string {
	if r.asProperties || len(r.Settings) == 0 {
		return submit.Properties(r.Settings)
	}
	return submit.Shell(submit.Args(r.Settings)) + "\n"
}
