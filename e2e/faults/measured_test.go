package faults

import (
	"maps"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/sparktune/sparktune/internal/job"
	"github.com/sparktune/sparktune/internal/report"
	"github.com/sparktune/sparktune/internal/sparkconf"
	"github.com/sparktune/sparktune/internal/tuning"
)

func TestAGainIsConfirmedShownAndApplied(t *testing.T) {
	u := newUser(t, act{If: tuned, Sleep: quick, Plan: scan}, act{Sleep: slow, Plan: scan})
	text := u.Run(line("tune --space space.yml --runs 16", query)...).Stdout
	u.expectLaunches("OTTOTOTO", query)
	for _, part := range []string{"faster (90% interval", "spark.sql.shuffle.partitions", "200", "core-seconds", "Runs compared", "will repay"} {
		if !strings.Contains(text, part) {
			t.Errorf("the result lacks %q:\n%s", part, text)
		}
	}

	id := u.only().ID
	for format, want := range map[string]string{"args": "--conf " + tuned + "\n", "properties": tuned + "\n"} {
		byCommand, byID := u.Run(line("recommend --format "+format, query)...), u.Run("sparktune", "recommend", "--format", format, "--job", id[:6])
		if byCommand.Stdout != want || byID.Stdout != want {
			t.Errorf("as %s: %q and %q", format, byCommand.Stdout, byID.Stdout)
		}
	}
	if advice := decode[report.Recommendation](u, u.Run(line("recommend --format json", query)...).Stdout); !advice.Proven || advice.Job != id || !maps.Equal(advice.Settings, proven) {
		t.Errorf("as JSON: %+v", advice)
	}
	u.Run(line("run", query)...)
	u.expectLaunches("OTTOTOTOT", query)
}

func TestALuckyTrialIsNotRecommended(t *testing.T) {
	u := newUser(t, act{Launch: 2}, act{If: tuned, Sleep: 2 * slow}, act{Sleep: slow})
	output := u.Run(line("tune --json --space space.yml", query)...).Stdout
	if !strings.Contains(output, `"recommended":null,"speedup":null`) || u.only().State != tuning.Kept {
		t.Errorf("the result is %s", output)
	}
	if advice := u.Run(line("recommend --format json", query)...).Stdout; !strings.Contains(advice, `"proven":false,"settings":{}`) {
		t.Errorf("the advice is %s", advice)
	}
}

func TestAnInterruptedSearchResumes(t *testing.T) {
	for _, sig := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
		t.Run(sig.String(), func(t *testing.T) {
			u := newUser(t, act{Launch: 3, Sleep: forever}, act{If: tuned, Sleep: quick}, act{Sleep: slow})
			run := u.start(3, line("tune --space space.yml --runs 16", query))
			u.expect(1, "another sparktune", line("tune", query))
			_ = run.Process.Signal(sig)
			run.exitCode()
			u.await("the trial's end", func() bool { return !alive(run.launcher) })
			if state := u.only().State; state != tuning.Tuning {
				t.Errorf("the job is %s", state)
			}

			// The space and the number of runs are remembered.
			result := u.tune("", query)
			u.expectLaunches("OTTTOTOTO", query)
			if len(result.Runs) != 9 || result.Runs[2].Outcome != job.Cancelled || !maps.Equal(result.Recommended, proven) {
				t.Errorf("the result is %+v", result)
			}
		})
	}
}

func TestATrialThatWritesOtherRowsIsDisqualified(t *testing.T) {
	u := newUser(t, act{If: tuned, Plan: overwrite, Rows: 8}, act{Plan: overwrite, Rows: 9, Sleep: quick})
	result := u.tune("--rerun-safe --space space.yml", application)
	if u.expectOutcomes(result.Runs, job.Succeeded, job.Disqualified, job.Succeeded); result.Recommended != nil {
		t.Errorf("it recommended %v", result.Recommended)
	}
}

func TestPartitioningStaysFixedWhereResultsDependOnIt(t *testing.T) {
	for name, c := range map[string]struct {
		command []string
		plan    string
	}{
		"in the SQL":    {[]string{"spark-sql", "-e", "select * from t tablesample (5 percent)"}, scan},
		"in the plan":   {query, random},
		"in the source": {[]string{"spark-submit", "split.py"}, scan},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t, act{Plan: c.plan})
			u.Write("split.py", "rows.sample(False, 0.1, 7).saveAsTextFile(out)\n")
			u.Write("space.yml", oneChoice+"spark.memory.fraction:\n  choices: [0.7]\n")
			result := u.tune("--rerun-safe --runs 3 --space space.yml", c.command)
			if want := (sparkconf.Settings{sparkconf.MemoryFraction: "0.7"}); !maps.Equal(result.Runs[1].Settings, want) {
				t.Errorf("the trial had %v", result.Runs[1].Settings)
			}
		})
	}
}

