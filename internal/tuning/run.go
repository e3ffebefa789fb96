package tuning

import (
	"context"
	"errors"
	"io"
	"os"
	"syscall"
	"time"

	"github.com/sparktune/sparktune/internal/human"
	"github.com/sparktune/sparktune/internal/job"
	"github.com/sparktune/sparktune/internal/launch"
	"github.com/sparktune/sparktune/internal/secret"
	"github.com/sparktune/sparktune/internal/store"
	"github.com/sparktune/sparktune/internal/submit"
)

// How long sparktune may keep a production job, or its scheduler, waiting.
const (
	planningLimit = 1500 * time.Millisecond
	readingLimit  = 10 * time.Second
	recordLimit   = 5 * time.Second
)

// The exit codes with which a shell reports a command that it could not start.
const (
	exitCannotRun = 126
	exitNotFound  = 127
)

// Streams are the standard streams that a production run is given.
type Streams struct {
	In, Out, Err *os.File
}

// production is one use of Run.
type production struct {
	*Service
	sub             *subject
	db              *store.Store
	home            string
	job             job.Job
	recommendations []job.Recommendation
	advice          Advice

	run    job.Run
	log    logging
	folder *runFolder

	streams Streams
	orphans launch.Orphans
	signals <-chan os.Signal
	// cancelled is set once the user or the scheduler has asked the job to end.
	cancelled bool
	// complained keeps a failing store to one line.
	complained bool
}

// Run runs a job once, with its proven settings if it has any, and returns its exit code.
// Whenever it cannot help, it replaces this process with the user's own command.
func (s *Service) Run(submission Submission, streams Streams) int {
	launcher, err := launch.Find(submission.Argv[0], s.Dir, s.getenv("PATH"))
	if err != nil {
		s.Notify(err.Error())
		if errors.Is(err, os.ErrPermission) {
			return exitCannotRun
		}
		return exitNotFound
	}
	p, err := within(planningLimit, func(ctx context.Context) (*production, error) {
		p, err := s.plan(ctx, submission)
		if err == nil {
			err = p.prepare(ctx)
		}
		return p, err
	})
	if err == nil {
		p.streams = streams
		return p.execute()
	}
	s.explainUntouched(submission, err)
	s.Notify(launch.Become(launcher, submission.Argv, s.Environ).Error())
	return exitCannotRun
}

// DryRun returns the command that Run would start, without its secrets. It records nothing.
func (s *Service) DryRun(ctx context.Context, submission Submission) []string {
	p, err := s.plan(ctx, submission)
	if err != nil {
		s.explainUntouched(submission, err)
		return secret.NewMasker(s.Environ, submission.Argv).Args(submission.Argv)
	}
	defer p.db.Close()
	p.announce()
	return p.sub.masker.Args(p.sub.commandFor(p.run, p.log))
}

var errDisabled = errors.New("SPARKTUNE_DISABLE is set")

func (s *Service) explainUntouched(submission Submission, err error) {
	if !errors.Is(err, errDisabled) && !errors.Is(err, submit.ErrNotAJob) {
		s.Notify("running the command unchanged: " + secret.NewMasker(s.Environ, submission.Argv).Text(err.Error()))
	}
}

// plan decides what to launch. It changes nothing.
func (s *Service) plan(ctx context.Context, submission Submission) (p *production, err error) {
	if value := s.getenv("SPARKTUNE_DISABLE"); value != "" && value != "0" && value != "false" {
		return nil, errDisabled
	}
	p = &production{Service: s}
	if p.sub, err = s.inspect(submission, s.Dir); err != nil {
		return nil, err
	}
	if p.db, p.home, err = s.open(ctx); err != nil {
		return nil, err
	}
	if p.job, p.recommendations, err = load(ctx, p.db, p.sub); err == nil && p.job.Traits.Streaming {
		err = errStreaming
	}
	if err == nil {
		p.advice = advise(p.sub.id, p.recommendations, p.job.Context)
		p.run = p.newRun(job.Production)
		p.run.Settings = p.advice.Settings()
		p.log, err = p.sub.planLogging(runFolderPath(p.home, p.run.ID))
	}
	if err != nil {
		return nil, errors.Join(err, p.db.Close())
	}
	return p, nil
}

func (p *production) newRun(role job.Role) job.Run {
	return job.Run{ID: job.NewID(), JobID: p.sub.id, Role: role, Started: p.Now(), Baseline: p.job.Baseline, Outcome: job.Running}
}

