// Package space says which settings a search may change, and to which values.
package space

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sparktune/sparktune/internal/sparkconf"
)

// Space is the keys that may change.
type Space struct {
	Params []Param `json:"params"`
	// File is the space file's path, or "" for the built-in space. A trial from a file sets every
	// key, since the user's own value may lie outside the choices; a built-in one sets only what it changes.
	File string `json:"file,omitempty"`
	// Warnings say what was mended in reading the file.
	Warnings []string `json:"-"`
}

// Param is one key and its values.
type Param struct {
	Key string `json:"key"`
	// Choices are in ascending order.
	Choices []string `json:"choices"`
	// Start is the first trial's value, if the space names one.
	Start string `json:"start,omitempty"`
}

// Workload is what a job's logs show about which keys can matter to it.
type Workload struct {
	Granted sparkconf.Granted `json:"granted"`

	Shuffles    bool `json:"shuffles,omitempty"`
	Joins       bool `json:"joins,omitempty"`
	SQLShuffles bool `json:"sql_shuffles,omitempty"`
	// RDDPartitions is the most partitions that a shuffle outside SQL had.
	RDDPartitions int  `json:"rdd_partitions,omitempty"`
	HeavyShuffle  bool `json:"heavy_shuffle,omitempty"`
	Scans         bool `json:"scans,omitempty"`
	ManyFiles     bool `json:"many_files,omitempty"`
	ShuffledJoins bool `json:"shuffled_joins,omitempty"`
	Caches        bool `json:"caches,omitempty"`
	Skewed        bool `json:"skewed,omitempty"`
	ShortOfMemory bool `json:"short_of_memory,omitempty"`
}

// Limits are the reasons for which keys must stay as the user has them.
type Limits struct {
	// Partitioning says why the result may depend on how rows are split, or is "".
	Partitioning string
	// SetByJob lists the keys that the job sets itself, out of reach of the command line.
	SetByJob []string
	// Pinned lists those that the user has pinned.
	Pinned []string
	// SharedEngine is set for a client of an engine that is already running.
	SharedEngine bool
	// NoExecutors is set for a job that is known to run in local mode.
	NoExecutors bool
}

// Restrict drops the keys that cannot or must not change for a job, and says why, once for each reason.
func (s Space) Restrict(conf sparkconf.Conf, limits Limits) (kept Space, dropped []string) {
	kept.File = s.File
	var reasons []string
	keysFor := map[string][]string{}
	for _, param := range s.Params {
		key := param.Describe()
		var reason string
		switch {
		case !key.ExistsIn(conf.Version) && conf.Version == 0:
			reason = fmt.Sprintf("removed in Spark %s, and this Spark's version is unknown", key.Removed)
		case !key.ExistsIn(conf.Version):
			reason = fmt.Sprintf("not in this Spark, version %s", conf.Version)
		case slices.Contains(limits.SetByJob, param.Key):
			reason = "set by the job itself"
		case slices.Contains(limits.Pinned, param.Key):
			reason = "pinned"
		case conf.Locked(param.Key) != "":
			reason = conf.Locked(param.Key)
		case limits.SharedEngine && !sparkconf.SessionCanSet(param.Key, conf.Version):
			reason = "fixed on a shared engine"
		case limits.NoExecutors && sparkconf.SizesExecutors(param.Key):
			reason = "local mode starts no executors"
		case key.Role == sparkconf.Partitioning && limits.Partitioning != "":
			reason = "partitioning must not change, since " + limits.Partitioning
		default:
			kept.Params = append(kept.Params, param)
			continue
		}
		if keysFor[reason] = append(keysFor[reason], param.Key); len(keysFor[reason]) == 1 {
			reasons = append(reasons, reason)
		}
	}
	for _, reason := range reasons {
		if keys := keysFor[reason]; len(keys) == 1 {
			dropped = append(dropped, keys[0]+" stays as it is: "+reason)
		} else {
			dropped = append(dropped, fmt.Sprintf("%d keys stay as they are: %s (%s)", len(keys), reason, strings.Join(keys, ", ")))
		}
	}
	return kept, dropped
}

// Keys lists the keys.
func (s Space) Keys() []string {
	keys := make([]string, len(s.Params))
	for i, param := range s.Params {
		keys[i] = param.Key
	}
	return keys
}

// Describe returns what is known of the parameter's key.
func (p Param) Describe() *sparkconf.Key {
	return sparkconf.Describe(p.Key, p.Choices[len(p.Choices)-1])
}

// index finds a value among the choices, however it is spelled, or returns -1.
func (p Param) index(value string) int {
	value = sparkconf.Canonical(p.Key, value)
	return slices.IndexFunc(p.Choices, func(choice string) bool { return sparkconf.Canonical(p.Key, choice) == value })
}

// Current is the value that a key has in effect, counting those that Spark derives from other
// keys or from the cluster. It is in the key's base unit, and false when nothing tells.
func Current(key *sparkconf.Key, conf sparkconf.Conf, work Workload) (float64, bool) {
	if number, err := key.Number(conf.Get(key.Name)); err == nil {
		return number, true
	}
	layout := conf.Layout(work.Granted)
	switch key.Name {
	case sparkconf.InitialPartitions:
		return conf.Number(sparkconf.ShufflePartitions, 0), true
	case sparkconf.DefaultParallelism:
		return cmp.Or(float64(work.RDDPartitions), layout.Slots), true
	case sparkconf.ExecutorOverhead:
		return conf.Overhead("executor"), true
	case sparkconf.ExecutorCores:
		return layout.CoresEach, true
	case sparkconf.ExecutorInstances, sparkconf.MaxExecutors:
		return layout.Executors, true
	case sparkconf.TotalCores:
		return layout.Executors * layout.CoresEach, true
	}
	return 0, false
}

// ascending orders values by their number and drops repeats.
func ascending(key *sparkconf.Key, values []string) []string {
	number := func(value string) float64 {
		n, _ := key.Number(value)
		return n
	}
	slices.SortStableFunc(values, func(a, b string) int { return cmp.Compare(number(a), number(b)) })
	return slices.CompactFunc(values, func(a, b string) bool { return number(a) == number(b) })
}

// Check holds a stored space to the rules that its file had to meet.
func (s Space) Check() error {
	for _, param := range s.Params {
		if len(param.Choices) == 0 {
			return fmt.Errorf("the stored space has no choices for %q; give the space file again", param.Key)
		}
		for _, choice := range param.Choices {
			if err := sparkconf.CheckTunable(param.Key, choice); err != nil {
				return fmt.Errorf("the stored space cannot be used: %q: %w; give the space file again", param.Key, err)
			}
		}
	}
	return nil
}
