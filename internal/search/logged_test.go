package search

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/sparktune/sparktune/internal/job"
	"github.com/sparktune/sparktune/internal/space"
	"github.com/sparktune/sparktune/internal/sparkconf"
	"github.com/sparktune/sparktune/internal/whatif"
)

// logged gives each run a log of one stage that no setting changes, and which takes all of its time.
func logged(run *job.Run) {
	ms := 1000 * run.Seconds
	run.Profile = &job.Profile{InputBytes: 1e9, InputRows: 1e7, Model: &whatif.Model{
		TasksMs: ms, Heap: whatif.Heap{Bytes: sparkconf.GiB}, Stages: []whatif.Stage{{Weight: 1, Tasks: 16, WorkMs: 16 * ms, ShortestMs: ms, LongestMs: ms}},
	}}
}

func choose(p *Problem, key string, choices ...string) {
	p.Space = space.Space{File: "f", Params: append(p.Space.Params, space.Param{Key: key, Choices: choices})}
}

// only is a problem on a cluster whose space has yet to be chosen.
func only(objective job.Objective, runs int) Problem {
	p := builtin(objective, runs)
	p.Space = space.Space{}
	return p
}

func trials(p Problem) []job.Run {
	return filter(p.Runs, func(run job.Run) bool { return run.Role == job.Trial })
}

func leaveOut(t *testing.T, part string) {
	without = part
	t.Cleanup(func() { without = "" })
}

func TestTheStageModelChoosesTheFirstTrial(t *testing.T) {
	p := builtin(job.Time, 5)
	p.Conf.Values[sparkconf.Adaptive], p.Conf.Values[sparkconf.ShufflePartitions] = "false", "4"
	p.Space = space.Builtin(p.Conf, p.Workload, false, sparkconf.Caps{}, nil)
	p = play(p, func(conf sparkconf.Conf) float64 { return 400 / min(conf.Number(sparkconf.ShufflePartitions, 0), 16) }, 0.02, 1, logged, func(run *job.Run) {
		stage := &run.Profile.Model.Stages[0]
		stage.Source, stage.Tasks, stage.Spare, stage.FixedMs = whatif.SQL, p.Conf.With(run.Settings).Number(sparkconf.ShufflePartitions, 0), 1, 10
		stage.WorkMs = stage.Tasks * stage.LongestMs
	})
	if verdict := p.Verdict(); verdict.Objection != "" || !ranWith(verdict.Candidate)(job.Run{Settings: sparkconf.Settings{sparkconf.ShufflePartitions: "16"}}) {
		t.Errorf("%+v", verdict)
	}
}

func TestKeysThatTheLogRulesOutAreLeftAlone(t *testing.T) {
	p := only(job.Time, 20)
	choose(&p, sparkconf.BroadcastThreshold, "1m", "10m", "100m")
	choose(&p, sparkconf.StorageFraction, "0.2", "0.5", "0.8")
	choose(&p, sparkconf.LocalityWait, "0ms", "3000ms", "9000ms")
	p = play(p, flat, 0.02, 1, logged)
	for _, run := range trials(p) {
		if changed := p.Conf.Differing(run.Settings); !slices.Equal(changed.Keys(), []string{sparkconf.LocalityWait}) {
			t.Errorf("a job with no join and no cache was tried with %v", changed)
		}
	}
	if len(trials(p)) == 0 {
		t.Error("nothing was tried")
	}
}

func TestASearchWithNothingToGainStopsEarly(t *testing.T) {
	if p := play(builtin(job.Time, 24), flat, 0.01, 1, logged); len(p.Runs) > 12 || p.Verdict().Objection == "" {
		t.Errorf("it took %d runs: %+v", len(p.Runs), p.Verdict())
	}
}

