package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sparktune/sparktune/internal/human"
	"github.com/sparktune/sparktune/internal/job"
	"github.com/sparktune/sparktune/internal/sparkconf"
	"github.com/sparktune/sparktune/internal/submit"
	"github.com/sparktune/sparktune/internal/tuning"
)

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
	// Repair is what it runs with under --learn, if it has died of memory.
	Repair sparkconf.Settings `json:"repair,omitempty"`
	// PinnedKeys and Overridden are not tuned: the user said so, or the job sets them itself.
	PinnedKeys  []string       `json:"pinned_keys,omitempty"`
	Overridden  []string       `json:"overridden_keys,omitempty"`
	ObserveOnly bool           `json:"observe_only,omitempty"`
	Decisions   []job.Decision `json:"decisions"`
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
	view.PinnedKeys, view.Overridden, view.ObserveOnly = stored.Controls.PinnedKeys, stored.Overridden, details.Fleet.ObserveOnly
	if view.Decisions = append([]job.Decision{}, details.Decisions...); details.State == tuning.Repaired {
		view.Repair = stored.Repair.Settings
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
	p.field("Pinned", strings.Join(d.PinnedKeys, " "))
	p.field("Sets itself", strings.Join(d.Overridden, " "))
	p.field("Repair", submit.Shell(submit.Args(d.Repair)))
	if d.ObserveOnly {
		p.field("Fleet", "observe-only, so it runs with your settings")
	}
	if d.DeclaredSafe {
		p.field("Repeats", "declared safe to repeat")
	}
	if proven := d.Recommendation; proven != nil {
		p.gap()
		p.linef("Proven on %s: %s%s.", proven.Created.Local().Format(minute), proven.Evidence.Claim(),
			map[bool]string{true: " than with the settings that it had"}[proven.Improves != ""])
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
	d.writeDecisions(&p)
	d.writeHistory(&p)
	return p.String()
}

func (d Details) writeDecisions(p *page) {
	for i, decision := range d.Decisions {
		if i == 0 {
			p.gap()
			p.linef("Decisions:")
		}
		text := decision.Reason
		if len(decision.Settings) > 0 {
			text += " [" + brief(decision.Settings) + "]"
		}
		p.paragraph(fmt.Sprintf("  %s  %-11s", decision.At.Local().Format(minute), human.Line(string(decision.Kind))), text)
	}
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
		if run.Waited >= 1 {
			detail += " (after " + human.Seconds(run.Waited) + " in a queue)"
		}
		took := ""
		if run.Seconds > 0 {
			took = human.Seconds(run.Seconds)
		}
		rows = append(rows, []string{run.Started.Local().Format(minute), string(run.Role), string(run.Outcome), took, detail})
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
