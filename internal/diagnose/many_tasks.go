package diagnose

import (
	"fmt"
	"slices"

	"github.com/sparktune/sparktune/internal/eventlog"
	"github.com/sparktune/sparktune/internal/human"
	"github.com/sparktune/sparktune/internal/sparkconf"
)

const (
	// Rows take several times their compressed size once they are in memory.
	inMemoryGrowth     = 6
	fullPartitionBytes = 64 * sparkconf.MiB

	fewerPartitions = "Use fewer shuffle partitions."
	codeWins        = " A count given in the code beats this setting."
)

func (d *Diagnosis) tooManyTasks() (findings []Finding) {
	needed := map[bool]float64{true: d.partitionsNeeded(true), false: d.partitionsNeeded(false)}
	followsSetting := map[int64]bool{}
	for _, stage := range d.ran {
		followsSetting[stage.Query] = followsSetting[stage.Query] || isSQL(stage) && partitionsKey(stage, d.confAt(stage)) != ""
	}
	for _, stage := range d.ran {
		target := needed[isSQL(stage)]
		if d.hasSmallTasks(stage) {
			findings = append(findings, d.smallTasks(stage, target)...)
		}
		if isSQL(stage) && stage.ShuffleWriteBytes > 0 {
			findings = append(findings, d.smallBlocks(stage, target, followsSetting[stage.Query])...)
		}
	}
	if slices.ContainsFunc(findings, func(f Finding) bool { return f.glaring }) {
		for i := range findings {
			findings[i].glaring = findings[i].Advice == fewerPartitions
		}
	}
	return findings
}

func (d *Diagnosis) hasSmallTasks(stage *eventlog.Stage) bool {
	const smallTaskMs, manyWaves = 500, 4
	return float64(stage.Partitions) > manyWaves*d.layout.Slots && stage.TaskTime.Median < smallTaskMs && stage.Tasks > stage.FailedTasks
}

// fixedTaskMs is what any task of a stage costs, however little it has to do. The shortest task shows
// that, up to what a task that only starts and ends can take.
func fixedTaskMs(stage *eventlog.Stage) float64 {
	const emptyTaskMs = 30
	launching := max(float64(stage.TaskMs-stage.RunMs-stage.Cold.DeserializeMs), 0) / float64(stage.Tasks)
	return min(max(float64(stage.TaskTime.Min), launching), emptyTaskMs)
}

// overheadSaved is the time saved by running a stage as fewer tasks.
func (d *Diagnosis) overheadSaved(stage *eventlog.Stage, tasks float64) float64 {
	return d.wallSeconds(stage, max(float64(stage.Tasks)-tasks, 0)*fixedTaskMs(stage))
}

// blockCount is the number of pieces in which a stage writes a shuffle of so many partitions.
func blockCount(stage *eventlog.Stage, partitions float64) float64 {
	return max(min(float64(stage.Tasks)*partitions, float64(stage.ShuffleWriteRecords)), 1)
}

// blocksMs is what those pieces cost, beyond the writing of their bytes.
func blocksMs(stage *eventlog.Stage, partitions float64) float64 {
	const (
		// Starting a block's compressed stream, once to write it and once to read it, and opening a file for it.
		leastMs, mostMs = 0.03, 2
		bytesPerMs      = 50 * sparkconf.KiB
	)
	blocks := blockCount(stage, partitions)
	return max(min(float64(stage.ShuffleWriteMs-stage.ShuffleWriteBytes/bytesPerMs), blocks*mostMs), min(blocks*leastMs, float64(stage.TaskMs)), 1)
}

