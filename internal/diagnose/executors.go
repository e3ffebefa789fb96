package diagnose

import (
	"fmt"
	"slices"
	"sort"

	"github.com/sparktune/sparktune/internal/human"
	"github.com/sparktune/sparktune/internal/sparkconf"
)

func (d *Diagnosis) idleExecutors() []Finding {
	const idleLimit, toleratedSlowdown = 0.5, 1.08
	key, executors := d.Conf.CountKey(), d.Usage.Granted.Executors
	// A job that is short of tasks needs more of those, not fewer executors.
	needsSlots := slices.ContainsFunc(d.Findings, func(f Finding) bool { return (f.Rule == "too-few-tasks" || f.Rule == "skew") && len(f.Settings) > 0 })
	if key == "" || executors < 2 || d.Usage.IdleShare() < idleLimit || d.Totals.Tasks == 0 || needsSlots {
		return nil
	}
	enough := d.Predict(1 + sort.Search(executors-1, func(i int) bool { return d.Predict(i+1).Seconds <= toleratedSlowdown*d.Seconds() }))
	// Under dynamic allocation the run did not hold its peak throughout.
	heldShare := min(d.Usage.CoreSeconds/(float64(d.Usage.Granted.Cores)*d.Seconds()), 1)
	if enough.Cost > 0.8*heldShare {
		return nil
	}
	limit := float64(enough.Executors)
	if key == sparkconf.TotalCores {
		limit *= d.layout.CoresEach
	}
	f := finding("idle-executors", nil, 0, fmt.Sprintf("The cores of %s stood idle %s of the time; with %d the run would take about %s.",
		human.Count(executors, "executor"), human.Percent(d.Usage.IdleShare()), enough.Executors, human.Seconds(enough.Seconds))).
		advise("Use fewer executors.", key, count(limit))
	// Spark refuses to start above its own limit.
	for _, floor := range []string{sparkconf.MinExecutors, sparkconf.InitialExecutors, sparkconf.ExecutorInstances} {
		if d.Conf.Dynamic() && d.Conf.Number(floor, 0) > limit {
			f.Settings[floor] = count(limit)
		}
	}
	f.SavesCost = 1 - enough.Cost/heldShare
	return []Finding{f}
}
