package tuning

import (
	"maps"
	"slices"

	"github.com/sparktune/sparktune/internal/job"
	"github.com/sparktune/sparktune/internal/search"
	"github.com/sparktune/sparktune/internal/space"
	"github.com/sparktune/sparktune/internal/sparkconf"
)

// problem puts what is known so far to the search. The space is worked out afresh each time, since
// every log can add a key that matters or show one that must stay fixed.
func (t *tuner) problem() search.Problem {
	p := search.Problem{
		Conf: t.sub.conf.Conf, Workload: space.Unseen, Goal: t.search.Goal,
		Writes: t.sub.doubt(t.job.Traits) != "", Runs: t.runs, History: t.history, Lessons: t.lessons,
	}
	baseline, measured := t.firstBaseline()
	if !measured {
		return p
	}
	// The log knows better than the command: a site's wrapper or the job's own code may add settings.
	if seen := baseline.Profile; seen != nil {
		p.Conf.Values, p.Workload = p.Conf.Values.Merge(seen.Applied), seen.Workload
		if seen.Version != 0 {
			p.Conf.Version = seen.Version
		}
		p.Cluster = seen.Cluster
	}
	for _, run := range t.runs {
		if run.Profile.Whole() {
			p.Workload = p.Workload.Add(run.Profile.Workload)
		}
	}
	// The baseline has run, so a limit that it breaks is not the real one.
	if t.workers.Excess(p.Conf.Asked(p.Workload.Granted)) == 0 {
		p.Cluster = p.Cluster.Tighter(t.workers)
	}

	limits := t.limits(baseline)
	var dropped []string
	if t.job.Space != nil {
		p.Space, dropped = t.job.Space.Capped(p.Conf, p.Workload, p.Goal.Caps).Restrict(p.Conf, limits)
	} else {
		p.Space, _ = space.Builtin(p.Conf, p.Workload, p.Goal.Objective != job.Time, p.Goal.Caps, slices.Concat(p.Known(), p.Served(), t.triedBefore())).Restrict(p.Conf, limits)
		if limits.Partitioning != "" {
			dropped = []string{"settings that affect partitioning stay as they are: " + limits.Partitioning}
		}
	}
	for _, notice := range dropped {
		t.tellOnce(notice)
	}

	// A setting that the job overrode had no effect, and the rest of its run still counts.
	p.Runs = slices.Clone(p.Runs)
	for i := range p.Runs {
		p.Runs[i].Settings = p.Runs[i].Settings.Merge(nil)
		maps.DeleteFunc(p.Runs[i].Settings, func(name, _ string) bool { return slices.Contains(limits.SetByJob, name) })
	}
	return p
}

// triedBefore are the trials of earlier searches in the built-in space, which this one must reach too.
func (t *tuner) triedBefore() (tried []sparkconf.Settings) {
	for _, run := range t.history {
		if t.fromBuiltin[run.SearchID] && maps.Equal(run.Baseline, t.search.Baseline) {
			tried = append(tried, run.Settings)
		}
	}
	return tried
}

func (t *tuner) limits(baseline job.Run) space.Limits {
	limits := space.Limits{SetByJob: slices.Clone(t.sub.setByJob)}
	sensitive := t.sub.code.partitionSensitive
	for _, run := range t.runs {
		if run.Profile == nil {
			continue
		}
		sensitive = sensitive || run.Profile.Effects.PartitionSensitive
		limits.SetByJob = append(limits.SetByJob, run.Profile.Session...)
		for name, given := range run.Settings {
			if applied, recorded := run.Profile.Applied[name]; recorded && applied != sparkconf.Canonical(name, given) {
				limits.SetByJob = append(limits.SetByJob, name)
			}
		}
	}
	switch {
	case sensitive:
		limits.Partitioning = "the job uses random numbers, sampling or generated ids, which change with it"
	case baseline.Profile == nil && !t.sub.code.readable && t.job.Space == nil:
		limits.Partitioning = "without a log or source code, nothing shows that the job's results do not depend on it"
	}
	return limits
}
