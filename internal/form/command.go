package form

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sparktune/sparktune/internal/sparkconf"
	"github.com/sparktune/sparktune/internal/submit"
)

// ReadCommand reads a command line, with the files and the variables that it takes settings from.
func ReadCommand(argv []string, site submit.Site) (*Document, error) {
	command, err := submit.Parse(argv)
	if err != nil {
		return nil, err
	}
	d := &Document{text: submit.Shell(argv) + "\n"}
	return d, d.readCommand(command, site, func(changes sparkconf.Settings) (string, error) {
		return submit.Shell(command.With(changes)) + "\n", nil
	})
}

func (d *Document) readCommand(command *submit.Command, site submit.Site, with func(sparkconf.Settings) (string, error)) (err error) {
	d.Form, d.command, d.Program = Args, command, command.Program
	d.Application, d.language = command.Application, languageOf(command.Application)
	if d.Resolved, err = command.Resolve(site); err != nil {
		return err
	}
	d.Assign(command.HiveConf()...)
	d.with = func(changes sparkconf.Settings) (string, error) {
		if d.Engine != nil && d.Engine.File != "" {
			return "", fmt.Errorf("the command's settings are in %s; give that file", d.Engine.File)
		}
		return with(changes)
	}
	switch command.Program {
	case submit.Beeline:
		d.takeEngine()
		for name, into := range map[string]*string{"-n": &d.User, "-p": &d.Password} {
			if value, given := command.Option(name); given {
				*into = value
			}
		}
		d.Extras = append(d.Extras, "beeline's SQL and its own options")
		return nil
	case submit.SparkSQL:
		d.Extras = append(d.Extras, "spark-sql's SQL and its own options")
		sql, _ := command.SQL(site) // Its files need not be on this machine.
		for _, warning := range sql.Warnings {
			d.Flaws = append(d.Flaws, submit.Flaw{Message: warning, Fatal: true})
		}
	default:
		d.Arguments = command.Arguments
		d.Class, _ = command.Option("--class")
	}
	same, rest := command.OtherOptions()
	d.Assign(same...)
	d.Extras = append(d.Extras, rest...)
	d.noteLateOptions()
	return nil
}

// noteLateOptions adds a flaw for each of Spark's options that stands among the application's arguments.
func (d *Document) noteLateOptions() {
	for i, argument := range d.Arguments[:max(len(d.Arguments)-1, 0)] {
		if key, _, _ := strings.Cut(d.Arguments[i+1], "="); argument == "--conf" && strings.HasPrefix(key, "spark.") {
			d.Flaws = append(d.Flaws, submit.Flaw{Key: key, Message: "it follows the application, which gets it as an argument; move it before " + d.Application})
		} else if slices.Contains([]string{"--master", "--deploy-mode", "--executor-memory", "--executor-cores", "--num-executors", "--driver-memory", "--jars", "--py-files"}, argument) {
			d.Flaws = append(d.Flaws, submit.Flaw{Key: argument, Message: "it follows the application, which gets it as an argument; if it is for Spark, move it before " + d.Application})
		}
	}
}

// isScript reports whether a file's name or its start shows it to be a shell script.
func isScript(path, text string) bool {
	first, _ := firstLine(text)
	word, _, _ := strings.Cut(first, " ")
	_, isLauncher := submit.ProgramOf(word)
	return strings.HasPrefix(text, "#!") || filepath.Ext(path) == ".sh" || isLauncher && !strings.Contains(word, "=") ||
		slices.Contains([]string{"set", "export", "source", ".", "cd"}, word)
}

// mayLaunch reports whether a line that is no comment and no setting names a launcher.
func mayLaunch(text string) bool {
	for line := range strings.Lines(text) {
		words := strings.Fields(line)
		if len(words) == 0 || strings.ContainsAny(words[0][:1], "#!") || strings.HasPrefix(words[0], "spark.") {
			continue
		}
		if slices.ContainsFunc(words, func(word string) bool {
			_, isLauncher := submit.ProgramOf(strings.Trim(word, `"'`))
			return isLauncher && !strings.Contains(word, "=")
		}) {
			return true
		}
	}
	return false
}

// readScript reads a shell script that holds one command.
func (d *Document) readScript(findSite func(string) submit.Site) error {
	script, err := submit.ParseScript(d.Path, d.text, findSite(string(submit.SparkSubmit)).Getenv("HOME"))
	if err != nil {
		return err
	}
	if err := d.readCommand(script.Command, findSite(script.Command.Argv()[0]), script.With); err != nil {
		return fmt.Errorf("%s:%d: %w", d.Path, script.Line, err)
	}
	d.NeedsShell = script.NeedsShell()
	if !script.Alone {
		d.Extras = append(d.Extras, "the rest of the script")
	}
	if before, _, found := strings.Cut(d.text, "\r\n"); found {
		d.Flaws = append(d.Flaws, submit.Flaw{Line: strings.Count(before, "\n") + 1,
			Message: "the line ends in CRLF, and a shell takes the return for a part of its last word; save the file with LF"})
	}
	d.placeAssignments(script.Line)
	return nil
}

// placeAssignments gives each of a command's own the first line, from the command's start, that has its key or its flag.
func (d *Document) placeAssignments(start int) {
	lineOf, number := map[string]int{}, 0
	for line := range strings.Lines(d.text) {
		if number++; number < start {
			continue
		}
		for name := range strings.FieldsFuncSeq(line, func(r rune) bool { return strings.ContainsRune(" \t\r\n\"'\\=;?#", r) }) {
			lineOf[name] = cmp.Or(lineOf[name], number)
		}
	}
	for i, a := range d.Assignments {
		if a.File != "" || a.Site {
			continue
		}
		line := lineOf[a.Key]
		if a.Via != "--conf" && a.Via != submit.ViaHiveConf {
			line = cmp.Or(lineOf[a.Via], line)
		}
		d.Assignments[i].File, d.Assignments[i].Line = d.Path, cmp.Or(line, start)
	}
}

// Command returns the document's own or, for a form that something else submits, one that stands for it. It is nil if the document names no application.
func (d *Document) Command() (argv []string, own bool) {
	switch {
	case d.command != nil:
		return d.command.Argv(), true
	case d.Application == "":
		return nil, false
	}
	return d.submitCommand(d.Values), false
}

func (d *Document) submitCommand(settings sparkconf.Settings) []string {
	argv := append([]string{string(submit.SparkSubmit)}, submit.Args(settings)...)
	if d.Class != "" {
		argv = append(argv, "--class", d.Class)
	}
	return slices.Concat(argv, []string{d.Application}, d.Arguments)
}
