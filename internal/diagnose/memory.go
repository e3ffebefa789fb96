package diagnose

import (
	"fmt"
	"math"
	"slices"

	"github.com/sparktune/sparktune/internal/eventlog"
	"github.com/sparktune/sparktune/internal/human"
	"github.com/sparktune/sparktune/internal/sparkconf"
)

const gcShareLimit = 0.1

func (d *Diagnosis) heap() float64 { return d.Conf.Number(d.Conf.HeapKey(), sparkconf.GiB) }

// ShortOfMemory reports whether the run spilled, collected garbage for long or ran out of memory.
func (d *Diagnosis) ShortOfMemory() bool {
	return d.Totals.DiskSpillBytes > 0 || float64(d.Totals.GCMs) > gcShareLimit*float64(d.Totals.RunMs) || d.OutOfMemory()
}

func (d *Diagnosis) spill() (findings []Finding) {
	// Sorting rows, writing them out and merging them back in, by their size in memory.
	const bytesPerMs = 200 * sparkconf.KiB
	for _, stage := range d.stages(func(s *eventlog.Stage) bool { return s.DiskSpillBytes > 0 && !Skewed(s) }) {
		saved := d.wallSeconds(stage, min(float64(stage.MemorySpillBytes)/bytesPerMs, 0.4*float64(stage.RunMs)))
		f := finding("spill", stage, saved, fmt.Sprintf("%s spilled %s to disk (%s in memory); each had %s to work in.", human.Count(stage.Tasks, "task"),
			human.Bytes(stage.DiskSpillBytes), human.Bytes(stage.MemorySpillBytes), human.Bytes(d.layout.TaskBytes)))
		// What was spilled, and the last fill that stayed in memory.
		needed := float64(stage.MemorySpillBytes)/float64(stage.Tasks) + d.layout.TaskBytes/2
		factor := math.Ceil(max(1.5*needed/d.layout.TaskBytes, 2))
		if smaller, possible := d.smallerTasks(f, stage, factor); possible {
			findings = append(findings, smaller)
		} else {
			findings = append(findings, f.advise("Give each task more memory, or raise the partition count where the code sets it.",
				d.Conf.HeapKey(), sizeAbove(d.heap()*min(factor, 2))))
		}
	}
	return findings
}

// smallerTasks advises the settings that cut a stage's tasks to a fraction of their size, if any do.
func (d *Diagnosis) smallerTasks(f Finding, stage *eventlog.Stage, factor float64) (Finding, bool) {
	conf, partitions := d.confAt(stage), float64(stage.Partitions)
	target := d.wholeWaves(partitions * factor)
	switch key := conf.PartitionsKey(); {
	case readsShuffle(stage) && isSQL(stage):
		var pairs []string
		merges := conf.Bool(sparkconf.Adaptive) && conf.Bool(sparkconf.Coalesce)
		merged := merges && slices.Contains(stage.Operators, "AQEShuffleRead")
		if configured := conf.Number(key, 0); configured != partitions && !merged {
			return f, false
		} else if configured < target {
			pairs = append(pairs, key, count(target))
		}
		// Adaptive execution would merge the new partitions again, up to the advisory size.
		if size := float64(stage.ShuffleReadBytes) / target; merges && size > 0 && size < conf.Number(sparkconf.AdvisorySize, 0) {
			pairs = append(pairs, sparkconf.AdvisorySize, sizeAbove(size))
		}
		return f.advise("Use smaller shuffle partitions, so that each fits in memory.", pairs...), len(pairs) > 0
	case readsShuffle(stage) && conf.Number(sparkconf.DefaultParallelism, partitions) == partitions:
		return f.advise("Use more partitions, so that each fits in memory. A count given in the code beats this setting.",
			sparkconf.DefaultParallelism, count(target)), true
	case scansFiles(stage):
		split := min(conf.Number(sparkconf.SplitSize, 0), 2*float64(stage.Input.Max)) / factor
		return f.advise("Read smaller splits, so that each fits in memory.", sparkconf.SplitSize, sizeAbove(split)), split >= 4*sparkconf.MiB
	}
	return f, false
}

func (d *Diagnosis) garbageCollection() (findings []Finding) {
	// Some collection is the price of any JVM.
	const healthyShare = 0.04
	for _, stage := range d.stages(func(s *eventlog.Stage) bool { return float64(s.GCMs) > gcShareLimit*float64(s.RunMs) }) {
		saved := d.wallSeconds(stage, float64(min(stage.GCMs, stage.RunMs))-healthyShare*float64(stage.RunMs))
		findings = append(findings, finding("gc", stage, saved, fmt.Sprintf("Garbage collection took %s of its tasks' time, in a heap of %s.",
			human.Percent(float64(stage.GCMs)/float64(max(stage.RunMs, 1))), human.Bytes(d.heap()))).
			advise("Give the executors a larger heap.", d.Conf.HeapKey(), sizeAbove(2*d.heap())))
	}
	return findings
}

func (d *Diagnosis) oversizedMemory() []Finding {
	const usedShare, headroom, leastHeap = 0.6, 1.3, sparkconf.GiB
	if d.ShortOfMemory() || d.Partial || d.Totals.Tasks == 0 || d.Outcome() == eventlog.Failed {
		return nil
	}
	// Polling can miss a peak, but each task reports its own.
	byTasks := 2 * float64(d.Totals.PeakExecutionMemory) * d.layout.Slots / d.layout.Executors / d.Conf.Number(sparkconf.MemoryFraction, 0.6)
	needed := max(headroom*float64(d.Usage.PeakHeap), byTasks, leastHeap)
	evidence := fmt.Sprintf("Executors used at most %s of a %s heap.", human.Bytes(d.Usage.PeakHeap), human.Bytes(d.heap()))
	if d.Usage.PeakHeap == 0 {
		if slices.ContainsFunc(d.Stages, func(s eventlog.Stage) bool { return s.Cached || !isSQL(&s) && s.Tasks > 0 }) {
			return nil // caches and RDD code use memory that no task reports
		}
		needed = max(needed, d.heap()/4)
		evidence = fmt.Sprintf("No task needed more than %s, and none spilled, in a %s heap.", human.Bytes(d.Totals.PeakExecutionMemory), human.Bytes(d.heap()))
	}
	if needed > usedShare*d.heap() {
		return nil
	}
	f := finding("oversized-memory", nil, 0, evidence).advise("Use a smaller heap.", d.Conf.HeapKey(), sizeAbove(needed))
	f.SavesCost = 1 - d.Conf.With(f.Settings).Layout(d.Usage.Granted).CostRate/d.Conf.Layout(d.Usage.Granted).CostRate
	return []Finding{f}
}
