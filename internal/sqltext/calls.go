package sqltext

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"sync"
)

//go:embed functions.txt
var builtinFunctions string

// syntaxBeforeBracket are the words that an opening bracket can follow without being a call.
const syntaxBeforeBracket = `all and any as between bucket by case cube distinct else except exclude exists filter for from group
	having in include intersect interval join lateral like limit minus not nulls numeric dec of offset on options or over
	partition pivot repeatable rollup select semi sets some struct table tablesample tblproperties then union unpivot using
	values varchar character void when where window with within timestampadd timestampdiff timediff clustered sorted partitioned
	columns replace lazy try_cast extend`

var harmlessBeforeBracket = sync.OnceValue(func() map[string]bool {
	words := map[string]bool{}
	for name := range strings.FieldsSeq(builtinFunctions + " " + syntaxBeforeBracket) {
		words[name] = true
	}
	return words
})

var partitionSensitive = []string{
	"rand", "randn", "random", "randstr", "uniform", "uuid", "shuffle", "tablesample", "monotonically_increasing_id", "spark_partition_id",
}

// checkCalls doubts every function that is not one of Spark's own, and scripts run by TRANSFORM.
func (a *analyzer) checkCalls(tokens []token) {
	if isHint := func(t token) bool { return t.kind == hint }; slices.ContainsFunc(tokens, isHint) {
		tokens = slices.DeleteFunc(slices.Clone(tokens), isHint)
	}
	closers := matchBrackets(tokens)
	for i := 1; i < len(tokens); i++ {
		before := tokens[i-1]
		if before.is("using") && tokens[i].kind == literal {
			a.opaque("it runs a script through TRANSFORM")
		}
		if !tokens[i].is("(") || before.kind != word && before.kind != quotedName {
			continue
		}
		name := strings.ToLower(strings.Trim(before.text, "`"))
		qualified := i >= 2 && tokens[i-2].is(".")
		if slices.Contains(partitionSensitive, name) {
			a.script.PartitionSensitive = true
		}
		// IDENTIFIER('t') names a table or a column, unless it is called in turn.
		harmless := harmlessBeforeBracket()[name] || name == "identifier" && !startsWith(tokens[min(closers[i]+1, len(tokens)):], "(")
		if (qualified || !harmless) && !listsColumns(tokens, i, closers[i]) {
			a.opaque(fmt.Sprintf("it calls %s, which is not a built-in function known to be harmless", name))
		}
	}
}

// listsColumns reports whether the bracket at open follows the name of a table or alias, not of a function.
func listsColumns(tokens []token, open, closer int) bool {
	at := startOfName(tokens, open-1) - 1
	if at < 0 {
		return false
	}
	switch lead := tokens[at]; {
	case lead.is("as"), lead.is(")"), lead.is("into"), lead.is("overwrite"), lead.is("table"):
		return true
	case lead.is("view"):
		return !tokens[max(at-1, 0)].is("lateral")
	case lead.is("exists"):
		return tokens[0].is("create") && at >= 2 && tokens[at-2].is("if")
	case lead.is("with"), lead.is("recursive"), lead.is(","):
		// A common table expression; "f(x) AS (a, b)" names a generator's columns instead.
		body := tokens[min(closer+1, len(tokens)):]
		return startsWith(body, "as", "(") && len(body) > 2 && slices.Contains([]string{"select", "values", "with", "from", "table", "("}, body[2].text)
	}
	// An alias without AS: FROM t x(a, b).
	table := startOfName(tokens, at)
	return table > 0 && (tokens[table-1].is("from") || tokens[table-1].is("join")) && tokens[at].kind == word && !harmlessBeforeBracket()[tokens[at].text]
}

// startOfName returns the index at which the dotted name that ends at an index begins.
func startOfName(tokens []token, end int) int {
	for end >= 2 && tokens[end-1].is(".") {
		end -= 2
	}
	return end
}

// matchBrackets gives, at the index of each opening bracket, that of its closing one.
func matchBrackets(tokens []token) []int {
	closers := make([]int, len(tokens))
	var open []int
	for i, t := range tokens {
		if t.is("(") {
			open, closers[i] = append(open, i), len(tokens)
		} else if t.is(")") && len(open) > 0 {
			closers[open[len(open)-1]], open = i, open[:len(open)-1]
		}
	}
	return closers
}
