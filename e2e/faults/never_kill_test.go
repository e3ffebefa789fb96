package faults

import (
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/sparktune/sparktune/internal/job"
)

// long is well past the time at which a trial beside a quick baseline is hopeless.
const long = 6 * time.Second

func TestAHopelessTrialIsStoppedOnlyBeforeItWrites(t *testing.T) {
	inCluster := []string{"spark-submit", "--master", "yarn", "--deploy-mode", "cluster", "etl.py"}
	for name, c := range map[string]struct {
		command []string
		trial   act
		want    []job.Outcome
	}{
		"a query":                      {query, act{NoLog: true}, []job.Outcome{job.Succeeded, job.Stopped}},
		"a writer that is reading":     {application, act{Plan: scan}, []job.Outcome{job.Succeeded, job.Stopped, job.Succeeded}},
		"a writer without executors":   {application, act{Plan: overwrite, NoExecutor: true}, []job.Outcome{job.Succeeded, job.Stopped, job.Stopped, job.Succeeded}},
		"a writer that is writing":     {application, act{Plan: overwrite}, []job.Outcome{job.Succeeded, job.Succeeded}},
		"a writer that has written":    {application, act{Done: []string{overwrite}, Plan: scan}, []job.Outcome{job.Succeeded, job.Succeeded}},
		"a writer that shows no log":   {application, act{NoLog: true}, []job.Outcome{job.Succeeded, job.Succeeded}},
		"one that runs on the cluster": {inCluster, act{}, []job.Outcome{job.Succeeded, job.Succeeded}},
	} {
		t.Run(name, func(t *testing.T) {
			c.trial.If, c.trial.Sleep = tuned, long
			u := newUser(t, c.trial, act{Plan: scan})
			result := u.tune("--rerun-safe --space space.yml --max-wait 1s", c.command)
			if u.expectOutcomes(result.Runs, c.want...); result.Recommended != nil || alive(u.launches()[1].PID) {
				t.Errorf("it recommended %v, or left the trial running", result.Recommended)
			}
		})
	}
}

func TestASlowProductionRunIsLeftToFinish(t *testing.T) {
	u := newUser(t, act{Sleep: long})
	u.Recommend(proven, query...)
	u.Run(line("run", query)...)
	u.expectOutcomes(u.only().History, job.Succeeded, job.Succeeded)
}

func TestTuningAWriterEndsOnASuccessfulRun(t *testing.T) {
	for runs, launches := range map[string]string{"2": "O", "3": "OTO", "10": "OTO"} {
		t.Run(runs, func(t *testing.T) {
			u := newUser(t, act{If: tuned, Plan: overwrite, Exit: 1}, act{Plan: overwrite})
			u.tune("--rerun-safe --space space.yml --runs "+runs, application)
			u.expectLaunches(launches, application)
		})
	}
}

func TestOutputThatCouldNotBeRestoredIsNamed(t *testing.T) {
	u := newUser(t, act{Launch: 1, Plan: overwrite}, act{Plan: overwrite, Exit: 1})
	u.expect(1, "missing or incomplete: file:/data/report", line("tune --rerun-safe --space space.yml", application))
	u.expectLaunches("OTO", application)
}

func TestAnInterruptLetsAWriteFinishUnlessItIsRepeated(t *testing.T) {
	t.Run("once", func(t *testing.T) {
		u := newUser(t, act{Plan: overwrite, Sleep: 2 * time.Second})
		run := u.start(1, line("tune --rerun-safe --space space.yml", application))
		_ = run.Process.Signal(syscall.SIGINT)
		if code := run.exitCode(); code != 1 || !strings.Contains(run.stderr.String(), "resume") {
			t.Errorf("exit code %d after %q", code, &run.stderr)
		}
		u.expectOutcomes(u.only().History, job.Succeeded)
	})
	t.Run("twice", func(t *testing.T) {
		u := newUser(t, act{Plan: overwrite, Sleep: forever})
		run := u.start(1, line("tune --rerun-safe --space space.yml", application))
		_ = run.Process.Signal(syscall.SIGINT)
		_ = run.Process.Signal(syscall.SIGTERM)
		if code := run.exitCode(); code != 1 || !strings.Contains(run.stderr.String(), "missing or incomplete: file:/data/report") {
			t.Errorf("exit code %d after %q", code, &run.stderr)
		}
	})
}
