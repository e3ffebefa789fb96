package store

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sparktune/sparktune/e2e/servers"
	"github.com/sparktune/sparktune/internal/job"
)

func refusesANewerFormat(f fixture) {
	f.check(f.exec(f.Context(), "INSERT INTO sparktune_format (version_id, is_applied) VALUES (999, true)"))
	if _, err := Open(f.Context(), f.location); err == nil || !strings.Contains(err.Error(), "upgrade sparktune") || strings.Contains(err.Error(), "s3cret") {
		f.Errorf("got %v", err)
	}
}

func (f fixture) drop(tables ...string) {
	for _, table := range tables {
		f.check(f.exec(f.Context(), "DROP TABLE sparktune_"+table))
	}
}

func manyAtOnce(f fixture) {
	f.drop("format", "logs", "fleet", "decisions", "recommendations", "traces", "unstamped_runs", "runs", "searches", "merged_jobs", "jobs")
	var group sync.WaitGroup
	for range 12 {
		group.Go(func() {
			host := openFixture(f.T, f.location)
			host.updateJob("a", func(j *job.Job) { j.Name += "x" })
			must(host.UpdateFleet(f.Context(), func(fleet *job.Fleet) { fleet.RetentionDays++ }))
			host.see(sighting("c", "1", "", 0), sighting("b", "2", "", 0))
		})
	}
	group.Wait()
	f.equal("the name", must(f.Job(f.Context(), "a")).Name, strings.Repeat("x", 12))
	f.equal("the days", must(f.Fleet(f.Context())).RetentionDays, 12)
	f.equal("the runs", len(f.runs("b"))+len(f.runs("c")), 2)
}

func resumesAMigration(f fixture) {
	for _, condition := range []string{"version_id > 0", "1 = 1"} {
		f.drop("logs", "fleet")
		f.check(f.exec(f.Context(), "DELETE FROM sparktune_format WHERE "+condition))
		f.equal("the fleet", must(openFixture(f.T, f.location).Fleet(f.Context())), job.Fleet{})
	}
}

func upgradesTheFirstFormat(f fixture) {
	f.addJob("a", "etl")
	run := runAt("1", "a", 0)
	f.save(run)
	f.drop("unstamped_runs")
	f.check(f.exec(f.Context(), "DELETE FROM sparktune_format WHERE version_id > 1"))
	upgraded := openFixture(f.T, f.location)
	f.equal("its runs", upgraded.runs("a"), []job.Run{run})
	f.equal("an import", upgraded.see(sighting("a", "2", "", 5)), Imports{NewRuns: 1})
}

func keepsTextExactly(f fixture) {
	ids := []string{"ETL", "etl", "étl", "o'brien?\\ $1 %", "报表 🚀"}
	for _, id := range ids {
		f.updateJob(id, func(j *job.Job) { j.Name, j.Dir = id, id+"\x00"+strings.Repeat("long ", 100_000) })
	}
	for _, id := range ids {
		found := must(f.FindJob(f.Context(), id))
		f.equal("the job", []any{found.Name, len(found.Dir)}, []any{id, len(id) + 500_001})
	}
	f.equal("the start of an id", must(f.FindJob(f.Context(), "报表")).ID, "报表 🚀")
}

func noticesGoToOneHost(f fixture) {
	f.addJob("a", "etl")
	for i, kind := range []job.DecisionKind{job.Began, job.Promoted, job.Withdrew} {
		f.check(f.AddDecision(f.Context(), job.Decision{ID: fmt.Sprint(i), JobID: "a", At: noon, Kind: kind}))
	}
	var taken atomic.Int32
	var group sync.WaitGroup
	for range 6 {
		group.Go(func() {
			if must(openFixture(f.T, f.location).TakeNotice(f.Context(), noon, noon, noon.Add(time.Minute))) != nil {
				taken.Add(1)
			}
		})
	}
	group.Wait()
	f.equal("taken", taken.Load(), int32(2))
	f.check(f.EndNotice(f.Context(), "1"))
	later := noon.Add(time.Hour)
	f.equal("the one that was never sent", must(f.TakeNotice(f.Context(), noon, later, later.Add(time.Minute))).ID, "2")
	f.equal("the decisions", len(must(f.Decisions(f.Context(), "a", 10))), 3)
}

func prunes(f fixture) {
	f.addJob("a", "etl")
	f.addJob("b", "young")
	f.check(errors.Join(f.SaveSearch(f.Context(), job.Search{ID: "open", JobID: "a"}), f.SaveSearch(f.Context(), job.Search{ID: "done", JobID: "a", Finished: noon})))
	needed, spent := runAt("1", "a", -9), runAt("2", "a", -8)
	needed.SearchID, spent.SearchID = "open", "done"
	f.save(needed, spent, runAt("3", "a", -7), runAt("4", "a", 1), runAt("5", "b", 1))
	f.equal("the jobs", must(f.JobsWithRunsBefore(f.Context(), noon)), []string{"a"})
	f.equal("deleted", []int64{must(f.PruneRuns(f.Context(), "a", noon, 1)), must(f.PruneRuns(f.Context(), "a", noon, 9))}, []int64{1, 1})
	f.equal("left", f.runs("a"), []job.Run{needed, runAt("4", "a", 1)})
}

func deletes(f fixture) {
	f.addJob("a", "etl")
	f.addJob("b", "twin")
	f.save(runAt("1", "a", 0))
	f.check(errors.Join(f.AddDecision(f.Context(), job.Decision{ID: "d", JobID: "b"}), f.MergeJobs(f.Context(), "a", "b"), f.DeleteJob(f.Context(), "a")))
	if _, err := f.Job(f.Context(), "b"); !errors.Is(err, ErrNotFound) || len(f.jobIDs())+len(f.runs("a")) > 0 {
		f.Errorf("something is left: %v", err)
	}
}

func TestOpenSaysWhatIsWrongWithoutThePassword(t *testing.T) {
	damaged, closed := filepath.Join(t.TempDir(), "damaged.db"), "127.0.0.1:"+servers.FreePort(t)
	if err := os.WriteFile(damaged, []byte(strings.Repeat("not a database", 100)), 0o600); err != nil {
		t.Fatal(err)
	}
	for location, want := range map[string]string{
		damaged:                                "set SPARKTUNE_HOME",
		"mysql://me:hunter2@" + closed + "/db": "that the server is up",
		"postgres://me:hunter2@" + closed + "/db":                     "that the server is up",
		"postgres://" + closed + "/db?password=hunter2&sslmode=maybe": "sslmode",
		"mysql://me:hunter2@" + closed:                                "must look like",
		"mysql://me:12/hunter2@" + closed + "/db":                     "percent-encoded",
		"mysql://me:12?hunter2@" + closed + "/db":                     "percent-encoded",
		"postgres://me:hunter2%@" + closed + "/db":                    "percent-encoded",
		"oracle://me:hunter2@" + closed + "/db":                       "must look like",
	} {
		if _, err := Open(t.Context(), location); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want %q", location, err, want)
		}
	}
}

func FuzzDescribe(f *testing.F) {
	f.Add("me", "", "db:3306/jobs")
	f.Add("me", "12/", "db/jobs?x=@")
	f.Fuzz(func(t *testing.T, user, before, rest string) {
		const password = "Zq81hunter2"
		if described := Describe("mysql://" + url.PathEscape(user) + ":" + before + password + "@" + rest); strings.Contains(described, password) && !strings.Contains(before+rest, password) {
			t.Errorf("it is described as %s", described)
		}
	})
}
