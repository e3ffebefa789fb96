package diagnose

import (
	"cmp"
	"slices"
	"sort"

	"github.com/sparktune/sparktune/internal/eventlog"
	"github.com/sparktune/sparktune/internal/sparkconf"
)

func (d *Diagnosis) indexStages() {
	d.byQuery = make(map[int64][]*eventlog.Stage, len(d.Queries))
	for i := range d.Stages {
		if stage := &d.Stages[i]; stage.Tasks > 0 {
			d.ran, d.byQuery[stage.Query] = append(d.ran, stage), append(d.byQuery[stage.Query], stage)
		}
	}
}

// QueryOf returns the SQL execution that ran a stage, or nil.
func (d *Diagnosis) QueryOf(stage *eventlog.Stage) *eventlog.Query {
	at, found := sort.Find(len(d.Queries), func(i int) int { return cmp.Compare(stage.Query, d.Queries[i].ID) })
	if !found {
		return nil
	}
	return &d.Queries[at]
}

// Operators names what a stage does, the operators inside its generated code first.
func (d *Diagnosis) Operators(stage *eventlog.Stage) (names []string) {
	if query := d.QueryOf(stage); query != nil {
		for _, block := range stage.Operators {
			for _, name := range query.Fused[block] {
				if !slices.Contains(names, name) && !slices.Contains(stage.Operators, name) {
					names = append(names, name)
				}
			}
		}
	}
	return append(names, stage.Operators...)
}

// confAt is the configuration that a stage ran under, with what its session had set. The stage may be nil.
func (d *Diagnosis) confAt(stage *eventlog.Stage) sparkconf.Conf {
	return d.Conf.With(d.sessionAt(stage))
}

func (d *Diagnosis) sessionAt(stage *eventlog.Stage) sparkconf.Settings {
	if stage != nil {
		if query := d.QueryOf(stage); query != nil {
			return query.Settings
		}
	}
	return nil
}

// wallSeconds is the time by which a stage ends sooner when its tasks do that much less work in all.
func (d *Diagnosis) wallSeconds(stage *eventlog.Stage, taskMs float64) float64 {
	return taskMs / 1000 / min(d.layout.Slots, float64(max(stage.Tasks, 1)))
}

func isSQL(stage *eventlog.Stage) bool { return stage.Query != eventlog.NoQuery }

func readsShuffle(stage *eventlog.Stage) bool { return stage.ShuffleReadBytes > stage.InputBytes }

// readsFiles leaves out stages with a cache, whose blocks Spark counts as input too.
func readsFiles(stage *eventlog.Stage) bool {
	return stage.InputBytes > 0 && len(stage.Parents) == 0 && !stage.Cached
}

// scansSplits reports whether Spark SQL's own file reader cut a stage's input, so that its keys apply.
func scansSplits(stage *eventlog.Stage) bool {
	return isSQL(stage) && readsFiles(stage) && !hasOperator(stage, "Scan hive", "HiveTableScan", "ExistingRDD")
}

// mergedByAdaptive reports whether adaptive execution chose a stage's partitions.
func mergedByAdaptive(stage *eventlog.Stage) bool {
	return hasOperator(stage, "AQEShuffleRead", "CustomShuffleReader")
}

func hasOperator(stage *eventlog.Stage, names ...string) bool {
	return slices.ContainsFunc(stage.Operators, func(operator string) bool { return mentions(operator, names...) })
}

// partitionsKey names the setting that decided how many partitions a stage's shuffle has, or is "" when the code did.
func partitionsKey(stage *eventlog.Stage, conf sparkconf.Conf) string {
	partitions := float64(stage.Partitions)
	switch key := conf.PartitionsKey(); {
	case len(stage.Parents) == 0:
	case isSQL(stage) && (conf.Number(key, 0) == partitions || mergedByAdaptive(stage)):
		return key
	case !isSQL(stage) && conf.Number(sparkconf.DefaultParallelism, partitions) == partitions:
		return sparkconf.DefaultParallelism
	}
	return ""
}

// warmUpMs is how much longer each of a stage's cold tasks took for being the first in its JVM.
// Deserializing is the part of that which Spark measures, and bounds the rest.
func warmUpMs(stage *eventlog.Stage) float64 {
	const boundFactor = 4
	cold := stage.Cold
	if cold.Tasks == 0 {
		return 0
	}
	deserializing, coldMs := float64(cold.DeserializeMs)/float64(cold.Tasks), float64(cold.TaskMs)/float64(cold.Tasks)
	if stage.Tasks <= cold.Tasks {
		return min(2*deserializing, coldMs)
	}
	warmMs := float64(stage.TaskMs-cold.TaskMs) / float64(stage.Tasks-cold.Tasks)
	return min(max(coldMs-warmMs, deserializing), boundFactor*deserializing, coldMs)
}

// longestTaskMs leaves out the warming up that no setting avoids.
func longestTaskMs(stage *eventlog.Stage) float64 {
	return float64(stage.TaskTime.Max) - warmUpMs(stage)
}
