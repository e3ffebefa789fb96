package diagnose

import (
	"fmt"
	"math"
	"slices"
	"sort"

	"github.com/sparktune/sparktune/internal/human"
	"github.com/sparktune/sparktune/internal/sparkconf"
)

func (d *Diagnosis) idleExecutors() []Finding {
	const toleratedSlowdown, leastSaving, largeExecutor = 1.08, 0.2, 8
	key, executors := d.Conf.CountKey(), d.Usage.Granted.Executors
	// A job that is short of tasks needs more of those, and one that is short of cache needs the memory.
	needsThem := d.found(cacheRule) || d.OutOfMemory() ||
		slices.ContainsFunc(d.Findings, func(f Finding) bool { return (f.Rule == tooFewTasksRule || f.Rule == skewRule) && len(f.Settings) > 0 })
	if executors < 1 || d.Usage.IdleShare() < leastSaving || needsThem || !d.scalable() {
		return nil
	}
	forCaches := 2 * d.cachedBytes() / (d.layout.TaskBytes * d.slotsEach())
	enough := d.Predict(1 + sort.Search(executors-1, func(i int) bool {
		return float64(i+1) >= forCaches && d.Predict(i+1).Seconds <= toleratedSlowdown*d.Seconds()
	}))
	cores, advice, fewer := math.Ceil(d.layout.CoresEach), "Use fewer executors.", fmt.Sprint(enough.Executors)
	if enough.Executors == 1 && cores >= largeExecutor && !d.onDatabricks() && !d.Conf.ClusterMode() {
		slots := float64(1 + sort.Search(int(d.slotsEach())-1, func(i int) bool { return d.model.predict(float64(i+1)) <= toleratedSlowdown*d.Seconds() }))
		needed := math.Ceil(slots * d.Conf.CoresPerTask())
		if memory, seconds := d.layout.BytesEach/sparkconf.GiB, d.model.predict(slots); needed <= (1-leastSaving)*cores {
			enough.Cost *= sparkconf.Cost(needed, memory) / sparkconf.Cost(cores, memory) * seconds / enough.Seconds
			enough.Seconds, cores, advice, fewer = seconds, needed, "Use one small executor.", "one of "+human.Count(int(needed), "core")
		}
	}
	if !(enough.Cost <= 1-leastSaving) {
		return nil
	}
	limit := float64(enough.Executors)
	if key == sparkconf.TotalCores {
		limit *= cores
	}
	f := finding(idleExecutorsRule, nil, 0, fmt.Sprintf("The cores of %s stood idle %s of the time; with %s the run would take about %s.",
		human.Count(executors, "executor"), human.Percent(d.Usage.IdleShare()), fewer, human.Seconds(enough.Seconds))).
		advise(advice, key, count(limit))
	f.SavesCost, f.slots = 1-enough.Cost, float64(enough.Executors)*d.slotsEach()*cores/math.Ceil(d.layout.CoresEach)
	if d.onDatabricks() {
		// Each worker runs one executor, and is paid for whatever Spark's settings leave of it.
		return []Finding{f.advise(fmt.Sprintf("Give the cluster at most %s.", human.Count(enough.Executors, "worker")))}
	}
	// Spark refuses to start above its own limit.
	for _, floor := range []string{sparkconf.MinExecutors, sparkconf.InitialExecutors, sparkconf.ExecutorInstances} {
		if d.Conf.Dynamic() && d.Conf.Number(floor, 0) > limit {
			f.Settings[floor] = count(limit)
		}
	}
	// Without a size, a standalone master would spread the smaller total over as many executors as before.
	if _, sized := d.Conf.Explicit(sparkconf.ExecutorCores); key == sparkconf.TotalCores && !sized || cores < d.layout.CoresEach {
		f.Settings[sparkconf.ExecutorCores] = count(cores)
	}
	return []Finding{f}
}

// settleSlots keeps the advice to give up slots from standing against the advice to fill them.
func (d *Diagnosis) settleSlots() {
	at := slices.IndexFunc(d.Findings, func(f Finding) bool { return f.Rule == idleExecutorsRule })
	if at < 0 {
		return
	}
	slots := d.Findings[at].slots
	d.Findings = slices.DeleteFunc(d.Findings, func(f Finding) bool { return f.Rule == tooFewTasksRule && !tooFewFor(f.Stage, slots) })
	for i := range d.Findings {
		if f := &d.Findings[i]; f.Rule == tooFewTasksRule {
			f.Advice += " Fewer executors suit the job as it is, so count them again after that change."
		}
	}
}
