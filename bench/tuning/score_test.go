package tuning

import (
	"flag"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/sparktune/sparktune/internal/job"
	"github.com/sparktune/sparktune/internal/sparkconf"
)

var repeats = flag.Int("repeats", 5, "how often each pick is run again to score it")

// sitting is one contest's picks, each run again once in every round.
type sitting struct {
	contest
	// picks starts with the user's own settings.
	picks  []sparkconf.Settings
	rounds [][]run
	// chosen gives each entry's pick for each seed, as an index of picks, and traces its searches.
	chosen map[entry][]int
	traces map[entry][]trace
}

// gather collects what every tuner would recommend.
func (l *lab) gather(c contest, peers []peer, ours []entry) *sitting {
	const lacking = "%s lacks a search by %s; run the whole benchmark first"
	s := &sitting{contest: c, picks: []sparkconf.Settings{nil}, chosen: map[entry][]int{}, traces: map[entry][]trace{}}
	add := func(e entry, tr trace, pick sparkconf.Settings) {
		at := slices.IndexFunc(s.picks, func(other sparkconf.Settings) bool { return maps.Equal(other, pick) })
		if at < 0 {
			at, s.picks = len(s.picks), append(s.picks, pick)
		}
		s.chosen[e], s.traces[e] = append(s.chosen[e], at), append(s.traces[e], tr)
	}
	for seed := 1; seed <= *seeds; seed++ {
		for _, p := range peers {
			tr, kept := c.peerTrace(l.t, p, seed)
			if !kept {
				l.t.Fatalf(lacking, c, p)
			}
			for _, after := range checkpoints {
				add(entry{p.String(), after}, tr, c.at(l.t, tr.best(after).Ranks))
			}
		}
		for _, e := range ours {
			tr, held := l.ourTrace(c, e, seed)
			if !held {
				l.t.Fatalf(lacking, c, e.tuner)
			}
			add(e, tr, tr.Pick)
		}
	}
	return s
}

func (l *lab) score(s *sitting) {
	l.play(s, "scores", *repeats, func(j benchJob, pick sparkconf.Settings) run { return l.run(j, pick, 0) })
}

// play gives a sitting its rounds, starting with those that a folder of the lab holds of the same picks.
// Each has a fresh order, so that a change in the machine's speed falls on all picks alike.
func (l *lab) play(s *sitting, folder string, rounds int, launch func(benchJob, sparkconf.Settings) run) {
	type round struct {
		Picks string `json:"picks"`
		Runs  []run  `json:"runs"`
	}
	file, digest := l.path(folder, s.name+".jsonl"), job.Digest([]any{s.setup(l.t), s.picks})
	for _, r := range readLines[round](l.t, file) {
		if r.Picks == digest && len(s.rounds) < rounds {
			s.rounds = append(s.rounds, r.Runs)
		}
	}
	if len(s.rounds) < rounds {
		defer l.alone()()
	}
	for len(s.rounds) < rounds {
		runs := make([]run, len(s.picks))
		for _, at := range rand.New(rand.NewPCG(uint64(len(s.rounds)), 0)).Perm(len(runs)) {
			runs[at] = launch(s.benchJob, s.picks[at])
		}
		if runs[0].Outcome != job.Succeeded {
			l.t.Fatalf("%s fails with its own settings, so nothing can be scored against them", s.name)
		}
		s.rounds = append(s.rounds, runs)
		appendLine(l.t, file, round{digest, runs})
	}
}

// logs gives, for each round, the mean logarithm of some picks' measure over the baseline's.
// A pick that fails counts as one that ran to the time cap.
func (s *sitting) logs(picks []int, objective job.Objective) series {
	logs := make(series, len(s.rounds))
	for i, runs := range s.rounds {
		for _, at := range picks {
			ratio := timeCap
			if runs[at].Outcome == job.Succeeded {
				ratio = runs[at].measure(objective) / runs[0].measure(objective)
			}
			logs[i] += math.Log(ratio) / float64(len(picks))
		}
	}
	return logs
}

// of scores an entry. A pick that overruns has not met the cost objective, and counts as the best that has.
func (s *sitting) of(e entry) series {
	picks := slices.Clone(s.chosen[e])
	for i, at := range picks {
		if s.objective == job.Cost && s.overruns(at) && s.logs([]int{at}, job.Cost).mean() < s.bestKnown().mean() {
			picks[i] = s.bestPick()
		}
	}
	return s.logs(picks, s.objective)
}

func (s *sitting) overruns(pick int) bool {
	return s.logs([]int{pick}, job.Time).mean() > math.Log(allowedSlowdown)
}

// bestPick is the best of those that keep to the time that the cost objective allows.
func (s *sitting) bestPick() (best int) {
	for at := range s.picks {
		if s.logs([]int{at}, s.objective).mean() < s.logs([]int{best}, s.objective).mean() && !s.overruns(at) {
			best = at
		}
	}
	return best
}

func (s *sitting) bestKnown() series { return s.logs([]int{s.bestPick()}, s.objective) }

func (l *lab) scoreAll(jobs []benchJob, peers []peer) (sittings []*sitting) {
	for _, c := range contests(jobs) {
		s := l.gather(c, peers, entries(l.t))
		l.score(s)
		sittings = append(sittings, s)
	}
	return sittings
}

// TestScore writes report.md and convergence.svg in the lab.
func TestScore(t *testing.T) {
	l := newLab(t)
	peers := l.finalists()
	results := results{l.scoreAll(testJobs, peers), peers}
	l.publish("report.md", l.screenTable()+results.table(entries(t))+results.targets())
	l.publish("untouched.md", results.only(untouched).targets())
	l.publish("convergence.svg", results.plot(entries(t)))
	if *coldRepeats > 0 {
		l.publish("cold.md", l.coldTable(results))
	}
}

// TestScoreDevelopment writes development.md in the lab.
func TestScoreDevelopment(t *testing.T) {
	l := newDevelopmentLab(t)
	l.publish("development.md", results{sittings: l.scoreAll(developmentJobs, nil)}.table(entries(t)))
}
