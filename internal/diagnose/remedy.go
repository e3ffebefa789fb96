package diagnose

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/sparktune/sparktune/internal/eventlog"
	"github.com/sparktune/sparktune/internal/sparkconf"
)

func finding(rule string, stage *eventlog.Stage, savesSeconds float64, evidence string) Finding {
	return Finding{Rule: rule, Evidence: evidence, SavesSeconds: max(savesSeconds, 0), Stage: stage}
}

// advise completes a finding with words, and with settings as pairs of key and value.
func (f Finding) advise(advice string, pairs ...string) Finding {
	f.Advice, f.Settings = advice, sparkconf.Settings{}
	for i := 0; i < len(pairs); i += 2 {
		f.Settings[pairs[i]] = pairs[i+1]
	}
	return f
}

func count(number float64) string { return strconv.Itoa(int(number)) }

// sizeAbove is a round size that is at least bytes: whole MiB, with two significant binary digits.
func sizeAbove(bytes float64) string {
	mib := max(bytes/sparkconf.MiB, 1)
	step := max(math.Exp2(math.Floor(math.Log2(mib))-2), 1)
	return sparkconf.FormatSize(int64(math.Ceil(mib/step)*step) * sparkconf.MiB)
}

// wholeWaves rounds a number of tasks up until it fills the slots evenly.
func (d *Diagnosis) wholeWaves(tasks float64) float64 {
	return max(math.Ceil(tasks/d.layout.Slots), 1) * d.layout.Slots
}

// smallSize is the power of two at or below bytes, and at least 1 KiB.
func smallSize(bytes float64) string {
	return sparkconf.FormatSize(int64(math.Exp2(math.Floor(math.Log2(max(bytes, sparkconf.KiB))))))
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

// atMost is the pair that brings a size down to about bytes, or nothing if it is that small already.
func atMost(conf sparkconf.Conf, name string, bytes float64) []string {
	value := sizeAbove(bytes)
	if bytes < sparkconf.MiB {
		value = smallSize(bytes)
	}
	if size, _ := sparkconf.ParseSize(value, 1); float64(size) >= conf.Number(name, 0) {
		return nil
	}
	return []string{name, value}
}

func mentions(text string, phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}

// belowLeastSize reports whether adaptive execution merges partitions of a size whatever the advisory size.
func belowLeastSize(conf sparkconf.Conf, bytes float64) bool {
	least, _ := sparkconf.Lookup(sparkconf.MinPartitionSize)
	return least.ExistsIn(conf.Version) && bytes < conf.Number(least.Name, 0)
}

// lessMerging returns the settings under which adaptive execution keeps partitions of a size.
func (d *Diagnosis) lessMerging(conf sparkconf.Conf, bytes float64) (pairs []string) {
	if !d.adapts(conf) || !conf.Bool(sparkconf.Coalesce) {
		return nil
	}
	// Left to itself, Spark aims at a partition for each core that it has at the time, above a least size.
	if !conf.Bool(sparkconf.ParallelismFirst) || bytes >= sparkconf.MiB {
		pairs = atMost(conf, sparkconf.AdvisorySize, bytes)
	}
	if belowLeastSize(conf, bytes) {
		pairs = append(pairs, changed(conf, sparkconf.MinPartitionSize, smallSize(bytes), sparkconf.ParallelismFirst, "true")...)
	}
	return pairs
}
