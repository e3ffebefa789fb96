package store

import (
	stdcmp "cmp"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/sparktune/sparktune/e2e/servers"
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
	location string
}

// suite holds for every engine.
var suite = map[string]func(fixture){
	"the first format is upgraded":                  upgradesTheFirstFormat,
	"a newer format is refused":                     refusesANewerFormat,
	"many can create and update it at once":         manyAtOnce,
	"a migration that was cut off goes on":          resumesAMigration,
	"text is kept and compared exactly":             keepsTextExactly,
	"a notice goes to one host at a time":           noticesGoToOneHost,
	"retention spares an unfinished search":         prunes,
	"a late run takes in its imported twin":         aLateRunTakesInItsImportedTwin,
	"a trace goes with its run":                     aTraceGoesWithItsRun,
	"a deleted job leaves nothing":                  deletes,
	"the views show runs and best settings":         theViewsShowRunsAndBestSettings,
	"OmniAdvisor's own tables are left alone":       omniAdvisorsOwnTablesAreLeftAlone,
	"the best rebuilt command is kept in any order": theBestRebuiltCommandIsKeptInAnyOrder,
	"find job":                                                   findJob,
	"a finished run never changes":                               aFinishedRunNeverChanges,
	"latest runs are the newest in order":                        latestRunsAreTheNewestInOrder,
	"a transaction is saved whole or not at all":                 aTransactionIsSavedWholeOrNotAtAll,
	"overviews leave experiments and failures out of the saving": overviewsLeaveExperimentsAndFailuresOutOfTheSaving,
	"a merged job answers to all of its ids":                     aMergedJobAnswersToAllOfItsIDs,
	"an imported job follows its latest run":                     anImportedJobFollowsItsLatestRun,
	"import leaves the users job alone":                          importLeavesTheUsersJobAlone,
	"a whole log replaces a part of it and not the reverse":      aWholeLogReplacesAPartOfItAndNotTheReverse,
	"a launch gains the profile of its last attempt":             aLaunchGainsTheProfileOfItsLastAttempt,
	"a launch keeps the profile that it read itself":             aLaunchKeepsTheProfileThatItReadItself,
	"a named job's exact command is counted once":                aNamedJobsExactCommandIsCountedOnce,
	"a fallback is known by its time":                            aFallbackIsKnownByItsTime,
	"a log is claimed once for each version":                     aLogIsClaimedOnceForEachVersion,
}

func TestStore(t *testing.T) {
	servers.EachEngine(t, func(t *testing.T, engine *servers.Engine) {
		for name, test := range suite {
			t.Run(name, func(t *testing.T) {
				test(openFixture(t, stdcmp.Or(engine.NewDatabase(t), filepath.Join(t.TempDir(), "sparktune.db"))))
			})
		}
	})
}

func openFixture(t *testing.T, location string) fixture {
	f := fixture{t, must(Open(t.Context(), location)), location}
	t.Cleanup(func() { f.check(f.Close()) })
	return f
}

// updateJob changes a job, creating it first if need be.
func (f fixture) updateJob(id string, change func(*job.Job)) (updated job.Job) {
	f.check(f.Atomically(f.Context(), func(tx *Store) (err error) {
		updated, err = tx.Job(f.Context(), id)
		isNew := errors.Is(err, ErrNotFound)
		if isNew {
			updated = job.Job{ID: id, Created: noon}
		}
		change(&updated)
		return tx.SaveJob(f.Context(), updated, isNew)
	}))
	return updated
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
	return f.updateJob(id, func(j *job.Job) {
		j.Name, j.Command, j.Code, j.Traits.DeclaredSafe = name, []string{"spark-submit", name}, "code", true
	})
}

