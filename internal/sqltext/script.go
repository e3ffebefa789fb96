// Package sqltext reads a spark-sql script far enough to prove that it only reads, and to tell it
// from other scripts. It is no parser: whatever it does not recognise proves nothing.
package sqltext

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Script is what a job's SQL does.
type Script struct {
	// Statements is the SQL with its variables filled in, without comments, in one layout and letter case.
	Statements []string
	// Doubt says why the script may write. It is empty when the script provably only reads.
	Doubt string
	// Opaque is set when the script can have effects that its event log would not show.
	Opaque bool
	// Targets are the tables and folders that it is seen to write.
	Targets []string
	// Sets holds what its SET statements assign.
	Sets map[string]string
	// Assignments are those statements as they were written, with their variables filled in.
	Assignments []string
	// PartitionSensitive is set when it uses random numbers, sampling or generated ids.
	PartitionSensitive bool
	// PrintsEarly is set when a statement before the last can print rows.
	PrintsEarly bool
}

// Analyze reads the sources in the order in which they run. Variables holds the values that ${name}
// refers to, and getenv those of ${env:NAME}.
func Analyze(sources []string, variables map[string]string, getenv func(string) string) Script {
	a := analyzer{
		variables: map[string]string{}, getenv: getenv, script: Script{Sets: map[string]string{}},
		tempViews: map[string]bool{}, targets: map[string]bool{},
	}
	maps.Copy(a.variables, variables)
	for _, source := range sources {
		statements, ambiguity := Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(source))
		for _, statement := range statements {
			a.statement(statement)
		}
		if ambiguity != "" {
			a.opaque(ambiguity)
		}
	}
	return a.script
}

type analyzer struct {
	script    Script
	variables map[string]string
	getenv    func(string) string
	// tempViews and targets hold the names that the statements so far have defined and written.
	tempViews, targets map[string]bool
	substitutedBytes   int
	printed            bool
}

func (a *analyzer) doubt(reason string) {
	if a.script.Doubt == "" {
		a.script.Doubt = strings.ToValidUTF8(reason, "\ufffd")
	}
}

func (a *analyzer) opaque(reason string) {
	a.script.Opaque = true
	a.doubt(reason)
}

// maxTokens bounds the memory that one statement takes.
const maxTokens = 1_000_000

func (a *analyzer) statement(text string) {
	text = a.substitute(text)
	tokens, ambiguity := tokenize(text)
	if len(tokens) == 0 {
		return
	}
	a.script.PrintsEarly = a.printed
	if len(tokens) > maxTokens {
		a.unread(text)
		return
	}
	a.script.Statements = append(a.script.Statements, layOut(tokens))
	if ambiguity != "" {
		a.opaque(ambiguity)
	}
	if slices.ContainsFunc(tokens, func(t token) bool { return t.is(";") }) {
		a.opaque("a variable holds a semicolon")
	}
	if tokens[0].is("set") && !startsWith(tokens[1:], "var") && !startsWith(tokens[1:], "variable") {
		a.set(text)
		return
	}
	a.checkSymbols(tokens)
	a.classify(tokens)
	a.checkCalls(tokens)
}

// unread keeps a statement that is too long as it was written, and assumes the worst of it.
func (a *analyzer) unread(text string) {
	a.script.Statements = append(a.script.Statements, strings.ToValidUTF8(text, "\ufffd"))
	a.script.PartitionSensitive, a.printed = true, true
	a.opaque(fmt.Sprintf("statement %d has more than the limit of %d words and symbols", len(a.script.Statements), maxTokens))
}

// Assignment reads a statement of the form SET name=value. The value runs to its end, whatever it holds.
func Assignment(statement string) (name, value string, assigns bool) {
	s := scanner{text: statement}
	if first, _ := s.next(); !first.is("set") {
		return "", "", false
	}
	name, value, assigns = strings.Cut(statement[s.at:], "=")
	return withoutNamespace(strings.Trim(name, " \t\n`")), strings.TrimSpace(value), assigns
}

func (a *analyzer) set(statement string) {
	a.printed = true
	name, value, assigns := Assignment(statement)
	if !assigns {
		return
	}
	a.script.Assignments = append(a.script.Assignments, statement)
	a.variables[name], a.script.Sets[name] = value, value
	if ChangesReading(name) {
		a.opaque("it sets " + name + ", which changes how SQL is read")
	}
}

// ChangesReading reports whether a setting makes Spark read SQL in a way that Analyze does not follow.
func ChangesReading(key string) bool {
	return key == "spark.sql.parser.escapedStringLiterals" || key == "spark.sql.variable.substitute"
}

// LaidOut returns a piece of SQL as it stands in Script.Statements.
func LaidOut(text string) string {
	tokens, _ := tokenize(text)
	return layOut(tokens)
}

// layOut joins tokens with a space only between two words, and before a word that follows a bracket or a comma.
func layOut(tokens []token) string {
	var text strings.Builder
	for i, t := range tokens {
		if i > 0 && t.kind != symbol && (tokens[i-1].kind != symbol || tokens[i-1].is(")") || tokens[i-1].is(",")) {
			text.WriteByte(' ')
		}
		text.WriteString(t.text)
	}
	return text.String()
}