// A log that promises a large gain shortens the confirmation, which is the worst case for a job that has none.
func TestWrongAdviceIsRarelyRecommended(t *testing.T) {
	const searches = 1000
	for _, noise := range []float64{0.02, 0.05, 0.2} {
		wrong := 0
		for seed := range uint64(searches) {
			p := only(job.Time, 8)
			choose(&p, sparkconf.LocalityWait, "0ms", "1000ms", "2000ms", "3000ms", "9000ms")
			if _, changed := recommended(play(p, flat, noise, seed, logged, func(run *job.Run) {
				run.Profile.Findings = []job.Finding{{Rule: "a", SavesSeconds: 80, Settings: sparkconf.Settings{sparkconf.LocalityWait: "0ms"}}}
			})); changed {
				wrong++
			}
		}
		if t.Logf("noise %v: %d of %d", noise, wrong, searches); wrong > searches*5/100 {
			t.Error("more than 5% of searches recommended a change")
		}
	}
}

func TestALackOfMemoryBoundsItsOwnKey(t *testing.T) {
	for seed := range uint64(5) {
		p := only(job.Cost, 14)
		choose(&p, sparkconf.ExecutorMemory, "1g", "2g", "4g", "6g", "8g", "12g", "16g")
		choose(&p, sparkconf.ExecutorInstances, "2", "4", "8")
		heap := func(conf sparkconf.Conf) float64 { return conf.Number(sparkconf.ExecutorMemory, 0) / sparkconf.GiB }
		p = play(p, func(conf sparkconf.Conf) float64 { return map[bool]float64{true: 100}[heap(conf) > 4] }, 0.01, seed, func(run *job.Run) {
			if run.Outcome == job.Failed {
				run.Profile = &job.Profile{Partial: true, Fault: job.HeapFault}
			}
		})
		failedAt := 0.0
		for _, run := range trials(p) {
			if heap(p.Conf.With(run.Settings)) <= failedAt {
				t.Errorf("it tried %v after %v GiB had failed", run.Settings, failedAt)
			} else if run.Outcome == job.Failed {
				failedAt = heap(p.Conf.With(run.Settings))
			}
		}
		// The executors that the failed trials also gave up are not blamed.
		if conf, _ := recommended(p); failedAt == 0 || conf.Get(sparkconf.ExecutorInstances) != "2" || heap(conf) > 8 {
			t.Errorf("%+v", p.Verdict())
		}
	}
}

func TestAFailureInProductionBoundsTheSearch(t *testing.T) {
	p := only(job.Cost, 10)
	choose(&p, sparkconf.ExecutorMemory, "2g", "4g", "8g", "16g")
	p.History = []job.Run{{
		Role: job.Imported, Outcome: job.Failed, Baseline: sparkconf.Settings{sparkconf.ExecutorMemory: "4g"}, Profile: &job.Profile{Fault: job.HeapFault},
	}}
	p = play(p, flat, 0.01, 1)
	if tried := trials(p); len(tried) != 1 || tried[0].Settings[sparkconf.ExecutorMemory] != "8g" {
		t.Errorf("it tried %+v", tried)
	}
}

func TestATrialThatTheClusterSpoiledIsTriedOnceMore(t *testing.T) {
	for spoiled, want := range map[int]bool{1: true, 9: false} {
		p := only(job.Time, 10)
		choose(&p, sparkconf.LocalityWait, "0ms")
		left := spoiled
		p = play(p, func(conf sparkconf.Conf) float64 { return 50 + conf.Number(sparkconf.LocalityWait, 0)/60 }, 0.01, 1, func(run *job.Run) {
			if run.Tuned() && left > 0 {
				left, run.Outcome, run.Profile = left-1, job.Failed, &job.Profile{Fault: job.ClusterFault}
			}
		})
		if _, changed := recommended(p); changed != want || len(trials(p)) != 2 {
			t.Errorf("with %d runs spoiled, there were %d trials: %+v", spoiled, len(trials(p)), p.Verdict())
		}
	}
}

