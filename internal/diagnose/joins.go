package diagnose

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sparktune/sparktune/internal/eventlog"
	"github.com/sparktune/sparktune/internal/human"
	"github.com/sparktune/sparktune/internal/sparkconf"
)

func isShuffled(join eventlog.Join) bool {
	return strings.HasPrefix(join.Operator, "SortMergeJoin") || strings.HasPrefix(join.Operator, "ShuffledHashJoin")
}

// joinsShuffles reports whether a stage is where two shuffles meet in a join.
func (d *Diagnosis) joinsShuffles(stage *eventlog.Stage) bool {
	query := d.query(stage)
	return query != nil && len(stage.Parents) >= 2 && readsShuffle(stage) && slices.ContainsFunc(query.Joins, isShuffled)
}

// Skewed reports whether one of a stage's tasks had far more data than the rest, and took far longer.
func Skewed(stage *eventlog.Stage) bool {
	const dataFactor, timeFactor, longTaskMs = 3, 3, 2000
	data := stage.Input
	if readsShuffle(stage) {
		data = stage.ShuffleRead
	}
	// With two tasks the median is no guide, so the largest is held against the mean of the others.
	others := func(total, largest int64) int64 { return (total - largest) / max(stage.Tasks-1, 1) }
	return stage.Tasks > 1 && stage.TaskTime.Max >= longTaskMs && data.Max >= sparkconf.MiB &&
		data.Max > dataFactor*max(data.Median*min(stage.Tasks-2, 1), others(max(stage.InputBytes, stage.ShuffleReadBytes), data.Max)) &&
		stage.TaskTime.Max > timeFactor*others(stage.TaskMs, stage.TaskTime.Max)
}

func (d *Diagnosis) skew() (findings []Finding) {
	for _, stage := range d.stages(Skewed) {
		data := stage.Input
		if readsShuffle(stage) {
			data = stage.ShuffleRead
		}
		f := finding("skew", stage, seconds(stage.TaskTime.Max)-seconds(stage.TaskMs)/d.layout.Slots,
			fmt.Sprintf("One of %s read %s and took %s; the median read %s and took %s.", human.Count(stage.Tasks, "task"),
				human.Bytes(data.Max), human.Millis(stage.TaskTime.Max), human.Bytes(data.Median), human.Millis(stage.TaskTime.Median)))
		conf := d.confAt(stage)
		piece := float64(data.Max) / min(2*d.layout.Slots, 16)
		switch {
		case d.joinsShuffles(stage) && conf.Version >= 30000:
			f = f.advise("Let adaptive execution split the large partition. More partitions will not help.", changed(conf,
				sparkconf.Adaptive, "true", sparkconf.SkewJoin, "true", sparkconf.SkewFactor, "2",
				sparkconf.SkewThreshold, sizeAbove(min(2*piece, float64(data.Max)/2, conf.Number(sparkconf.SkewThreshold, 0))),
				sparkconf.AdvisorySize, sizeAbove(min(piece, conf.Number(sparkconf.AdvisorySize, 0))))...)
		case readsShuffle(stage):
			f = f.advise("One key holds too many rows, and no setting will help: filter or salt that key, or aggregate in two steps.")
		default:
			f = f.advise("One input does not split, and no setting will help: store it in even pieces, or in a format that splits.")
		}
		findings = append(findings, f)
	}
	return findings
}

// changed keeps the pairs of key and value that differ from the configuration.
func changed(conf sparkconf.Conf, pairs ...string) (differing []string) {
	for pair := range slices.Chunk(pairs, 2) {
		if sparkconf.Canonical(pair[0], conf.Get(pair[0])) != sparkconf.Canonical(pair[0], pair[1]) {
			differing = append(differing, pair...)
		}
	}
	return differing
}

// broadcastRoom is the largest table that is safe to broadcast: its hash table is a few times its
// size, and the driver and every executor must hold one.
func (d *Diagnosis) broadcastRoom() float64 {
	return min(d.Conf.Number(sparkconf.DriverMemory, 0)/10, d.Conf.Number(d.Conf.HeapKey(), 0)/10, 512*sparkconf.MiB)
}

