package diagnose

import (
	"math"
	"slices"
	"testing"

	"github.com/sparktune/sparktune/internal/sparkconf"
)

func checkComparison(t *testing.T, c Comparison) {
	t.Helper()
	unexplained := c.Slower.Seconds() - c.Faster.Seconds()
	for _, cause := range c.Causes {
		unexplained -= cause.Seconds
	}
	if sound := math.Abs(unexplained) < 0.001; !c.Alike && !sound {
		t.Errorf("%+v leaves %v s unexplained", c.Causes, unexplained)
	}
}

func wantCause(t *testing.T, a, b *Diagnosis, want CauseKind) {
	t.Helper()
	for _, c := range []Comparison{Compare(a, b), Compare(b, a)} {
		if checkComparison(t, c); c.Alike || c.Slower != a || c.Causes[0].Kind != want {
			t.Errorf("the causes are %+v, want %s", c.Causes, want)
		}
	}
}

func TestCompareRealRuns(t *testing.T) {
	for name, want := range map[string]CauseKind{
		"missed-broadcast": PlanCause, "spill": SettingsCause, "too-many-tasks.static": SettingsCause, "cache-does-not-fit": SettingsCause,
		"skew.join": DataCause, "small-files.packed": DataCause, "lost-executor": ClusterCause, "fetch-failure": ClusterCause,
	} {
		t.Run(name, func(t *testing.T) {
			wantCause(t, Diagnose(planted(t, name+"-sick")), Diagnose(planted(t, name+"-twin")), want)
		})
	}
}

func TestCompareSharesOutTheTime(t *testing.T) {
	run := func(asked string, granted int, startUpMs, tasks, eachMs int64) *Diagnosis {
		r := newRun("3.5.1", granted, settings{sparkconf.ExecutorInstances: asked})
		r.then(startUpMs, tasks, eachMs)
		r.Totals.InputRecords = 1000 * tasks
		return Diagnose(r.Summary)
	}
	usual := run("4", 4, 1000, 160, 1000)
	wantCause(t, run("4", 4, 1000, 480, 1000), usual, DataCause)
	wantCause(t, run("2", 2, 1000, 160, 1000), usual, SettingsCause)
	wantCause(t, run("4", 2, 1000, 160, 1000), usual, ClusterCause)
	wantCause(t, run("4", 4, 30_000, 160, 1000), usual, ClusterCause)
	wantCause(t, run("4", 4, 1000, 160, 2000), usual, ClusterCause)
	wantCause(t, run("4", 1, 1000, 192, 1000), usual, ClusterCause)
	wantCause(t, run("4", 2, 1000, 1600, 1000), usual, DataCause)
	if c := Compare(usual, run("4", 4, 1200, 160, 1010)); !c.Alike || len(c.Causes) > 0 {
		t.Errorf("runs within the noise differ by %+v", c.Causes)
	}
}

func TestCompareShowsOnlyHarmlessSettings(t *testing.T) {
	other := newRun("3.5.1", 1, settings{
		sparkconf.ExecutorMemory: "1024m", sparkconf.ShufflePartitions: "50", "spark.speculation": "true",
		sparkconf.Master: "spark://user:hunter2@host:7077", sparkconf.DriverMemory: "hunter2", "spark.driver.port": "4711",
		"spark.sql.vault.password": "123456", "spark.sql.catalog.db.pin": "123456", "spark.sql.warehouse.dir": "/private", "spark.my.pin": "123456",
	})
	got := Compare(Diagnose(newRun("3.5.1", 1, nil).Summary), Diagnose(other.Summary)).Settings
	want := []SettingChange{{sparkconf.Master, "yarn", "spark://"}, {"spark.speculation", "", "true"}, {sparkconf.ShufflePartitions, "200", "50"}}
	if !slices.Equal(got, want) {
		t.Errorf("the changes are %v", got)
	}
}
