package tuning

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sparktune/sparktune/internal/human"
	"github.com/sparktune/sparktune/internal/job"
	"github.com/sparktune/sparktune/internal/secret"
	"github.com/sparktune/sparktune/internal/sparkconf"
	"github.com/sparktune/sparktune/internal/submit"
)

// plan is what Run is to launch.
type plan struct {
	sub  *subject
	home string
	job  job.Job
	run  job.Run
	log  logging
	// announcement tells the user what the run carries.
	announcement string

	folder *runFolder
	slip   *slip
}

var errDisabled = errors.New("SPARKTUNE_DISABLE is set")

func (s *Service) disabled() bool { return !saysNo(s.Getenv("SPARKTUNE_DISABLE")) }

func saysNo(value string) bool {
	return slices.Contains([]string{"", "0", "false", "no", "off"}, strings.ToLower(strings.TrimSpace(value)))
}

// draft works out all that needs no store. It changes nothing.
func (s *Service) draft(submission Submission) (p *plan, err error) {
	if s.disabled() {
		return nil, errDisabled
	}
	p = &plan{}
	if p.sub, err = s.inspect(submission, s.Dir); err != nil {
		return nil, err
	}
	if p.sub.Learn == nil {
		if p.sub.Learn, err = ParseLearn(cmp.Or(p.sub.conf.Get(sparkconf.LearnKey), s.Getenv("SPARKTUNE_LEARN"))); err != nil {
			s.Notify(err.Error())
		}
	}
	if p.home, err = s.Home(); err != nil {
		return nil, err
	}
	p.run = job.Run{ID: job.NewID(), JobID: p.sub.id, Role: job.Production, Started: s.Now(), Outcome: job.Running, Secrets: p.sub.masker.Sources()}
	p.log, err = p.sub.planLogging(runFolderPath(p.home, p.run.ID))
	return p, err
}

// prepare makes the run's files on this machine.
func (p *plan) prepare(s *Service) (err error) {
	if p.log.Private || p.sub.usesBeelineFile() {
		if p.folder, err = newRunFolder(p.home, p.run.ID); err != nil {
			return err
		}
	}
	if err := p.log.prepare(); err != nil {
		return err
	}
	p.slip, err = s.newSlip(p.home, p.sub, p.run)
	return err
}

// decide gives the run its settings, and records it.
func (p *plan) decide(ctx context.Context, l *ledger) error {
	previous, namesake := l.job.Context, p.sub.namesakeNotice(ctx, l)
	p.sub.updateJob(&l.job, l.recommendations)
	if l.job.Traits.Streaming {
		return errStreaming
	}
	p.run = job.Run{ID: p.run.ID, JobID: p.run.JobID, Role: job.Production, Started: p.run.Started, Outcome: job.Running, Secrets: p.run.Secrets}
	advice := l.assign(&p.run, p.sub.Learn, previous)
	p.job, p.announcement = l.job, namesake
	switch {
	case namesake != "":
	case advice.Proven != nil:
		p.announcement = fmt.Sprintf("applying %s to %s", human.Count(len(p.sub.conf.Differing(p.run.Settings)), "proven setting"), p.sub.name)
	case p.run.Tuned():
		p.announcement = fmt.Sprintf("giving %s %s (%s): %s", p.sub.name, human.Count(len(p.run.Settings), "setting"), p.run.Role, advice.Why)
	case p.run.SearchID != "" && p.log.blind != "":
		p.announcement = fmt.Sprintf("%s learns only from logs that are imported, because %s", p.sub.name, p.log.blind)
	case p.run.SearchID == "" && (p.sub.Explains || len(l.recommendations) > 0):
		p.announcement = fmt.Sprintf("running %s with your settings: %s", p.sub.name, advice.Why)
	}
	_, err := l.db.SaveRun(ctx, p.run)
	return err
}

// DryRun returns the command that Run would start, without its secrets. It records nothing.
func (s *Service) DryRun(ctx context.Context, submission Submission) []string {
	p, err := s.draft(submission)
	if err == nil {
		err = s.rehearseRun(ctx, p)
	}
	if err != nil {
		s.explainUntouched(submission, err)
		return secret.NewMasker(s.Environ, submission.Argv).Args(submission.Argv)
	}
	if p.announcement != "" {
		s.Notify(p.announcement)
	}
	// The command names the monitor's jar, and may be run as it is printed.
	if err := s.installMonitor(p.sub, p.run, p.home); err != nil {
		s.Notify(err.Error())
	}
	if p.sub.usesBeelineFile() && p.run.Tuned() {
		s.Notify("its copy of beeline.conf would have " + strings.Join(strings.Fields(submit.Properties(p.run.Settings)), " "))
	}
	return p.sub.masker.Args(p.sub.commandFor(p.run, p.log, p.home))
}

func (s *Service) rehearseRun(ctx context.Context, p *plan) error {
	db, _, err := s.open(ctx)
	if err != nil {
		return err
	}
	defer db.Close()
	_, err = s.rehearse(ctx, db, p.sub.id, func(l *ledger) error { return p.decide(ctx, l) })
	return err
}
