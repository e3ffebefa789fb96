package diagnose

import (
	"fmt"
	"math"
	"slices"

	"github.com/sparktune/sparktune/internal/eventlog"
	"github.com/sparktune/sparktune/internal/human"
	"github.com/sparktune/sparktune/internal/sparkconf"
	"github.com/sparktune/sparktune/internal/whatif"
)

func (d *Diagnosis) spill() (findings []Finding) {
	for _, stage := range d.ran {
		if stage.DiskSpillBytes == 0 || d.skewed(stage) {
			continue
		}
		spilled := float64(max(stage.MemorySpillBytes, stage.DiskSpillBytes))
		f := finding(spillRule, stage, d.wallSeconds(stage, min(spilled/whatif.SpillBytesPerMs, 0.4*float64(stage.RunMs))),
			fmt.Sprintf("%s spilled %s to disk (%s in memory); each had %s to work in.", human.Count(stage.Tasks, "task"),
				human.Bytes(stage.DiskSpillBytes), human.Bytes(spilled), human.Bytes(d.layout.TaskBytes)))
		f.counted = true
		// What was spilled, and the last fill that stayed in memory.
		needed := spilled/float64(stage.Tasks) + d.layout.TaskBytes/2
		if advice, pairs := d.smallerTasks(stage, math.Ceil(max(1.5*needed/d.layout.TaskBytes, 2))); len(pairs) > 0 {
			findings = append(findings, f.advise(advice, pairs...))
		} else {
			findings = append(findings, f.advise("Give each task more memory, or raise the partition count where the code sets it.",
				d.Conf.HeapKey(), sizeAbove(2*d.heap())))
		}
	}
	return findings
}

// settleSpill drops a spill in a join that is to be broadcast, which then has nothing to sort.
func (d *Diagnosis) settleSpill() {
	broadcasts := slices.DeleteFunc(slices.Clone(d.Findings), func(f Finding) bool { return f.Rule != missedBroadcastRule || len(f.Settings) == 0 })
	d.Findings = slices.DeleteFunc(d.Findings, func(f Finding) bool {
		return f.Rule == spillRule && slices.ContainsFunc(broadcasts, func(b Finding) bool { return b.Stage == f.Stage })
	})
}

// smallerTasks returns the settings that cut a stage's tasks to a fraction of their size, if any do.
func (d *Diagnosis) smallerTasks(stage *eventlog.Stage, factor float64) (advice string, pairs []string) {
	conf, target := d.confAt(stage), d.wholeWaves(float64(stage.Partitions)*factor)
	switch key := partitionsKey(stage, conf); {
	case readsShuffle(stage) && key == sparkconf.DefaultParallelism:
		return "Use more partitions, so that each fits in memory." + codeWins, []string{key, count(target)}
	case readsShuffle(stage) && key != "":
		if conf.Number(key, 0) < target {
			pairs = []string{key, count(target)}
		}
		// Adaptive execution would merge the new partitions again, up to the advisory size or the least size.
		if d.adapts(conf) && conf.Bool(sparkconf.Coalesce) {
			each := float64(stage.ShuffleReadBytes) / target
			pairs = append(pairs, atMost(conf, sparkconf.AdvisorySize, each)...)
			if belowLeastSize(conf, each) {
				pairs = append(pairs, atMost(conf, sparkconf.MinPartitionSize, each)...)
			}
		}
		return "Use smaller shuffle partitions, so that each fits in memory.", pairs
	case scansSplits(stage):
		// A scan reads only some columns, so its bytes say less of its splits than the setting does.
		if split := conf.Number(sparkconf.SplitSize, 0) / factor; split >= 4*sparkconf.MiB && float64(stage.Partitions) > d.layout.Slots {
			return "Read smaller splits, so that each fits in memory.", atMost(conf, sparkconf.SplitSize, split)
		}
	}
	return "", nil
}
