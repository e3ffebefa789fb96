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

const gcShareLimit = 0.1

// ShortOfMemory reports whether the run spilled, collected garbage for long, lost its cache or ran out of memory.
func (d *Diagnosis) ShortOfMemory() bool {
	collects := float64(d.Totals.GCMs-d.classLoadingGCMs()) > gcShareLimit*float64(d.Totals.RunMs)
	return d.Totals.DiskSpillBytes > 0 || collects || d.found(gcRule, cacheRule) || d.OutOfMemory()
}

// classLoadingGCMs is the collection that a JVM of any size may do while its first tasks load their classes.
func (d *Diagnosis) classLoadingGCMs() (ms int64) {
	for _, stage := range d.ran {
		ms += classLoadingGCMs(stage)
	}
	return ms
}

func classLoadingGCMs(stage *eventlog.Stage) int64 {
	const mostMs = 1000
	return min(stage.GCMs*stage.Cold.Tasks/stage.Tasks, mostMs*stage.Cold.Tasks)
}

// peakHeapIsKnown reports whether Spark, which by default looks every ten seconds, saw the heap at work often enough.
func (d *Diagnosis) peakHeapIsKnown() bool { return d.Usage.PeakHeap > 0 && d.Timeline.Tasks >= 60_000 }

func (d *Diagnosis) garbageCollection() (findings []Finding) {
	if d.found(heapMemory, cacheRule, classMemory) {
		return nil // a JVM that has no room for the job, its cache or its classes thrashes, and that finding has the remedy
	}
	for _, stage := range d.ran {
		share := min(float64(stage.GCMs-classLoadingGCMs(stage))/float64(max(stage.RunMs, 1)), 1)
		// One pause can be most of a short stage.
		if share <= gcShareLimit || d.wallSeconds(stage, float64(stage.RunMs)) < 1 {
			continue
		}
		// Where objects outlive the young generation by far, twice the heap leaves the share as it was.
		factor := 2.0
		if share > 1.0/3 {
			factor = 4
		}
		f := finding(gcRule, stage, d.wallSeconds(stage, share*float64(stage.RunMs)/2),
			fmt.Sprintf("Garbage collection took %s of its tasks' time, in a heap of %s.", human.Percent(share), human.Bytes(d.heap())))
		if d.peakHeapIsKnown() && float64(d.Usage.PeakHeap) < d.heap()/2 {
			f = f.advise("The heap was never half full, so a larger one will not help: create fewer objects in the code, or set -Xms to the heap's size.")
		} else {
			f = f.advise("Try a larger heap. If the share stays high, each task builds too much at once, and the fix is in the code.",
				d.Conf.HeapKey(), sizeAbove(factor*d.heap()))
		}
		findings = append(findings, f)
	}
	return findings
}

// heapUseIsKnown reports whether the log shows what the heap must hold. Caches and RDD code use memory that
// no task reports, and Spark 2 reports none at all.
func (d *Diagnosis) heapUseIsKnown() bool {
	return d.Usage.PeakHeap > 0 || d.canAdapt() && len(d.Queries) > 0 &&
		!slices.ContainsFunc(d.ran, func(s *eventlog.Stage) bool { return s.Cached || !isSQL(s) && s.InputBytes+s.ShuffleReadBytes > 0 })
}

// heapNeeded is the least heap that the log shows to be safe. Where it shows little, that is a step down from the present one.
func (d *Diagnosis) heapNeeded() whatif.Heap {
	const headroom, leastHeap, leastForSlot = 1.3, sparkconf.GiB, 128 * sparkconf.MiB
	if d.ShortOfMemory() || d.found(oversizedBroadcastRule) {
		return whatif.Heap{Bytes: d.heap(), SlotBytes: math.Round(d.heap() / d.slotsEach())}
	}
	// Polling can miss a peak, but each task reports its own; advice to use fewer partitions would raise it.
	taskBytes := float64(d.Totals.PeakExecutionMemory)
	if d.found(tooManyTasksRule) {
		taskBytes = max(taskBytes, inMemoryGrowth*min(float64(d.Totals.ShuffleReadBytes)/d.layout.Slots, fullPartitionBytes))
	}
	margin := 2 / max(d.Conf.Number(sparkconf.MemoryFraction, 0.6), 0.05)
	heap := whatif.Heap{
		Bytes:     max(math.Round(headroom*float64(d.Usage.PeakHeap)), leastHeap, d.initialHeap()),
		SlotBytes: math.Round(max(margin*taskBytes, leastForSlot)), SharedBytes: math.Round(margin * d.cachedBytes()),
	}
	switch {
	case !d.heapUseIsKnown():
		heap.SlotBytes = max(heap.SlotBytes, math.Round(d.heap()/d.slotsEach()/2))
	case !d.peakHeapIsKnown():
		heap.SlotBytes = max(heap.SlotBytes, math.Round(d.heap()/d.slotsEach()/4))
	}
	return heap
}

func (d *Diagnosis) oversizedMemory() []Finding {
	// Advice that no trial will check leaves each slot more.
	const usedShare, leastForSlot = 0.6, 384 * sparkconf.MiB
	if d.found(missedBroadcastRule) || d.Partial || d.Totals.Tasks == 0 || d.Outcome() == eventlog.Failed || d.customProfile() || !d.heapUseIsKnown() {
		return nil
	}
	needed := max(d.heapNeeded().Least(d.layout), leastForSlot*d.slotsEach())
	evidence := fmt.Sprintf("Executors used at most %s of a heap of %s.", human.Bytes(d.Usage.PeakHeap), human.Bytes(d.heap()))
	if d.Usage.PeakHeap == 0 {
		evidence = fmt.Sprintf("In a heap of %s, no task spilled or took more than %s to sort and hash.", human.Bytes(d.heap()), human.Bytes(max(d.Totals.PeakExecutionMemory, sparkconf.MiB)))
	}
	if needed > usedShare*d.heap() {
		return nil
	}
	f := finding(oversizedMemoryRule, nil, 0, evidence).advise("Use a smaller heap.", d.Conf.HeapKey(), sizeAbove(needed))
	// The overhead follows the heap unless it is set, and nothing here shows that less of it would do.
	if overhead := d.Conf.Overhead("executor"); d.Conf.With(f.Settings).Overhead("executor") < overhead && d.Conf.Python {
		f.Settings[sparkconf.ExecutorOverhead] = sparkconf.FormatSize(int64(overhead))
	}
	rate := sparkconf.Prices{}.Rate
	f.SavesCost = 1 - rate(d.Conf.With(f.Settings).Layout(d.Usage.Granted))/rate(d.Conf.Layout(d.Usage.Granted))
	return []Finding{f}
}
