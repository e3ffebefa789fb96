package eventlog

import (
	"bytes"
	"strings"
)

// shapeOf leaves out whatever settings decide (exchanges, sorts, join strategies, runtime filters)
// and whatever changes from run to run (paths, table names, literals).
func shapeOf(plan *planNode) (shape []string) {
	plan.walk(func(n *planNode) bool {
		if n.isRuntimeFilter() {
			return false
		}
		if fact := n.fact(); fact != "" {
			shape = append(shape, fact)
		}
		return true
	})
	return sortedSet(shape)
}

// isRuntimeFilter recognises a subquery that the optimiser added to prune partitions or rows.
func (n *planNode) isRuntimeFilter() bool {
	if !n.isSubquery() {
		return false
	}
	if bytes.Contains(n.text, []byte("dynamicpruning")) {
		return true
	}
	for len(n.children) > 0 && !strings.Contains(n.operator(), "Agg") {
		n = n.children[0]
	}
	return bytes.Contains(n.text, []byte("bloom_filter_agg("))
}

func (n *planNode) fact() string {
	switch name := n.operator(); {
	case name == "InMemoryTableScan":
		return "cache"
	case name == "LocalTableScan":
		return "scan local"
	case name == "Range":
		return "scan range"
	case n.isScan():
		return "scan " + n.scanFormat() + "(" + strings.Join(n.scanColumns(), ",") + ")"
	case n.isJoin():
		return "join"
	case containsAny(n.name, "InsertInto", "SaveInto", "AsSelect", "AppendData", "Overwrite", "ReplaceData", "WriteDelta", "WriteTo"):
		return "write"
	case strings.Contains(name, "Agg"):
		return "aggregate"
	case strings.Contains(name, "Window"):
		return "window"
	case containsAny(name, "Limit", "TakeOrdered"):
		return "limit"
	case containsAny(name, "Python", "Pandas", "InArrow"):
		return "python"
	case name == "Union", name == "Generate", name == "Expand", name == "Sample":
		return strings.ToLower(name)
	}
	return ""
}

func (n *planNode) scanFormat() string {
	if strings.HasSuffix(n.operator(), "BatchScan") {
		return "v2" // The next word is a table or a path.
	}
	_, rest, _ := strings.Cut(n.name, " ")
	return strings.ToLower(before(rest, " (@["))
}

// scanColumns reads the first list of attributes, such as "[id#3L,name#4]".
func (n *planNode) scanColumns() (columns []string) {
	for rest := n.text; len(rest) > 0; {
		var list []byte
		_, rest, _ = bytes.Cut(rest, []byte("["))
		list, rest, _ = bytes.Cut(rest, []byte("]"))
		for attribute := range bytes.SplitSeq(list, []byte(",")) {
			if name, _, ok := bytes.Cut(attribute, []byte("#")); ok {
				columns = append(columns, string(bytes.TrimSpace(name)))
			}
		}
		if len(list) == 0 || len(columns) > 0 {
			break
		}
	}
	return sortedSet(columns)
}
