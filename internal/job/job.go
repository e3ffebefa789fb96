// Package job holds the vocabulary of the product: jobs, their identity, runs, searches and recommendations.
package job

import (
	"time"

	"github.com/sparktune/sparktune/internal/space"
	"github.com/sparktune/sparktune/internal/sparkconf"
)

// Job is recurring work, as it was last seen. None of its text holds a secret.
type Job struct {
	ID       string    `json:"id"`
	Name     string    `json:"name"`
	Created  time.Time `json:"created"`
	Identity Identity  `json:"identity"`
	// Named is set when the user chose the id, which then stands whatever the identity.
	Named bool `json:"named,omitempty"`

	// Command is a template for secret.Fill, and Dir the folder that it ran in.
	Command []string `json:"command"`
	Dir     string   `json:"dir"`

	Context
	// Space is the space file that the job was tuned in, or nil for the built-in space.
	Space *space.Space `json:"space,omitempty"`

	// Traits describe the current code, and are forgotten when it changes.
	Traits Traits `json:"traits"`
}

// Context is what a measurement holds for.
type Context struct {
	// Code is a digest of the application's files or of the SQL.
	Code     string             `json:"code"`
	Baseline sparkconf.Settings `json:"baseline"`
	Version  sparkconf.Version  `json:"spark_version"`
}

// Traits are what the user has declared, and what logs have shown, about a job's code.
type Traits struct {
	DeclaredSafe bool `json:"declared_safe,omitempty"`
	Streaming    bool `json:"streaming,omitempty"`
	// HiddenEffects is set when a plan wrote, or ran foreign code, through a view of harmless looks.
	HiddenEffects bool `json:"hidden_effects,omitempty"`
}

// Recommendation is settings that were proven better than a baseline.
type Recommendation struct {
	ID       string             `json:"id"`
	JobID    string             `json:"job"`
	Created  time.Time          `json:"created"`
	Settings sparkconf.Settings `json:"settings"`
	Context
	// Plan is the digest of the plan that was measured, or "" when it is unknown or varies by itself.
	Plan     string   `json:"plan,omitempty"`
	Evidence Evidence `json:"evidence"`
	// Errors is how many failed queries the job swallows with its own settings.
	Errors int     `json:"errors,omitempty"`
	Lesson *Lesson `json:"lesson,omitempty"`

	// Withdrawn is zero while the recommendation stands.
	Withdrawn       time.Time `json:"withdrawn,omitzero"`
	WithdrawnReason string    `json:"withdrawn_reason,omitempty"`
}

// Lesson is what a search found beyond its first trial, for similar jobs to try.
type Lesson struct {
	Workload space.Workload     `json:"workload"`
	Settings sparkconf.Settings `json:"settings"`
	// Gain is the first trial's time over that of the settings that were recommended.
	Gain float64 `json:"gain"`
}

// Mismatch says why a recommendation does not hold in a context, or is "".
func (r Recommendation) Mismatch(now Context) string {
	if reason := r.SetUpMismatch(now); reason != "" {
		return reason
	}
	if r.Code != now.Code {
		return "the job's code has changed"
	}
	return ""
}

// SetUpMismatch is Mismatch for everything but the code.
func (r Recommendation) SetUpMismatch(now Context) string {
	for _, key := range r.Baseline.Merge(now.Baseline).Keys() {
		// Other keys are in a baseline only because some space file lists them.
		_, catalogued := sparkconf.Lookup(key)
		if _, recommended := r.Settings[key]; (catalogued || recommended) && r.Baseline[key] != now.Baseline[key] {
			return key + " has changed"
		}
	}
	if !r.Version.SameLine(now.Version) {
		return "Spark's version has changed from " + r.Version.String() + " to " + now.Version.String()
	}
	return ""
}

// Evidence compares fresh runs of some settings with runs of the baseline.
type Evidence struct {
	Objective Objective `json:"objective"`
	// Gain is the baseline's objective over the settings' objective; Speedup is the same for time.
	Gain     Interval         `json:"gain"`
	Speedup  Interval         `json:"speedup"`
	Baseline Measure          `json:"baseline"`
	Tuned    Measure          `json:"tuned"`
	Prices   sparkconf.Prices `json:"prices,omitzero"`
}

// Interval is an estimate with its 90% confidence interval.
type Interval struct {
	Estimate float64 `json:"estimate"`
	Low      float64 `json:"low"`
	High     float64 `json:"high"`
}

// Measure is the geometric mean of some runs.
type Measure struct {
	Runs        int     `json:"runs"`
	Seconds     float64 `json:"seconds"`
	CoreSeconds float64 `json:"core_seconds"`
	GiBSeconds  float64 `json:"gib_seconds"`
	// Estimated is set when the resources come from the settings, for want of a log.
	Estimated bool `json:"estimated,omitempty"`
}

// Cost is the measure's resources on one scale.
func (m Measure) Cost(prices sparkconf.Prices) float64 {
	return prices.Cost(m.CoreSeconds, m.GiBSeconds)
}
