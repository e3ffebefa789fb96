package tuning

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sparktune/sparktune/internal/job"
	"github.com/sparktune/sparktune/internal/launch"
	"github.com/sparktune/sparktune/internal/secret"
	"github.com/sparktune/sparktune/internal/sparkconf"
	"github.com/sparktune/sparktune/internal/sqltext"
	"github.com/sparktune/sparktune/internal/submit"
)

// Submission is a command that the user wants tuned or run.
type Submission struct {
	Argv []string
	// Job overrides the identity that follows from the command.
	Job string
	// ByName is set when Job is the application's name, and not the user's choice.
	ByName bool
	// RerunSafe declares the job safe to repeat, or takes that back. Nil leaves it as it was.
	RerunSafe *bool
	// Learn lets a scheduled run carry a trial or a repair. Its zero fields are as in the job's last search.
	Learn *job.Goal
	// Platform names the managed Spark that it runs on, where its settings, the environment and its address do not.
	Platform string
	// Elsewhere is set for a command that only stands for a document. This machine's Spark has no part in it, and Version is the document's.
	Elsewhere bool
	Version   sparkconf.Version
	// Document is the one that the advice is to be written in, if any.
	Document *Document
	// Explains has a run say why it gets no settings, even where there never were any.
	Explains bool
	// Defaults fill the command's gaps in each run of a search. They are no part of the user's settings.
	Defaults submit.Defaults
}

// subject is all that can be told about a submission before it runs.
type subject struct {
	Submission
	command *submit.Command
	site    submit.Site
	conf    submit.Resolved
	masker  *secret.Masker
	// launcher is the executable's path, unless launcherErr says why there is none.
	launcher    string
	launcherErr error

	id, name string
	// named is set when the user chose the id.
	named    bool
	identity job.Identity
	code     code
	// shown, template and source are what the store may keep of its identity, its command and its code.
	shown    job.Identity
	template []string
	source   job.Source
	// sql is nil for an application.
	sql *sqltext.Script
	// sqlWarnings name the files that Spark will fail on for how they were saved.
	sqlWarnings []string
	// opensWithSQL is set for a client that may have written even if it got no session.
	opensWithSQL bool
	// setByJob lists the keys that its SQL or its session options set, which beat a --conf.
	setByJob []string
	// filled holds the defaults that were added to its command, and fromLog is set for one that was rebuilt.
	filled  sparkconf.Settings
	fromLog bool
}

// inspect reads a command and the files that it names. It starts nothing and stores nothing.
func (s *Service) inspect(submission Submission, dir string) (*subject, error) {
	command, err := submit.Parse(submission.Argv)
	if err != nil {
		return nil, badCommand{err}
	}
	sub := &subject{Submission: submission, command: command, masker: secret.NewMasker(s.Environ, submission.Argv)}
	if d := submission.Document; d != nil && d.Password != "" {
		sub.masker.Learn(d.Password)
	}
	sub.launcher, sub.launcherErr = launch.Find(submission.Argv[0], dir, s.Getenv)
	sub.site = submit.FindSite(sub.launcher, dir, s.Environ)
	if submission.Elsewhere {
		sub.site = submit.Site{Dir: "/", Version: submission.Version}
	}
	if sub.conf, err = command.Resolve(sub.site); err != nil {
		return nil, err
	}
	if err := sub.fillGaps(); err != nil {
		return nil, err
	}
	if err := cmp.Or(sub.findPlatform(), sub.checkBatch()); err != nil {
		return nil, badCommand{err}
	}
	sub.masker.LearnSettings(sub.conf.Values)
	sub.learnClientSecrets()

	var sqlFile string
	if command.Program != submit.SparkSubmit {
		sqlFile, err = sub.inspectSQL()
	} else {
		err = sub.inspectApplication()
	}
	if err != nil {
		return nil, err
	}
	sub.shown = sub.identity.Shown(sub.masker)
	sub.template = sub.masker.Template(sub.Argv)
	sub.source = sub.describeSource()
	sub.id = sub.source.Identity
	sub.name = cmp.Or(sub.shown.DisplayName(sub.masker.Text(sub.conf.Own[sparkconf.AppName]), sqlFile), sub.id)
	if given := cmp.Or(submission.Job, sub.conf.Get(sparkconf.JobKey)); given != "" {
		if err := job.CheckName(given); err != nil {
			return nil, badCommand{err}
		}
		if given != sub.id {
			sub.id, sub.name, sub.named = given, given, true
		}
	}
	sub.name = job.ShownName(sub.name, sub.masker)
	return sub, nil
}

