package faults

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/sparktune/sparktune/e2e/servers"
	"github.com/sparktune/sparktune/internal/job"
	"github.com/sparktune/sparktune/internal/report"
	"github.com/sparktune/sparktune/internal/sparkconf"
	"github.com/sparktune/sparktune/internal/tuning"
)

func (u user) sparktune(words string) string {
	u.t.Helper()
	return u.Run(append([]string{"sparktune"}, strings.Fields(words)...)...).Stdout
}

func TestPauseAndObserveOnlyChangeNothingUntilTheyEnd(t *testing.T) {
	for stop, goOn := range map[string]string{"pause etl.py": "resume etl.py", "fleet --observe-only": "fleet --observe-only=false"} {
		t.Run(stop, func(t *testing.T) {
			u := newUser(t)
			u.Recommend(proven, application...)
			u.sparktune(stop)
			u.Run(line("run --learn", application)...)
			u.expect(1, "ends that", line("tune --rerun-safe", application))
			if printed := u.Run(line("recommend", application)...).Stdout; printed != "" {
				t.Errorf("it recommends %s", printed)
			}
			u.sparktune(goOn)
			u.Run(line("run", application)...)
			u.expectLaunches("OT", application)
			u.expectOutcomes(u.only().History, job.Succeeded, job.Succeeded, job.Succeeded)
		})
	}
}

func TestAPinnedJobKeepsItsSettingsUnlessTheyFail(t *testing.T) {
	s := scheduleOf(newUser(t))
	s.untilTrial()
	s.sparktune("pin etl.py")
	s.expectNight(job.Production, false, usual)
	s.sparktune("unpin etl.py")
	s.learn(1)
	s.sparktune("pin etl.py")
	for range 4 {
		s.expectNight(job.Production, true, doing(work{Input: 500, Slowdown: 9}))
	}
	s.expectNight(job.Production, true, doing(work{Input: 100, Fails: true}))
	s.expectNight(job.Production, false, usual)
	s.expectState(tuning.Pinned)
}

func TestAPinnedKeyIsNeverChanged(t *testing.T) {
	s := scheduleOf(newUser(t))
	s.learn(1)
	s.expect(2, "check its spelling", strings.Fields("sparktune pin etl.py spark.sql.shufle.partitions"))
	s.expect(2, "pin the key alone", strings.Fields("sparktune pin etl.py "+tuned))
	if said := s.sparktune("pin etl.py " + sparkconf.ShufflePartitions); !strings.Contains(said, "no longer apply") {
		t.Error(said)
	}
	for range 8 {
		if run := s.night(usual); run.Settings[sparkconf.ShufflePartitions] != "" {
			t.Fatalf("%+v", run)
		}
	}
	s.expectDecision(job.Began, "was pinned")
}

func TestResetStartsOverAndForgetDeletes(t *testing.T) {
	s := scheduleOf(newUser(t))
	runs := s.learn(1).Runs
	s.sparktune("reset etl.py")
	s.expectState(tuning.Untuned)
	s.expectNight(job.Baseline, false, usual)
	if shown := s.sparktune("show etl.py"); s.only().Runs != runs+1 || !strings.Contains(shown, "it starts over") {
		t.Error(shown)
	}
	s.Run(line("run", query)...)
	for _, listed := range s.jobs() {
		s.sparktune("forget " + listed.ID)
	}
	if folders, _ := os.ReadDir(filepath.Join(s.Dir, "store", "runs")); len(s.jobs())+len(folders) > 0 {
		t.Errorf("%v and %v are left", s.jobs(), folders)
	}
}

func TestRetentionDeletesOldRuns(t *testing.T) {
	u := newUser(t)
	id, db := u.Recommend(proven, query...), u.OpenStore()
	defer db.Close()
	addOld := func() {
		must(db.SaveRun(t.Context(), job.Run{ID: job.NewID(), JobID: id, Started: time.Now().AddDate(0, 0, -40), Outcome: job.Succeeded}))
	}
	addOld()
	u.expect(2, "write it as 90d", strings.Fields("sparktune fleet --retention 30"))
	for limit, want := range []int{2, 1} {
		if u.sparktune("fleet --retention " + []string{"50d", "30D"}[limit]); u.only().Runs != want {
			t.Fatalf("%+v", u.only().History)
		}
	}
	addOld()
	if u.Run(line("run", query)...); u.only().Runs != 2 || u.only().State != tuning.Tuned {
		t.Errorf("%+v", u.only())
	}
}