// buildSide returns the side of a join that could be broadcast, and the other one.
func buildSide(join eventlog.Join) (build, stream eventlog.JoinSide, possible bool) {
	switch {
	case join.Type == "RightOuter" || join.Type == "Inner" && join.Left.Bytes < join.Right.Bytes:
		return join.Left, join.Right, true
	case join.Type == "FullOuter":
		return build, stream, false
	}
	return join.Right, join.Left, true
}

func (d *Diagnosis) missedBroadcast() (findings []Finding) {
	const largerFactor, shuffleShare = 4, 0.35
	credited := map[int64]bool{}
	joining := d.stages(d.joinsShuffles)
	slices.SortStableFunc(joining, func(a, b *eventlog.Stage) int { return int(b.TaskMs - a.TaskMs) })
	for _, stage := range joining {
		if credited[stage.Query] {
			continue
		}
		credited[stage.Query] = true
		var best, other eventlog.JoinSide
		var operator string
		for _, join := range d.query(stage).Joins {
			build, stream, possible := buildSide(join)
			if possible && isShuffled(join) && build.Bytes > 0 && float64(build.Bytes) <= d.broadcastRoom() &&
				stream.Bytes >= largerFactor*build.Bytes && stream.Bytes > other.Bytes {
				best, other, operator = build, stream, join.Operator
			}
		}
		// The planner goes by file sizes and adaptive execution by real ones; the threshold must clear both.
		needed := 1.25 * float64(max(best.Bytes, best.FileBytes))
		if needed > 2*d.broadcastRoom() {
			needed = 1.25 * float64(best.Bytes)
		}
		if operator == "" || needed <= d.confAt(stage).Number(sparkconf.BroadcastThreshold, 0) {
			continue
		}
		taskMs := stage.TaskMs
		for _, feeder := range d.stages(func(s *eventlog.Stage) bool { return s.Query == stage.Query && s.ShuffleWriteRecords == other.Rows }) {
			taskMs += feeder.TaskMs
		}
		findings = append(findings, finding("missed-broadcast", stage, d.wallSeconds(stage, shuffleShare*float64(taskMs)),
			fmt.Sprintf("A %s shuffled %s to meet only %s.", operator, human.Bytes(other.Bytes), human.Bytes(best.Bytes))).
			advise("Broadcast the small side. A join hint in the code beats this setting.", sparkconf.BroadcastThreshold, sizeAbove(needed)))
	}
	return findings
}

func (d *Diagnosis) oversizedBroadcast() (findings []Finding) {
	// Collecting a table on the driver, hashing it and sending it out again.
	const bytesPerSecond = 50 * sparkconf.MiB
	limit := min(sparkconf.GiB, d.Conf.Number(sparkconf.DriverMemory, 0)/4)
	for _, query := range d.Queries {
		for _, join := range query.Joins {
			for _, side := range []eventlog.JoinSide{join.Left, join.Right} {
				if !side.Broadcast || float64(side.Bytes) <= limit {
					continue
				}
				f := finding("oversized-broadcast", nil, float64(side.Bytes)/bytesPerSecond, fmt.Sprintf("SQL execution %d broadcast %s (%s) from a driver of %s.",
					query.ID, human.Bytes(side.Bytes), human.Count(side.Rows, "row"), d.Conf.Get(sparkconf.DriverMemory)))
				if threshold := d.Conf.With(query.Settings).Number(sparkconf.BroadcastThreshold, 0); threshold > 10*sparkconf.MiB {
					f = f.advise("Shuffle tables of this size. A broadcast hint in the code beats this setting.", sparkconf.BroadcastThreshold, "10m")
				} else {
					f = f.advise("A hint or a wrong size estimate chose this, so no setting will help: remove the hint, or run ANALYZE TABLE.")
				}
				findings = append(findings, f)
			}
		}
	}
	return findings
}
