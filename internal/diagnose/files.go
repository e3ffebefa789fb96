package diagnose

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/sparktune/sparktune/internal/eventlog"
	"github.com/sparktune/sparktune/internal/human"
	"github.com/sparktune/sparktune/internal/sparkconf"
	"github.com/sparktune/sparktune/internal/whatif"
)

const (
	smallFileBytes = 3 * sparkconf.MiB
	manyFiles      = 100
)

// largestScans returns the few scans that are matched to a query's stages, which keeps the work linear.
func largestScans(query *eventlog.Query) []eventlog.Scan {
	const maxScans = 32
	scans := slices.DeleteFunc(slices.Clone(query.Scans), func(scan eventlog.Scan) bool { return scan.Files == 0 })
	slices.SortStableFunc(scans, func(a, b eventlog.Scan) int { return cmp.Compare(b.Files, a.Files) })
	return scans[:min(len(scans), maxScans)]
}

func (d *Diagnosis) smallFiles() (findings []Finding) {
	// Opening a file and reading its footer takes a few ms on a disk, and tens in an object store.
	const openMs = 20
	scans := map[int64][]eventlog.Scan{}
	for i := range d.Queries {
		scans[d.Queries[i].ID] = largestScans(&d.Queries[i])
	}
	for _, stage := range d.ran {
		if !readsFiles(stage) {
			continue
		}
		scan, packed := d.scanOf(stage, scans[stage.Query])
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

// scanOf returns the files that a stage read, and whether Spark SQL packed them into its tasks.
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
	return d.nearestScan(stage, candidates), true
}

// nearestScan takes the scan that would have made the nearest number of tasks, since the log does not tie scans to stages.
func (d *Diagnosis) nearestScan(stage *eventlog.Stage, candidates []eventlog.Scan) (scan eventlog.Scan) {
	setup, nearest := whatif.Read(d.confAt(stage), d.Usage.Granted), math.Log(3)
	for _, candidate := range candidates {
		candidate.Bytes = cmp.Or(candidate.Bytes, stage.InputBytes) // Spark 2 counts the files but not their size
		tasks := setup.ScanTasks(float64(candidate.Files), float64(candidate.Bytes))
		if distance := math.Abs(math.Log(tasks / float64(stage.Partitions))); distance < nearest && stage.InputBytes <= 8*candidate.Bytes {
			scan, nearest = candidate, distance
		}
	}
	return scan
}
