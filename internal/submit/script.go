package submit

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/sparktune/sparktune/internal/sparkconf"
)

// Script is a shell script that starts one launcher. Nothing in it is run.
type Script struct {
	// Command has each expansion as text, in the form ${NAME} or $(command).
	Command *Command
	// Line is where the command starts.
	Line int
	// Alone is set if the script has nothing else but comments.
	Alone bool

	text  string
	words []scriptWord
}

type scriptWord struct {
	value      string
	start, end int
	// open is set if only a shell can tell its value, and splits if that may be any number of words.
	open, splits bool
}

// ParseScript finds the command in a script. home is what ~ stands for.
func ParseScript(path, text, home string) (*Script, error) {
	file, err := parseShell(path, text)
	if err != nil {
		return nil, err
	}
	var calls [][]*syntax.Word
	for node := range syntax.Preorder(file) {
		if call, isCall := node.(*syntax.CallExpr); isCall {
			if words := launch(call.Args, text); words != nil {
				calls = append(calls, words)
			}
		}
	}
	switch {
	case len(calls) == 0 && strings.Contains(text, "\r") && !strings.Contains(text, "\n"):
		return nil, fmt.Errorf("%s ends its lines with CR alone, which a shell takes for one line; save it with LF", path)
	case len(calls) == 0:
		return nil, fmt.Errorf("%s is a script with no spark-submit, spark-sql or beeline command; if a variable names the launcher, give the command itself", path)
	case len(calls) > 1:
		return nil, fmt.Errorf("%s:%d: this is a second command; give one at a time", path, calls[1][0].Pos().Line())
	}
	s := &Script{Line: int(calls[0][0].Pos().Line()), text: text}
	first, last := calls[0][0], calls[0][len(calls[0])-1]
	s.Alone = len(file.Stmts) == 1 && file.Stmts[0].Pos() == first.Pos() && file.Stmts[0].End() == last.End()
	var argv []string
	for _, word := range calls[0] {
		read := readWord(word, text, home)
		if endsInEscapedBlank(text, read) {
			return nil, fmt.Errorf("%s:%d: a blank follows the backslash, so the command ends here; remove the blank", path, word.End().Line())
		}
		s.words, argv = append(s.words, read), append(argv, read.value)
	}
	if s.Command, err = Parse(argv); err != nil {
		return nil, fmt.Errorf("%s:%d: %w", path, s.Line, err)
	}
	if at := len(argv) - len(s.Command.Arguments) - 1; s.Command.Program == SparkSubmit && at < len(argv)-1 && s.words[at].splits {
		return nil, fmt.Errorf("%s:%d: %s may hold options or the application, which only a shell can tell; write them out, or put one word in double quotes", path, s.Line, argv[at])
	}
	return s, nil
}

// endsInEscapedBlank reports whether a word holds a backslash that was meant to continue its line.
func endsInEscapedBlank(text string, word scriptWord) bool {
	source := text[word.start:word.end]
	if !strings.HasSuffix(source, " ") && !strings.HasSuffix(source, "\t") {
		return false
	}
	rest, _, _ := strings.Cut(text[word.end:], "\n")
	rest = strings.TrimSpace(rest)
	return rest == "" || rest[0] == '#'
}

func parseShell(path, text string) (*syntax.File, error) {
	if len(text) > MaxLineLength {
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB for a script; give the command itself", path, MaxLineLength>>20)
	}
	file, err := syntax.NewParser().Parse(shallowReader{strings.NewReader(hideForeignBytes(text))}, path)
	if errors.Is(err, errTooDeep) || err == nil && isTooDeep(file) {
		err = fmt.Errorf("%s: %w", path, errTooDeep)
	}
	if err != nil {
		return nil, fmt.Errorf("%w; correct the script, or give the command itself", err)
	}
	return file, nil
}

// launch returns a call's words from its launcher on, or nil.
func launch(words []*syntax.Word, text string) []*syntax.Word {
	for i, word := range words {
		if _, isLauncher := ProgramOf(strings.Trim(sourceOf(word, text), `"'`)); isLauncher {
			return words[i:]
		}
		if !slices.Contains([]string{"exec", "nohup", "env", "sudo", "nice", "timeout", "sparktune"}, words[0].Lit()) {
			break
		}
	}
	return nil
}

// foreignByte stands for one that is not UTF-8, which the parser refuses.
const foreignByte = '\x01'

func hideForeignBytes(text string) string {
	hidden := []byte(text)
	for at, r := range text {
		if r == utf8.RuneError && !strings.HasPrefix(text[at:], string(r)) {
			hidden[at] = foreignByte
		}
	}
	return string(hidden)
}

// showForeignBytes puts those of a word's source back into its value.
func showForeignBytes(value, source string) string {
	shown, at := []byte(value), 0
	for i, b := range []byte(hideForeignBytes(source)) {
		if b != foreignByte {
			continue
		}
		if next := bytes.IndexByte(shown[at:], foreignByte); next >= 0 {
			shown[at+next] = source[i]
			at += next + 1
		}
	}
	return string(shown)
}

var bracesOrStar = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\{.*(,|\.\.)|(^|[^[])\*`) })

func readWord(word *syntax.Word, text, home string) scriptWord {
	source := sourceOf(word, text)
	w := scriptWord{value: source, start: int(word.Pos().Offset())}
	w.end = w.start + len(source)
	for _, part := range word.Parts {
		// Braces and patterns make other words, so the word is left as it is written.
		if bare, isBare := part.(*syntax.Lit); isBare && bracesOrStar().MatchString(bare.Value) {
			w.open = true
			return w
		}
	}
	for part := range expansions(word.Parts) {
		shown := sourceOf(*part, text)
		if variable, isVariable := (*part).(*syntax.ParamExp); isVariable && variable.Short {
			shown = "${" + shown[1:] + "}"
		} else if strings.HasPrefix(shown, "`") {
			shown = "$(" + strings.Trim(shown, "`") + ")"
		}
		w.open, w.splits = true, len(word.Parts) == 1 && (part == &word.Parts[0] || strings.Contains(shown, "@"))
		*part = &syntax.SglQuoted{Value: hideForeignBytes(shown)}
	}
	fields, err := expand.Fields(&expand.Config{Env: expand.ListEnviron("HOME=" + home)}, word)
	if err != nil || len(fields) != 1 || home == "" && strings.HasPrefix(source, "~") {
		w.open = true
		return w
	}
	w.value = showForeignBytes(fields[0], source)
	return w
}

func isOpen(w scriptWord) bool { return w.open }

// NeedsShell reports whether a word of the command has a value that only a shell can tell.
func (s *Script) NeedsShell() bool { return slices.ContainsFunc(s.words, isOpen) }

// With returns the script with the changes that Command.With makes, and every other byte as it was.
func (s *Script) With(settings sparkconf.Settings) (string, error) {
	text := s.text
	for _, e := range slices.Backward(s.Command.edits(settings)) {
		switch old := s.words[e.start:e.end]; {
		case slices.ContainsFunc(old, isOpen):
			return "", fmt.Errorf("a shell fills in the part of the command that would change; set these there yourself: %s", Shell(Args(settings)))
		case len(old) > 0:
			text = text[:old[0].start] + Shell(e.words) + text[old[len(old)-1].end:]
		case len(e.words) > 0:
			at := s.words[e.start-1].end
			text = text[:at] + " " + Shell(e.words) + text[at:]
		}
	}
	return text, nil
}
