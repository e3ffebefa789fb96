package eventlog

import (
	"bytes"
	"strings"
)

// hazards are the things in a plan that limit how it may be tuned or repeated.
type hazards uint8

const (
	partitionSensitive hazards = 1 << iota
	opaque
)

// hazardsOf reads the description as well as the nodes, whose text stops after 25 columns
// and leaves out the query under most commands.
func hazardsOf(plan *planNode, description []byte) hazards {
	found := hazardsIn(description)
	plan.walk(func(n *planNode) bool {
		found |= hazardsIn(n.text) | operatorHazards(n.operator())
		return true
	})
	// The description draws its tree with "+- " or ":- " before each operator.
	for rest, more := description, true; more; {
		_, rest, more = bytes.Cut(rest, []byte("- "))
		operator, _, _ := bytes.Cut(rest[:min(len(rest), 32)], []byte(" "))
		found |= operatorHazards(string(operator))
	}
	return found
}

func operatorHazards(operator string) hazards {
	switch {
	case operator == "Sample", operator == "GpuSample", operator == "AttachDistributedSequence":
		return partitionSensitive
	case strings.HasSuffix(operator, "ScriptTransformation"):
		return opaque
	}
	return 0
}

// hazardsIn looks at the name before each opening bracket: a column has a "#" and a number there instead.
func hazardsIn(text []byte) (found hazards) {
	for _, wrapper := range []string{"HiveSimpleUDF#", "HiveGenericUDF#", "HiveGenericUDTF#"} {
		if bytes.Contains(text, []byte(wrapper)) {
			found |= opaque
		}
	}
	for {
		end := bytes.IndexByte(text, '(')
		if end < 0 {
			return found
		}
		start := end
		for start > 0 && isNameByte(text[start-1]) {
			start--
		}
		switch string(bytes.TrimPrefix(text[start:end], []byte("gpu"))) {
		case "rand", "randn", "random", "randstr", "uniform", "uuid", "shuffle",
			"monotonically_increasing_id", "spark_partition_id", "SPARK_PARTITION_ID":
			found |= partitionSensitive
		case "reflect", "try_reflect", "java_method", "HiveFunctionWrapper":
			found |= opaque
		}
		text = text[end+1:]
	}
}

func isNameByte(c byte) bool {
	return c == '_' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9'
}
