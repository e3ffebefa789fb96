package tuning

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"
	"time"

	"github.com/sparktune/sparktune/internal/cluster"
	"github.com/sparktune/sparktune/internal/job"
	"github.com/sparktune/sparktune/internal/launch"
	"github.com/sparktune/sparktune/internal/secret"
	"github.com/sparktune/sparktune/internal/store"
	"github.com/sparktune/sparktune/internal/submit"
)

// How long sparktune may keep a production job, or its scheduler, waiting.
const (
	planningLimit = 1300 * time.Millisecond
	// reconnectLimit is for a store that did not answer before the launch.
	reconnectLimit = 300 * time.Millisecond
	readingLimit   = 10 * time.Second
	recordLimit    = 5 * time.Second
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
	*plan
	// db is nil until the store has been reached, and unheard is set if it had no say in the launch.
	db      *store.Store
	unheard bool

	streams Streams
	orphans launch.Orphans
	signals <-chan os.Signal
	// cancelled is set once the user or the scheduler has asked the job to end.
	cancelled bool
	// storeFailed keeps a failing store to one line, and to one more try.
	storeFailed bool
}

// Run runs a job once, with its proven settings if it has any, and returns its exit code. Without the store it runs
// the user's own command, and records that later. When it cannot do even that, it becomes the user's command.
func (s *Service) Run(submission Submission, streams Streams) int {
	deadline := time.Now().Add(planningLimit)
	launcher, err := launch.Find(submission.Argv[0], s.Dir, s.Getenv)
	if err != nil {
		s.Notify(err.Error())
		if errors.Is(err, os.ErrPermission) {
			return exitCannotRun
		}
		return exitNotFound
	}
	p := &production{Service: s, streams: streams}
	p.plan, err = within(planningLimit, func(context.Context) (*plan, error) {
		planned, err := s.draft(submission)
		if err == nil {
			err = planned.prepare(s)
		}
		return planned, err
	})
	if err == nil {
		err = p.consult(deadline)
		if !errors.Is(err, submit.ErrNotAJob) {
			return p.execute()
		}
		p.slip.discard()
		p.closeFolder()
	}
	s.explainUntouched(submission, err)
	s.Notify(launch.Become(launcher, submission.Argv, s.Environ).Error())
	return exitCannotRun
}

// consult has the store choose the run's settings, and records the run before its launch: a store that could not take
// a withdrawal is found out before any tuned setting is risked.
func (p *production) consult(deadline time.Time) (err error) {
	draft := *p.plan // The work may outlast its limit, and must then change nothing that the launch reads.
	p.db, err = p.openWithin(time.Until(deadline))
	var l *ledger
	if db := p.db; err == nil {
		l, err = storeWithin(time.Until(deadline), func(ctx context.Context) (*ledger, error) {
			// An earlier failure that is not yet recorded must count before this launch is decided.
			if _, err := p.catchUp(ctx, db, catchUpOptions{prefix: slipPrefix(draft.sub.id), patience: time.Until(deadline) / 2}); err != nil {
				return nil, err
			}
			return p.change(ctx, db, draft.sub.id, func(l *ledger) error { return draft.decide(ctx, l) })
		})
	}
	switch {
	case err == nil:
		p.plan = &draft
		p.tell(l)
		p.vouch(p.home, l.job)
	case !errors.Is(err, submit.ErrNotAJob):
		p.explainUntouched(p.sub.Submission, fmt.Errorf("%w (the run will be recorded later)", err))
		p.unheard = true
		p.run.Unstamped, p.run.CommandID = true, p.sub.commandID()
		p.run.Baseline = p.slip.Job.Baseline
		p.run.Code = p.slip.Job.Code
	}
	return err
}

func (s *Service) openWithin(limit time.Duration) (*store.Store, error) {
	return storeWithin(limit, func(ctx context.Context) (*store.Store, error) {
		db, _, err := s.open(ctx)
		return db, err
	})
}

func (s *Service) explainUntouched(submission Submission, err error) {
	if !errors.Is(err, errDisabled) && !errors.Is(err, submit.ErrNotAJob) {
		s.Notify("running the command unchanged: " + secret.NewMasker(s.Environ, submission.Argv).Text(err.Error()))
	}
}

