// Package submit reads and rewrites spark-submit, spark-sql and beeline command lines without loss, and
// works out the configuration that Spark will make of them.
package submit

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sparktune/sparktune/internal/sparkconf"
)

// Program is a launcher that sparktune understands.
type Program string

// The launchers.
const (
	SparkSubmit Program = "spark-submit"
	SparkSQL    Program = "spark-sql"
	Beeline     Program = "beeline"
)

// ErrNotAJob marks a command that starts no batch job: a shell, a server, --kill, --help and the like.
var ErrNotAJob = errors.New("it is not a batch job")

// ErrNoLauncher marks a command that starts with some other program.
var ErrNoLauncher = errors.New("not spark-submit, spark-sql or beeline; put sparktune directly in front of one of those")

// Command is a parsed command line.
type Command struct {
	Program Program
	// Application is the jar or script; it is empty for SQL.
	Application string
	// Arguments belong to the application or, for SQL, to spark-sql itself.
	Arguments []string

	argv    []string
	options []option
}

// option is one of spark-submit's own options and its place in argv.
type option struct {
	name, value string
	start, end  int
}

// setting returns the key that an option sets, if any.
func (o option) setting() (key, value string) {
	if o.name == "--conf" {
		key, value, _ = strings.Cut(o.value, "=")
		return key, value
	}
	return flagNamed(o.name).key, o.value
}

const sqlClass = "org.apache.spark.sql.hive.thriftserver.SparkSQLCLIDriver"

// ProgramOf names the launcher at a path. Distributions put the major version in the name: spark3-submit.
func ProgramOf(path string) (Program, bool) {
	name := Program(strings.NewReplacer("spark2-", "spark-", "spark3-", "spark-", "spark4-", "spark-").Replace(filepath.Base(path)))
	return name, name == SparkSubmit || name == SparkSQL || name == Beeline
}

// Parse reads a command line as Spark's launcher does.
func Parse(argv []string) (*Command, error) {
	program, known := ProgramOf(argv[0])
	if slices.Contains([]string{"pyspark", "spark-shell", "sparkR", "run-example"}, string(program)) {
		return nil, fmt.Errorf("%s: %w", program, ErrNotAJob)
	}
	first, _, oneWord := strings.Cut(argv[0], " ")
	switch _, quoted := ProgramOf(first); {
	case known:
	case strings.HasPrefix(argv[0], "-"):
		return nil, errors.New("the command starts with an option; put sparktune's own before the --, and Spark's after spark-submit")
	case quoted && oneWord:
		return nil, errors.New("the whole command is one word; leave out the quotes around it")
	default:
		return nil, fmt.Errorf("the command starts with %s, %w", argv[0], ErrNoLauncher)
	}
	c := &Command{Program: program, argv: slices.Clone(argv)}
	if program == Beeline {
		return parseBeeline(c)
	}
	for at := 1; at < len(argv); {
		parsed, isOption, err := parseOption(argv, at)
		switch {
		case err != nil:
			return nil, err
		case isOption:
			c.options, at = append(c.options, parsed), parsed.end
			if err := c.notice(parsed); err != nil {
				return nil, err
			}
		case c.Program == SparkSQL: // its own options may stand anywhere among spark-submit's
			c.Arguments, at = append(c.Arguments, argv[at]), at+1
		case strings.HasPrefix(argv[at], "-"):
			return nil, fmt.Errorf("%s is not an option of spark-submit that sparktune knows; check it against spark-submit --help", argv[at])
		default:
			c.Application, c.Arguments, at = argv[at], slices.Clone(argv[at+1:]), len(argv)
		}
	}
	if slices.Contains([]string{"run-example", "pyspark-shell", "pyspark-shell-main", "sparkr-shell", "sparkr-shell-main", "spark-shell"}, c.Application) {
		return nil, fmt.Errorf("%s: %w", c.Application, ErrNotAJob)
	}
	if c.Program == SparkSubmit && c.Application == "" {
		return nil, errors.New("the command names no application; add the jar or script after spark-submit's options")
	}
	return c, nil
}

