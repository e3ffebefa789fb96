package diagnose

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/sparktune/sparktune/internal/eventlog"
	"github.com/sparktune/sparktune/internal/human"
	"github.com/sparktune/sparktune/internal/sparkconf"
)

const (
	smallFileBytes = 3 * sparkconf.MiB
	manyFiles      = 100
)

func (d *Diagnosis) smallFiles() (findings []Finding) {
	const (
		// Opening a file and reading its footer takes a few ms on a disk, and tens in an object store.
		openMs = 20
		// Only a query's largest scans are matched to its stages, which keeps the work linear.
		maxScans = 32
	)
	scans := map[int64][]eventlog.Scan{}
	for i := range d.Queries {
		query := &d.Queries[i]
		for _, scan := range query.Scans {
			if scan.Files > 0 {
				scans[query.ID] = append(scans[query.ID], scan)
			}
		}
		slices.SortStableFunc(scans[query.ID], func(a, b eventlog.Scan) int { return cmp.Compare(b.Files, a.Files) })
	}
	for _, stage := range d.ran {
		if !readsFiles(stage) {
			continue
		}
		candidates := scans[stage.Query]
		scan, packed := d.scanOf(stage, candidates[:min(len(candidates), maxScans)])
		if scan.Files <= manyFiles || scan.Bytes/scan.Files >= smallFileBytes {
			continue
		}
		mean := float64(scan.Bytes / scan.Files)
		f := finding(smallFilesRule, stage, d.wallSeconds(stage, min(float64(scan.Files)*openMs, 0.8*float64(stage.TaskMs))),
			fmt.Sprintf("%s read %s of %s on average.", human.Count(stage.Tasks, "task"), human.Count(scan.Files, "file"), human.Bytes(mean))).
			advise("No setting will help: compact the files where they are written.")

		// Spark packs files into a task until their sizes, each padded by the open cost, fill a split.
		conf := d.confAt(stage)
		split := max(conf.Number(sparkconf.SplitSize, 0), 1)
		tasks := d.wholeWaves(max(float64(scan.Bytes)/split, 2*d.layout.Slots))
		padding := max(split*tasks/float64(scan.Files)-mean, 16*sparkconf.KiB)
		if saved := d.overheadSaved(stage, tasks); packed && d.worthSaving(saved) && d.hasSmallTasks(stage) && padding < conf.Number(sparkconf.FileOpenCost, 0) && tasks < float64(stage.Tasks)/8 {
			f = f.advise("Pack more files into each task. The lasting fix is to compact them where they are written.", sparkconf.FileOpenCost, smallSize(padding))
		}
		findings = append(findings, f)
	}
	return findings
}

// scanOf returns the files that a stage read, and whether Spark SQL packed them into its tasks. The log
// does not tie scans to stages, so it takes the scan that would have made the nearest number of tasks.
func (d *Diagnosis) scanOf(stage *eventlog.Stage, candidates []eventlog.Scan) (scan eventlog.Scan, packed bool) {
	if !scansSplits(stage) {
		// Hadoop's readers make a task of each small file. A columnar one may be large and little read, but not quickly.
		if d.hasSmallTasks(stage) {
			scan = eventlog.Scan{Files: int64(stage.Partitions), Bytes: stage.InputBytes}
		}
		return scan, false
	}
	if len(candidates) == 0 || candidates[0].Files <= manyFiles {
		return scan, false
	}
	conf, nearest := d.confAt(stage), math.Log(3)
	openCost, split := conf.Number(sparkconf.FileOpenCost, 0), max(conf.Number(sparkconf.SplitSize, 0), 1)
	for _, candidate := range candidates {
		candidate.Bytes = cmp.Or(candidate.Bytes, stage.InputBytes) // Spark 2 counts the files but not their size
		padded := float64(candidate.Bytes) + float64(candidate.Files)*openCost
		tasks := min(max(padded/split, d.layout.Slots), float64(candidate.Files)+float64(candidate.Bytes)/split)
		if distance := math.Abs(math.Log(tasks / float64(stage.Partitions))); distance < nearest && stage.InputBytes <= 8*candidate.Bytes {
			scan, nearest = candidate, distance
		}
	}
	return scan, true
}