// prepare writes before the launch, so that a store that could not take a withdrawal is found out
// before any tuned setting is risked.
func (p *production) prepare(ctx context.Context) (err error) {
	if p.log.private {
		if p.folder, err = newRunFolder(p.home, p.run.ID); err != nil {
			return err
		}
	}
	if err := p.log.prepare(); err != nil {
		return err
	}
	if p.job, err = p.db.UpdateJob(ctx, p.sub.id, p.Now(), func(stored *job.Job) { p.sub.update(stored, p.recommendations) }); err != nil {
		return err
	}
	return p.db.SaveRun(ctx, p.run)
}

func (p *production) announce() {
	if proven := p.advice.Proven; proven != nil {
		p.notifyf("applying %s to %s", human.Count(len(proven.Settings), "proven setting"), p.sub.name)
	} else if len(p.recommendations) > 0 && p.recommendations[0].Withdrawn.IsZero() {
		p.notifyf("running %s with your settings: %s", p.sub.name, p.advice.Why)
	}
}

func (p *production) execute() int {
	// SIGPIPE is caught so that a closed output ends the job, as it would have, and not its wrapper.
	var release func()
	p.signals, release = launch.Catch(syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGPIPE)
	defer release()
	defer p.keep(func(context.Context) error {
		if p.folder != nil {
			p.folder.close(p.Now())
		}
		return p.db.Close()
	})

	if p.announce(); p.run.Tuned() {
		p.orphans = launch.AdoptOrphans()
	}
	watch := p.watchOutput()
	exit, err := p.launch(p.sub.commandFor(p.run, p.log), watch.stdout, watch.stderr)
	if again := p.settle(exit, err, watch); !again {
		watch.release()
		return exit.Code
	}

	fallback := p.newRun(job.Fallback)
	p.keep(func(ctx context.Context) error { return p.db.SaveRun(ctx, fallback) })
	if exit, err = p.launch(p.sub.Argv, p.streams.Out, p.streams.Err); err != nil {
		p.Notify(err.Error())
	}
	finish(&fallback, exit, p.cancelled, p.sub)
	p.keep(func(ctx context.Context) error { return p.db.SaveRun(ctx, fallback) })
	return exit.Code
}

// launch runs a command to its end, passing signals on. Nothing here ever ends it.
func (p *production) launch(argv []string, stdout, stderr io.Writer) (launch.Exit, error) {
	process, err := launch.Start(launch.Spec{Path: p.sub.launcher, Argv: argv, Environ: p.Environ, Stdin: p.streams.In, Stdout: stdout, Stderr: stderr})
	if err != nil {
		return launch.Exit{Code: exitCannotRun}, err
	}
	if p.folder != nil {
		go capWhileRunning(p.folder, process)
	}
	for {
		select {
		case <-process.Done():
			return process.Wait(), nil
		case received := <-p.signals:
			if sig := p.note(received); sig != syscall.SIGPIPE {
				process.Signal(sig)
			}
		}
	}
}

func capWhileRunning(folder *runFolder, process *launch.Process) {
	for {
		select {
		case <-process.Done():
			return
		case <-time.After(time.Minute):
			folder.capSize()
		}
	}
}

func (p *production) note(received os.Signal) syscall.Signal {
	sig, _ := received.(syscall.Signal)
	p.cancelled = p.cancelled || sig == syscall.SIGINT || sig == syscall.SIGTERM || sig == syscall.SIGHUP
	return sig
}

// pollSignals takes in those that came while no job was running.
func (p *production) pollSignals() {
	for len(p.signals) > 0 {
		p.note(<-p.signals)
	}
}

// keep does bookkeeping whose failure must cost the job nothing.
func (p *production) keep(work func(context.Context) error) {
	if p.complained {
		return
	}
	if _, err := within(recordLimit, func(ctx context.Context) (struct{}, error) { return struct{}{}, work(ctx) }); err != nil {
		p.complained = true
		p.Notify("this run could not be recorded: " + p.sub.masker.Text(err.Error()))
	}
}

// finish records how a run's launcher ended.
func finish(run *job.Run, exit launch.Exit, cancelled bool, sub *subject) {
	run.Seconds, run.ExitCode = exit.Duration.Seconds(), exit.Code
	switch {
	case exit.Code == 0 && !sub.conf.ExitCodeIsOutcome():
		run.Outcome, run.Reason = job.Unknown, "in this deploy mode an exit code of 0 does not mean success"
	case cancelled || exit.Terminated() || exit.Code != 0 && run.Profile != nil && run.Profile.Effects.KilledOnCluster:
		run.Outcome = job.Cancelled
	case exit.Code == 0:
		run.Outcome = job.Succeeded
	default:
		run.Outcome = job.Failed
	}
}
