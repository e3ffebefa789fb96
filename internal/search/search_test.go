package search

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/sparktune/sparktune/internal/job"
	"github.com/sparktune/sparktune/internal/space"
	"github.com/sparktune/sparktune/internal/sparkconf"
)

// simulated stands in for a job: it gives the time that a configuration takes, noise aside.
type simulated func(sparkconf.Conf) float64

// play runs a search to its end. A time of zero is a failure.
func play(p Problem, seconds simulated, noise float64, seed uint64, decorate ...func(*job.Run)) Problem {
	random := rand.New(rand.NewPCG(seed, 0))
	for step, more := p.Next(random); more; step, more = p.Next(random) {
		run := job.Run{ID: fmt.Sprintf("%04d", len(p.Runs)), SearchID: fmt.Sprint(len(p.History)), Role: step.Role, Settings: step.Settings, Outcome: job.Succeeded}
		run.Seconds = seconds(p.Conf.With(step.Settings)) * math.Exp(noise*random.NormFloat64())
		if run.Seconds == 0 {
			run.Outcome, run.Seconds = job.Failed, 1
		} else if limit := step.StopAfter.Seconds(); limit > 0 && run.Seconds > limit {
			run.Outcome, run.Seconds = job.Stopped, limit
		}
		for _, change := range decorate {
			change(&run)
		}
		p.Runs = append(p.Runs, run)
	}
	return p
}

func builtin(objective job.Objective, runs int) Problem {
	conf := sparkconf.Conf{Version: 40100, Values: sparkconf.Settings{
		sparkconf.Master: "yarn", sparkconf.ExecutorInstances: "8", sparkconf.ExecutorCores: "2", sparkconf.ExecutorMemory: "16g",
	}}
	work := space.Workload{SQLShuffles: true, Scans: true, Granted: sparkconf.Granted{Executors: 8, Cores: 16}}
	return Problem{Conf: conf, Workload: work, Space: space.Builtin(conf, work, objective != job.Time, sparkconf.Caps{}, nil), Goal: job.Goal{Objective: objective, Runs: runs}}
}

// knobs is a space file of keys that mean nothing to sparktune, each from 0 to 9 and set to 1.
func knobs(keys, runs int) Problem {
	p := Problem{Conf: sparkconf.Conf{Values: sparkconf.Settings{}}, Space: space.Space{File: "f"}, Goal: job.Goal{Objective: job.Time, Runs: runs}}
	for i := range keys {
		param := space.Param{Key: knob(i)}
		for choice := range 10 {
			param.Choices = append(param.Choices, strconv.Itoa(choice))
		}
		p.Space.Params, p.Conf.Values[param.Key] = append(p.Space.Params, param), "1"
	}
	return p
}

func knob(i int) string { return fmt.Sprint("spark.knob", i) }

// bowl takes 100 s with the first three knobs at 7, 4 and 6, and 200 s with all at 1.
func bowl(conf sparkconf.Conf) float64 {
	distance := 0.0
	for i, best := range []float64{7, 4, 6} {
		distance += math.Pow(conf.Number(knob(i), 0)-best, 2)
	}
	return 100 + 100*distance/70
}

func flat(sparkconf.Conf) float64 { return 100 }

func recommended(p Problem) (sparkconf.Conf, bool) {
	if verdict := p.Verdict(); verdict.Objection == "" {
		return p.Conf.With(verdict.Candidate), true
	}
	return p.Conf, false
}

func TestItBeatsRandomSearchOfTheSameLength(t *testing.T) {
	const seeds, runs = 12, 20
	ours, chance := 0.0, 0.0
	for seed := range uint64(seeds) {
		p := play(knobs(5, runs), bowl, 0.02, seed)
		conf, _ := recommended(p)
		ours += (bowl(conf) - 100) / seeds

		// Random search gets as many trials, and is spared the noise.
		random, best := rand.New(rand.NewPCG(seed, 1)), 200.0
		for range filter(p.Runs, func(run job.Run) bool { return run.Role == job.Trial }) {
			draw := sparkconf.Settings{}
			for i := range 3 {
				draw[knob(i)] = strconv.Itoa(random.IntN(10))
			}
			best = min(best, bowl(p.Conf.With(draw)))
		}
		chance += (best - 100) / seeds
	}
	if t.Logf("seconds left to gain: %.1f, against %.1f by random search", ours, chance); ours > chance*0.6 {
		t.Error("that is no clear lead")
	}
}

func TestNoiseIsRarelyRecommended(t *testing.T) {
	const searches = 2000
	for _, noise := range []float64{0.02, 0.05, 0.2} {
		t.Run(fmt.Sprint(noise), func(t *testing.T) {
			t.Parallel()
			wrong := 0
			for seed := range uint64(searches) {
				if _, changed := recommended(play(knobs(2, job.DefaultRuns), flat, noise, seed)); changed {
					wrong++
				}
			}
			if t.Logf("%d of %d", wrong, searches); wrong > searches*5/100 {
				t.Error("more than 5% of searches recommended a change")
			}
		})
	}
}

func TestTheIntervalCoversTheTrueGain(t *testing.T) {
	const searches, gain = 1000, 2.5
	faster := func(conf sparkconf.Conf) float64 {
		return map[bool]float64{true: 100 / gain, false: 100}[conf.Get(knob(0)) == "5"]
	}
	for _, noise := range []float64{0.02, 0.05, 0.2} {
		covered, measured := 0, 0
		for seed := range uint64(searches) {
			p := knobs(1, job.DefaultRuns)
			p.Space.Params[0].Choices = []string{"5"}
			if evidence := play(p, faster, noise, seed).Verdict().Evidence; evidence != nil {
				if measured++; evidence.Speedup.Low <= gain && gain <= evidence.Speedup.High {
					covered++
				}
			}
		}
		if t.Logf("noise %v: %d of %d", noise, covered, measured); covered < measured*86/100 || covered > measured*94/100 || measured < searches*9/10 {
			t.Error("that is not about 90%")
		}
	}
}

