package tuning

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/sparktune/sparktune/internal/job"
	"github.com/sparktune/sparktune/internal/search"
	"github.com/sparktune/sparktune/internal/sparkconf"
)

// TestThinking times the choice of a trial, side by side with Optuna's GP, on each history that the GP's own search goes through.
func TestThinking(t *testing.T) {
	l := newLab(t)
	defer l.alone()()
	c, gp := developmentJobs[0], peer{"gp", 3}
	tr := trace{Objective: job.Time, Baseline: l.baseline(c)}
	problem := search.Problem{
		Conf: sparkconf.Conf{Values: c.own, Version: 40100}, Space: c.space(t), Goal: job.Goal{Objective: job.Time, Runs: job.MaxRuns},
	}
	var ours, theirs time.Duration
	const loaded = 5 // its first choices load torch
	l.optimiser(gp).search(t, gp, 1, c.sizes(t), c.ownRanks(t), func(ranks []int, think time.Duration) float64 {
		if began := time.Now(); len(problem.Runs) >= loaded {
			if _, more := problem.Next(rand.New(rand.NewPCG(1, 1))); !more {
				t.Fatal("sparktune chose nothing")
			}
			ours, theirs = ours+time.Since(began), theirs+think
		}
		r := l.run(c, c.at(t, ranks), 0)
		recorded := job.Run{ID: job.NewID(), SearchID: "s", Role: job.Trial, Settings: c.at(t, ranks), Outcome: r.Outcome, Seconds: r.Seconds}
		if r.Outcome == job.Succeeded {
			recorded.Profile = l.profile(r.log)
		}
		problem.Runs = append(problem.Runs, recorded)
		problem.Workload = problem.Runs[0].Profile.Workload
		return tr.value(r)
	})
	each := func(total time.Duration) float64 { return total.Seconds() * 1000 / (allRuns - loaded) }
	l.publish("thinking.md", fmt.Sprintf("Choosing a trial takes %.1f ms, against %.0f ms for Optuna's GP: %.0fx.\n", each(ours), each(theirs), each(theirs)/each(ours)))
}
