package store

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/sparktune/sparktune/internal/job"
	"github.com/sparktune/sparktune/internal/sparkconf"
)

var noon = time.Date(2027, 1, 31, 12, 0, 0, 0, time.UTC)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// fixture is an empty store, with short ways to fill it.
type fixture struct {
	*testing.T
	*Store
	path string
}

func newFixture(t *testing.T) fixture {
	return openFixture(t, filepath.Join(t.TempDir(), "state", "sparktune.db"))
}

func openFixture(t *testing.T, path string) fixture {
	f := fixture{t, must(Open(t.Context(), path)), path}
	t.Cleanup(func() { f.check(f.Close()) })
	return f
}

func (f fixture) check(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f fixture) equal(what string, got, want any) {
	f.Helper()
	if diff := cmp.Diff(want, got, cmp.AllowUnexported(job.Identity{})); diff != "" {
		f.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// addJob records a job that the user has run.
func (f fixture) addJob(id, name string) job.Job {
	return must(f.UpdateJob(f.Context(), id, noon, func(j *job.Job) {
		j.Name, j.Command, j.Code, j.Traits.DeclaredSafe = name, []string{"spark-submit", name}, "code", true
	}))
}

func (f fixture) save(runs ...job.Run) {
	f.Helper()
	for _, run := range runs {
		f.check(f.SaveRun(f.Context(), run))
	}
}

func (f fixture) runs(jobID string) []job.Run { return must(f.LatestRuns(f.Context(), jobID, 100)) }

func (f fixture) jobIDs() (ids []string) {
	for _, overview := range must(f.Overviews(f.Context(), noon)) {
		ids = append(ids, overview.Job.ID)
	}
	return ids
}

func runAt(id, jobID string, hours int) job.Run {
	return job.Run{ID: id, JobID: jobID, Role: job.Production, Started: noon.Add(time.Duration(hours) * time.Hour), Outcome: job.Succeeded, Seconds: 60}
}

func TestOnlyItsOwnerCanReadIt(t *testing.T) {
	f := newFixture(t)
	f.addJob("a", "etl")
	for _, path := range append(must(filepath.Glob(f.path+"*")), filepath.Dir(f.path)) {
		if mode := must(os.Stat(path)).Mode(); mode.Perm()&0o077 != 0 {
			t.Errorf("%s has mode %v", path, mode)
		}
	}
}

func TestOpenRefusesWhatItCannotRead(t *testing.T) {
	newer := newFixture(t)
	must(newer.db.Exec("INSERT INTO goose_db_version (version_id, is_applied) VALUES (999, 1)"))
	damaged := filepath.Join(t.TempDir(), "damaged.db")
	newer.check(os.WriteFile(damaged, []byte(strings.Repeat("not a database", 100)), 0o600))
	for path, want := range map[string]string{newer.path: "upgrade sparktune", damaged: "set SPARKTUNE_HOME"} {
		if _, err := Open(t.Context(), path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestManyCanCreateAndUpdateItAtOnce(t *testing.T) {
	path := filepath.Join(t.TempDir(), "sparktune.db")
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			must(openFixture(t, path).UpdateJob(t.Context(), "a", noon, func(j *job.Job) { j.Name += "x" }))
		})
	}
	group.Wait()
	f := openFixture(t, path)
	f.equal("the name", must(f.Job(t.Context(), "a")).Name, "xxxxxxxx")
}

func TestFindJob(t *testing.T) {
	f := newFixture(t)
	f.addJob("abc1", "twin")
	f.addJob("abc2", "twin")
	f.addJob("def", "abc1")
	f.addJob("ghi", "report")
	for reference, want := range map[string]string{"abc1": "abc1", "report": "ghi", "de": "def"} {
		f.equal(reference, must(f.FindJob(t.Context(), reference)).ID, want)
	}
	for reference, want := range map[string]string{"twin": "abc1, abc2", "abc": "several", "%": "no such job", "": "no such job"} {
		if _, err := f.FindJob(t.Context(), reference); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", reference, err, want)
		}
	}
	if _, err := f.Job(t.Context(), "de"); !errors.Is(err, ErrNotFound) {
		t.Errorf("the start of an id gave %v", err)
	}
}

func TestAFinishedRunNeverChanges(t *testing.T) {
	f := newFixture(t)
	f.addJob("a", "etl")
	finished := runAt("1", "a", 0)
	begun := finished
	begun.Outcome = job.Running
	f.save(begun, finished)
	if f.SaveRun(t.Context(), begun) == nil || f.SaveRun(t.Context(), runAt("2", "absent", 0)) == nil {
		t.Error("a finished run was replaced, or one without a job was taken")
	}
	f.equal("the runs", f.runs("a"), []job.Run{finished})
}

func TestLatestRunsAreTheNewestInOrder(t *testing.T) {
	f := newFixture(t)
	f.addJob("a", "etl")
	f.save(runAt("1", "a", 3), runAt("2", "a", 1), runAt("3", "a", 2))
	f.equal("the runs", must(f.LatestRuns(t.Context(), "a", 2)), []job.Run{runAt("3", "a", 2), runAt("1", "a", 3)})
}

func TestASearchAndItsRecommendationsAreSavedWholeAndClosedForGood(t *testing.T) {
	f := newFixture(t)
	f.addJob("a", "etl")
	open, standing := job.Search{ID: "s", JobID: "a"}, job.Recommendation{ID: "r", JobID: "a"}
	if f.SaveSearch(t.Context(), job.Search{ID: "s", JobID: "absent"}, standing) == nil || len(must(f.Recommendations(t.Context(), "a"))) > 0 {
		t.Error("half of a search was saved")
	}
	finished, withdrawn := open, standing
	finished.Finished, withdrawn.Withdrawn = noon, noon
	f.check(f.SaveSearch(t.Context(), open, standing))
	f.check(f.SaveSearch(t.Context(), finished, withdrawn))
	f.check(f.SaveSearch(t.Context(), open, standing))
	f.equal("searches", must(f.Searches(t.Context(), "a")), []job.Search{finished})
	f.equal("recommendations", must(f.Recommendations(t.Context(), "a")), []job.Recommendation{withdrawn})
}

func TestOverviewsLeaveExperimentsAndFailuresOutOfTheSaving(t *testing.T) {
	f := newFixture(t)
	busy, idle := f.addJob("a", "busy"), f.addJob("b", "idle")
	search, recommendation := job.Search{ID: "s", JobID: "a"}, job.Recommendation{ID: "r", JobID: "a"}
	f.check(f.SaveSearch(t.Context(), search, recommendation))
	change := sparkconf.Settings{"spark.executor.instances": "1"}
	old, latest, trial, failed := runAt("1", "a", -1), runAt("2", "a", 1), runAt("3", "a", 2), runAt("4", "a", 3)
	latest.Seconds, latest.Profile = 90, &job.Profile{CoreSeconds: 100, Findings: []job.Finding{{SavesCost: 0.5, Settings: change}, {SavesCost: 0.9}}}
	trial.SearchID, trial.Settings = "s", change
	failed.Outcome = job.Failed
	f.save(old, latest, trial, failed)

	want := []Overview{{
		Job: busy, Runs: 4, RecentRuns: 2, LastRun: failed.Started, Seconds: 90, LikelySaving: 50,
		Searches: []job.Search{search}, Recommendations: []job.Recommendation{recommendation},
	}, {Job: idle}}
	f.equal("all", must(f.Overviews(t.Context(), noon)), want)
	f.equal("each", []Overview{must(f.Overview(t.Context(), busy, noon)), must(f.Overview(t.Context(), idle, noon))}, want)
	f.equal("the search's runs", must(f.SearchRuns(t.Context(), "a")), []job.Run{trial})
}

func TestAMergedJobAnswersToAllOfItsIDs(t *testing.T) {
	f := newFixture(t)
	f.addJob("a", "first")
	f.addJob("b", "second")
	last := f.addJob("c", "third")
	recommendation, begun := job.Recommendation{ID: "r", JobID: "a"}, runAt("1", "a", 0)
	begun.SearchID, begun.Outcome = "s", job.Running
	f.check(f.SaveSearch(t.Context(), job.Search{ID: "s", JobID: "a"}, recommendation))
	f.save(begun)
	if f.MergeJobs(t.Context(), "b", "a", "absent") == nil || len(f.jobIDs()) != 3 {
		t.Error("half of a merge was kept")
	}
	f.check(f.MergeJobs(t.Context(), "b", "a"))
	f.check(f.MergeJobs(t.Context(), "c", "b", "a", "c"))

	// The process that began the run still knows only the old id.
	begun.Outcome, recommendation.Withdrawn = job.Failed, noon
	f.save(begun)
	f.check(f.SaveRecommendation(t.Context(), recommendation))
	f.equal("the job", must(f.UpdateJob(t.Context(), "a", noon, func(*job.Job) {})), last)

	begun.JobID, recommendation.JobID = "c", "c"
	f.equal("jobs", f.jobIDs(), []string{"c"})
	f.equal("runs", slices.Concat(f.runs("a"), f.runs("c")), []job.Run{begun, begun})
	f.equal("the search's runs", must(f.SearchRuns(t.Context(), "a")), []job.Run{begun})
	f.equal("searches", must(f.Searches(t.Context(), "b")), []job.Search{{ID: "s", JobID: "c"}})
	f.equal("recommendations", must(f.Recommendations(t.Context(), "a")), []job.Recommendation{recommendation})
}
