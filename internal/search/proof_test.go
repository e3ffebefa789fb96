package search

import (
	"math"
	"testing"
	"time"

	"github.com/sparktune/sparktune/internal/job"
	"github.com/sparktune/sparktune/internal/sparkconf"
)

// advised plays a search of a job that gains so much from its log's advice, which the logs repeat until it is followed.
func advised(runs int, gain, noise float64, seed uint64) Problem {
	p := only(job.Time, runs)
	choose(&p, sparkconf.LocalityWait, "0ms", "3000ms", "9000ms")
	choose(&p, sparkconf.CompressionCodec, "lz4", "snappy", "zstd")
	follows := func(conf sparkconf.Conf) bool { return conf.Get(sparkconf.LocalityWait) == "0ms" }
	seconds := func(conf sparkconf.Conf) float64 {
		return map[bool]float64{true: 100 / gain, false: 100}[follows(conf)]
	}
	return play(p, seconds, noise, seed, logged, func(run *job.Run) {
		if !follows(p.Conf.With(run.Settings)) {
			run.Profile.Findings = []job.Finding{{Rule: "a", SavesSeconds: 15, Settings: sparkconf.Settings{sparkconf.LocalityWait: "0ms"}}}
		}
	})
}

func TestAModestGainIsMostlyProven(t *testing.T) {
	t.Parallel()
	const searches = 200
	for _, c := range []struct {
		runs                     int
		gain, noise, least, most float64
	}{
		{job.DefaultRuns, 1.15, 0.05, 0.85, 1}, {job.DefaultRuns, 1.15, 0.1, 0.35, 1}, {20, 1.15, 0.1, 0.45, 1}, {job.DefaultRuns, 1, 0.1, 0, 0.05},
	} {
		proven := 0.0
		for seed := range uint64(searches) {
			if _, changed := recommended(advised(c.runs, c.gain, c.noise, seed)); changed {
				proven++
			}
		}
		if t.Logf("%d runs, gain %v, noise %v: %v of %d", c.runs, c.gain, c.noise, proven, searches); proven < c.least*searches || proven > c.most*searches {
			t.Errorf("that is not within %v and %v", c.least, c.most)
		}
	}
}

func TestOnlyAModestGainTakesTheRunsThatAreLeftOver(t *testing.T) {
	for gain, want := range map[float64]int{1.2: 12, 2: 6} {
		p := advised(30, gain, 0.01, 1)
		if got := len(filter(p.Runs, func(run job.Run) bool { return run.Role == job.Confirmation })); got != want || p.Verdict().Objection != "" {
			t.Errorf("a gain of %v had %d confirmations: %+v", gain, got, p.Verdict())
		}
	}
}

func TestAnEarlierSearchsPlainGainTakesNoMoreToConfirm(t *testing.T) {
	faster := func(conf sparkconf.Conf) float64 {
		return map[bool]float64{true: 30, false: 100}[conf.Get(knob(0)) == "5"]
	}
	p := knobs(1, 30)
	p.Space.Params[0].Choices = []string{"5"}
	p.History = play(p, faster, 0.01, 1).Runs
	if again := play(p, faster, 0.01, 2); len(again.Runs) != 1+6 || again.Verdict().Objection != "" {
		t.Errorf("it took %d runs: %+v", len(again.Runs), again.Verdict())
	}
}

func TestQuickConfirmationsEarnNoMoreOfThemFromABudget(t *testing.T) {
	begun := advised(30, 1.2, 0.01, 1)
	begun.Runs, begun.Goal.Trials, begun.Goal.Budget = begun.Runs[:2], 1, 1050*time.Second
	for _, seconds := range []float64{50, 83} {
		p := play(begun, func(conf sparkconf.Conf) float64 {
			return map[bool]float64{true: seconds, false: 100}[conf.Get(sparkconf.LocalityWait) == "0ms"]
		}, 0, 1, logged)
		if confirmations := len(p.Runs) - 2; confirmations != 8 {
			t.Errorf("runs of %v s had %d confirmations", seconds, confirmations)
		}
	}
}

func TestAdviceThatIsMendedHalfWayPromisesNoMore(t *testing.T) {
	p := only(job.Time, 10)
	choose(&p, sparkconf.LocalityWait, "0ms", "1000ms", "3000ms")
	wait := func(value string) sparkconf.Settings { return sparkconf.Settings{sparkconf.LocalityWait: value} }
	p.Runs = []job.Run{{Role: job.Baseline, Outcome: job.Succeeded, Seconds: 100}, {Role: job.Trial, Outcome: job.Succeeded, Seconds: 86, Settings: wait("1000ms")}}
	logged(&p.Runs[0])
	logged(&p.Runs[1])
	p.Runs[0].Profile.Findings = []job.Finding{{Rule: "a", SavesSeconds: 30, Settings: wait("0ms")}}
	m := p.fit()
	foretold := func(value string) float64 {
		e := m.estimate(m.grid.snap(wait(value)), p.Conf.With(wait(value)))
		return m.foretold(&e)
	}
	if half, whole := foretold("1000ms"), foretold("0ms"); half > -0.1 || whole != half {
		t.Errorf("half of the advice is to bring %v, and all of it %v", half, whole)
	}
}

func TestNoTrialAsksForCoresThatNoExecutorWouldTake(t *testing.T) {
	for seed := range uint64(5) {
		p := only(job.Cost, 14)
		p.Conf.Values = sparkconf.Settings{sparkconf.Master: "spark://h:7077", sparkconf.TotalCores: "32", sparkconf.ExecutorCores: "16"}
		choose(&p, sparkconf.TotalCores, "8", "12", "16", "24", "32")
		choose(&p, sparkconf.ExecutorCores, "8", "16")
		p = play(p, flat, 0.02, seed)
		for _, run := range trials(p) {
			if conf := p.Conf.With(run.Settings); math.Mod(conf.Number(sparkconf.TotalCores, 0), conf.Number(sparkconf.ExecutorCores, 0)) != 0 {
				t.Errorf("it tried %v", run.Settings)
			}
		}
		if p.Verdict().Objection != "" {
			t.Errorf("%+v", p.Verdict())
		}
	}
}
