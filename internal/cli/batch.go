package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sync/errgroup"

	"github.com/sparktune/sparktune/internal/human"
	"github.com/sparktune/sparktune/internal/launch"
	"github.com/sparktune/sparktune/internal/sparkconf"
	"github.com/sparktune/sparktune/internal/submit"
	"github.com/sparktune/sparktune/internal/tuning"
)

const maxParallel = 256

// batch tunes recorded jobs. One that cannot be tuned does not keep the others from it.
type batch struct {
	*app
	request     tuning.TuneRequest
	all, asJSON bool
	parallel    int
	// labelled starts each line of progress with its job's name, and asks no questions.
	labelled bool

	// machine is held by a job in local mode, whose time another beside it would spoil.
	machine sync.Mutex
	// mutex guards the counts, and keeps one job's messages together.
	mutex                           sync.Mutex
	improved, kept, skipped, failed int
}

func (b *batch) tune(ctx context.Context, references []string) (err error) {
	interrupts, release := launch.Catch(syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	defer release()
	var group errgroup.Group
	group.SetLimit(b.parallel)
	for _, reference := range references {
		group.Go(func() error {
			request := b.request
			if request.Job = reference; b.labelled {
				details, _ := b.service.Show(ctx, request.Job, 0) // Tuning it will say what is wrong.
				request.Progress = &progress{to: b.streams.Err, label: fmt.Sprintf("%-20s ", human.Shorten(human.Line(details.Job.Name), 19))}
				if details.Job.Conf().Manager() == sparkconf.Local {
					b.machine.Lock()
					defer b.machine.Unlock()
				}
			}
			if len(interrupts) > 0 {
				return tuning.ErrInterrupted
			}
			return b.count(b.app.tune(ctx, request, b.asJSON))
		})
	}
	if err = group.Wait(); len(references) == 0 {
		b.notify("no recorded job is waiting to be tuned; sparktune jobs gives each one's state")
	} else if b.all {
		b.notify(fmt.Sprintf("of %s: %d improved, %d kept as they were, %d skipped, %d failed",
			human.Count(len(references), "job"), b.improved, b.kept, b.skipped, b.failed))
	}
	// Only a job that was asked for by name is missed when it is skipped.
	if b.failed > 0 || b.skipped > 0 && !b.all {
		b.exitCode = exitFailure
	}
	return err
}

// splitReferences takes a Chinese comma for a comma too.
func splitReferences(list string) (references []string) {
	for reference := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' || r == '，' }) {
		if reference = strings.TrimSpace(reference); reference != "" && !slices.Contains(references, reference) {
			references = append(references, reference)
		}
	}
	return references
}

func (b *batch) worthTuning(ctx context.Context) (ids []string, err error) {
	standings, err := b.service.Jobs(ctx)
	imported, commandless := 0, 0
	for _, standing := range standings {
		switch {
		case !standing.WorthTuning || standing.State == tuning.Learning:
		case standing.Job.OnlyImported() && !b.request.Approve:
			imported++
		case standing.Job.OnlyImported() && (standing.Job.Rebuilt == nil || len(standing.Job.Rebuilt.Command) == 0):
			commandless++
		default:
			ids = append(ids, standing.Job.ID)
		}
	}
	if imported > 0 {
		b.notify(fmt.Sprintf("leaving out %s known only from logs; sparktune tune --job ID shows the command of one, and --approve runs them", human.Count(imported, "job")))
	}
	if commandless > 0 {
		b.notify(fmt.Sprintf("leaving out %s whose logs give no command; sparktune tune --job ID says why, and what to do", human.Count(commandless, "job")))
	}
	return ids, err
}

func (b *batch) count(result *tuning.Result, err error) error {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	switch {
	case errors.Is(err, tuning.ErrInterrupted):
		return err
	case errors.Is(err, tuning.ErrSkipped), b.all && errors.Is(err, submit.ErrNotAJob):
		b.skipped++
	case err != nil:
		b.failed++
	case result.Verdict.Objection == "":
		b.improved++
	default:
		b.kept++
	}
	if err != nil {
		b.complain(err)
	}
	return nil
}
