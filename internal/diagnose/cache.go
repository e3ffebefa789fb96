package diagnose

import (
	"fmt"
	"iter"
	"slices"
	"sort"

	"github.com/sparktune/sparktune/internal/eventlog"
	"github.com/sparktune/sparktune/internal/human"
)

// reuses yields each stage that should have read nothing but one whole cache, with the stage that had filled it.
func (d *Diagnosis) reuses() iter.Seq2[*eventlog.Stage, *eventlog.Stage] {
	return func(yield func(fill, reuse *eventlog.Stage) bool) {
		filled := map[int]*eventlog.Stage{}
		for _, stage := range d.ran {
			if len(stage.Caches) != 1 || !stage.OnlyCaches || stage.Partitions != stage.Caches[0].Partitions || stage.Failure != "" {
				continue
			}
			switch fill := filled[stage.Caches[0].RDD]; {
			case fill == nil:
				filled[stage.Caches[0].RDD] = stage
			case fill.Completed != 0 && fill.Completed <= stage.Submitted && !yield(fill, stage):
				return
			}
		}
	}
}

// cachedBytes is the most that one stage read through a cache.
func (d *Diagnosis) cachedBytes() (bytes float64) {
	for _, stage := range d.ran {
		if stage.Cached {
			bytes = max(bytes, float64(stage.InputBytes))
		}
	}
	return bytes
}

// recomputedShare is how much of a cache a later stage had to compute again. Spark logs no evictions by
// default, but such a stage reads the cache's own sources once more.
func recomputedShare(fill, reuse *eventlog.Stage, capacity float64) float64 {
	switch {
	case fill.ShuffleReadRecords > 0:
		return min(float64(reuse.ShuffleReadRecords)/float64(fill.ShuffleReadRecords), 1)
	case isSQL(fill) && hasOperator(fill, "InMemoryTableScan") && fill.InputRecords >= 1000*fill.Tasks:
		// A cached table counts one record for each batch of thousands of rows.
		return min(float64(reuse.InputRecords)/float64(fill.InputRecords), 1)
	case !fill.Caches[0].UsesDisk && float64(reuse.InputBytes) > 0.7*capacity && fill.RunMs > 0:
		// An RDD counts the same records either way, so only a full memory and the time tell.
		if share := float64(reuse.RunMs) / float64(fill.RunMs); share > 0.4 {
			return min(share, 1)
		}
	}
	return 0
}

func (d *Diagnosis) cacheMisses() (findings []Finding) {
	const leastShare, diskBytesPerMs = 0.05, 200 << 10
	capacity := d.layout.TaskBytes * d.layout.Slots
	var removals []int64
	for _, executor := range d.Executors {
		removals = append(removals, executor.Removed)
	}
	slices.Sort(removals)
	for fill, reuse := range d.reuses() {
		// An executor takes its blocks with it, which is no lack of room.
		if next := sort.Search(len(removals), func(i int) bool { return removals[i] > fill.Submitted }); next < len(removals) && removals[next] < reuse.Completed {
			continue
		}
		var f Finding
		growth := float64(reuse.InputBytes) / capacity
		if share := recomputedShare(fill, reuse, capacity); share >= leastShare {
			growth = 1 / max(1-share, 0.25)
			f = finding(cacheRule, reuse, d.wallSeconds(reuse, min(share*float64(fill.RunMs), 0.9*float64(reuse.RunMs))),
				fmt.Sprintf("It computed again %s of what stage %d had cached; the executors have %s for caches and tasks.", human.Percent(share), fill.ID, human.Bytes(capacity)))
		} else if fill.Caches[0].UsesDisk && growth > 1 {
			f = finding(cacheRule, reuse, d.wallSeconds(reuse, min((growth-1)*capacity/diskBytesPerMs, 0.4*float64(reuse.RunMs))),
				fmt.Sprintf("It read the %s that stage %d had cached, partly from disk; the executors have %s for caches and tasks.", human.Bytes(reuse.InputBytes), fill.ID, human.Bytes(capacity)))
		} else {
			continue
		}
		if growth > 4 {
			findings = append(findings, f.advise("The cache is many times the memory, so the fix is in the code: cache fewer rows or columns, or none."))
			continue
		}
		findings = append(findings, f.advise("Give the executors a larger heap, or in the code cache fewer columns and unpersist what is done with.",
			d.Conf.HeapKey(), sizeAbove(d.heap()*min(1.25*growth, 4))))
	}
	return findings
}