func TestAFailedQueryIsCheckedAgainstTheUsersSettings(t *testing.T) {
	p := builtin(job.Time, 10)
	p.Runs = []job.Run{
		{Role: job.Baseline, Outcome: job.Succeeded, Seconds: 100},
		{Role: job.Trial, Outcome: job.Failed, Seconds: 5, Settings: sparkconf.Settings{sparkconf.ShufflePartitions: "16"}, Profile: &job.Profile{Errors: 1}},
	}
	if step, _ := p.Next(rand.New(rand.NewPCG(1, 1))); step.Role != job.Baseline {
		t.Errorf("the next step is %+v", step)
	}
}

func TestNoTrialBreaksTheCapsOrTheClustersLimit(t *testing.T) {
	const gib = sparkconf.GiB
	for _, objective := range []job.Objective{job.Time, job.Cost, job.Balanced} {
		p := builtin(objective, 14)
		p.Goal.Caps, p.Cluster = sparkconf.Caps{Cores: 10, Bytes: 100 * gib}, sparkconf.Caps{ContainerBytes: 20 * gib, ContainerCores: 2}
		p.Workload.ShortOfMemory = true
		p.Space = space.Builtin(p.Conf, p.Workload, objective != job.Time, p.Goal.Caps, nil)
		p = play(p, flat, 0.02, 1)
		for _, run := range trials(p) {
			if l := p.layout(run.Settings); l.Cores > 10 || l.Bytes > 100*gib || l.BytesEach > 20*gib || l.CoresEach > 2 {
				t.Errorf("for %s it tried %+v", objective, l)
			}
		}
		if len(trials(p)) == 0 {
			t.Errorf("for %s it tried nothing", objective)
		}
	}
}

func TestACapBindsDynamicAllocationThatHadNone(t *testing.T) {
	p := builtin(job.Time, 10)
	p.Conf.Values[sparkconf.DynamicAllocation], p.Goal.Caps.Cores = "true", 40
	file := space.Space{File: "f", Params: []space.Param{
		{Key: sparkconf.ExecutorInstances, Choices: []string{"4", "30"}, Start: "30"}, {Key: sparkconf.ExecutorCores, Choices: []string{"2", "8"}, Start: "8"},
	}}
	for _, p.Space = range []space.Space{space.Builtin(p.Conf, p.Workload, false, p.Goal.Caps, nil), file.Capped(p.Conf, p.Workload, p.Goal.Caps)} {
		tried := trials(play(p, flat, 0.02, 1))
		for _, run := range tried {
			conf := p.Conf.With(run.Settings)
			if max(conf.Number(sparkconf.MaxExecutors, math.Inf(1)), conf.Number(sparkconf.ExecutorInstances, 0))*p.layout(run.Settings).CoresEach > 40 {
				t.Errorf("%v may take more", run.Settings)
			}
		}
		if len(tried) == 0 {
			t.Errorf("it tried nothing in %v", p.Space.Keys())
		}
	}
}

func TestAGainThatNothingForetoldIsStillFound(t *testing.T) {
	for _, gain := range []float64{1.5, 3, 10} {
		for seed := range uint64(5) {
			p := only(job.Time, 10)
			choose(&p, sparkconf.ShufflePartitions, "50", "100", "200", "400")
			p.Space.Params[0].Start = "100"
			if conf, _ := recommended(play(p, func(conf sparkconf.Conf) float64 {
				return map[bool]float64{true: 100 / gain, false: 100}[conf.Get(sparkconf.ShufflePartitions) == "100"]
			}, 0.02, seed, logged)); conf.Get(sparkconf.ShufflePartitions) != "100" {
				t.Errorf("a gain of %v was missed", gain)
			}
		}
	}
}

func TestASearchOfAnotherPlanRulesNothingOut(t *testing.T) {
	p := only(job.Time, 10)
	choose(&p, sparkconf.LocalityWait, "0ms")
	p.History = play(p, flat, 0.01, 1, logged).Runs
	faster := func(conf sparkconf.Conf) float64 { return 50 + conf.Number(sparkconf.LocalityWait, 0)/60 }
	if _, changed := recommended(play(p, faster, 0.01, 1, logged, func(run *job.Run) { run.Profile.Plan = "new" })); !changed {
		t.Error("the new plan's gain was missed")
	}
}

