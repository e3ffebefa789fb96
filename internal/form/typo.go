package form

import (
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/sparktune/sparktune/internal/submit"
)

// noteTypo adds a flaw for a field that is nearly one of the known. Any other may be one that only its reader knows.
func (d *Document) noteTypo(line int, prefix, name string, known []string) {
	const short = 4
	most := 2
	if len(name) <= short {
		most = 1
	}
	near := slices.IndexFunc(known, func(field string) bool {
		return len(name) <= len(field)+most && levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(field)) <= most
	})
	if near >= 0 && !slices.Contains(known, name) {
		d.Flaws = append(d.Flaws, submit.Flaw{Line: line, Key: prefix + name, Message: "there is no such field; did you mean " + prefix + known[near] + "?"})
	}
}
