package diagnose

import (
	"fmt"
	"slices"

	"github.com/sparktune/sparktune/internal/eventlog"
	"github.com/sparktune/sparktune/internal/human"
	"github.com/sparktune/sparktune/internal/sparkconf"
)

const (
	// A task is small below this median time, when the stage has more than manyWaves of them.
	smallTaskMs = 500
	manyWaves   = 4
	// A shuffle block is small below this size: opening its file costs more than filling it.
	smallBlockBytes = 256 * sparkconf.KiB
	smallFileBytes  = 3 * sparkconf.MiB
	manyFiles       = 100
	// Rows take several times their compressed size once they are in memory.
	inMemoryGrowth = 6
)

func isSQL(stage *eventlog.Stage) bool { return stage.Query != eventlog.NoQuery }

func readsShuffle(stage *eventlog.Stage) bool { return stage.ShuffleReadBytes > stage.InputBytes }

func scansFiles(stage *eventlog.Stage) bool {
	return isSQL(stage) && stage.InputBytes > 0 && len(stage.Parents) == 0
}

func (d *Diagnosis) hasSmallTasks(stage *eventlog.Stage) bool {
	return float64(stage.Tasks) > manyWaves*d.layout.Slots && stage.TaskTime.Median < smallTaskMs
}

// overheadSaved is the time saved by running a stage as fewer tasks. The shortest task shows what
// any task costs, however little it has to do.
func (d *Diagnosis) overheadSaved(stage *eventlog.Stage, tasks float64) float64 {
	fixed := max(float64(stage.TaskTime.Min), float64(stage.TaskMs-stage.RunMs)/float64(stage.Tasks))
	return d.wallSeconds(stage, max(float64(stage.Tasks)-tasks, 0)*fixed)
}

// partitionsNeeded is how many partitions keep every slot busy and the largest of some shuffles in memory.
func (d *Diagnosis) partitionsNeeded(sql bool) float64 {
	largest := 0.0
	for _, stage := range d.stages(func(s *eventlog.Stage) bool { return isSQL(s) == sql }) {
		if largest = max(largest, float64(stage.ShuffleReadBytes)); stage.DiskSpillBytes > 0 && readsShuffle(stage) {
			return float64(stage.Partitions) // it is short of partitions already
		}
	}
	return d.wholeWaves(largest / min(d.layout.TaskBytes/inMemoryGrowth, 64*sparkconf.MiB))
}

func (d *Diagnosis) smallShuffleTasks() (findings []Finding) {
	const rule = "too-many-tasks"
	needed := map[bool]float64{true: d.partitionsNeeded(true), false: d.partitionsNeeded(false)}
	for _, stage := range d.stages(func(s *eventlog.Stage) bool { return len(s.Parents) > 0 || s.ShuffleWriteBytes > 0 }) {
		conf, target := d.confAt(stage), needed[isSQL(stage)]
		key := conf.PartitionsKey()
		if !isSQL(stage) {
			key = sparkconf.DefaultParallelism
		}
		configured := conf.Number(key, float64(stage.Partitions))

		if d.hasSmallTasks(stage) && len(stage.Parents) > 0 && target <= float64(stage.Partitions)/2 {
			f := finding(rule, stage, d.overheadSaved(stage, target), fmt.Sprintf("%s on %s took %s each and read %s each.",
				human.Count(stage.Tasks, "task"), human.Count(int(d.layout.Slots), "slot"), human.Millis(stage.TaskTime.Median),
				human.Bytes((stage.ShuffleReadBytes+stage.InputBytes)/stage.Tasks)))
			coalesced := isSQL(stage) && conf.Bool(sparkconf.Adaptive) && slices.Contains(stage.Operators, "AQEShuffleRead")
			if float64(stage.Partitions) == configured || coalesced && float64(stage.Partitions) < configured {
				f = f.advise("Use fewer shuffle partitions.", key, count(target))
			} else {
				f = f.advise(fmt.Sprintf("The code sets this partition count, so no setting will help: repartition to about %s.", count(target)))
			}
			findings = append(findings, f)
		}

		// Adaptive execution merges small partitions only after each map task has written them all.
		block := float64(stage.ShuffleWriteBytes) / float64(stage.Tasks) / configured
		if isSQL(stage) && stage.ShuffleWriteBytes > 0 && block < smallBlockBytes && target <= configured/2 {
			saved := d.wallSeconds(stage, float64(stage.ShuffleWriteMs)*(1-target/configured))
			findings = append(findings, finding(rule, stage, saved, fmt.Sprintf("Its tasks spent %s splitting %s into %s.",
				human.Millis(stage.ShuffleWriteMs), human.Bytes(stage.ShuffleWriteBytes), human.Count(int(configured), "partition"))).
				advise("Use fewer shuffle partitions.", key, count(target)))
		}
	}
	return findings
}

func (d *Diagnosis) smallScanTasks() (findings []Finding) {
	for _, stage := range d.stages(func(s *eventlog.Stage) bool { return scansFiles(s) && d.hasSmallTasks(s) }) {
		split := d.confAt(stage).Number(sparkconf.SplitSize, 0)
		if _, small := d.smallFileScan(stage); small || split >= 128*sparkconf.MiB {
			continue
		}
		saved := d.overheadSaved(stage, d.wholeWaves(float64(stage.Tasks)*split/(128*sparkconf.MiB)))
		findings = append(findings, finding("too-many-tasks", stage, saved, fmt.Sprintf("%s read splits of %s, and took %s each.",
			human.Count(stage.Tasks, "task"), human.Bytes(split), human.Millis(stage.TaskTime.Median))).
			advise("Read larger splits.", sparkconf.SplitSize, "128m"))
	}
	return findings
}