func TestAJobThatHasRunOutOfHeapMayStillTryWhatGivesItMore(t *testing.T) {
	p := only(job.Time, 10)
	choose(&p, sparkconf.ExecutorMemory, "8g", "32g")
	choose(&p, sparkconf.BroadcastThreshold, "60m")
	p.History = []job.Run{{Role: job.Imported, Outcome: job.Failed, Profile: &job.Profile{Fault: job.HeapFault}}}
	if tried := trials(play(p, flat, 0.01, 1)); len(tried) != 1 || tried[0].Settings[sparkconf.ExecutorMemory] != "32g" {
		t.Errorf("it tried %+v", tried)
	}
}

func TestCheaperIsAtMostATenthSlowerUnlessAllowed(t *testing.T) {
	for seed := range uint64(5) {
		conf, changed := recommended(play(builtin(job.Cost, 12), amdahl, 0.01, seed))
		if !changed || amdahl(conf) > 111 {
			t.Errorf("it takes %.0f s; changed: %v", amdahl(conf), changed)
		}
	}
}

// The log foretells no slowdown on one executor, where there is one. Two would save nearly as much.
func TestASavingIsSeldomLostToTheLimitOnTime(t *testing.T) {
	const searches = 100
	for _, c := range []struct{ onOne, noise, mostLost float64 }{{115, 0.02, 20}, {100, 0.05, 10}, {108, 0.05, 45}} {
		seconds := func(conf sparkconf.Conf) float64 {
			return map[float64]float64{1: c.onOne, 2: 92, 4: 95, 8: 100}[conf.Number(sparkconf.ExecutorInstances, 0)]
		}
		lost := 0.0
		for seed := range uint64(searches) {
			p := only(job.Cost, 8)
			choose(&p, sparkconf.ExecutorInstances, "1", "2", "4", "8")
			choose(&p, sparkconf.ExecutorMemory, "8g", "12g", "16g")
			if _, changed := recommended(play(p, seconds, c.noise, seed, logged, func(run *job.Run) {
				stage := &run.Profile.Model.Stages[0]
				stage.Tasks, stage.WorkMs = 2, 2*stage.LongestMs
			})); !changed {
				lost++
			}
		}
		if t.Logf("%v s on one executor, noise %v: %v of %d", c.onOne, c.noise, lost, searches); lost > c.mostLost {
			t.Error("too many searches recommended nothing")
		}
	}
}

func TestPricesDecideWhatIsCheaper(t *testing.T) {
	// Half the memory takes a fifth longer.
	seconds := func(conf sparkconf.Conf) float64 {
		return 140 - 2.5*conf.Number(sparkconf.ExecutorMemory, 0)/sparkconf.GiB
	}
	for prices, want := range map[sparkconf.Prices]bool{{Core: 0.04, GiB: 0.02}: true, {Core: 0.04}: false} {
		p := only(job.Cost, 10)
		choose(&p, sparkconf.ExecutorMemory, "8g")
		p.Goal.Prices, p.Goal.Deadline = prices, 1e12
		if _, changed := recommended(play(p, seconds, 0.01, 1)); changed != want {
			t.Errorf("at %+v, less memory is recommended: %v", prices, changed)
		}
	}
}

func TestCostIsWhatWasHeldAndNotWhatWasAskedFor(t *testing.T) {
	p := only(job.Cost, 10)
	p.Conf.Values[sparkconf.DynamicAllocation] = "true"
	choose(&p, sparkconf.LocalityWait, "0ms")
	// The key changes no size and no time, but lets idle executors go.
	verdict := play(p, flat, 0.01, 1, logged, func(run *job.Run) {
		run.Profile.CoreSeconds = run.Seconds * map[bool]float64{true: 8, false: 16}[run.Tuned()]
	}).Verdict()
	if verdict.Objection != "" || math.Abs(verdict.Evidence.Gain.Estimate-2) > 0.1 {
		t.Errorf("%+v", verdict)
	}
}

