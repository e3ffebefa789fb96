// Package check finds what would fail in a submission, or be ignored, before any run. It does no I/O.
package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sparktune/sparktune/internal/form"
	"github.com/sparktune/sparktune/internal/secret"
	"github.com/sparktune/sparktune/internal/sparkconf"
	"github.com/sparktune/sparktune/internal/submit"
)

// Severity says what Spark does about a fault.
type Severity string

// On an error Spark or the platform refuses the job. On a warning it runs, and not as it was told.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// Finding is one fault. It holds no secret.
type Finding struct {
	Severity Severity `json:"severity"`
	Key      string   `json:"key"`
	Message  string   `json:"message"`
	File     string   `json:"file,omitempty"`
	Line     int      `json:"line,omitempty"`
}

// Target is where a submission is to run.
type Target struct {
	// Platform is nil for plain Spark. A zero Version is the newest.
	Platform *sparkconf.Platform
	Version  sparkconf.Version
	// Caps are the limits on one container, and on the total.
	Caps sparkconf.Caps
}

// Result is a submission's findings, and what it comes to.
type Result struct {
	Findings []Finding
	Conf     sparkconf.Conf
	Values   []Value
	// Sized is set unless its resources are an engine's, of which nothing is known, or one of their values cannot be read.
	Sized bool
}

type checker struct {
	*form.Document
	Target
	conf   sparkconf.Conf
	masker *secret.Masker
	// winners holds the assignment in force of each key.
	winners  map[string]submit.Assignment
	findings []Finding
	// refused holds the keys that have an error.
	refused map[string]bool
	known   []knownKey
}

// Check examines a document. The masker must know the secrets around it.
func Check(d *form.Document, target Target, masker *secret.Masker) Result {
	if target.Platform != nil {
		onPlatform := *d
		onPlatform.Resolved = d.WithIdleFlags()
		d = &onPlatform
	}
	c := &checker{Document: d, Target: target, conf: d.Conf, masker: masker, winners: map[string]submit.Assignment{}, refused: map[string]bool{}}
	c.conf.Platform, c.conf.Version = target.Platform, target.Version
	if target.Platform != nil || d.Engine != nil {
		// Neither takes its master from the job, and an engine's is not known.
		c.conf.Values = d.Values.Merge(sparkconf.Settings{sparkconf.Master: string(sparkconf.Unknown)})
		delete(c.conf.Values, sparkconf.DeployMode)
		if target.Platform != nil && target.Platform.Master != "" {
			delete(c.conf.Values, sparkconf.Master)
		}
	} else if _, named := d.Values[sparkconf.Master]; !named && d.Form != form.Args {
		c.conf.Values = d.Values.Merge(sparkconf.Settings{sparkconf.Master: string(sparkconf.Unknown)}) // The command may name any.
	}
	for _, a := range d.Assignments {
		if !a.Idle {
			c.winners[a.Key] = a
		}
	}
	c.learnSecrets()
	for _, flaw := range d.Flaws {
		c.at(submit.Assignment{Key: flaw.Key, File: cmp.Or(flaw.File, d.Path), Line: flaw.Line}, severity(flaw.Fatal), "%s", flaw.Message)
	}
	c.checkPlatform()
	c.checkKeys()
	c.checkStartUp()
	c.checkContainers()
	c.checkOverrides()
	slices.SortStableFunc(c.findings, func(a, b Finding) int { return cmp.Or(strings.Compare(a.File, b.File), a.Line-b.Line) })
	sized := (d.Engine == nil || d.Engine.Own || target.Platform != nil) && !slices.ContainsFunc(c.Values.Keys(), c.spoilsTotal)
	return Result{Findings: slices.Compact(c.findings), Conf: c.conf, Values: c.values(), Sized: sized}
}

func (c *checker) spoilsTotal(key string) bool {
	if !c.failed(key) || !sparkconf.IsResource(key) {
		return false
	}
	_, readable := c.number(key)
	return !readable
}

func (c *checker) learnSecrets() {
	c.masker.LearnSettings(c.Values)
	if c.Password != "" {
		c.masker.Learn(c.Password)
	}
	if c.Engine != nil {
		c.masker.LearnSettings(c.Engine.Values())
	}
}

func severity(fatal bool) Severity {
	if fatal {
		return Error
	}
	return Warning
}

func (c *checker) at(a submit.Assignment, severity Severity, format string, args ...any) {
	message := fmt.Sprintf(format, args...)
	if shown := c.shown(a.Key, a.Value); shown != a.Value {
		message = strings.NewReplacer(fmt.Sprintf("%q", a.Value), shown, a.Value, shown).Replace(message)
	}
	c.refused[a.Key] = c.refused[a.Key] || severity == Error
	c.findings = append(c.findings, Finding{severity, c.shownKey(a.Key), c.masker.Text(message), a.File, a.Line})
}

// about reports a finding at the place of a key's value.
func (c *checker) about(key string, severity Severity, format string, args ...any) {
	c.at(cmp.Or(c.winners[key], submit.Assignment{Key: key, File: c.Path}), severity, format, args...)
}

func (c *checker) failed(key string) bool { return c.refused[key] }

func (c *checker) has(key string) bool {
	_, set := c.winners[key]
	return set
}

// shownKey masks only a key that is not Spark's: no secret can be in one of those.
func (c *checker) shownKey(key string) string {
	if first, _ := sparkconf.DeclaredBetween(key); first != 0 {
		return key
	}
	return c.masker.Text(key)
}

// shown is a value without its secrets.
func (c *checker) shown(key, value string) string {
	return strings.TrimPrefix(c.masker.Args([]string{key + "=" + value})[0], c.masker.Text(key)+"=")
}

// unreadable reports whether a value is filled in later, or has been hidden.
func unreadable(value string) bool {
	return sparkconf.IsPlaceholder(value) || strings.HasSuffix(value, "(redacted)")
}

func (c *checker) checkPlatform() {
	p := c.Target.Platform
	if p == nil {
		return
	}
	for _, key := range p.Restricted {
		if _, own := c.Own[key]; own {
			c.about(key, Error, "%s sets it itself; remove it", p.Title)
		}
	}
	for _, preset := range p.Presets {
		if !c.has(preset.Key) {
			continue
		}
		if size := c.Values[preset.Key]; !slices.Contains(preset.Names(false), size) && !unreadable(size) {
			c.about(preset.Key, Error, "%q is not one of: %s", size, strings.Join(preset.Names(false), ", "))
		}
		for _, key := range preset.Sets {
			if c.has(key) {
				c.about(key, Error, "%s refuses it beside %s, which sets it; remove one of the two", p.Title, preset.Key)
			}
		}
	}
	for _, rule := range p.Rules {
		for _, key := range rule.Keys {
			if !c.has(key) || rule.OverJDBC && c.Engine == nil || unreadable(c.Values[key]) && !rule.Forbidden {
				continue
			}
			if fault := rule.Broken(c.Values[key], c.conf); fault != "" {
				c.about(key, severity(!rule.Warning), "on %s, %s", p.Title, fault)
			}
		}
	}
}
