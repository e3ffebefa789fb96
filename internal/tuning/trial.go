package tuning

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/sparktune/sparktune/internal/human"
	"github.com/sparktune/sparktune/internal/ingest"
	"github.com/sparktune/sparktune/internal/job"
	"github.com/sparktune/sparktune/internal/launch"
	"github.com/sparktune/sparktune/internal/search"
)

// trial is one launch of a search, whatever its role.
type trial struct {
	*tuner
	run     job.Run
	log     logging
	process *launch.Process
}

// launch runs one step and records it. An error means that sparktune failed, not the job.
func (t *tuner) launch(ctx context.Context, step search.Step) (job.Run, error) {
	tr := &trial{tuner: t, run: job.Run{
		ID: job.NewID(), JobID: t.job.ID, SearchID: t.search.ID, Role: step.Role, Started: t.Now(),
		Settings: step.Settings.Merge(nil), Baseline: t.search.Baseline, Outcome: job.Running,
	}}
	folder, err := newRunFolder(t.home, tr.run.ID)
	if err != nil {
		return tr.run, fmt.Errorf("cannot keep Spark's output: %w; set SPARKTUNE_HOME to a folder that you can write", err)
	}
	defer func() { folder.close(t.Now()) }()
	if tr.log, err = t.sub.planLogging(folder.path); err == nil {
		err = tr.log.prepare()
	}
	if err != nil {
		return tr.run, err
	}
	output, err := os.OpenFile(outputPath(t.home, tr.run.ID), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return tr.run, err
	}
	defer output.Close()
	if err := t.db.SaveRun(ctx, tr.run); err != nil {
		return tr.run, err
	}

	err = tr.execute(ctx, step.StopAfter, output)
	t.runs = append(t.runs, tr.run)
	return tr.run, cmp.Or(t.db.SaveRun(ctx, tr.run), err)
}

// forgiving keeps a full disk from breaking the job whose output it holds.
type forgiving struct{ io.Writer }

func (f forgiving) Write(p []byte) (int, error) {
	_, _ = f.Writer.Write(p)
	return len(p), nil
}

func (tr *trial) execute(ctx context.Context, stopAfter time.Duration, output *os.File) (err error) {
	masked := tr.sub.masker.Writer(forgiving{output})
	tr.process, err = launch.Start(launch.Spec{
		Path: tr.sub.launcher, Argv: tr.sub.commandFor(tr.run, tr.log), Dir: tr.sub.site.Dir, Environ: tr.Environ,
		Stdout: masked, Stderr: masked, OwnGroup: true,
	})
	if err != nil {
		tr.run.Outcome, tr.run.Reason = job.Cancelled, err.Error()
		return err
	}
	ended, endedAfter := tr.watch(ctx, stopAfter)
	exit := tr.process.Wait()
	_ = masked.Close()

	summaries := tr.log.readFinished(ctx, tr.run)
	tr.run.Profile = ingest.Profile(summaries, tr.sub.masker)
	finish(&tr.run, exit, ended == job.Cancelled, tr.sub)
	tr.run.Starved = ended == job.Stopped && tr.starved(tr.run.Profile)
	switch baseline, _ := tr.firstBaseline(); {
	case ended == job.Stopped:
		tr.run.Outcome, tr.run.Seconds, tr.run.Reason = job.Stopped, endedAfter.Seconds(), "it was far slower than your settings"
		if tr.run.Starved {
			tr.run.Reason = "the cluster gave it no executor"
		}
	case ended == "" && exit.Terminated() && tr.run.Tuned() && len(tr.Interrupts) == 0:
		tr.run.Outcome, tr.run.Reason = job.Failed, fmt.Sprintf("something ended it (exit code %d)", exit.Code)
	case tr.run.Outcome == job.Succeeded && tr.run.Tuned() && tr.run.Profile != nil && baseline.Profile != nil && tr.run.Profile.Errors > baseline.Profile.Errors:
		tr.run.Outcome, tr.run.Reason = job.Failed, "it exited with 0, but its log shows a failed query"
	case tr.run.Outcome == job.Failed:
		tr.run.Reason = human.Excerpt(cmp.Or(ingest.Failure(summaries), errorIn(output)), 300)
	case tr.run.Outcome == job.Succeeded && tr.run.Tuned() && wroteOtherRows(tr.run.Profile, baseline.Profile):
		tr.run.Outcome = job.Disqualified
		tr.run.Reason = fmt.Sprintf("it wrote %s, not %s", human.Count(tr.run.Profile.RowsWritten, "row"), human.Number(baseline.Profile.RowsWritten))
	}
	return nil
}

func wroteOtherRows(trial, baseline *job.Profile) bool {
	return trial.Whole() && baseline.Whole() && trial.RowsWritten != baseline.RowsWritten && trial.SameInput(baseline)
}

// errorIn returns the line near the end of a run's output that best says why it failed.
func errorIn(output *os.File) string {
	const tailBytes = 256 << 10
	size, _ := output.Seek(0, io.SeekEnd)
	tail, _ := io.ReadAll(io.NewSectionReader(output, max(size-tailBytes, 0), tailBytes))
	for _, pattern := range []string{
		`(?m)^(?:\[[A-Z_.]{6,}\] |(?:: )?[\w.]*(?:Error|Exception)\b[: ]|Exception in thread|Error: ).*`, // Spark's, Python's or the JVM's own last word
		`(?m)^.*(?:ERROR|[Ee]rror|can't open).*`,
		`(?m)^.*\S.*`,
	} {
		if lines := regexp.MustCompile(pattern).FindAll(tail, -1); len(lines) > 0 {
			return strings.TrimPrefix(string(lines[len(lines)-1]), ": ")
		}
	}
	return ""
}
