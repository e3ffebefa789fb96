package search

import (
	"slices"
	"strings"
)

// without lists parts of the design to leave out. Only the benchmark sets it, through the linker, to measure what each is worth.
var without string

// The parts.
const (
	keysPart    = "keys"
	advicePart  = "advice"
	modelPart   = "model"
	faultsPart  = "faults"
	boundsPart  = "bounds"
	inputPart   = "input"
	historyPart = "history"
	similarPart = "similar"
)

func uses(part string) bool {
	return without == "" || !slices.Contains(strings.Split(without, ","), part)
}
