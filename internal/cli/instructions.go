package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/sparktune/sparktune/internal/human"
	"github.com/sparktune/sparktune/internal/job"
	"github.com/sparktune/sparktune/internal/launch"
	"github.com/sparktune/sparktune/internal/omniadvisor"
	"github.com/sparktune/sparktune/internal/space"
	"github.com/sparktune/sparktune/internal/submit"
	"github.com/sparktune/sparktune/internal/tuning"
)

// instruction is one of OmniAdvisor's, with the flags that only it takes.
type instruction struct {
	name, help string
	flags      []string
	carryOut   func(*session, context.Context) error
}

const recommendInstruction = "parameter_recommend"

func instructions() []instruction {
	return []instruction{
		{"init_environment", "Check the two files, and create the tables", nil, (*session).initEnvironment},
		{"fetch_history_data", "Record the runs between log_start_time and log_end_time", []string{"logs"}, (*session).fetchHistory},
		{"parameter_sampling", "Run recorded jobs with other settings, and confirm the best", append(goalFlagNames(), "rounds", "job", "all", "approve", "rerun-safe"), (*session).sample},
		{recommendInstruction, "Run a command with its best settings, or else its own", []string{"command", "job", "rerun-safe"}, (*session).recommend},
	}
}

func instructionNames() (names []string) {
	for _, known := range instructions() {
		names = append(names, known.name)
	}
	return names
}

func instructionsHelp() (help string) {
	for _, known := range instructions() {
		help += fmt.Sprintf("  %-21s%s\n", known.name, known.help)
	}
	return help
}

// session carries out OmniAdvisor's instructions. Each reads the files afresh, and asks for what no flag has said.
type session struct {
	*app
	flags                              *pflag.FlagSet
	engine, instruction, command, jobs string
	home                               *string
	logs                               []string
	rounds                             int
	all, approve                       bool
	rerunSafe                          func() *bool
	goal                               func() (job.Goal, error)
	// prompter is nil when there is one instruction, and nothing may be asked.
	prompter *prompter
	// ending is set once the shell has been told to end.
	ending bool
}

func homeFlag(flags *pflag.FlagSet) *string {
	return flags.String("omniadvisor-home", "", "the `FOLDER` that holds config, in place of $"+omniadvisor.HomeVariable)
}

func (a *app) newSession(command *cobra.Command) *session {
	flags := command.Flags()
	s := &session{app: a, flags: flags, home: homeFlag(flags), rerunSafe: rerunSafeFlag(command)}
	flags.StringVarP(&s.engine, "engine", "e", "", "the engine, which must be spark")
	flags.StringVarP(&s.instruction, "instruction", "i", "", "the one instruction to carry out")
	flags.StringVarP(&s.command, "command", "c", "", "for parameter_recommend, the command as one word")
	flags.StringArrayVar(&s.logs, "logs", nil, "for fetch_history_data, a `SOURCE` of event logs, as for import")
	flags.IntVar(&s.rounds, "rounds", defaultRounds, "for parameter_sampling, the most trials of each job")
	flags.StringVar(&s.jobs, "job", "", "for parameter_sampling, identification values with commas between them; for parameter_recommend, one")
	flags.BoolVar(&s.all, "all", false, "for parameter_sampling, every job that can be tuned")
	flags.BoolVar(&s.approve, "approve", false, approveUsage)
	command.MarkFlagsMutuallyExclusive("job", "all")
	_, s.goal = goalFlags(command)
	return s
}

func (s *session) run(ctx context.Context) error {
	if s.flags.Changed("engine") {
		if err := checkEngine(s.engine); err != nil {
			return err
		}
	}
	switch {
	case s.flags.Changed("instruction"):
		return s.carryOut(ctx, s.instruction)
	case s.flags.Changed("command"):
		return usagef("-c goes with -i %s", recommendInstruction)
	}
	return s.converse(ctx)
}

func (s *session) carryOut(ctx context.Context, name string) error {
	all := instructions()
	at := slices.IndexFunc(all, func(known instruction) bool { return strings.EqualFold(known.name, strings.TrimSpace(name)) })
	if at < 0 {
		first, _, _ := strings.Cut(name, " ")
		return usagef("%q is not an instruction by itself; give one of %s", human.Shorten(first, 40), strings.Join(instructionNames(), ", "))
	}
	for _, other := range all {
		for _, flag := range other.flags {
			if s.prompter == nil && s.flags.Changed(flag) && !slices.Contains(all[at].flags, flag) && flag != "approve" {
				return usagef("--%s is for %s, and %s does not take it", flag, other.name, all[at].name)
			}
		}
	}
	s.remember(all[at].name, nil)
	return all[at].carryOut(s, ctx)
}

func (s *session) files() (omniadvisor.Files, error) {
	home := cmp.Or(*s.home, s.service.Getenv(omniadvisor.HomeVariable))
	if home != "" {
		home = s.service.Path(home)
	}
	return omniadvisor.Find(home)
}

func (s *session) readCommon() (files omniadvisor.Files, common omniadvisor.Common, err error) {
	var text string
	if files, err = s.files(); err == nil {
		text, err = submit.ReadText(files.Common)
	}
	if err == nil {
		common, err = omniadvisor.ParseCommon(files.Common, text, s.service.Environ, s.service.Now())
	}
	return files, common, err
}

// setUp is both files, made to agree with each other and with the site's Spark.
type setUp struct {
	omniadvisor.Files
	omniadvisor.Common
	space *space.Space
	site  tuning.Site
}

func (s *session) readSetUp() (read setUp, err error) {
	if read.Files, read.Common, err = s.readCommon(); err != nil {
		return read, err
	}
	s.warn(read.Warnings)
	if read.space, err = s.service.ReadSpace(read.Space); err != nil {
		return read, err
	}
	if read.site, err = s.service.Site("", read.Defaults); err == nil {
		s.warn(read.Reconcile(read.space, read.site.Version))
	}
	return read, err
}