func parseOption(argv []string, at int) (parsed option, isOption bool, err error) {
	name, value, inline := argv[at], "", false
	if before, after, _ := strings.Cut(name, "="); strings.HasPrefix(name, "--") && after != "" {
		name, value, inline = before, after, true
	}
	known := flagNamed(name)
	parsed = option{name: known.name, value: value, start: at, end: at + 1}
	if known.takesValue && !inline {
		if at+1 == len(argv) {
			return parsed, true, fmt.Errorf("%s ends the command; give it a value", name)
		}
		parsed.value, parsed.end = argv[at+1], at+2
	}
	if parsed.name == "--conf" && !strings.Contains(parsed.value, "=") {
		// What follows a space or a colon was meant for the value, and may be a secret.
		return parsed, true, fmt.Errorf("--conf %s has no value; write it as key=value", parsed.value[:strings.IndexAny(parsed.value+" ", " \t\n:,")])
	}
	return parsed, known.name != "", nil
}

// notice handles the options that change what sort of command this is.
func (c *Command) notice(o option) error {
	servers := []string{
		"org.apache.spark.repl.Main", "org.apache.spark.sql.hive.thriftserver.HiveThriftServer2",
		"org.apache.spark.sql.connect.service.SparkConnectServer", "org.apache.kyuubi.engine.spark.SparkSQLEngine",
	}
	switch {
	case flagNamed(o.name).startsNoJob:
		return fmt.Errorf("%s: %w", o.name, ErrNotAJob)
	case o.name == "--class" && slices.Contains(servers, o.value):
		return fmt.Errorf("%s: %w", o.value, ErrNotAJob)
	case o.name == "--class" && o.value == sqlClass:
		c.Program = SparkSQL
	case o.name == "--deploy-mode" && o.value != "client" && o.value != "cluster" && !sparkconf.IsPlaceholder(o.value):
		return fmt.Errorf("--deploy-mode is %q; it must be client or cluster", o.value)
	}
	return nil
}

// Argv is the command exactly as it was given.
func (c *Command) Argv() []string { return slices.Clone(c.argv) }

// Option returns the last value given for one of spark-submit's options.
func (c *Command) Option(name string) (string, bool) {
	for _, o := range slices.Backward(c.options) {
		if o.name == name {
			return o.value, true
		}
	}
	return "", false
}

// Python reports whether the application is a Python script.
func (c *Command) Python() bool { return strings.HasSuffix(c.Application, ".py") }

// With returns the command with settings that win over every other source on it. Each takes the
// place of the flags and --conf options for its key, since a flag would beat an added --conf.
// Every other word stays as it was.
func (c *Command) With(settings sparkconf.Settings) []string {
	argv := c.Argv()
	for _, e := range slices.Backward(c.edits(settings)) {
		argv = slices.Replace(argv, e.start, e.end, e.words...)
	}
	return argv
}

// edit puts words in the place of argv[start:end].
type edit struct {
	start, end int
	words      []string
}

// edits are in the order of their places.
func (c *Command) edits(settings sparkconf.Settings) []edit {
	if c.Program == Beeline {
		return c.beelineEdits(settings)
	}
	// New settings go first: there they can be neither an application's argument nor an option's value.
	edits, placed := []edit{{start: 1, end: 1}}, map[string]bool{}
	for _, o := range c.options {
		key, _ := o.setting()
		switch value, changes := settings[key]; {
		case !changes:
		case placed[key]:
			edits = append(edits, edit{start: o.start, end: o.end})
		default:
			edits = append(edits, edit{o.start, o.end, []string{"--conf", key + "=" + value}})
			placed[key] = true
		}
	}
	for _, key := range settings.Keys() {
		if !placed[key] {
			edits[0].words = append(edits[0].words, "--conf", key+"="+settings[key])
		}
	}
	return edits
}
