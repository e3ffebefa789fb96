package sqltext

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// classify decides from its keywords whether a statement can write.
func (a *analyzer) classify(tokens []token) {
	switch verb := tokens[0].text; verb {
	case "select", "with", "from", "values", "table", "(":
		// WITH and FROM can lead into a write.
		if !a.findWrites(tokens) {
			a.printed = true
		}
	case "show", "describe", "desc", "explain":
		a.printed = true
	case "use", "reset", "uncache", "clear", "declare", "set":
	case "refresh":
		// Spark only drops what it has cached of a table, a function or a path. Other engines rewrite a materialized view.
		if len(tokens) > 1 && tokens[1].kind == word && !tokens[1].is("table") && !tokens[1].is("function") {
			a.opaque(fmt.Sprintf("statement %d (REFRESH %s) can do anything", len(a.script.Statements), strings.ToUpper(tokens[1].text)))
		}
	case "cache":
		a.findWrites(tokens)
	case "create":
		a.create(tokens)
	case "drop":
		if !startsWith(tokens, "drop", "view") || !a.tempViews[nameAt(tokens, 2)] {
			a.write(verb, nameAt(tokens, 2))
		}
	case "insert", "merge", "update", "delete":
		if !a.findWrites(tokens) {
			a.write(verb, nameAt(tokens, 1))
		}
	case "alter", "truncate", "msck", "repair", "analyze", "load", "replace", "comment":
		a.write(verb, "")
	default: // shell commands, dfs, source, ADD JAR, CALL, EXECUTE IMMEDIATE and vendors' statements
		a.opaque(fmt.Sprintf("statement %d (%s) can do anything", len(a.script.Statements), strings.ToUpper(verb)))
	}
}

// checkSymbols doubts what Spark refuses and another reader may not: curly quotes, full-width punctuation, beeline's comments.
func (a *analyzer) checkSymbols(tokens []token) {
	at := slices.IndexFunc(tokens, func(t token) bool { return t.kind == symbol && t.text[0] >= utf8.RuneSelf || t.is("#") })
	if at >= 0 {
		a.opaque(fmt.Sprintf("statement %d has %q outside quotes, which Spark refuses; type punctuation in ASCII, and start a comment with --", len(a.script.Statements), tokens[at].text))
	}
}

func (a *analyzer) write(verb, target string) {
	a.doubt(fmt.Sprintf("statement %d (%s) writes", len(a.script.Statements), strings.TrimSpace(strings.ToUpper(verb)+" "+target)))
	if target != "" && !a.targets[target] {
		a.targets[target] = true
		a.script.Targets = append(a.script.Targets, target)
	}
}

func (a *analyzer) findWrites(tokens []token) (found bool) {
	lastSet := -1
	for i, t := range tokens {
		if t.is("set") {
			lastSet = i
		}
	}
	for i, t := range tokens {
		rest := tokens[i:]
		if startsWith(rest, "insert", "into") || startsWith(rest, "insert", "overwrite") || startsWith(rest, "insert", "with") ||
			startsWith(rest, "merge", "into") || startsWith(rest, "merge", "with") ||
			startsWith(rest, "delete", "from") && i > 0 && tokens[i-1].is(")") ||
			t.is("update") && i < lastSet ||
			t.is("insert") && i+1 < len(tokens) && tokens[i+1].kind == hint {
			a.write(t.text, nameAt(tokens, i+1))
			found = true
		}
	}
	return found
}

func (a *analyzer) create(tokens []token) {
	at := 1
	for at < len(tokens) && (tokens[at].is("or") || tokens[at].is("replace") || tokens[at].is("global") || tokens[at].is("external")) {
		at++
	}
	temporary := startsWith(tokens[at:], "temporary") || startsWith(tokens[at:], "temp")
	if temporary {
		at++
	}
	switch name := nameAt(tokens, at+1); {
	case startsWith(tokens[at:], "function"), startsWith(tokens[at:], "macro"):
		a.opaque("it defines the function " + name)
	case temporary && startsWith(tokens[at:], "view"):
		a.tempViews[name] = true
		a.findWrites(tokens)
		a.checkSource(tokens)
	default:
		a.write("create", name)
	}
}

// checkSource doubts a view over anything but files: another source runs its own code, and JDBC its own SQL.
func (a *analyzer) checkSource(tokens []token) {
	for i, t := range tokens[:len(tokens)-1] {
		if t.is("as") {
			return
		}
		if source := nameAt(tokens, i+1); t.is("using") && !slices.Contains([]string{"parquet", "orc", "csv", "json", "text", "avro", "xml", "binaryfile", "delta"}, source) {
			a.opaque("it reads through the source " + source)
		}
	}
}

func startsWith(tokens []token, texts ...string) bool {
	return len(tokens) >= len(texts) && slices.EqualFunc(tokens[:len(texts)], texts, token.is)
}

// nameAt returns the dotted name or the path at an index, past any keywords that introduce it.
func nameAt(tokens []token, at int) string {
	introducers := []string{"into", "overwrite", "table", "local", "directory", "from", "if", "not", "exists"}
	for at < len(tokens) && slices.ContainsFunc(introducers, tokens[at].is) {
		at++
	}
	if at >= len(tokens) {
		return ""
	}
	const maxParts = 16
	end := at + 1
	for parts := 1; parts < maxParts && end+1 < len(tokens) && tokens[end].is("."); parts++ {
		end += 2
	}
	return strings.Trim(strings.ReplaceAll(layOut(tokens[at:end]), "`", ""), `'"`)
}
