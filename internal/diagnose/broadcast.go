package diagnose

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/sparktune/sparktune/internal/eventlog"
	"github.com/sparktune/sparktune/internal/human"
	"github.com/sparktune/sparktune/internal/sparkconf"
)

const (
	// broadcastBytesPerSecond covers collecting a table on the driver, hashing it and sending it out again.
	broadcastBytesPerSecond   = 150 * sparkconf.MiB
	defaultBroadcastThreshold = 10 * sparkconf.MiB
)

func isShuffled(join eventlog.Join) bool {
	return mentions(join.Operator, "SortMergeJoin", "ShuffledHashJoin")
}

// meetsShuffles reports whether a stage is where two shuffles meet, as in a join.
func meetsShuffles(stage *eventlog.Stage) bool { return len(stage.Parents) >= 2 && readsShuffle(stage) }

// broadcastRoom is the largest table that is safe to broadcast: its hash table is a few times its
// size, and the driver and every executor must hold one.
func (d *Diagnosis) broadcastRoom() float64 {
	return min(d.Conf.Number(sparkconf.DriverMemory, 0)/10, d.heap()/10, 512*sparkconf.MiB)
}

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

func (d *Diagnosis) missedBroadcast() (findings []Finding) {
	// Shuffling and sorting the large side, by its size in memory.
	const largerFactor, bytesPerMs = 4, 40 * sparkconf.KiB
	room := d.broadcastRoom()
	for i := range d.Queries {
		query := &d.Queries[i]
		var join eventlog.Join
		var build, stream eventlog.JoinSide
		for _, candidate := range query.Joins {
			small, large := buildSide(candidate)
			if isShuffled(candidate) && small.Bytes > 0 && float64(small.Bytes) <= room && large.Bytes >= max(largerFactor*small.Bytes, stream.Bytes) {
				join, build, stream = candidate, small, large
			}
		}
		if build.Bytes == 0 {
			continue
		}
		stage, taskMs := joiningStage(d.byQuery[query.ID], build, stream)
		if stage == nil {
			continue
		}
		saved := d.wallSeconds(stage, min(float64(stream.Bytes)/bytesPerMs, 0.5*taskMs)) - float64(build.Bytes)/broadcastBytesPerSecond
		if advice, pairs := d.allowBroadcast(d.confAt(stage), build); advice != "" {
			findings = append(findings, finding(missedBroadcastRule, stage, saved, fmt.Sprintf("A %s shuffled %s to meet only %s.",
				join.Operator, human.Bytes(stream.Bytes), human.Bytes(build.Bytes))).advise(advice, pairs...))
		}
	}
	return findings
}

// joiningStage finds a join's stage by the rows that it read, or else takes the longest that may be it.
// The time is that of its tasks and of those that wrote its large side.
func joiningStage(stages []*eventlog.Stage, build, stream eventlog.JoinSide) (found *eventlog.Stage, taskMs float64) {
	exact := func(s *eventlog.Stage) bool { return s.ShuffleReadRecords == build.Rows+stream.Rows }
	for _, stage := range stages {
		if stream.Rows > 0 && stage.ShuffleWriteRecords == stream.Rows {
			taskMs = float64(stage.TaskMs)
		}
		if meetsShuffles(stage) && (found == nil || exact(stage) || !exact(found) && stage.TaskMs > found.TaskMs) {
			found = stage
		}
	}
	if found == nil {
		return nil, 0
	}
	return found, taskMs + float64(found.TaskMs)
}

// allowBroadcast returns no advice when Spark knew the side to be small enough, and was told or chose to shuffle it.
func (d *Diagnosis) allowBroadcast(conf sparkconf.Conf, build eventlog.JoinSide) (advice string, pairs []string) {
	const margin, broadcastIt = 1.25, "Broadcast the small side. A join hint in the code beats this setting."
	threshold := conf.Number(sparkconf.BroadcastThreshold, 0)
	// The planner goes by the size of the files, and adaptive execution by that of the rows.
	plannerCanTell := build.FileBytes > 0 && float64(build.FileBytes) <= 2*d.broadcastRoom()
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
