// Package whatif predicts how a run's time would change under other settings. It works from a few
// facts about each stage and from the rules by which Spark turns settings into tasks, and does no I/O.
//
// Its figures are rough. It says which cause each second of a change has, so that a search can learn
// from real runs how far to trust each one.
package whatif

import (
	"slices"

	"github.com/sparktune/sparktune/internal/sparkconf"
)

// Model is what is kept of one run.
type Model struct {
	// Scaling is the whole run replayed on other numbers of slots, in ascending order.
	Scaling []Scale `json:"scaling"`
	Stages  []Stage `json:"stages"`
	// StartUpMs is the wait for executors and their first tasks' loading of code, and TasksMs the time in which any task ran.
	StartUpMs float64 `json:"start_up_ms"`
	TasksMs   float64 `json:"tasks_ms"`
	// OneHost is set when no shuffle crossed a network.
	OneHost bool `json:"one_host,omitempty"`
	Heap    Heap `json:"heap"`
}

// Scale is a run's predicted time with at most so many slots, and the share of them that it would hold on average.
type Scale struct {
	Slots   int     `json:"slots"`
	Seconds float64 `json:"seconds"`
	Held    float64 `json:"held"`
}

// Heap is the least that is safe for an executor: Bytes, SlotBytes for each slot, and its part of SharedBytes.
type Heap struct {
	Bytes       float64 `json:"bytes"`
	SlotBytes   float64 `json:"slot_bytes"`
	SharedBytes float64 `json:"shared_bytes,omitempty"`
}

// Least is the smallest heap for a layout.
func (h Heap) Least(layout sparkconf.Layout) float64 {
	return max(h.Bytes, (h.SlotBytes*layout.Slots+h.SharedBytes)/layout.Executors)
}

// Source says what decides a stage's number of tasks.
type Source string

// The sources.
const (
	Code     Source = ""
	Files    Source = "files"
	SQL      Source = "sql"
	Parallel Source = "parallelism"
	// Cached is a SQL shuffle into a cache, which adaptive execution merges only where that is allowed.
	Cached Source = "cached"
)

// Stage is one stage, which stands for Weight stages of its kind. Times leave out warming up.
type Stage struct {
	Weight float64 `json:"weight"`
	Source Source  `json:"source,omitempty"`
	Tasks  float64 `json:"tasks"`
	// WorkMs adds up its tasks, each of which costs FixedMs however little it has to do.
	WorkMs     float64 `json:"work_ms"`
	FixedMs    float64 `json:"fixed_ms"`
	ShortestMs float64 `json:"shortest_ms"`
	LongestMs  float64 `json:"longest_ms"`
	// Spare is how much of the room that it left was used by no other stage.
	Spare float64 `json:"spare"`

	Files     float64 `json:"files,omitempty"`
	FileBytes float64 `json:"file_bytes,omitempty"`
	ReadBytes float64 `json:"read_bytes,omitempty"`
	ReadRows  float64 `json:"read_rows,omitempty"`
	// HotBytes and HotMs are what its largest task has beyond the others, which more partitions do not divide.
	HotBytes float64 `json:"hot_bytes,omitempty"`
	HotMs    float64 `json:"hot_ms,omitempty"`
	// Splittable is set when it is a join whose skewed partitions Spark may split.
	Splittable bool `json:"splittable,omitempty"`
	// MemoryBytes is what its tasks sort and hash, in all.
	MemoryBytes float64 `json:"memory_bytes,omitempty"`

	// Into says what decides the partitions of the shuffle that it writes, in blocks that cost BlockMs each.
	Into       Source  `json:"into,omitempty"`
	WriteBytes float64 `json:"write_bytes,omitempty"`
	WriteRows  float64 `json:"write_rows,omitempty"`
	BlockMs    float64 `json:"block_ms,omitempty"`

	// Joins is the shuffled join that it runs, and Feeds the one whose large side it writes.
	Joins *Join `json:"joins,omitempty"`
	Feeds *Join `json:"feeds,omitempty"`
	// Broadcasts is the largest side that its query broadcast.
	Broadcasts *Join `json:"broadcasts,omitempty"`
}

// Join describes the smaller side of a join.
type Join struct {
	// Bytes is its size as rows, and FileBytes that of the files below it.
	Bytes     float64 `json:"bytes"`
	FileBytes float64 `json:"file_bytes,omitempty"`
	// ShuffleMs is what shuffling and sorting the other side took, and Maps the number of tasks that wrote it.
	ShuffleMs float64 `json:"shuffle_ms,omitempty"`
	Maps      float64 `json:"maps,omitempty"`
	Sorts     bool    `json:"sorts,omitempty"`
}

// scale interpolates the replays, whose seconds are close to linear in 1/slots.
func (m *Model) scale(slots float64) Scale {
	above := slices.IndexFunc(m.Scaling, func(point Scale) bool { return float64(point.Slots) >= slots })
	switch {
	case len(m.Scaling) == 0:
		return Scale{Held: 1}
	case above == -1:
		return m.Scaling[len(m.Scaling)-1]
	case above == 0:
		return m.Scaling[0]
	}
	fewer, more := m.Scaling[above-1], m.Scaling[above]
	share := (1/slots - 1/float64(more.Slots)) / (1/float64(fewer.Slots) - 1/float64(more.Slots))
	return Scale{Seconds: more.Seconds + share*(fewer.Seconds-more.Seconds), Held: more.Held + share*(fewer.Held-more.Held)}
}

// Held is the share of so many slots that the run would hold on average, which dynamic allocation lowers.
func (m *Model) Held(slots float64) float64 { return m.scale(slots).Held }
