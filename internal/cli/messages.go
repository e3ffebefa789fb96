package cli

import (
	"fmt"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/sparktune/sparktune/internal/human"
)

const eraseLine = "\r\x1b[K"

// say prints a command's one line of result.
func (a *app) say(line string, err error) error {
	if err == nil {
		_, err = fmt.Fprintln(a.streams.Out, human.Line(line))
	}
	return err
}

// notify writes one line to standard error.
func (a *app) notify(line string) {
	clearLine := ""
	if isTerminal(a.streams.Err) {
		clearLine = eraseLine
	}
	fmt.Fprintf(a.streams.Err, "%ssparktune: %s\n", clearLine, human.Line(line))
}

func (a *app) masked(text string) string { return a.masker().Text(text) }

func (a *app) warn(warnings []string) {
	for _, warning := range warnings {
		a.notify(a.masked(warning))
	}
}

// complain writes an error, whose later lines say what to do.
func (a *app) complain(err error) {
	first, rest, _ := strings.Cut(a.masked(err.Error()), "\n")
	a.notify(first)
	for line := range strings.Lines(rest) {
		fmt.Fprintln(a.streams.Err, human.Line(line))
	}
}

// failOn reports a fault with one input, and lets the others go on.
func (a *app) failOn(err error) {
	a.complain(err)
	a.exitCode = exitFailure
}

// rewriteLine replaces a terminal's last line. One that wrapped could not be erased, so it is cut to fit.
func rewriteLine(terminal *os.File, line string) {
	if width, _, err := term.GetSize(int(terminal.Fd())); err == nil && width > 2 {
		line = human.Shorten(line, width-2)
	}
	fmt.Fprint(terminal, eraseLine, line)
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }
