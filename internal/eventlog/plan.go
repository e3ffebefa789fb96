package eventlog

import "strings"

// planNode is an operator of a physical plan. Its children end with its subqueries.
type planNode struct {
	// name is the operator's name, which for scans and commands goes on: "Scan parquet sales".
	name string
	// text is the operator with its arguments. It shares the line's memory.
	text     []byte
	children []*planNode

	// id tells a node from its copies under reused exchanges. It is the id of its first metric.
	id                 metricID
	files, bytes, rows metricID
	// below is set by dataFlow.listFiles.
	below span
}

// metricID is an accumulator's id plus one, so that zero means none.
type metricID int64

func (id metricID) in(values map[int64]int64) int64 {
	if id == 0 {
		return 0
	}
	return values[int64(id)-1]
}

func (d *decoder) plan() *planNode {
	n := &planNode{}
	if d.planNodes++; d.planNodes > maxPlanNodes {
		d.err = errLargePlan
	}
	for key := range d.fields() {
		switch string(key) {
		case "nodeName":
			n.name = strings.TrimSpace(d.string())
		case "simpleString":
			n.text = d.bytes()
		case "children":
			for range d.items() {
				n.children = append(n.children, d.plan())
			}
		case "metrics":
			for range d.items() {
				d.planMetric(n)
			}
		}
	}
	if n.name == "CommandResult" {
		n.children = nil // It only hands over the rows of a command that has already run.
	}
	return n
}

func (d *decoder) planMetric(n *planNode) {
	var (
		name []byte
		id   metricID
	)
	for key := range d.fields() {
		switch string(key) {
		case "name":
			name = d.bytes()
		case "accumulatorId":
			id = metricID(d.int64() + 1)
		}
	}
	if n.id == 0 {
		n.id = id
	}
	switch metricKindOf(name) {
	case filesMetric:
		n.files = id
	case bytesMetric:
		n.bytes = id
	case shuffledRowsMetric:
		n.rows = id
	case outputRowsMetric:
		if n.rows == 0 {
			n.rows = id
		}
	case unusedMetric:
	}
}

type metricKind int

const (
	unusedMetric metricKind = iota
	filesMetric
	bytesMetric
	shuffledRowsMetric
	outputRowsMetric
)

func metricKindOf(name []byte) metricKind {
	switch string(name) {
	case "number of files read", "number of files":
		return filesMetric
	case "size of files read", "data size", "data size (bytes)", "data size total (min, med, max)":
		return bytesMetric
	case "shuffle records written":
		return shuffledRowsMetric
	case "number of output rows":
		return outputRowsMetric
	}
	return unusedMetric
}

// walk visits the nodes from the top, and the children of those for which visit returns true.
func (n *planNode) walk(visit func(*planNode) bool) {
	if visit(n) {
		for _, child := range n.children {
			child.walk(visit)
		}
	}
}

// operator is the first word of the name.
func (n *planNode) operator() string { return before(n.name, " (") }

func (n *planNode) isJoin() bool {
	return strings.Contains(n.operator(), "Join") || n.name == "CartesianProduct"
}

func (n *planNode) isScan() bool { return strings.HasSuffix(n.operator(), "Scan") }

func (n *planNode) isCodeBlock() bool { return strings.HasPrefix(n.name, "WholeStageCodegen (") }

func (n *planNode) isSubquery() bool { return strings.Contains(n.operator(), "Subquery") }

// unwrap passes over nodes that carry their child's rows on unchanged.
func (n *planNode) unwrap() *planNode {
	for len(n.children) > 0 && containsAny(n.operator(),
		"AdaptiveSparkPlan", "WholeStageCodegen", "InputAdapter", "QueryStage", "ReusedExchange",
		"ShuffleRead", "ColumnarToRow", "RowToColumnar", "CoalesceBatches", "ShuffleCoalesce",
		"PhotonResultStage", "PhotonShuffleMapStage", "PhotonShuffleExchangeSource") {
		n = n.children[0]
	}
	return n
}
