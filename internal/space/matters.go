package space

import (
	"strings"

	"github.com/sparktune/sparktune/internal/sparkconf"
)

// Matters reports whether a key can change the time or the cost of such work. One that is not known may.
func (w Workload) Matters(name string) bool {
	switch name {
	case sparkconf.ShufflePartitions, sparkconf.InitialPartitions, sparkconf.Adaptive, sparkconf.Coalesce,
		sparkconf.ParallelismFirst, sparkconf.AdvisorySize, sparkconf.MinPartitionSize:
		return w.SQLShuffles
	case sparkconf.DefaultParallelism:
		return w.Shuffles || w.Scans || w.ManyFiles
	case sparkconf.SkewJoin, sparkconf.SkewFactor, sparkconf.SkewThreshold:
		return w.Skewed && w.ShuffledJoins
	case sparkconf.HashJoinThreshold, sparkconf.PreferSortMergeJoin, sparkconf.HashJoinFactor:
		return w.ShuffledJoins
	case sparkconf.BroadcastThreshold, sparkconf.AdaptiveBroadcast:
		return w.Joins
	case sparkconf.StorageFraction:
		return w.Caches && w.ShortOfMemory
	case sparkconf.CoalesceCachedPlans, sparkconf.CompressCachedTables:
		return w.Caches
	case sparkconf.SplitSize, sparkconf.FileOpenCost:
		return w.Scans || w.ManyFiles
	case sparkconf.CompressionCodec, sparkconf.CompressShuffles:
		return w.Shuffles
	case sparkconf.ShuffleBuffer, sparkconf.BytesInFlight:
		return w.HeavyShuffle
	case sparkconf.MemoryFraction, sparkconf.MaxResultSize:
		return w.ShortOfMemory
	case sparkconf.LocalityWait:
		return w.Granted.Executors > 1
	}
	switch {
	case strings.HasPrefix(name, "spark.sql.optimizer.runtime"):
		return w.ShuffledJoins
	case strings.HasPrefix(name, "spark.kryoserializer."):
		return w.RDDPartitions > 0
	}
	return true
}

// Add notes the kinds of work that another run of the job did. What the cluster granted stays as it is.
func (w Workload) Add(other Workload) Workload {
	theirs := other.kinds()
	for i, kind := range w.kinds() {
		*kind = *kind || *theirs[i]
	}
	return w
}

// Likeness is the share of two jobs' kinds of work that both do.
func (w Workload) Likeness(other Workload) float64 {
	both, either := 0.0, 0.0
	theirs := other.kinds()
	for i, kind := range w.kinds() {
		if *kind && *theirs[i] {
			both++
		}
		if *kind || *theirs[i] {
			either++
		}
	}
	return both / max(either, 1)
}

func (w *Workload) kinds() []*bool {
	return []*bool{&w.Shuffles, &w.SQLShuffles, &w.HeavyShuffle, &w.Scans, &w.ManyFiles, &w.Joins, &w.ShuffledJoins, &w.Caches, &w.Skewed, &w.ShortOfMemory}
}
