package diagnose

import (
	"slices"

	"github.com/sparktune/sparktune/internal/space"
	"github.com/sparktune/sparktune/internal/sparkconf"
)

// AddWorkload notes the kinds of work that the run did, which decide the keys worth tuning.
func (d *Diagnosis) AddWorkload(work *space.Workload) {
	// Below these amounts for each slot, no size or codec changes anything.
	const heavyShuffleBytes, heavyScanBytes = 32 * sparkconf.MiB, 8 * sparkconf.MiB
	if d.Usage.Granted.Cores > work.Granted.Cores {
		work.Granted = d.Usage.Granted
		work.Granted.Saturated = !d.Conf.Dynamic() && !d.Usage.Inferred && d.Conf.Layout(work.Granted).Slots > d.layout.Slots
	}
	work.ShortOfMemory = work.ShortOfMemory || d.ShortOfMemory()
	for i := range d.Stages {
		stage := &d.Stages[i]
		if !isSQL(stage) && stage.ShuffleReadBytes > 0 {
			work.RDDPartitions = max(work.RDDPartitions, stage.Partitions)
		}
		work.SQLShuffles = work.SQLShuffles || isSQL(stage) && stage.ShuffleReadBytes+stage.ShuffleWriteBytes > 0
		work.Shuffles = work.Shuffles || stage.ShuffleWriteBytes > 0
		work.HeavyShuffle = work.HeavyShuffle || float64(stage.ShuffleReadBytes) > heavyShuffleBytes*d.layout.Slots
		work.Scans = work.Scans || isSQL(stage) && stage.InputBytes > 0 && len(stage.Parents) == 0 &&
			(float64(stage.InputBytes) > heavyScanBytes*d.layout.Slots || float64(stage.Tasks) > 2*d.layout.Slots)
		work.Caches = work.Caches || stage.Cached
		work.Skewed = work.Skewed || hotShare(stage) > 0
	}
	for _, query := range d.Queries {
		work.ShuffledJoins = work.ShuffledJoins || slices.ContainsFunc(query.Joins, isShuffled)
		work.Joins = work.Joins || len(query.Joins) > 0
		for _, scan := range query.Scans {
			work.Scans = work.Scans || float64(scan.Bytes) > heavyScanBytes*d.layout.Slots // a scan's tasks may report far less
			work.ManyFiles = work.ManyFiles || scan.Files > manyFiles
		}
	}
}
