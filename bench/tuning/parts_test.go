package tuning

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/sparktune/sparktune/internal/job"
	"github.com/sparktune/sparktune/internal/sparkconf"
)

// situation gives a part of the design something to do, which the first search of a well-behaved job does not.
type situation struct {
	contest
	part string
	runs int
}

var situations = []situation{
	{contest{benchJob: benchJob{"hot_item:varying", unbroadcast}, objective: job.Time, searched: "jobs.hot_item_varying"}, "input", 8},
	{contest{benchJob: benchJob{"pagerank:imported", defaults(twoCores)}, objective: job.Time, past: (*lab).importRuns}, "history", 5},
	{contest{benchJob: benchJob{"regional_sales", pasted}, objective: job.Time, past: (*lab).tuneSibling}, "similar", 5},
	{contest{benchJob: benchJob{"remote_documents", oversized}, objective: job.Cost}, "faults", 8},
}

// importRuns gives the job a past: the logs of runs with settings chosen at random.
func (l *lab) importRuns(c contest, seed int, home string) {
	const runs = 8
	random, limit := rand.New(rand.NewPCG(uint64(seed), 0)), l.baseline(c.benchJob).limit()
	for range runs {
		var ranks []int
		for _, size := range c.sizes(l.t) {
			ranks = append(ranks, random.IntN(size))
		}
		if r := l.run(c.benchJob, c.at(l.t, ranks).Merge(sparkconf.Settings{sparkconf.JobKey: jobName(seed)}), limit); r.Outcome == job.Succeeded {
			l.sparktune(ourTuner, []string{"SPARKTUNE_HOME=" + home}, new(any), "import", "--json", r.log)
		}
	}
}

// tuneSibling has a long search made of a job that does the same kinds of work.
func (l *lab) tuneSibling(c contest, seed int, home string) {
	const runs = 16
	l.tuneIn(home, contest{benchJob: developmentJobs[0], objective: c.objective}, entry{ourTuner, runs}, "sibling-"+jobName(seed))
}

// TestParts writes parts.md in the lab. Both forms of a search start from the same past.
func TestParts(t *testing.T) {
	l := newDevelopmentLab(t)
	rows := [][]string{{"Part", "Job", "Runs", "Pick", "Without the part", "Spark time", "Bad trials"}}
	for _, situation := range slices.DeleteFunc(slices.Clone(situations), func(s situation) bool { return s.leftOut() }) {
		with, without := entry{ourTuner, situation.runs}, entry{"no-" + situation.part, situation.runs}
		for seed := 1; seed <= *seeds; seed++ {
			l.tune(situation.contest, with, seed)
			l.tune(situation.contest, without, seed)
		}
		s := l.gather(situation.contest, nil, []entry{with, without})
		l.score(s)
		var times, bad []string
		for _, e := range []entry{with, without} {
			times, bad = append(times, fmt.Sprintf("%.1f", spent([]*sitting{s}, e))), append(bad, badTrialsCell([]*sitting{s}, e))
		}
		rows = append(rows, []string{
			situation.part, s.heading(), fmt.Sprint(situation.runs), s.of(with).String(), s.of(without).String(), strings.Join(times, "; "), strings.Join(bad, "; "),
		})
	}
	l.publish("parts.md", markdown(rows))
}