// smallFileScan returns the scan of many small files that best explains a stage's number of tasks.
func (d *Diagnosis) smallFileScan(stage *eventlog.Stage) (scan eventlog.Scan, found bool) {
	if query := d.query(stage); query != nil {
		for _, candidate := range query.Scans {
			if candidate.Files > max(manyFiles, scan.Files) && candidate.Files >= int64(stage.Partitions) &&
				candidate.Bytes/candidate.Files < smallFileBytes && stage.InputBytes < 4*candidate.Bytes && slices.Contains(stage.Operators, candidate.Name) {
				scan, found = candidate, true
			}
		}
	}
	return scan, found
}

func (d *Diagnosis) smallFiles() (findings []Finding) {
	// Opening a file and reading its footer, on a quick file system.
	const openMs = 5
	for _, stage := range d.stages(scansFiles) {
		scan, found := d.smallFileScan(stage)
		if !found {
			continue
		}
		mean := float64(scan.Bytes / scan.Files)
		evidence := fmt.Sprintf("%s read %s of %s each, in %s.", scan.Name, human.Count(scan.Files, "file"), human.Bytes(mean), human.Count(stage.Tasks, "task"))
		saved := d.wallSeconds(stage, min(float64(scan.Files*openMs), 0.8*float64(stage.TaskMs)))
		f := finding("small-files", stage, saved, evidence).advise("No setting will help: compact the files where they are written.")

		// Spark packs files into a task until their sizes, each padded by the open cost, fill a split.
		conf := d.confAt(stage)
		tasks := d.wholeWaves(max(float64(scan.Bytes)/conf.Number(sparkconf.SplitSize, 1), 2*d.layout.Slots))
		if float64(stage.Tasks) >= 2*tasks {
			padding := max(conf.Number(sparkconf.SplitSize, 0)*tasks/float64(scan.Files)-mean, 16*sparkconf.KiB)
			f = f.advise("Pack more files into each task. The lasting fix is to compact them where they are written.",
				sparkconf.FileOpenCost, sparkconf.FormatSize(int64(padding/sparkconf.KiB)*sparkconf.KiB))
		}
		findings = append(findings, f)
	}
	return findings
}

func (d *Diagnosis) tooFewTasks() (findings []Finding) {
	const longTaskMs = 2000
	for _, stage := range d.stages(func(s *eventlog.Stage) bool {
		return float64(s.Partitions) <= d.layout.Slots/2 && s.TaskTime.Max >= longTaskMs && s.FailedTasks == 0
	}) {
		// What ran beside the stage used some of the slots that it left.
		alone := 1 - min(d.model.taskMsBeside(stage)/(d.layout.Slots-float64(stage.Partitions))/float64(stage.TaskTime.Max), 1)
		working := float64(stage.TaskTime.Max) * float64(stage.RunMs) / float64(max(stage.TaskMs, 1))
		f := finding("too-few-tasks", stage, alone*working/1000*(1-float64(stage.Partitions)/d.layout.Slots),
			fmt.Sprintf("%s ran for up to %s while the job held %s.", human.Count(stage.Partitions, "task"),
				human.Millis(stage.TaskTime.Max), human.Count(int(d.layout.Slots), "slot")))
		// A JVM's first tasks are slow whatever they do, so only a stage with data to split counts.
		if stage.InputRecords+stage.ShuffleReadRecords >= 100_000 || stage.TaskTime.Max >= 5*longTaskMs {
			findings = append(findings, d.adviseMoreTasks(f, stage))
		}
	}
	return findings
}

func (d *Diagnosis) adviseMoreTasks(f Finding, stage *eventlog.Stage) Finding {
	conf, target := d.confAt(stage), 2*d.layout.Slots
	partitions := float64(stage.Partitions)
	switch {
	case slices.Contains(stage.Operators, "Coalesce") || slices.Contains(stage.Operators, "coalesce"):
		return f.advise("The code coalesces, which narrows the whole stage, so no setting will help: use repartition.")
	case readsShuffle(stage) && isSQL(stage) && conf.Number(conf.PartitionsKey(), 0) == partitions:
		return f.advise("Use more shuffle partitions.", conf.PartitionsKey(), count(target))
	case readsShuffle(stage) && slices.Contains(stage.Operators, "AQEShuffleRead") && stage.ShuffleReadBytes > int64(target)*sparkconf.MiB:
		return f.advise("Let adaptive execution keep more partitions.",
			sparkconf.AdvisorySize, sizeAbove(float64(stage.ShuffleReadBytes)/target), sparkconf.ParallelismFirst, "true")
	case readsShuffle(stage) && !isSQL(stage) && conf.Number(sparkconf.DefaultParallelism, partitions) == partitions:
		return f.advise("Use more partitions. A count given in the code beats this setting.", sparkconf.DefaultParallelism, count(target))
	case readsShuffle(stage):
		return f.advise("The code gathers the rows into few partitions, as a window without PARTITION BY or a small repartition does, so no setting will help.")
	}
	return f.advise("The input does not split further, as with gzip files, single row groups or an unpartitioned JDBC read, so no setting will help: store it in more pieces, or repartition after reading.")
}

// taskMsBeside is the task time that other stages spent while a stage ran.
func (m stageModel) taskMsBeside(stage *eventlog.Stage) (taskMs float64) {
	for _, other := range m.stages {
		if overlap := min(other.end, stage.Completed) - max(other.begin, stage.FirstLaunch); other.Stage != stage && overlap > 0 {
			taskMs += float64(other.TaskMs) * float64(overlap) / float64(other.end-other.begin)
		}
	}
	return taskMs
}