// partitionsNeeded is how many partitions keep every slot busy, and the tasks of every SQL (or other)
// shuffle short and in memory.
func (d *Diagnosis) partitionsNeeded(sql bool) (needed float64) {
	const fullTaskMs = 30_000
	fullBytes := min(d.layout.TaskBytes/inMemoryGrowth, fullPartitionBytes)
	for _, stage := range d.ran {
		if isSQL(stage) != sql {
			continue
		}
		needed = max(needed, float64(max(stage.ShuffleReadBytes, stage.ShuffleWriteBytes))/fullBytes)
		if stage.ShuffleReadBytes == 0 {
			continue
		}
		needed = max(needed, min(float64(stage.RunMs)/fullTaskMs, float64(stage.Partitions)))
		if stage.DiskSpillBytes > 0 {
			needed = max(needed, float64(stage.Partitions))
		}
	}
	return d.wholeWaves(needed)
}

// smallTasks looks at a stage whose tasks cost more to launch than to run.
func (d *Diagnosis) smallTasks(stage *eventlog.Stage, target float64) []Finding {
	const fullSplit = 128 * sparkconf.MiB
	conf, advice, pairs := d.confAt(stage), "", []string(nil)
	switch key, split := partitionsKey(stage, conf), conf.Number(sparkconf.SplitSize, fullSplit); {
	case scansSplits(stage) && split < fullSplit:
		target = d.wholeWaves(float64(stage.Partitions) * split / fullSplit)
		advice, pairs = "Read larger splits.", []string{sparkconf.SplitSize, sparkconf.FormatSize(fullSplit)}
	case readsFiles(stage):
		return nil // the files set the count, which is the rule for small files to judge
	case key == sparkconf.DefaultParallelism:
		advice, pairs = "Use fewer partitions."+codeWins, []string{key, count(target)}
	case key != "" && target < conf.Number(key, 0):
		advice, pairs = fewerPartitions, []string{key, count(target)}
	case stage.Cached:
		return nil // the stage that filled the cache set the count
	default:
		advice = fmt.Sprintf("The code sets this partition count, so no setting will help: make it about %s.", count(target))
	}
	if target > float64(stage.Partitions)/2 {
		return nil
	}
	evidence := fmt.Sprintf("%s on %s took %s each", human.Count(stage.Tasks, "task"), human.Count(int(d.layout.Slots), "slot"), human.Millis(stage.TaskTime.Median))
	if read := stage.ShuffleReadBytes + stage.InputBytes; read > 0 {
		evidence += fmt.Sprintf(", to read %s in all", human.Bytes(read))
	}
	return []Finding{finding(tooManyTasksRule, stage, d.overheadSaved(stage, target), evidence+".").advise(advice, pairs...)}
}

// smallBlocks looks at the writing side of a shuffle: adaptive execution merges small partitions only
// after every map task has written a block for each.
func (d *Diagnosis) smallBlocks(stage *eventlog.Stage, target float64, followsSetting bool) []Finding {
	const (
		smallBlockBytes = 256 * sparkconf.KiB
		// Thousands of partitions are a mistake in a short job that needs a handful.
		glaringCount, glaringFactor, shortRunSeconds = 1000, 8, 600
	)
	conf := d.confAt(stage)
	key := conf.PartitionsKey()
	configured := conf.Number(key, 0)
	glaring := configured >= max(glaringCount, glaringFactor*target) && d.Seconds() < shortRunSeconds
	blocks := blockCount(stage, configured)
	if !glaring && (!followsSetting || target > configured/2 || float64(stage.ShuffleWriteBytes)/blocks > smallBlockBytes) {
		return nil
	}
	taskMs := blocksMs(stage, configured) * (1 - target/configured)
	f := finding(tooManyTasksRule, stage, d.wallSeconds(stage, taskMs), fmt.Sprintf("%s split %s into %s, in blocks of %s.", human.Count(stage.Tasks, "task"),
		human.Bytes(stage.ShuffleWriteBytes), human.Count(int(configured), "partition"), human.Bytes(float64(stage.ShuffleWriteBytes)/blocks)))
	f.glaring = glaring
	return []Finding{f.advise(fewerPartitions, key, count(target))}
}