func TestLinksWorkWithCronsPATH(t *testing.T) {
	u := newUser(t)
	u.Recommend(proven, query...)
	u.Write("taken/spark-sql", "someone's wrapper")
	u.expect(1, "left alone", strings.Fields("sparktune link taken"))
	u.sparktune("link links")
	u.sparktune("link links")
	u.Run(append([]string{"PATH=/usr/bin:/bin", u.Dir + "/links/spark-sql"}, query[1:]...)...)
	u.Run(append([]string{"PATH=" + u.Dir + "/links:/usr/bin:/bin"}, query...)...)
	u.expectLaunches("TT", query)

	u.Run(append([]string{"PATH=" + u.Dir + "/links", "SPARKTUNE_LEARN=True"}, application...)...)
	if shown := u.sparktune("show etl.py"); !strings.Contains(shown, "learning") {
		t.Error(shown)
	}
	u.sparktune("link --remove links")
	if left := must(os.ReadDir(u.Dir + "/links")); len(left) > 0 {
		t.Errorf("%v are left", left)
	}
}

func TestDoctorNamesWhatIsWrong(t *testing.T) {
	closed := "127.0.0.1:" + servers.FreePort(t)
	for name, c := range map[string]struct{ environ, options, check string }{
		"nothing":      {"A=b", "", ""},
		"the database": {"SPARKTUNE_DB=mysql://me:hunter2@" + closed + "/db", "", "store"},
		"no Spark":     {"PATH=/nowhere", "", "spark"},
		"the logs":     {"A=b", "--conf spark.eventLog.enabled=true --conf spark.eventLog.dir=file:/absent", "event logs"},
		"the cluster":  {"A=b", "--master k8s://https://" + closed + " --deploy-mode cluster", "cluster"},
		"the webhook":  {"SPARKTUNE_WEBHOOK=hooks/hunter2", "", "webhook"},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			result := u.Try(strings.Fields(c.environ + " " + bin + "/sparktune doctor --json -- spark-submit " + c.options + " etl.py")...)
			broken := ""
			for _, check := range decode[report.Checks](u, result.Stdout).Checks {
				if check.Health == tuning.Broken {
					broken += check.Name
				}
			}
			if broken != c.check || (result.Code == 1) != (broken != "") || strings.Contains(result.Stdout, "hunter2") || len(u.launches())+len(u.jobs()) > 0 {
				t.Errorf("%+v", result)
			}
		})
	}
}

func TestAMergeKeepsPausesAndPinsAndVouchesForNothing(t *testing.T) {
	u := newUser(t)
	overwriting, appending := []string{"spark-submit", "--name", "safe", "etl.py", "overwrite"}, []string{"spark-submit", "--name", "unsafe", "etl.py", "append"}
	u.Run(line("run --rerun-safe", overwriting)...)
	u.Run(line("run", appending)...)
	u.sparktune("pause unsafe")
	u.sparktune("pin unsafe spark.driver.memory")
	u.sparktune("jobs merge safe unsafe")
	db := u.OpenStore()
	defer db.Close()
	if controls := must(db.FindJob(t.Context(), "safe")).Controls; !controls.Paused || len(controls.PinnedKeys) != 1 {
		t.Errorf("the controls are %+v", controls)
	}
	u.sparktune("resume safe")
	u.stage()
	u.expect(1, "could write twice", line("tune", appending))
	u.expectLaunches("", appending)
}

func TestADeclarationCoversOnlyTheNameThatItWasMadeUnder(t *testing.T) {
	u := newUser(t)
	overwriting, appending := []string{"spark-submit", "etl.py", "overwrite"}, []string{"spark-submit", "etl.py", "append"}
	u.Run(line("run --job daily", appending)...)
	u.Run(line("run --job twin", overwriting)...)
	u.sparktune("jobs merge daily twin")
	u.Run(line("run --job twin --rerun-safe", overwriting)...)
	u.tune("--runs 1 --job twin", append(overwriting, "another table"))
	u.expect(1, "could write twice", line("tune --job daily", appending))
}

func TestANewJobThatTakesAnothersNameSaysSo(t *testing.T) {
	u := newUser(t)
	u.Run(line("run", application)...)
	u.expect(0, "sparktune jobs merge etl.py "+u.only().ID, line("run --job etl.py", application))
	if again := u.Run(line("run --job etl.py", application)...); again.Stderr != "" {
		t.Error(again.Stderr)
	}
}