func TestTheLogsAdviceIsTheFirstTrial(t *testing.T) {
	findings := []job.Finding{
		{Rule: "a", SavesSeconds: 9, Settings: sparkconf.Settings{sparkconf.ShufflePartitions: "16"}},
		{Rule: "only cheaper", Settings: sparkconf.Settings{sparkconf.SplitSize: "32m"}},
	}
	p := play(builtin(job.Time, 10), flat, 0, 1, func(run *job.Run) { run.Profile = &job.Profile{Findings: findings} })
	if first := p.Runs[1]; !ranWith(findings[0].Settings)(first) {
		t.Errorf("the first trial had %v", first.Settings)
	}
}

func TestEveryLaunchIsCountedAndAWriterEndsWell(t *testing.T) {
	for runs := 1; runs <= 16; runs++ {
		for seed := range uint64(4) {
			random := rand.New(rand.NewPCG(seed, 2))
			p := knobs(3, runs)
			p.Writes = true
			p = play(p, func(conf sparkconf.Conf) float64 {
				if bowl(conf) != 200 && random.IntN(3) == 0 {
					return 0
				}
				return bowl(conf)
			}, 0.02, seed)
			if len(p.Runs) > runs || p.Runs[len(p.Runs)-1].Outcome != job.Succeeded {
				t.Fatalf("with %d allowed: %+v", runs, p.Runs)
			}
			if verdict := p.Verdict(); verdict.Objection == "" && slices.ContainsFunc(filter(p.Runs, p.wentWrong), ranWith(verdict.Candidate)) {
				t.Fatalf("%v failed, and is recommended", verdict.Candidate)
			}
		}
	}
}

var rate = sparkconf.Prices{}.Rate

// amdahl gains from more slots, but by less than they cost.
func amdahl(conf sparkconf.Conf) float64 { return 60 + 640/conf.Layout(sparkconf.Granted{}).Slots }

func TestFasterButDearerNeedsTheUsersWord(t *testing.T) {
	for seed := range uint64(5) {
		if conf, _ := recommended(play(builtin(job.Time, 16), amdahl, 0.01, seed)); amdahl(conf)*rate(conf.Layout(sparkconf.Granted{})) > 100*rate(builtin(job.Time, 0).layout(nil))*1.02 {
			t.Errorf("it recommended %+v", conf.Layout(sparkconf.Granted{}))
		}
	}
	p := builtin(job.Time, 10)
	p.Space = space.Space{File: "f", Params: []space.Param{{Key: sparkconf.ExecutorInstances, Choices: []string{"8", "32"}}}}
	if conf, _ := recommended(play(p, amdahl, 0.01, 1)); conf.Get(sparkconf.ExecutorInstances) != "32" {
		t.Error("a space file's larger choice was not recommended")
	}
}

func TestCostFallsWithinTheDeadline(t *testing.T) {
	p := builtin(job.Cost, 14)
	p.Goal.Deadline = 150 * time.Second
	verdict := play(p, amdahl, 0.01, 1).Verdict()
	if verdict.Objection != "" || verdict.Evidence.Gain.Estimate < 1.5 || amdahl(p.Conf.With(verdict.Candidate)) > 150 {
		t.Errorf("%+v, with %+v", verdict, verdict.Evidence)
	}
}

func TestAnEarlierSearchInformsTheNext(t *testing.T) {
	with, without := 0.0, 0.0
	for seed := range uint64(6) {
		// The user has since changed a knob, and the data has grown.
		p, grown := knobs(3, 7), func(conf sparkconf.Conf) float64 { return 3 * bowl(conf) }
		earlier := play(knobs(3, 20), bowl, 0.02, seed, func(run *job.Run) { run.Baseline = knobs(3, 0).Conf.Values })
		p.Conf.Values[knob(1)] = "2"
		conf, _ := recommended(play(p, grown, 0.02, seed))
		without += bowl(conf) - 100
		p.History = earlier.Runs
		conf, _ = recommended(play(p, grown, 0.02, seed))
		with += bowl(conf) - 100
	}
	if with > without/2 {
		t.Errorf("seconds left to gain: %.0f with the history, and %.0f without", with, without)
	}
}

func BenchmarkNextWith30RunsAnd28Keys(b *testing.B) {
	p := knobs(0, 36)
	p.Conf.Values[sparkconf.Master] = "yarn"
	for _, key := range sparkconf.Keys() {
		if number, err := key.Number(key.Default); err == nil && key.Kind != sparkconf.Choice && key.Role >= sparkconf.Tunable && len(p.Space.Params) < 28 {
			param := space.Param{Key: key.Name, Choices: []string{"false", "true"}}
			if key.Kind != sparkconf.Bool {
				param.Choices = nil
				for step := range 10 {
					param.Choices = append(param.Choices, key.Format(max(number, 1)*float64(step+1)))
				}
			}
			p.Space.Params = append(p.Space.Params, param)
		}
	}
	p.Workload.SQLShuffles = true
	p = play(p, func(conf sparkconf.Conf) float64 { return 100 + 1e4/conf.Number(sparkconf.ShufflePartitions, 1) }, 0.05, 1)
	p.Runs, p.Goal.Runs = p.Runs[:30], 50
	random := rand.New(rand.NewPCG(1, 1))
	for b.Loop() {
		if step, _ := p.Next(random); step.Role != job.Trial || len(step.Settings) != 28 {
			b.Fatalf("the next step is %+v", step)
		}
	}
}
