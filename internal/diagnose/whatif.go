package diagnose

import (
	"cmp"
	"math"
	"slices"

	"github.com/sparktune/sparktune/internal/eventlog"
	"github.com/sparktune/sparktune/internal/sparkconf"
	"github.com/sparktune/sparktune/internal/whatif"
)

// modelledStages bounds a model's size, and the time that a prediction takes.
const modelledStages = 48

// WhatIf keeps what it takes to predict the run under other settings.
func (d *Diagnosis) WhatIf() *whatif.Model {
	model := &whatif.Model{Scaling: d.scaling(), TasksMs: float64(d.Timeline.Tasks), Heap: d.heapNeeded(), OneHost: true}
	for _, executor := range d.Executors {
		model.OneHost = model.OneHost && executor.Host == d.Executors[0].Host
	}
	if d.Conf.Manager() != sparkconf.Local {
		model.StartUpMs = float64(d.Timeline.StartUp)
		if len(d.ran) > 0 {
			model.StartUpMs += math.Round(warmUpMs(d.ran[0]))
		}
	}

	// Every stage with a large share of the time is kept. Of the rest, one stands for those around it.
	weights, step, passed := map[*eventlog.Stage]float64{}, 0.0, 0.0
	took := func(stage *eventlog.Stage) float64 {
		return float64(stage.TaskMs)/d.layout.Slots + float64(stage.TaskTime.Max) + 1
	}
	if len(d.ran) > modelledStages {
		for _, stage := range d.ran {
			step += took(stage) / modelledStages
		}
	}
	for _, stage := range d.ran {
		if took(stage) >= step {
			weights[stage] = 1
		} else if passed += took(stage); passed >= step {
			weights[stage], passed = thousandths(step/took(stage)), passed-step
		}
	}
	joins := map[int64][]shuffledJoin{}
	for _, stage := range d.ran {
		if weights[stage] == 0 || stage.TaskMs == 0 {
			continue
		}
		facts := d.stageFacts(stage)
		facts.Weight = weights[stage]
		if query := d.QueryOf(stage); query != nil {
			if _, listed := joins[query.ID]; !listed {
				joins[query.ID] = d.shuffledJoins(query)
			}
			d.addJoins(&facts, stage, query, joins[query.ID])
		}
		model.Stages = append(model.Stages, facts)
	}
	return model
}

func thousandths(number float64) float64 { return math.Round(1000*number) / 1000 }

func (d *Diagnosis) stageFacts(stage *eventlog.Stage) whatif.Stage {
	work, shortest, longest := warmTimes(stage)
	facts := whatif.Stage{
		Tasks: float64(stage.Tasks), WorkMs: max(math.Round(work), 1), ShortestMs: math.Round(shortest), LongestMs: math.Round(longest),
		FixedMs: thousandths(min(fixedTaskMs(stage), shortest)), Spare: 1,
		ReadBytes: float64(stage.ShuffleReadBytes), ReadRows: float64(stage.ShuffleReadRecords),
		WriteBytes: float64(stage.ShuffleWriteBytes), WriteRows: float64(stage.ShuffleWriteRecords), MemoryBytes: math.Round(d.memoryBytes(stage)),
	}
	if begin, end := d.model.during(stage); d.model.busy.mean(begin, end)*float64(end-begin) > 1.01*float64(stage.TaskMs) {
		facts.Spare = thousandths(d.model.spareShare(stage))
	}

	conf := d.confAt(stage)
	switch key := partitionsKey(stage, conf); {
	case scansSplits(stage) && d.QueryOf(stage) != nil:
		if scan := d.nearestScan(stage, largestScans(d.QueryOf(stage))); scan.Files > 0 {
			facts.Source, facts.Files, facts.FileBytes = whatif.Files, float64(scan.Files), float64(scan.Bytes)
		}
	case key == sparkconf.DefaultParallelism:
		facts.Source = whatif.Parallel
	case key != "" && stage.Cached && !mergedByAdaptive(stage):
		facts.Source = whatif.Cached
	case key != "":
		facts.Source = whatif.SQL
	}
	if facts.HotBytes = hotBytes(stage); facts.HotBytes > 0 {
		facts.HotMs = math.Round(max(min(longest-float64(typical(stage.TaskTime, stage.TaskMs, stage.Tasks)), work*hotShare(stage)), 0))
	}

	if stage.ShuffleWriteBytes > 0 {
		facts.Into = whatif.Parallel
		partitions := conf.Number(sparkconf.DefaultParallelism, float64(stage.Partitions))
		if isSQL(stage) {
			facts.Into, partitions = whatif.SQL, conf.Number(conf.PartitionsKey(), 1)
		}
		facts.BlockMs = thousandths(blocksMs(stage, partitions) / blockCount(stage, partitions))
	}
	return facts
}

// memoryBytes is what a stage's tasks sort and hash. Spark counts a task's peak in whole pages, however little they hold.
func (d *Diagnosis) memoryBytes(stage *eventlog.Stage) float64 {
	if stage.DiskSpillBytes > 0 {
		return max(float64(stage.MemorySpillBytes)+float64(stage.Tasks)*d.layout.TaskBytes/2, 1.1*float64(stage.Tasks)*d.layout.TaskBytes)
	}
	if stage.PeakExecutionMemory == 0 {
		return 0
	}
	pages := min(d.layout.TaskBytes/4, 128*sparkconf.MiB)
	each := max(float64(stage.PeakExecutionMemory)-pages, 2*float64(stage.ShuffleReadBytes)/float64(stage.Tasks))
	return min(each, d.layout.TaskBytes) * float64(stage.Tasks)
}

func (d *Diagnosis) addJoins(facts *whatif.Stage, stage *eventlog.Stage, query *eventlog.Query, joins []shuffledJoin) {
	facts.Splittable = d.splitsSkewIn(query) && isSplittable(stage)
	for _, join := range joins {
		small := &whatif.Join{Bytes: float64(join.build.Bytes), FileBytes: float64(join.build.FileBytes)}
		if stage == join.writer {
			facts.Feeds = small
		}
		if stage == join.stage && facts.Joins == nil {
			whole := *small
			whole.ShuffleMs, whole.Maps, whole.Sorts = math.Round(join.shuffleMs()), d.layout.Slots, mentions(join.Operator, "SortMergeJoin")
			if join.writer != nil {
				whole.Maps = float64(join.writer.Tasks)
			}
			facts.Joins = &whole
		}
	}
	if !slices.ContainsFunc(d.Operators(stage), func(name string) bool { return mentions(name, "BroadcastHashJoin") }) {
		return
	}
	for _, join := range query.Joins {
		for _, side := range []eventlog.JoinSide{join.Left, join.Right} {
			// Without a size, nothing shows that a lower threshold would do.
			if files := float64(cmp.Or(side.FileBytes, math.MaxInt64)); side.Broadcast && (facts.Broadcasts == nil || files > facts.Broadcasts.FileBytes) {
				facts.Broadcasts = &whatif.Join{Bytes: float64(side.Bytes), FileBytes: files}
			}
		}
	}
}
