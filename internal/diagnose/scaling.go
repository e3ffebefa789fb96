package diagnose

import (
	"fmt"
	"math"
	"slices"
	"sort"

	"github.com/sparktune/sparktune/internal/eventlog"
	"github.com/sparktune/sparktune/internal/human"
	"github.com/sparktune/sparktune/internal/sparkconf"
	"github.com/sparktune/sparktune/internal/whatif"
)

// scaling replays the run on one slot, and on up to four times its own.
func (d *Diagnosis) scaling() (points []whatif.Scale) {
	for _, slots := range multiples(d.layout.Slots, 0, 1.0/32, 1.0/16, 0.125, 3.0/16, 0.25, 0.375, 0.5, 0.625, 0.75, 1, 1.5, 2, 4) {
		point := whatif.Scale{Slots: slots, Seconds: d.model.predict(float64(slots)), Held: 1}
		if executors := float64(slots) / d.slotsEach(); d.Conf.Dynamic() && point.Seconds > 0 {
			point.Held = thousandths(min(max(d.executorSeconds(executors, point.Seconds)/executors/point.Seconds, 0.01), 1))
		}
		point.Seconds = thousandths(point.Seconds)
		points = append(points, point)
	}
	return points
}

// Prediction is a run's time and cost with some number of executors of the same size.
type Prediction struct {
	Executors int
	Seconds   float64
	// Cost is relative to the run as it was.
	Cost float64
}

// Predictions covers a quarter of the run's executors to four times as many. It is empty for a local or a failed run,
// and where the log or the settings do not describe the executors.
func (d *Diagnosis) Predictions() (predictions []Prediction) {
	if !d.scalable() {
		return nil
	}
	for _, executors := range multiples(d.layout.Executors, 0.25, 0.5, 1, 2, 4) {
		predictions = append(predictions, d.Predict(executors))
	}
	return predictions
}

func (d *Diagnosis) scalable() bool {
	return d.Conf.CountKey() != "" && d.Usage.Granted.Cores > 0 && d.Totals.Tasks > 0 && d.Outcome() != eventlog.Failed &&
		!d.Usage.Inferred && !d.customProfile()
}

func multiples(of float64, factors ...float64) (distinct []int) {
	for _, factor := range factors {
		distinct = append(distinct, max(int(of*factor), 1))
	}
	return slices.Compact(distinct)
}

// Predict replays the run with another number of executors; under dynamic allocation, with that many at its peak.
func (d *Diagnosis) Predict(executors int) Prediction {
	limit := float64(executors)
	p := Prediction{Executors: executors, Seconds: d.model.predict(max(d.slotsEach()*limit, 1)), Cost: 1}
	held := d.Usage.executors.areaBelow(math.Inf(1)) / 1000
	if held == 0 || d.Seconds() == 0 {
		return p
	}
	driverCores, driverBytes := d.Conf.Driver()
	each, driver := sparkconf.Cost(d.layout.CoresEach, d.layout.BytesEach/sparkconf.GiB), sparkconf.Cost(driverCores, driverBytes/sparkconf.GiB)
	p.Cost = (each*d.executorSeconds(limit, p.Seconds) + driver*p.Seconds) / (each*held + driver*d.Seconds())
	return p
}

// executorSeconds is what a run with a limit on executors would hold. Fewer are all busy in the time that the
// run gains; more come and go as these did.
func (d *Diagnosis) executorSeconds(limit, seconds float64) float64 {
	held := d.Usage.executors.areaBelow(limit) / 1000
	if limit > d.layout.Executors && d.Seconds() > 0 {
		return held * limit / d.layout.Executors * seconds / d.Seconds()
	}
	return held + limit*(seconds-d.Seconds())
}

func (d *Diagnosis) idleExecutors() []Finding {
	const idleLimit, toleratedSlowdown, leastSaving, largeExecutor = 0.5, 1.08, 0.2, 8
	key, executors := d.Conf.CountKey(), d.Usage.Granted.Executors
	// A job that is short of tasks needs more of those, and one that is short of cache needs the memory.
	needsThem := d.found(cacheRule) || d.OutOfMemory() ||
		slices.ContainsFunc(d.Findings, func(f Finding) bool { return (f.Rule == tooFewTasksRule || f.Rule == skewRule) && len(f.Settings) > 0 })
	if executors < 1 || d.Usage.IdleShare() < idleLimit || needsThem || !d.scalable() {
		return nil
	}
	forCaches := 2 * d.cachedBytes() / (d.layout.TaskBytes * d.slotsEach())
	enough := d.Predict(1 + sort.Search(executors-1, func(i int) bool {
		return float64(i+1) >= forCaches && d.Predict(i+1).Seconds <= toleratedSlowdown*d.Seconds()
	}))
	cores, advice, fewer := math.Ceil(d.layout.CoresEach), "Use fewer executors.", fmt.Sprint(enough.Executors)
	if cpus := d.Conf.Number(sparkconf.TaskCPUs, 1); enough.Executors == 1 && cores >= largeExecutor && !d.onDatabricks() && !d.Conf.ClusterMode() {
		slots := float64(1 + sort.Search(int(d.slotsEach())-1, func(i int) bool { return d.model.predict(float64(i+1)) <= toleratedSlowdown*d.Seconds() }))
		if memory, seconds := d.layout.BytesEach/sparkconf.GiB, d.model.predict(slots); slots*cpus <= (1-leastSaving)*cores {
			enough.Cost *= sparkconf.Cost(slots*cpus, memory) / sparkconf.Cost(cores, memory) * seconds / enough.Seconds
			enough.Seconds, cores, advice, fewer = seconds, slots*cpus, "Use one small executor.", "one of "+human.Count(int(slots*cpus), "core")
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