func TestASmallInputIsNotMistakenForAGoodSetting(t *testing.T) {
	wrong := func() (count int) {
		for seed := range uint64(200) {
			p, size := only(job.Time, 8), 1.0
			choose(&p, sparkconf.LocalityWait, "0ms", "1000ms")
			// The input varies, and by chance is small whenever other settings are tried.
			p = play(p, flat, 0.02, seed, logged, func(run *job.Run) {
				if size = 0.6; !run.Tuned() {
					size = 1 + 0.001*float64(len(run.Role))
				}
				run.Seconds *= size
				run.Profile.InputBytes, run.Profile.InputRows, run.Profile.Model.TasksMs = int64(size*1e9), int64(size*1e7), 1000*run.Seconds
			})
			if _, changed := recommended(p); changed {
				count++
			}
		}
		return count
	}
	with := wrong()
	leaveOut(t, inputPart)
	blind := wrong()
	if t.Logf("%d of 200 searches were misled, and %d when input size was ignored", with, blind); with > 10 || blind < 100 {
		t.Fail()
	}
}

// left is the mean time that short searches leave to gain, of a job that takes 100 s at best.
func left(p Problem, seconds simulated) (mean float64) {
	const seeds = 10
	for seed := range uint64(seeds) {
		conf, _ := recommended(play(p, seconds, 0.02, seed, logged))
		mean += (seconds(conf) - 100) / seeds
	}
	return mean
}

func TestImportedRunsPointToSettingsThatOnceServedBetter(t *testing.T) {
	p := knobs(6, 5)
	for night := range 300 {
		run := job.Run{ID: fmt.Sprint(night), Role: job.Imported, Outcome: job.Succeeded, Baseline: p.Conf.Values.Merge(nil)}
		if night < 5 {
			run.Baseline = run.Baseline.Merge(sparkconf.Settings{knob(0): "7", knob(2): "5"})
		}
		// The data has doubled since, so those nights would have been quicker with any settings.
		size := 0.5 + float64(night)/600
		run.Seconds = bowl(p.Conf.With(run.Baseline)) * size
		logged(&run)
		run.Profile.InputBytes, run.Profile.InputRows = int64(size*1e9), int64(size*1e7)
		p.History = append(p.History, run)
	}
	with := left(p, bowl)
	leaveOut(t, historyPart)
	blind := left(p, bowl)
	if t.Logf("%.0f s were left to gain, and %.0f s without the history", with, blind); with > blind/3 {
		t.Fail()
	}
}

func TestOnlyASimilarJobsLessonIsTried(t *testing.T) {
	p := knobs(6, 5)
	p.Workload = space.Workload{Shuffles: true, SQLShuffles: true, Scans: true}
	lesson := job.Lesson{Workload: p.Workload, Settings: sparkconf.Settings{knob(0): "7", knob(2): "5"}, Gain: 1.5}
	p.Lessons = []job.Lesson{lesson}
	with := left(p, bowl)
	p.Lessons[0].Workload = space.Workload{Shuffles: true, Caches: true}
	unlike := left(p, bowl)
	if t.Logf("%.0f s were left to gain, and %.0f s with an unlike job's lesson", with, unlike); with > unlike/3 {
		t.Fail()
	}

	// A lesson that does not hold here costs one trial.
	p.Goal.Runs, lesson.Settings = 12, sparkconf.Settings{knob(0): "0"}
	p.Lessons = []job.Lesson{lesson}
	if followed := filter(play(p, bowl, 0.02, 1, logged).Runs, func(run job.Run) bool { return run.Settings[knob(0)] == "0" }); len(followed) != 1 {
		t.Errorf("a wrong lesson was followed %d times", len(followed))
	}
}