func (sub *subject) fillGaps() (err error) {
	if len(sub.Defaults.Settings)+len(sub.Defaults.Options) == 0 {
		return nil
	}
	var argv []string
	argv, sub.filled = sub.command.Filled(sub.Defaults, sub.conf.Conf)
	sub.masker.LearnFromArgs(argv)
	if sub.command, err = submit.Parse(argv); err == nil {
		sub.conf, err = sub.command.Resolve(sub.site)
	}
	return err
}

// findPlatform also gives a client the kind of cluster that it can know of: the engine's master is not the client's to ask about.
func (sub *subject) findPlatform() (err error) {
	var detected string
	if engine := sub.conf.Engine; engine != nil {
		detected = engine.Platform
		sub.conf.Values[sparkconf.Master] = string(sparkconf.Unknown)
		delete(sub.conf.Values, sparkconf.DeployMode)
	}
	sub.conf.Platform, err = sparkconf.PlatformNamed(sparkconf.ChoosePlatform(sub.Platform, sub.conf.Conf, sub.site.Getenv, detected))
	if sub.conf.Platform != nil || sub.Elsewhere {
		sub.conf = sub.conf.WithIdleFlags()
	}
	if sub.conf.Platform != nil {
		sub.conf.Version = sparkconf.ParseVersion(sub.conf.Platform.SparkVersion)
		delete(sub.conf.Values, sparkconf.Master)
	}
	return err
}

// checkBatch turns away what the configuration alone shows to be no batch job of its own.
func (sub *subject) checkBatch() error {
	_, supervised := sub.command.Option("--supervise")
	streams := slices.ContainsFunc(sub.conf.Own.Keys(), func(key string) bool {
		return strings.HasPrefix(key, "spark.streaming.") || strings.HasPrefix(key, "spark.sql.streaming.")
	})
	switch {
	case supervised || streams:
		return errStreaming
	case sub.conf.Get(sparkconf.Remote) != "":
		return fmt.Errorf("it is a client of a Spark Connect server: %w", submit.ErrNotAJob)
	case sub.conf.Get(sparkconf.RunKey) != "" && !sub.Elsewhere:
		return fmt.Errorf("another sparktune launched it: %w", submit.ErrNotAJob)
	}
	return nil
}

var errStreaming = fmt.Errorf("the job streams: %w", submit.ErrNotAJob)

func (sub *subject) inspectSQL() (file string, err error) {
	source, err := sub.command.SQL(sub.site)
	if err == nil && sub.conf.Engine != nil {
		err = source.AddOpening(sub.site, sub.conf.Engine)
	}
	if err != nil {
		if !errors.As(err, new(submit.FileError)) {
			err = badCommand{err}
		}
		return "", err
	}
	variables := sub.engineVariables().Merge(sub.conf.Values).Merge(source.Session)
	script := sqltext.Analyze(source.Sources, variables, sub.site.Getenv)
	if source.Unread != "" {
		script.Opaque, script.Doubt = true, "its SQL is in "+source.Unread+", which cannot be read from here"
		script.Statements = append(script.Statements, source.Unread)
	}
	sub.opensWithSQL = source.Opening != ""
	if sub.opensWithSQL {
		script.Opaque, script.Doubt = true, source.Opening+" runs SQL whenever it connects"
	}
	sub.masker.LearnFromSQL(slices.Concat(script.Statements, script.Assignments)...)
	for _, name := range variables.Keys() {
		if sqltext.ChangesReading(name) {
			script.Opaque, script.Doubt = true, name+" changes how its SQL is read"
		}
	}
	for name, value := range sparkconf.Settings(source.Session).Merge(script.Sets) {
		sub.masker.LearnSetting(name, value)
		if strings.HasPrefix(name, "spark.") {
			sub.conf.Values[name] = value
			sub.conf.Own[name] = value
			sub.setByJob = append(sub.setByJob, name)
		}
	}
	sub.sql, sub.sqlWarnings = &script, source.Warnings
	sub.identity = job.SQLIdentity(script.Statements, source.Database)
	if engine := sub.conf.Engine; engine != nil {
		address, database, _ := engine.URL.Server()
		sub.identity = job.SQLIdentity(script.Statements, database).Through(strings.ToLower(address))
	}
	sub.code = code{digest: sub.identity.SQLDigest(), readable: source.Unread == "", partitionSensitive: script.PartitionSensitive}
	return source.File, nil
}

func (sub *subject) inspectApplication() (err error) {
	location := sub.command.Application
	if path, local := sub.site.LocalPath(location); local {
		location = path
	}
	class, _ := sub.command.Option("--class")
	sub.identity = job.ApplicationIdentity(location, class, sub.command.Arguments)
	sub.code, err = sub.readCode()
	if err == nil && sub.code.streams {
		return badCommand{errStreaming}
	}
	return err
}