func TestAKeyThatChangesResultsIsRefusedInASpaceFile(t *testing.T) {
	u := newUser(t)
	u.Write("space.yml", oneChoice+"spark.sql.ansi.enabled:\n  choices: [true, false]\n  type: boolean\n")
	u.expect(1, "space.yml:5: spark.sql.ansi.enabled: it can change the job's results", line("tune --space space.yml", query))
	u.expectLaunches("", query)
}

func TestAKeyThatTheJobOverridesIsNotRecommended(t *testing.T) {
	fixed := sparkconf.Settings{sparkconf.ShufflePartitions: "64"}
	u := newUser(t, act{If: tuned, Overrides: fixed}, act{Sleep: slow, Overrides: fixed})
	result := u.expect(0, "set by the job itself", line("tune --json --space space.yml", query))
	if decode[report.Tuning](u, result.Stdout).Recommended != nil {
		t.Errorf("the result is %s", result.Stdout)
	}
}

func TestTheUsersNewerWordWins(t *testing.T) {
	u := newUser(t)
	with := func(options ...string) []string { return slices.Concat(query, options) }
	u.Recommend(proven, with("--driver-memory", "2g")...)
	u.expect(0, "spark.driver.memory has changed", line("run", with("--driver-memory", "3g")))
	u.Run(line("run", with("--driver-memory", "2g", "--master", "yarn"))...)
	u.expectLaunches("OO", query)

	// Another spelling, or a key that is never tuned, is no change.
	u.Run(line("run", with("--conf", "spark.driver.memory=2048m", "--queue", "etl", "--conf", "spark.app.note=x"))...)
	u.Write("conf/spark-defaults.conf", "spark.sql.shuffle.partitions 400\n")
	u.Run(line("run", with("--driver-memory", "2g"))...)
	u.expectLaunches("OOTO", query)
	if details := u.only(); details.Runs != 5 || details.State != tuning.Stale {
		t.Errorf("the job is %s after %d runs", details.State, details.Runs)
	}
}

func TestChangedCodeAndPlansAreNoticed(t *testing.T) {
	u := newUser(t, act{If: tuned, Sleep: quick, Plan: scan}, act{Sleep: slow, Plan: scan})
	u.tune("--rerun-safe --space space.yml --runs 16", application)

	u.stage(act{Plan: scan})
	u.Write("etl.py", "print('a new release')\n")
	u.expect(0, "code has changed", line("run", application))
	u.Run(line("run", application)...)
	u.expectLaunches("OT", application)

	u.stage(act{Plan: overwrite})
	u.expect(0, "plan has changed", line("run", application))
	u.Run(line("run", application)...)
	u.expectLaunches("TO", application)
}

func TestAQueryThatFailsQuietlyIsNoGain(t *testing.T) {
	u := newUser(t, act{If: tuned, Plan: scan, Swallows: true}, act{Plan: scan, Sleep: quick})
	u.expectOutcomes(u.tune("--space space.yml", query).Runs, job.Succeeded, job.Failed, job.Succeeded)
	u.Recommend(proven, query...)
	u.expect(0, "withdrawn: a query failed", line("run", query))
}

func TestALaterSearchTriesWhatAnEarlierOneLeftOpen(t *testing.T) {
	t.Run("another space", func(t *testing.T) {
		u := newUser(t)
		u.Write("wide.yml", strings.Replace(oneChoice, "[8]", "[4]", 1))
		u.tune("--runs 2 --space wide.yml", query)
		u.tune("--runs 2 --space space.yml", query)
		u.expectLaunches("OOOT", query)
	})
	t.Run("a passing failure", func(t *testing.T) {
		u := newUser(t, act{Launch: 2, Exit: 143}, act{If: tuned, Sleep: quick}, act{Sleep: slow})
		u.expectOutcomes(u.tune("--space space.yml", query).Runs, job.Succeeded, job.Failed)
		if result := u.tune("--runs 14", query); !maps.Equal(result.Recommended, proven) {
			t.Errorf("the result is %+v", result)
		}
	})
}