func (s *session) initEnvironment(ctx context.Context) error {
	read, err := s.readSetUp()
	if err != nil {
		return err
	}
	// A job's own settings may lift some of these limits, so each search works them out again.
	usable, warnings := read.space.Restrict(read.site.Conf, space.Limits{})
	usable, unsuited := usable.Suit(read.site.Conf, space.Unseen, read.site.Room(ctx).For(read.site.Conf, space.Unseen.Granted))
	s.warn(append(warnings, unsuited...))
	location, err := s.createViews(ctx)
	if err == nil {
		fmt.Fprintf(s.streams.Out, "Read %s and %s.\n%d of its %s can be sampled with this site's Spark and cluster.\nThe tables are in %s.\n",
			read.Files.Common, read.Space, len(usable.Params), human.Count(len(read.space.Params), "key"), location)
	}
	return err
}

func (s *session) createViews(ctx context.Context) (location string, err error) {
	location, taken, err := s.service.CreateViews(ctx)
	for _, view := range taken {
		s.notify(fmt.Sprintf("the database has a %s already, which is left untouched; query %s for sparktune's", view.Name, view.Instead))
	}
	return location, err
}

func (s *session) fetchHistory(ctx context.Context) error {
	_, common, err := s.readCommon()
	if err != nil {
		return err
	}
	s.warn(common.Warnings)
	request := tuning.ImportRequest{Sources: s.logs, Window: common.Window, ByName: common.ByName, Workers: tuning.DefaultImportWorkers()}
	if len(request.Sources) == 0 {
		site, err := s.service.Site("", common.Defaults)
		if err != nil {
			return err
		}
		if request.Sources, err = common.LogSources(site.Conf); err != nil {
			return err
		}
	}
	s.notify("reading the runs" + common.Window.String())
	if err := s.importOnce(ctx, request, false); err != nil {
		return err
	}
	if _, err = s.createViews(ctx); err == nil && s.exitCode == 0 {
		fmt.Fprintln(s.streams.Out, "Each job's fastest run is its best, marked unproven. None is applied until parameter_sampling proves it.")
	}
	return err
}

func (s *session) recommend(context.Context) error {
	if s.prompter != nil {
		return s.recommendAtPrompt()
	}
	argv, err := submit.Words(s.command, s.service.Environ)
	if err != nil {
		return usageError{err}
	} else if len(argv) == 0 {
		return usagef(`give the command with -c, as in: -c "spark-sql -f q10.sql"`)
	} else if name, _, assigns := strings.Cut(argv[0], "="); assigns {
		return usagef("no shell reads the command, so it cannot start by setting %s; export that before sparktune", name)
	}
	// A fault in the files is no reason to keep a job from running.
	submission := tuning.Submission{Argv: argv, RerunSafe: s.rerunSafe(), Explains: true}
	_, common, err := s.readCommon()
	if err != nil && !errors.Is(err, omniadvisor.ErrNoFiles) {
		s.warn([]string{"running the job all the same: " + err.Error()})
	}
	if s.jobs != "" {
		submission.Job = s.service.IDFor(s.jobs)
	} else if common.ByName {
		submission.Job = s.service.NameFor(argv)
		submission.ByName = submission.Job != ""
	}
	if command, err := submit.Parse(argv); err == nil {
		s.warn(command.StrayKeys())
	}
	s.exitCode = s.service.Run(submission, s.streams)
	return nil
}

// recommendAtPrompt runs the job in a process of its own, since one that sparktune has no part in takes that process over.
func (s *session) recommendAtPrompt() error {
	var line string
	err := s.prompter.readUntil(func(answer string) (err error) {
		line = answer
		words, err := submit.Words(line, s.service.Environ)
		for errors.Is(err, submit.ErrUnfinished) {
			if answer, err = s.prompter.read("> "); err == nil {
				line += "\n" + answer
				words, err = submit.Words(line, s.service.Environ)
			}
		}
		if err == nil && len(words) == 0 {
			return errors.New("type the command that submits the job, as in: spark-sql -f q10.sql")
		} else if err == nil {
			s.remember(line, words)
		}
		return err
	}, "Command: ", "spark-sql ", "spark-submit ")
	self, selfErr := os.Executable()
	if err = cmp.Or(err, selfErr); err != nil {
		return err
	}
	spec := launch.Spec{Path: self, Environ: s.service.Environ, Stdout: s.streams.Out, Stderr: s.streams.Err}
	spec.Argv = []string{self, "-i", recommendInstruction, "--omniadvisor-home", *s.home, "--job", s.jobs, "-c", line}
	if safe := s.rerunSafe(); safe != nil {
		spec.Argv = append(spec.Argv, fmt.Sprint("--rerun-safe=", *safe))
	}
	// A script's later lines are not the job's input.
	if isTerminal(s.streams.In) {
		spec.Stdin = s.streams.In
	}
	return s.await(spec)
}

// await passes signals on to a child. Ctrl-C at a terminal ends only the child, and any other signal the shell too.
func (s *session) await(spec launch.Spec) error {
	signals, release := launch.Catch(syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGHUP)
	defer release()
	child, err := launch.Start(spec)
	for err == nil {
		select {
		case received := <-signals:
			sig, _ := received.(syscall.Signal)
			child.Signal(sig)
			s.ending = s.ending || sig == syscall.SIGTERM || sig == syscall.SIGHUP
		case <-child.Done():
			if code := child.Wait().Code; code != 0 {
				return fmt.Errorf("the job ended with exit status %d", code)
			}
			return nil
		}
	}
	return err
}
