package submit

import (
	"errors"
	"fmt"
	"iter"
	"path/filepath"
	"regexp"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// ErrUnfinished marks a line that ends inside quotes, or with a backslash.
var ErrUnfinished = errors.New("the command ends inside quotes or with a backslash; finish it")

// Words splits a line as a shell would, and runs nothing. What only a shell could give a value is refused, unless it is
// in the SQL after -e and can as well be the SQL's own: a name in backticks, or a variable that the environment lacks.
func Words(line string, environ []string) ([]string, error) {
	if len(line) > MaxLineLength {
		return nil, fmt.Errorf("the command is longer than the limit of %d MiB; put its SQL or its settings in a file", MaxLineLength>>20)
	}
	return splitLine(line, environ, false)
}

// splitLine starts over once it has found the SQL, with that protected from the shell's parser.
func splitLine(line string, environ []string, protected bool) ([]string, error) {
	if endsInBackslash(line) {
		return nil, ErrUnfinished
	}
	var words []*syntax.Word
	for word, err := range syntax.NewParser().WordsSeq(shallowReader{strings.NewReader(line)}) {
		switch {
		case errors.Is(err, errTooDeep):
			return nil, fmt.Errorf("%w; put its text in single quotes", err)
		case syntax.IsIncomplete(err):
			return nil, ErrUnfinished
		case err != nil:
			return nil, fmt.Errorf("the command has more than words in it (%w); no shell reads it, so leave out pipes and redirections, or put the text in single quotes", err)
		}
		if end := int(word.End().Offset()); word.Lit() == "-e" && !protected {
			return splitLine(line[:end]+protectSQL(line[end:]), environ, true)
		}
		if _, isLauncher := ProgramOf(word.Lit()); isLauncher && startsLine(line, word) && len(words) > 0 {
			return nil, fmt.Errorf("line %d starts a second command; give one at a time", word.Pos().Line())
		}
		isSQL := len(words) > 0 && words[len(words)-1].Lit() == "-e"
		for part := range expansions(word.Parts) {
			text := sourceOf(*part, line)
			if !isSQL || !mayBeSQL(*part, environ) {
				return nil, needsShell(text)
			}
			*part = &syntax.SglQuoted{Value: text}
		}
		if matchesFiles(word.Lit()) {
			return nil, needsShell(word.Lit())
		}
		words = append(words, word)
	}
	return expand.Fields(&expand.Config{Env: expand.ListEnviron("HOME=" + Getenv(environ, "HOME"))}, words...)
}

// protectSQL escapes, in the double quotes that text starts with, what is SQL's own and no shell could parse: backticks, ${a.b} and ${a:b}.
func protectSQL(text string) string {
	quoted := regexp.MustCompile(`(?s)^(?:\s|\\\r?\n)*"(?:[^"\\]|\\.)*"`).FindString(text)
	return regexp.MustCompile(`(?s)\\.|\x60|\$\{\w+[.:][A-Za-z_]`).ReplaceAllStringFunc(quoted, func(found string) string {
		if found[0] == '\\' {
			return found
		}
		return `\` + found
	}) + text[len(quoted):]
}

// startsLine reports whether a word is the first of a line that no backslash joins to the one before.
func startsLine(text string, word *syntax.Word) bool {
	before, found := strings.CutSuffix(strings.TrimRight(text[:word.Pos().Offset()], " \t"), "\n")
	return found && !endsInBackslash(strings.TrimSuffix(before, "\r"))
}

func matchesFiles(word string) bool {
	if !strings.ContainsAny(word, "*?") {
		return false
	}
	matches, _ := filepath.Glob(word)
	return len(matches) > 0
}

// expansions yields the places in a word that a shell would fill in.
func expansions(parts []syntax.WordPart) iter.Seq[*syntax.WordPart] {
	return func(yield func(*syntax.WordPart) bool) {
		for i, part := range parts {
			switch part := part.(type) {
			case *syntax.Lit, *syntax.SglQuoted:
			case *syntax.DblQuoted:
				for inner := range expansions(part.Parts) {
					if !yield(inner) {
						return
					}
				}
			default:
				if !yield(&parts[i]) {
					return
				}
			}
		}
	}
}

func sourceOf(node syntax.Node, text string) string {
	end := min(int(node.End().Offset()), len(text))
	return text[min(int(node.Pos().Offset()), end):end]
}

func mayBeSQL(part syntax.WordPart, environ []string) bool {
	switch part := part.(type) {
	case *syntax.CmdSubst:
		return part.Backquotes
	case *syntax.ParamExp:
		return part.Exp == nil && part.Param != nil && Getenv(environ, part.Param.Value) == ""
	}
	return false
}

func needsShell(text string) error {
	return fmt.Errorf("no shell reads the command, so %s would get no value; write the value, or put it in single quotes to pass it as it is", text)
}
