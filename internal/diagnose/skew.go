package diagnose

import (
	"fmt"
	"math"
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

// hotShare is the share of a shuffle that its largest task reads beyond a typical one, or zero if the tasks are about even.
// A key that repeats compresses well, so its rows may show what its bytes do not.
func hotShare(stage *eventlog.Stage) (share float64) {
	if !readsShuffle(stage) || stage.Tasks < 2 {
		return 0
	}
	if largest, usual := dataRead(stage); largest > 2*usual {
		share = float64(largest-usual) / float64(stage.ShuffleReadBytes)
	}
	if usual := typical(eventlog.Spread{Max: stage.MostRows}, stage.ShuffleReadRecords, stage.Tasks); 2*stage.MostRows > 3*usual && stage.MostRows > 1000 {
		share = max(share, float64(stage.MostRows-usual)/float64(stage.ShuffleReadRecords))
	}
	return min(share, 1)
}

// hotBytes is the size of that share. The task's own excess falls short where the others were merged up to its size.
func hotBytes(stage *eventlog.Stage) float64 {
	const compressed = 0.25
	if hotShare(stage) == 0 {
		return 0
	}
	largest, usual := dataRead(stage)
	return math.Round(max(float64(largest-usual), compressed*hotShare(stage)*float64(stage.ShuffleReadBytes), 1))
}

// skewed reports whether one of a stage's tasks had far more data than the rest, and took far longer.
// Twice as long is enough if the wait for it was a large part of the run.
func (d *Diagnosis) skewed(stage *eventlog.Stage) bool {
	const factor, largePart = 3, 0.25
	largest, usual := dataRead(stage)
	longest, usualMs := longestTaskMs(stage), float64(typical(stage.TaskTime, stage.TaskMs, stage.Tasks))
	return stage.Tasks > 1 && stage.Partitions > 1 &&
		(largest >= sparkconf.MiB && largest > factor*usual && longest >= longTaskMs && longest > factor*usualMs ||
			hotShare(stage) > 0 && longest > 2*usualMs && longest-usualMs > largePart*1000*d.Seconds())
}

// splitsSkewIn reports whether a query has a join whose partitions adaptive execution could split.
func (d *Diagnosis) splitsSkewIn(query *eventlog.Query) bool {
	return d.canAdapt() && slices.ContainsFunc(query.Joins, func(join eventlog.Join) bool { return isShuffled(join) && join.Type != "FullOuter" })
}

// isSplittable leaves out a join below a window, which needs all of a key's rows in one task.
func isSplittable(stage *eventlog.Stage) bool {
	return meetsShuffles(stage) && !hasOperator(stage, "Window")
}

func (d *Diagnosis) skew() (findings []Finding) {
	splittable := map[int64]bool{}
	for i := range d.Queries {
		splittable[d.Queries[i].ID] = d.splitsSkewIn(&d.Queries[i])
	}
	for _, stage := range d.ran {
		if !d.skewed(stage) {
			continue
		}
		largest, usual := dataRead(stage)
		usualMs := typical(stage.TaskTime, stage.TaskMs, stage.Tasks)
		evenMs := max(float64(stage.TaskMs)/d.layout.Slots, float64(usualMs))
		f := finding(skewRule, stage, d.model.spareShare(stage)*(longestTaskMs(stage)-evenMs)/1000,
			fmt.Sprintf("One of %s read %s and took %s; a typical one read %s and took %s.", human.Count(stage.Tasks, "task"),
				human.Bytes(largest), human.Millis(stage.TaskTime.Max), human.Bytes(usual), human.Millis(usualMs)))
		if largest <= 2*usual {
			f.Evidence += fmt.Sprintf(" It had %s of %s.", human.Number(stage.MostRows), human.Count(stage.ShuffleReadRecords, "row"))
			largest, usual = int64(hotBytes(stage)), stage.ShuffleReadBytes/int64(max(d.confAt(stage).Number(d.confAt(stage).PartitionsKey(), 1), 1))
		}
		var pairs []string
		if splittable[stage.Query] && isSplittable(stage) {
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