func (f fixture) save(runs ...job.Run) {
	f.Helper()
	for _, run := range runs {
		_, err := f.SaveRun(f.Context(), run)
		f.check(err)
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
	f := openFixture(t, filepath.Join(t.TempDir(), "state", "sparktune.db"))
	f.addJob("a", "etl")
	for _, path := range append(must(filepath.Glob(f.location+"*")), filepath.Dir(f.location)) {
		if mode := must(os.Stat(path)).Mode(); mode.Perm()&0o077 != 0 {
			t.Errorf("%s has mode %v", path, mode)
		}
	}
}

func findJob(f fixture) {
	f.addJob("abc1", "twin")
	f.addJob("abc2", "twin")
	f.addJob("def", "abc1")
	f.addJob("ghi", "report")
	for reference, want := range map[string]string{"abc1": "abc1", "report": "ghi", "de": "def"} {
		f.equal(reference, must(f.FindJob(f.Context(), reference)).ID, want)
	}
	for reference, want := range map[string]string{"twin": "abc1, abc2", "abc": "several", "%": "no such job", "": "no such job"} {
		if _, err := f.FindJob(f.Context(), reference); err == nil || !strings.Contains(err.Error(), want) {
			f.Errorf("%q: got %v, want %q", reference, err, want)
		}
	}
	if _, err := f.Job(f.Context(), "de"); !errors.Is(err, ErrNotFound) {
		f.Errorf("the start of an id gave %v", err)
	}
}

func aFinishedRunNeverChanges(f fixture) {
	f.addJob("a", "etl")
	finished := runAt("1", "a", 0)
	begun := finished
	begun.Outcome = job.Running
	f.save(begun, finished)
	_, settled := f.SaveRun(f.Context(), begun)
	if _, ownerless := f.SaveRun(f.Context(), runAt("2", "absent", 0)); !errors.Is(settled, ErrSettled) || !errors.Is(ownerless, ErrNotFound) {
		f.Error("a finished run was replaced, or one without a job was taken")
	}
	f.equal("the runs", f.runs("a"), []job.Run{finished})
}

func latestRunsAreTheNewestInOrder(f fixture) {
	f.addJob("a", "etl")
	f.save(runAt("1", "a", 3), runAt("2", "a", 1), runAt("3", "a", 2))
	f.equal("the runs", must(f.LatestRuns(f.Context(), "a", 2)), []job.Run{runAt("3", "a", 2), runAt("1", "a", 3)})
}

func aTransactionIsSavedWholeOrNotAtAll(f fixture) {
	f.addJob("a", "etl")
	err := f.Atomically(f.Context(), func(tx *Store) error {
		return stdcmp.Or(tx.SaveRecommendation(f.Context(), job.Recommendation{ID: "r", JobID: "a"}), tx.SaveSearch(f.Context(), job.Search{ID: "s", JobID: "absent"}))
	})
	if err == nil || len(must(f.Recommendations(f.Context(), "a"))) > 0 {
		f.Error("half of it was saved")
	}
}

func overviewsLeaveExperimentsAndFailuresOutOfTheSaving(f fixture) {
	busy, idle := f.addJob("a", "busy"), f.addJob("b", "idle")
	search, recommendation := job.Search{ID: "s", JobID: "a"}, job.Recommendation{ID: "r", JobID: "a"}
	f.check(errors.Join(f.SaveSearch(f.Context(), search), f.SaveRecommendation(f.Context(), recommendation)))
	change := sparkconf.Settings{"spark.executor.instances": "1"}
	old, latest, trial, failed := runAt("1", "a", -1), runAt("2", "a", 1), runAt("3", "a", 2), runAt("4", "a", 3)
	latest.Seconds, old.Profile = 90, &job.Profile{CoreSeconds: 100, Findings: []job.Finding{{SavesCost: 0.5, Settings: change}, {SavesCost: 0.9}}}
	trial.SearchID, trial.Settings = "s", change
	failed.Outcome, old.Started = job.Failed, noon.Add(-RecentFor-time.Hour)
	earlier := runAt("5", "a", -8*24)
	earlier.Seconds = 60
	f.save(old, earlier, latest, trial, failed)
	saved, spent := job.Balance{Saved: job.Amount{Seconds: 1, Cost: 2}}, job.Balance{Spent: job.Amount{Seconds: 3, Cost: 4}}
	for _, id := range []string{"1", "2", "2"} {
		f.check(f.SaveBalance(f.Context(), id, saved))
	}
	f.check(f.SaveBalance(f.Context(), "3", spent))

	want := []Overview{{
		Job: busy, Runs: 5, RecentRuns: 3, RecentFailures: 1, Trend: 1.5, Balance: saved.Plus(saved).Plus(spent),
		LastRun: failed.Started, Seconds: 90, LikelySaving: 50, Logged: true,
		Searches: []job.Search{search}, Recommendations: []job.Recommendation{recommendation},
	}, {Job: idle}}
	f.equal("all", must(f.Overviews(f.Context(), noon)), want)
	f.equal("each", []Overview{must(f.Overview(f.Context(), busy, noon)), must(f.Overview(f.Context(), idle, noon))}, want)
	f.equal("the search's runs", must(f.SearchRuns(f.Context(), "s")), []job.Run{trial})
}

func aMergedJobAnswersToAllOfItsIDs(f fixture) {
	f.addJob("a", "first")
	f.addJob("b", "second")
	last := f.addJob("c", "third")
	recommendation, begun := job.Recommendation{ID: "r", JobID: "a"}, runAt("1", "a", 0)
	begun.SearchID, begun.Outcome = "s", job.Running
	f.check(errors.Join(f.SaveSearch(f.Context(), job.Search{ID: "s", JobID: "a"}), f.SaveRecommendation(f.Context(), recommendation)))
	f.save(begun)
	if f.MergeJobs(f.Context(), "b", "a", "absent") == nil || len(f.jobIDs()) != 3 {
		f.Error("half of a merge was kept")
	}
	f.check(f.MergeJobs(f.Context(), "b", "a"))
	f.check(f.MergeJobs(f.Context(), "c", "b", "a", "c"))

	// The process that began the run still knows only the old id.
	begun.Outcome = job.Failed
	f.save(begun)
	f.equal("the job", must(f.Job(f.Context(), "a")), last)

	begun.JobID, recommendation.JobID = "c", "c"
	f.equal("jobs", f.jobIDs(), []string{"c"})
	f.equal("runs", f.runs("c"), []job.Run{begun})
	f.equal("the search's runs", must(f.SearchRuns(f.Context(), "s")), []job.Run{begun})
	f.equal("searches", must(f.Searches(f.Context(), "c")), []job.Search{{ID: "s", JobID: "c"}})
	f.equal("recommendations", must(f.Recommendations(f.Context(), "c")), []job.Recommendation{recommendation})
}