func (p *production) execute() int {
	// SIGPIPE is caught so that a closed output ends the job, as it would have, and not its wrapper.
	var release func()
	p.signals, release = launch.Catch(syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGPIPE)
	defer release()
	defer p.tidy()

	if p.announcement != "" {
		p.Notify(p.announcement)
	}
	if p.run.Tuned() {
		p.orphans = launch.AdoptOrphans()
	}
	watch := p.watchOutput()
	end, seen, err := p.attempt(&p.run, p.slip, watch)
	if !p.fallsBack(end, seen, err, watch) {
		watch.release()
		return end.Code
	}

	fallback := job.Run{
		ID: job.NewID(), JobID: p.run.JobID, Role: job.Fallback, Follows: p.run.ID, Started: p.Now(), Baseline: p.run.Baseline, Code: p.run.Code,
		Learning: p.run.Learning, Unstamped: true, CommandID: p.sub.commandID(), Outcome: job.Running, Fault: p.run.Cause(), Secrets: p.run.Secrets,
	}
	sl, _ := within(recordLimit, func(context.Context) (*slip, error) { return p.newSlip(p.home, p.sub, fallback) })
	if end, _, err = p.attempt(&fallback, cmp.Or(sl, p.slip.standIn()), &outputWatch{stdout: p.streams.Out, stderr: p.streams.Err}); err != nil {
		p.Notify(err.Error())
	}
	return end.Code
}

// attempt launches a run, and finds out and records how it ended.
func (p *production) attempt(run *job.Run, sl *slip, watch *outputWatch) (ending, sight, error) {
	f := p.sub.follower(p.log)
	_ = doWithin(planningLimit, func(context.Context) error { return sl.note(*run, f) })
	spec, startErr := p.specFor(p.sub, *run, p.log, p.home)
	spec.Stdin, spec.Stdout, spec.Stderr = p.streams.In, watch.stdout, watch.stderr
	if f.said != nil {
		watch.said = f.said
		spec.Stderr = io.MultiWriter(f.said, spec.Stderr)
	}
	exit := launch.Exit{Code: exitCannotRun}
	if startErr == nil {
		exit, startErr = p.launch(spec)
	}
	p.pollSignals()
	end := ending{Exit: exit, Cancelled: p.cancelled, Fresh: true}
	if watch.head != nil {
		f.driverID = cluster.DriverID(watch.head.String())
	}
	seen := f.lookBackInTime(*run)
	f.judge(run, &end, seen)
	if run.Outcome != job.Failed {
		run.Fault = ""
	}
	sl.End = &end
	judged := *run
	p.record(sl, doWithin(recordLimit, func(context.Context) error { return sl.conclude(judged, f, seen, p.Now()) }))
	return end, seen, startErr
}

// record gives a slip to the store. A failure costs the job nothing: the slip waits for a later command.
func (p *production) record(sl *slip, slipErr error) {
	var l *ledger
	var err error
	if p.db == nil && !p.storeFailed {
		p.db, err = p.openWithin(reconnectLimit)
	}
	if db := p.db; err == nil && !p.storeFailed {
		limit := recordLimit
		if p.unheard { // It may only have been busy, which is worth a small part of the job's time.
			limit = min(max(sl.End.Duration/10, reconnectLimit), recordLimit)
		}
		l, err = storeWithin(limit, func(ctx context.Context) (*ledger, error) { return p.deliver(ctx, db, sl) })
	}
	switch {
	case err == nil && l != nil:
		p.job = l.job
		p.tell(l)
	case slipErr != nil:
		p.Notify("this run could not be recorded: " + p.sub.masker.Text(errors.Join(err, slipErr).Error()))
	case err != nil && !p.unheard:
		p.Notify("this run will be recorded later: " + p.sub.masker.Text(err.Error()))
	}
	p.storeFailed = p.storeFailed || err != nil
}

// tidy does what can wait until the job has ended.
func (p *production) tidy() {
	_ = doWithin(recordLimit, func(context.Context) error {
		p.closeFolder()
		return nil
	})
	if p.storeFailed {
		return
	}
	_ = doWithin(readingLimit+time.Second, func(ctx context.Context) error {
		_, err := p.catchUp(ctx, p.db, catchUpOptions{patience: readingLimit})
		return err
	})
	p.announce(p.db)
	_ = doWithin(time.Second, func(context.Context) error { return p.db.Close() })
}

func (p *production) closeFolder() {
	if p.folder != nil {
		p.folder.close(p.Now())
	}
}

// launch runs a command to its end, passing signals on. Nothing here ever ends it.
func (p *production) launch(spec launch.Spec) (launch.Exit, error) {
	process, err := launch.Start(spec)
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
			if sig := p.noteSignal(received); sig != syscall.SIGPIPE {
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

func (p *production) noteSignal(received os.Signal) syscall.Signal {
	sig, _ := received.(syscall.Signal)
	p.cancelled = p.cancelled || sig == syscall.SIGINT || sig == syscall.SIGTERM || sig == syscall.SIGHUP
	return sig
}

// pollSignals takes in those that came while no job was running.
func (p *production) pollSignals() {
	for len(p.signals) > 0 {
		p.noteSignal(<-p.signals)
	}
}
