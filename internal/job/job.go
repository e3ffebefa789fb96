// Package job holds the vocabulary of the product: jobs, their identity, runs, searches and recommendations.
package job

import (
	"slices"
	"strings"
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
	// ByName is set when the id is an application's name, which commands that do other things may share.
	ByName bool `json:"by_name,omitempty"`

	// Command is a template for secret.Fill, and Dir the folder that it ran in.
	Command []string `json:"command"`
	Dir     string   `json:"dir"`
	// Rebuilt is what logs show of its command. FromLog is set while Command is an approved copy of that, and not the user's own.
	Rebuilt *Rebuilt `json:"rebuilt,omitempty"`
	FromLog bool     `json:"from_log,omitempty"`

	Context
	// Space is the space file that the job was tuned in, or nil for the built-in space.
	Space *space.Space `json:"space,omitempty"`

	// Traits describe the current code, and are forgotten when it changes.
	Traits Traits `json:"traits"`
	Source Source `json:"source,omitzero"`
	// Overridden lists the keys that logs have shown the current code to set for itself.
	Overridden []string `json:"overridden,omitempty"`

	Controls Controls `json:"controls,omitzero"`
	// Learns is the goal that it was last given under --learn.
	Learns *Goal   `json:"learns,omitempty"`
	Repair *Repair `json:"repair,omitempty"`
	Lease  Lease   `json:"lease,omitzero"`
}

// Conf is the user's own configuration, as far as tuning it goes.
func (j Job) Conf() sparkconf.Conf {
	platform, _ := sparkconf.PlatformNamed(j.Source.Platform)
	return sparkconf.Conf{Values: j.Baseline, Version: j.Version, Python: strings.HasSuffix(j.Identity.Application, ".py"), Platform: platform}
}

// Source is what a job's code shows, kept so that any host can carry its search on.
type Source struct {
	// Identity is the id that its latest command would have by itself.
	Identity string `json:"identity,omitempty"`
	// Readable is set when the code is text, so that PartitionSensitive means something.
	Readable           bool `json:"readable,omitempty"`
	PartitionSensitive bool `json:"partition_sensitive,omitempty"`
	// Sets lists the keys that its SQL or its session options set.
	Sets []string `json:"sets,omitempty"`
	// Platform names the managed Spark that it runs on, and SharedEngine is set for a client of an engine that others use too.
	Platform     string `json:"platform,omitempty"`
	SharedEngine bool   `json:"shared_engine,omitempty"`
	// Elsewhere is set when it came as a document that something else submits, so that its Command is only for show.
	Elsewhere bool `json:"elsewhere,omitempty"`
}

// Controls are the user's word on a job.
type Controls struct {
	Paused bool `json:"paused,omitempty"`
	// Pinned keeps the job's settings as they are, and PinnedKeys keeps some keys at the user's values.
	Pinned     bool     `json:"pinned,omitempty"`
	PinnedKeys []string `json:"pinned_keys,omitempty"`
	// Since is when it was last reset. Nothing earlier counts.
	Since time.Time `json:"since,omitzero"`
}

// With adds another job's pause and pins.
func (c Controls) With(other Controls) Controls {
	c.Paused, c.Pinned = c.Paused || other.Paused, c.Pinned || other.Pinned
	c.PinnedKeys = slices.Compact(slices.Sorted(slices.Values(slices.Concat(c.PinnedKeys, other.PinnedKeys))))
	return c
}

// Repair is settings that keep a job from dying of memory. Nothing is proven of their speed.
type Repair struct {
	Settings sparkconf.Settings `json:"settings"`
	// Baseline is what they repair.
	Baseline sparkconf.Settings `json:"baseline"`
	Attempts int                `json:"attempts"`
	// Worked is the latest settings with which a run succeeded.
	Worked sparkconf.Settings `json:"worked,omitempty"`
	// GivenUp is set once they have failed too, and no others are left to try.
	GivenUp bool `json:"given_up,omitempty"`
}

// Lease keeps other hosts from a job while tune runs it.
type Lease struct {
	Holder string    `json:"holder"`
	Until  time.Time `json:"until"`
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
	// DeclaredAs is the id that the job went by then, which a merge may have joined to others.
	DeclaredAs string `json:"declared_as,omitempty"`
	// DeclaredBefore is set when a change to the job has ended such a declaration.
	DeclaredBefore bool `json:"declared_before,omitempty"`
	Streaming      bool `json:"streaming,omitempty"`
	// HiddenEffects is set when a plan wrote, or ran foreign code, through a view of harmless looks.
	HiddenEffects bool `json:"hidden_effects,omitempty"`
}

// Mismatch says why what was measured of some settings does not hold in another context, or is "".
func (c Context) Mismatch(now Context, settings sparkconf.Settings) string {
	if reason := c.SetUpMismatch(now, settings); reason != "" {
		return reason
	}
	if c.Code != now.Code {
		return "the job's code has changed"
	}
	return ""
}

// SetUpMismatch is Mismatch for everything but the code.
func (c Context) SetUpMismatch(now Context, settings sparkconf.Settings) string {
	for _, key := range c.Baseline.Merge(now.Baseline).Keys() {
		// Other keys are in a baseline only because some space file lists them.
		_, catalogued := sparkconf.Lookup(key)
		if _, recommended := settings[key]; (catalogued || recommended) && c.Baseline[key] != now.Baseline[key] {
			return key + " has changed"
		}
	}
	if !c.Version.SameLine(now.Version) {
		return "Spark's version has changed from " + c.Version.String() + " to " + now.Version.String()
	}
	return ""
}
