package diagnose

import (
	"fmt"
	"slices"

	"github.com/sparktune/sparktune/internal/eventlog"
	"github.com/sparktune/sparktune/internal/human"
	"github.com/sparktune/sparktune/internal/sparkconf"
)

// typical is what a task other than the largest has. The median of a few tasks may be the largest itself.
func typical(spread eventlog.Spread, total, tasks int64) int64 {
	others := max(total-spread.Max, 0) / max(tasks-1, 1)
	if tasks > 4 {
		return max(spread.Median, others)
	}
	return others
}

// dataRead returns the bytes that a stage's largest task read, and a typical one.
func dataRead(stage *eventlog.Stage) (largest, usual int64) {
	if readsShuffle(stage) {
		return stage.ShuffleRead.Max, typical(stage.ShuffleRead, stage.ShuffleReadBytes, stage.Tasks)
	}
	return stage.Input.Max, typical(stage.Input, stage.InputBytes, stage.Tasks)
}

// skewed reports whether one of a stage's tasks had far more data than the rest, and took far longer.
func skewed(stage *eventlog.Stage) bool {
	const factor = 3
	largest, usual := dataRead(stage)
	return stage.Tasks > 1 && stage.Partitions > 1 && largest >= sparkconf.MiB && largest > factor*usual && longestTaskMs(stage) >= longTaskMs &&
		longestTaskMs(stage) > factor*float64(typical(stage.TaskTime, stage.TaskMs, stage.Tasks))
}

func (d *Diagnosis) skew() (findings []Finding) {
	splittable := map[int64]bool{}
	for i := range d.Queries {
		splittable[d.Queries[i].ID] = d.canAdapt() &&
			slices.ContainsFunc(d.Queries[i].Joins, func(join eventlog.Join) bool { return isShuffled(join) && join.Type != "FullOuter" })
	}
	for _, stage := range d.ran {
		if !skewed(stage) {
			continue
		}
		largest, usual := dataRead(stage)
		usualMs := typical(stage.TaskTime, stage.TaskMs, stage.Tasks)
		evenMs := max(float64(stage.TaskMs)/d.layout.Slots, float64(usualMs))
		f := finding(skewRule, stage, d.model.spareShare(stage)*(longestTaskMs(stage)-evenMs)/1000,
			fmt.Sprintf("One of %s read %s and took %s; a typical one read %s and took %s.", human.Count(stage.Tasks, "task"),
				human.Bytes(largest), human.Millis(stage.TaskTime.Max), human.Bytes(usual), human.Millis(usualMs)))
		var pairs []string
		// A window needs all of a key's rows in one task, so Spark will not split the join below it.
		if splittable[stage.Query] && meetsShuffles(stage) && !hasOperator(stage, "Window") {
			pairs = d.splitSkewedJoin(d.confAt(stage), float64(largest), float64(usual))
		}
		switch {
		case len(pairs) > 0:
			f = f.advise("Let adaptive execution split the join's large partition. More partitions will not help.", pairs...)
		case readsShuffle(stage):
			f = f.advise("One key holds too many rows, and no setting will help: in the code, filter or salt that key, or aggregate in two steps.")
		default:
			f = f.advise("One piece of the input is far larger than the rest, and no setting will help: store it in even pieces, or in a format that splits.")
		}
		findings = append(findings, f)
	}
	return findings
}

// splitSkewedJoin returns what must change for Spark to see a partition as skewed, and cut it finely enough.
func (d *Diagnosis) splitSkewedJoin(conf sparkconf.Conf, largest, usual float64) []string {
	// Spark measures each side of the join apart, and the log only their sum, so these leave a margin.
	piece := largest / min(2*d.layout.Slots, 16)
	pairs := changed(conf, sparkconf.Adaptive, "true", sparkconf.SkewJoin, "true")
	if largest < 2*usual*conf.Number(sparkconf.SkewFactor, 0) {
		pairs = append(pairs, changed(conf, sparkconf.SkewFactor, "2")...)
	}
	pairs = append(pairs, atMost(conf, sparkconf.SkewThreshold, largest/2)...)
	if len(pairs) == 0 {
		return nil // Spark saw the skew, and something in the plan kept it from splitting
	}
	return append(pairs, atMost(conf, sparkconf.AdvisorySize, piece)...)
}
