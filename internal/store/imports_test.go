package store

import (
	"errors"
	"time"

	"github.com/sparktune/sparktune/internal/job"
)

func sighting(jobID, appID, attempt string, hours int) Sighting {
	run := runAt(job.ImportedID(appID, attempt), jobID, hours)
	run.Role, run.Profile = job.Imported, &job.Profile{AppID: appID}
	run.Origin = &job.Origin{Attempt: attempt, Ended: run.Started.Add(time.Minute)}
	return Sighting{Job: job.Job{ID: jobID, Name: "as of " + appID, Created: noon}, Run: run}
}

func stamped(seen Sighting, launch string) Sighting {
	seen.Launch = launch
	return seen
}

func (f fixture) see(sightings ...Sighting) Imports {
	return must(f.Import(f.Context(), nil, sightings, func(*Store, job.Run) error { return nil }))
}

func anImportedJobFollowsItsLatestRun(f fixture) {
	f.equal("counts", f.see(sighting("a", "2", "", 2), sighting("a", "3", "", 3), sighting("a", "1", "", 1), sighting("a", "2", "", 2)),
		Imports{NewRuns: 3, NewJobs: 1, Known: 1})
	f.equal("the name", must(f.Job(f.Context(), "a")).Name, "as of 3")
}

func importLeavesTheUsersJobAlone(f fixture) {
	own := f.addJob("a", "etl")
	f.equal("counts", f.see(sighting("a", "1", "", 5)), Imports{NewRuns: 1})
	f.equal("the job", must(f.Job(f.Context(), "a")), own)
}

func aWholeLogReplacesAPartOfItAndNotTheReverse(f fixture) {
	part, whole := sighting("guess", "1", "", 0), sighting("a", "1", "", 0)
	part.Run.Profile.Partial = true
	f.see(part)
	f.equal("counts", f.see(whole, part), Imports{NewJobs: 1, Updated: 1, Known: 1})
	f.equal("jobs", f.jobIDs(), []string{"a"})
	f.equal("runs", f.runs("a"), []job.Run{whole.Run})
}

func aLaunchGainsTheProfileOfItsLastAttempt(f fixture) {
	f.addJob("a", "etl")
	launch := runAt("launch", "a", 0)
	begun := launch
	begun.Outcome = job.Running
	f.save(begun)
	first, second := stamped(sighting("a", "app", "1", 0), "launch"), stamped(sighting("a", "app", "2", 1), "launch")
	f.equal("counts", f.see(first, second, first), Imports{Updated: 2, Known: 1})
	f.save(launch)
	launch.Profile, launch.Origin = second.Run.Profile, second.Run.Origin
	f.equal("runs", f.runs("a"), []job.Run{launch})

	f.see(stamped(sighting("a", "another context", "", 2), "launch"))
	f.equal("partial, once it is seen to have several logs", f.runs("a")[0].Profile.Partial, true)
}

func aLaunchKeepsTheProfileThatItReadItself(f fixture) {
	f.addJob("a", "etl")
	launch := runAt("launch", "a", 0)
	launch.Profile = &job.Profile{AppID: "app", CoreSeconds: 7}
	f.save(launch)
	f.equal("counts", f.see(stamped(sighting("a", "app", "", 0), "launch"), stamped(sighting("a", "other", "", 1), "in another store")), Imports{Known: 1, NewRuns: 1})
	f.equal("the run", f.runs("a")[0], launch)
}

func aFallbackIsKnownByItsTime(f fixture) {
	f.addJob("a", "etl")
	fallback := runAt("fallback", "a", 0)
	fallback.Role, fallback.Unstamped = job.Fallback, true
	f.save(fallback)
	f.equal("counts", f.see(sighting("a", "before", "", -1), sighting("a", "during", "", 0), sighting("a", "after", "", 1)), Imports{NewRuns: 2, Updated: 1})
	f.equal("its application", f.runs("a")[1].Profile.AppID, "during")
}

func aNamedJobsExactCommandIsCountedOnce(f fixture) {
	f.addJob("nightly", "nightly")
	exact := func(id string, hours int) job.Run {
		run := runAt(id, "nightly", hours)
		run.Unstamped, run.CommandID = true, "a"
		return run
	}
	f.save(exact("recorded first", 0))
	f.equal("counts", f.see(sighting("a", "1", "", 0), sighting("a", "2", "", 5)), Imports{Updated: 1, NewRuns: 1, NewJobs: 1})
	f.save(exact("recorded late", 5))
	f.equal("counts again", f.see(sighting("a", "1", "", 0), sighting("a", "2", "", 5)), Imports{Known: 2})
	f.equal("jobs", f.jobIDs(), []string{"nightly"})
	f.equal("applications", []string{f.runs("nightly")[0].Profile.AppID, f.runs("nightly")[1].Profile.AppID}, []string{"1", "2"})
}

func aLogIsClaimedOnceForEachVersion(f fixture) {
	log, grown, elsewhere := Log{Source: "s", ID: "1", Version: "v1"}, Log{Source: "s", ID: "1", Version: "v2"}, Log{Source: "t", ID: "1", Version: "v1"}
	f.equal("claims", must(f.ClaimLogs(f.Context(), []Log{log, log, elsewhere})), []bool{true, false, true})
	log.Read, log.LeftFirst, log.LeftLast = noon, noon.Add(time.Hour), noon.Add(2*time.Hour)
	must(f.Import(f.Context(), []Log{log}, nil, nil))
	f.equal("a claim on a log that is read", must(f.ClaimLogs(f.Context(), []Log{log})), []bool{false})
	f.equal("logs", must(f.Logs(f.Context(), "s")), map[string]Log{"1": log})
	f.equal("a claim once it has grown", must(f.ClaimLogs(f.Context(), []Log{grown})), []bool{true})
}

func aLateRunTakesInItsImportedTwin(f fixture) {
	f.addJob("a", "etl")
	f.see(sighting("a", "during", "", 0), sighting("a", "after", "", 1))
	late := runAt("late", "a", 0)
	late.Unstamped = true
	f.save(late)
	f.equal("counts", f.see(sighting("a", "during", "", 0)), Imports{Known: 1})
	f.equal("runs", []any{len(f.runs("a")), f.runs("a")[0].ID, f.runs("a")[0].Profile.AppID}, []any{2, "late", "during"})
}

func aTraceGoesWithItsRun(f fixture) {
	part, whole := sighting("a", "1", "", 0), sighting("a", "1", "", 0)
	part.Run.Profile.Partial, part.Run.Profile.Trace, whole.Run.Profile.Trace = true, []byte("part"), []byte{0, 0xff, '\''}
	f.see(part, whole)
	f.equal("by itself", must(f.Store.Run(f.Context(), whole.Run.ID)), whole.Run)
	f.equal("in a list", f.runs("a")[0].Profile.Trace, []byte(nil))

	late := runAt("late", "a", 0)
	late.Unstamped, late.Seconds = true, 60
	f.save(late)
	f.equal("of the launch that took it in", must(f.Store.Run(f.Context(), "late")).Profile.Trace, whole.Run.Profile.Trace)

	must(f.PruneRuns(f.Context(), "a", noon.Add(time.Hour), 10))
	_, err := f.Store.Run(f.Context(), "late")
	f.equal("what is left", []any{errors.Is(err, ErrNoRun), must(column[int](f.Context(), f.Store, "SELECT COUNT(*) FROM sparktune_traces"))}, []any{true, []int{0}})
}
