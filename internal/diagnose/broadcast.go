package diagnose

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/sparktune/sparktune/internal/eventlog"
	"github.com/sparktune/sparktune/internal/human"
	"github.com/sparktune/sparktune/internal/sparkconf"
	"github.com/sparktune/sparktune/internal/whatif"
)

const (
	broadcastBytesPerSecond   = 1000 * whatif.BroadcastBytesPerMs
	defaultBroadcastThreshold = 10 * sparkconf.MiB
)

func isShuffled(join eventlog.Join) bool {
	return mentions(join.Operator, "SortMergeJoin", "ShuffledHashJoin")
}

// meetsShuffles reports whether a stage is where two shuffles meet, as in a join.
func meetsShuffles(stage *eventlog.Stage) bool { return len(stage.Parents) >= 2 && readsShuffle(stage) }

// buildSide returns the side of a join that could be broadcast, and the other one.
func buildSide(join eventlog.Join) (build, stream eventlog.JoinSide) {
	switch {
	case join.Type == "FullOuter":
		return build, stream
	case join.Type == "RightOuter" || join.Type == "Inner" && join.Left.Bytes < join.Right.Bytes:
		return join.Left, join.Right
	}
	return join.Right, join.Left
}

// shuffledJoin is a join that could broadcast a side, with the stage that ran it and the one that wrote its other side, if that is known.
type shuffledJoin struct {
	eventlog.Join
	build, stream eventlog.JoinSide
	stage, writer *eventlog.Stage
}

// shuffleMs is the time spent in shuffling and sorting the large side.
func (j shuffledJoin) shuffleMs() float64 {
	const bytesPerMs = 40 * sparkconf.KiB
	taskMs := j.stage.TaskMs
	if j.writer != nil {
		taskMs += j.writer.TaskMs
	}
	return min(float64(j.stream.Bytes)/bytesPerMs, 0.5*float64(taskMs))
}

// shuffledJoins lists a query's largest, which keeps the work linear.
func (d *Diagnosis) shuffledJoins(query *eventlog.Query) (joins []shuffledJoin) {
	const maxJoins = 16
	for _, join := range query.Joins {
		if build, stream := buildSide(join); isShuffled(join) && build.Bytes > 0 {
			joins = append(joins, shuffledJoin{Join: join, build: build, stream: stream})
		}
	}
	slices.SortStableFunc(joins, func(a, b shuffledJoin) int { return cmp.Compare(b.stream.Bytes, a.stream.Bytes) })
	joins = joins[:min(len(joins), maxJoins)]
	for i := range joins {
		joins[i].findStages(d.byQuery[query.ID])
	}
	return slices.DeleteFunc(joins, func(join shuffledJoin) bool { return join.stage == nil })
}

// findStages goes by the rows that each read and wrote, or else takes the longest stage that may be the join's.
func (j *shuffledJoin) findStages(stages []*eventlog.Stage) {
	exact := func(s *eventlog.Stage) bool { return s.ShuffleReadRecords == j.build.Rows+j.stream.Rows }
	for _, stage := range stages {
		if meetsShuffles(stage) && (j.stage == nil || exact(stage) || !exact(j.stage) && stage.TaskMs > j.stage.TaskMs) {
			j.stage = stage
		}
	}
	for _, stage := range stages {
		if j.stage != nil && stage != j.stage && stage.Completed <= j.stage.Completed && j.stream.Rows > 0 && stage.ShuffleWriteRecords == j.stream.Rows &&
			(j.writer == nil || stage.Completed > j.writer.Completed) {
			j.writer = stage
		}
	}
}

func (d *Diagnosis) missedBroadcast() (findings []Finding) {
	const largerFactor = 4
	room := whatif.BroadcastRoom(d.Conf)
	for i := range d.Queries {
		for _, join := range d.shuffledJoins(&d.Queries[i]) {
			if float64(join.build.Bytes) > room || join.stream.Bytes < largerFactor*join.build.Bytes {
				continue
			}
			saved := d.wallSeconds(join.stage, join.shuffleMs()) - float64(join.build.Bytes)/broadcastBytesPerSecond
			if advice, pairs := d.allowBroadcast(d.confAt(join.stage), join.build); advice != "" {
				f := finding(missedBroadcastRule, join.stage, saved, fmt.Sprintf("A %s shuffled %s to meet only %s.",
					join.Operator, human.Bytes(join.stream.Bytes), human.Bytes(join.build.Bytes)))
				f.counted = true
				findings = append(findings, f.advise(advice, pairs...))
			}
		}
	}
	return findings
}