func TestALessonIsWhatTheFirstTrialLacked(t *testing.T) {
	p := play(knobs(3, 20), bowl, 0.01, 1, logged)
	verdict := p.Verdict()
	if verdict.Lesson == nil || math.Abs(verdict.Lesson.Gain*bowl(p.Conf.With(verdict.Candidate))/bowl(p.Conf.With(p.Runs[1].Settings))-1) > 0.05 ||
		!ranWith(p.Runs[1].Settings.Merge(verdict.Lesson.Settings))(job.Run{Settings: verdict.Candidate}) {
		t.Errorf("from %v to %v the lesson is %+v", p.Runs[1].Settings, verdict.Candidate, verdict.Lesson)
	}
}

func TestAConfirmationGivesUpRunsOnlyToATrialThatPromisesMuch(t *testing.T) {
	partitions := func(run *job.Run, p Problem) float64 {
		return p.Conf.With(run.Settings).Number(sparkconf.ShufflePartitions, 0)
	}
	roles := func(runs int, hidden float64) (roles string) {
		p := only(job.Time, runs)
		p.Conf.Values[sparkconf.Adaptive], p.Conf.Values[sparkconf.ShufflePartitions] = "false", "8"
		choose(&p, sparkconf.ShufflePartitions, "8", "16")
		choose(&p, sparkconf.LocalityWait, "0ms", "3000ms")
		seconds := func(conf sparkconf.Conf) float64 {
			return 800 / conf.Number(sparkconf.ShufflePartitions, 0) * (1 - hidden*(1-conf.Number(sparkconf.LocalityWait, 0)/3000))
		}
		played := play(p, seconds, 0.01, 1, logged, func(run *job.Run) {
			stage := &run.Profile.Model.Stages[0]
			stage.Source, stage.Tasks, stage.Spare = whatif.SQL, partitions(run, p), 1
			// The second fault shows only once the first is mended.
			if stage.WorkMs = stage.Tasks * stage.LongestMs; stage.Tasks == 16 && hidden > 0 {
				run.Profile.Findings = []job.Finding{{Rule: "waits", SavesSeconds: hidden * run.Seconds, Settings: sparkconf.Settings{sparkconf.LocalityWait: "0ms"}}}
			}
		})
		for _, run := range played.Runs {
			roles += string(run.Role[0])
		}
		if objection := played.Verdict().Objection; objection != "" {
			t.Errorf("%s: %s", roles, objection)
		}
		return roles
	}
	if great, small := roles(5, 0.7), roles(5, 0.1); great != "bttcc" || small != "btccc" {
		t.Errorf("the runs were %s with much more to gain, and %s with little", great, small)
	}
}

func TestARoundIsOneTrial(t *testing.T) {
	for _, rounds := range []int{1, 2, 3, 8, 20} {
		p := knobs(5, RunsFor(rounds))
		p.Goal.Trials = rounds
		if p = play(p, bowl, 0.02, 1); len(trials(p)) != rounds && rounds < 20 || len(trials(p)) > rounds {
			t.Errorf("%d rounds made %d trials in %d runs", rounds, len(trials(p)), len(p.Runs))
		}
	}
}

func TestHistoryInformsAKeyThatIsAddedToTheSpaceLater(t *testing.T) {
	p := knobs(1, 5)
	for i, value := range []string{"1", "8", "1", "8", "3"} {
		run := job.Run{ID: fmt.Sprint(i), Role: job.Imported, Outcome: job.Succeeded, Seconds: map[string]float64{"1": 200, "3": 210, "8": 100}[value]}
		run.Profile = &job.Profile{Others: sparkconf.Settings{knob(0): value}}
		p.History = append(p.History, run)
	}
	p = play(p, flat, 0.02, 1, func(run *job.Run) { run.Baseline = sparkconf.Settings{knob(0): "1"} })
	if first := trials(p)[0].Settings[knob(0)]; first != "8" {
		t.Errorf("the first trial had %s", first)
	}
}