// allowBroadcast returns no advice when Spark knew the side to be small enough, and was told or chose to shuffle it.
func (d *Diagnosis) allowBroadcast(conf sparkconf.Conf, build eventlog.JoinSide) (advice string, pairs []string) {
	const margin, broadcastIt = 1.25, "Broadcast the small side. A join hint in the code beats this setting."
	threshold := conf.Number(sparkconf.BroadcastThreshold, 0)
	// The planner goes by the size of the files, and adaptive execution by that of the rows.
	plannerCanTell := build.FileBytes > 0 && float64(build.FileBytes) <= 2*whatif.BroadcastRoom(d.Conf)
	needed := float64(build.Bytes)
	if plannerCanTell {
		needed = max(needed, float64(build.FileBytes))
	}
	if needed > threshold {
		pairs = []string{sparkconf.BroadcastThreshold, sizeAbove(margin * needed)}
	}
	if !d.adapts(conf) && plannerCanTell && len(pairs) > 0 {
		return broadcastIt, pairs
	}
	if adaptive, set := adaptiveThreshold(conf); set {
		if threshold = adaptive; float64(build.Bytes) > threshold {
			pairs = append(pairs, sparkconf.AdaptiveBroadcast, sizeAbove(margin*float64(build.Bytes)))
		}
	}
	switch {
	case d.adapts(conf) && float64(build.Bytes) <= threshold:
		return "", nil
	case d.adapts(conf):
		return broadcastIt, pairs
	case d.canAdapt():
		return broadcastIt, append(pairs, sparkconf.Adaptive, "true")
	}
	return "The planner cannot tell that this side is small, so no setting will help: add a broadcast hint in the code.", nil
}

// adaptiveThreshold is the threshold that, where it is set, adaptive execution uses in place of the planner's.
func adaptiveThreshold(conf sparkconf.Conf) (bytes float64, set bool) {
	key, _ := sparkconf.Lookup(sparkconf.AdaptiveBroadcast)
	return conf.Number(key.Name, 0), conf.Get(key.Name) != "" && key.ExistsIn(conf.Version)
}

// lowerThresholds returns the pairs that bring every broadcast threshold in force down to a size.
func (d *Diagnosis) lowerThresholds(stage *eventlog.Stage, bytes int64) (pairs []string) {
	conf := d.confAt(stage)
	if conf.Number(sparkconf.BroadcastThreshold, 0) > float64(bytes) {
		pairs = []string{sparkconf.BroadcastThreshold, sparkconf.FormatSize(bytes)}
	}
	if adaptive, set := adaptiveThreshold(conf); set && d.adapts(conf) && adaptive > float64(bytes) {
		pairs = append(pairs, sparkconf.AdaptiveBroadcast, sparkconf.FormatSize(bytes))
	}
	return pairs
}

func (d *Diagnosis) oversizedBroadcast() (findings []Finding) {
	// A hash table's size is counted in whole pages, which may be 64 MiB however little they hold.
	limit := min(max(d.Conf.Number(sparkconf.DriverMemory, 0)/4, 192*sparkconf.MiB), sparkconf.GiB)
	for i := range d.Queries {
		query := &d.Queries[i]
		var largest eventlog.JoinSide
		for _, join := range query.Joins {
			for _, side := range []eventlog.JoinSide{join.Left, join.Right} {
				if side.Broadcast && side.Bytes > largest.Bytes {
					largest = side
				}
			}
		}
		if float64(largest.Bytes) <= limit {
			continue
		}
		stage := d.collectingStage(query)
		f := finding(oversizedBroadcastRule, stage, float64(largest.Bytes)/broadcastBytesPerSecond, fmt.Sprintf("A join broadcast %s through a driver with a heap of %s.",
			human.Bytes(largest.Bytes), human.Bytes(d.Conf.Number(sparkconf.DriverMemory, 0))))
		if pairs := d.lowerThresholds(stage, defaultBroadcastThreshold); len(pairs) > 0 {
			f = f.advise("Shuffle tables of this size. A broadcast hint in the code beats this setting.", pairs...)
		} else {
			f = f.advise("A hint or a wrong size estimate chose this, so no setting will help: remove the hint from the code, or run ANALYZE TABLE.")
		}
		findings = append(findings, f)
	}
	return findings
}

// collectingStage is the stage of a query that sent the most to the driver, or nil.
func (d *Diagnosis) collectingStage(query *eventlog.Query) *eventlog.Stage {
	if len(d.byQuery[query.ID]) == 0 {
		return nil
	}
	return slices.MaxFunc(d.byQuery[query.ID], func(a, b *eventlog.Stage) int { return cmp.Compare(a.ResultBytes, b.ResultBytes) })
}
