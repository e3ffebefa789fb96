package tuning

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/sparktune/sparktune/internal/job"
)

type results struct {
	sittings []*sitting
	peers    []peer
}

func (l *lab) publish(name, text string) {
	check(l.t, os.WriteFile(l.path(name), []byte(text), 0o644))
	if strings.HasSuffix(name, ".md") {
		fmt.Println(text)
	}
}

func markdown(rows [][]string) (table string) {
	for i, row := range rows {
		if table += "| " + strings.Join(row, " | ") + " |\n"; i == 0 {
			table += strings.Repeat("|---", len(row)) + "|\n"
		}
	}
	return table + "\n"
}

func percent(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) }

func (l *lab) screenTable() string {
	scores := screen(func(c contest, p peer) trace { return l.tracePeer(c, p, 1) })
	names, ratios := []string{"Peer"}, []string{"Best time so far, over the baseline's"}
	for _, p := range screened {
		names, ratios = append(names, p.String()), append(ratios, fmt.Sprintf("%.2f", math.Exp(scores[p])))
	}
	return markdown([][]string{names, ratios})
}

func (r results) where(keep func(*sitting) bool) []*sitting {
	return slices.DeleteFunc(slices.Clone(r.sittings), func(s *sitting) bool { return !keep(s) })
}

func (r results) under(objective job.Objective) []*sitting {
	return r.where(func(s *sitting) bool { return s.objective == objective })
}

func (r results) only(jobs []string) results {
	return results{r.where(func(s *sitting) bool { return slices.Contains(jobs, s.name) }), r.peers}
}

func scored(e entry) func(*sitting) series { return func(s *sitting) series { return s.of(e) } }

// table has a row for each tuner and number of runs, and a column for each contest.
func (r results) table(ours []entry) string {
	rows := [][]string{{"Tuner", "Runs"}}
	for _, s := range r.sittings {
		rows[0] = append(rows[0], s.heading())
	}
	rows[0] = append(rows[0], "Time: geometric mean", "Spark time", "Bad trials")
	row := func(name, runs string, of func(*sitting) series, rest ...string) {
		cells := []string{name, runs}
		for _, s := range r.sittings {
			cells = append(cells, of(s).String())
		}
		mean := ""
		if timed := r.under(job.Time); len(timed) > 0 {
			mean = across(timed, of).String()
		}
		rows = append(rows, slices.Concat(cells, []string{mean}, rest))
	}
	all := slices.Clone(ours)
	for _, p := range r.peers {
		for _, after := range checkpoints {
			all = append(all, entry{p.String(), after})
		}
	}
	for _, e := range all {
		row(e.tuner, fmt.Sprint(e.runs), scored(e), fmt.Sprintf("%.1f", spent(r.sittings, e)), badTrialsCell(r.sittings, e))
	}
	row("best known", "", (*sitting).bestKnown, "", "")
	return markdown(rows)
}

// spent is the mean Spark time of an entry's searches, in runs of the baseline.
func spent(sittings []*sitting, e entry) float64 {
	sum, searches := 0.0, 0.0
	for _, s := range sittings {
		for _, tr := range s.traces[e] {
			tr.Runs = tr.Runs[:min(e.runs, len(tr.Runs))]
			sum, searches = sum+tr.spent(), searches+1
		}
	}
	return sum / searches
}

// badTrials counts those that failed, were stopped or were slow.
func badTrials(sittings []*sitting, e entry) (bad, trials int) {
	const slow = 1.3
	for _, s := range sittings {
		for _, tr := range s.traces[e] {
			for _, r := range tr.Runs[1:min(e.runs, len(tr.Runs))] {
				if r.Role != "" && r.Role != job.Trial {
					continue
				}
				if trials++; r.Outcome != job.Succeeded || r.Seconds > slow*tr.Baseline.Seconds {
					bad++
				}
			}
		}
	}
	return bad, trials
}

func badTrialsCell(sittings []*sitting, e entry) string {
	bad, trials := badTrials(sittings, e)
	return fmt.Sprintf("%d of %d", bad, trials)
}

// bestPeer is the one whose picks after so many runs did best on some contests.
func (r results) bestPeer(sittings []*sitting, after int) entry {
	return entry{slices.MinFunc(r.peers, func(a, b peer) int {
		return cmp.Compare(across(sittings, scored(entry{a.String(), after})).mean(), across(sittings, scored(entry{b.String(), after})).mean())
	}).String(), after}
}

// targets measures the search against what it was designed to reach. A margin is missed when the interval lies beyond it.
func (r results) targets() string {
	rows, ours := [][]string{{"Target", "Measured", "Met"}}, entry{ourTuner, 8}
	add := func(target string, met bool, measured string, args ...any) {
		rows = append(rows, []string{target, fmt.Sprintf(measured, args...), map[bool]string{true: "yes", false: "**no**"}[met]})
	}
	for _, objective := range []job.Objective{job.Time, job.Cost} {
		sittings := r.under(objective)
		if len(sittings) == 0 {
			continue
		}
		best := r.bestPeer(sittings, allRuns)
		against := func(s *sitting) series { return s.of(ours).over(s.of(best)) }
		low, _ := across(sittings, against).interval()
		add(fmt.Sprintf("For %s, 8 runs match the best peer's 24", objective), low <= 1, "%s of %s's", across(sittings, against), best.tuner)
		worst := slices.MaxFunc(sittings, func(a, b *sitting) int { return cmp.Compare(against(a).mean(), against(b).mean()) })
		add("... and on no job are clearly over 5% worse", !slices.ContainsFunc(sittings, func(s *sitting) bool {
			low, _ := against(s).interval()
			return low > 1.05
		}), "at worst %s, on `%s`", against(worst), worst.name)
		if objective == job.Cost {
			unlimited := func(p peer) series {
				return across(sittings, func(s *sitting) series { return s.logs(s.chosen[entry{p.String(), allRuns}], job.Cost) })
			}
			cheapest := slices.MinFunc(r.peers, func(a, b peer) int { return cmp.Compare(unlimited(a).mean(), unlimited(b).mean()) })
			ratio := across(sittings, scored(ours)).over(unlimited(cheapest))
			low, _ := ratio.interval()
			add("... and match it if its picks may take any time", low <= 1, "%s of %s's", ratio, cheapest)
		}
		share := spent(sittings, ours) / spent(sittings, best)
		add("... in at most 35% of its Spark time", share <= 0.35, "%s", percent(share))
	}

	gainful := r.where(func(s *sitting) bool { return s.bestKnown().mean() <= math.Log(0.9) })
	distance := func(e entry) float64 {
		return across(gainful, func(s *sitting) series { return s.of(e).over(s.bestKnown()) }).mean()
	}
	for _, after := range checkpoints[:2] {
		best, left := r.bestPeer(gainful, after), distance(entry{ourTuner, after})
		add(fmt.Sprintf("After %d runs, at most half the best peer's distance to the best known", after), left <= distance(best)/2,
			"%s above it, against %s for %s", percent(math.Expm1(left)), percent(math.Expm1(distance(best))), best.tuner)
	}
	bad, trials := badTrials(r.sittings, ours)
	add("At most 5% of trials fail, are stopped or take over 1.3x", 20*bad <= trials, "%d of %d", bad, trials)
	share := 0.0
	for _, s := range gainful {
		share += math.Expm1(s.of(entry{explainTuner, 1}).mean()) / math.Expm1(s.bestKnown().mean()) / float64(len(gainful))
	}
	add("`explain` alone gets 70% of the best known gain", share >= 0.7, "%s", percent(share))
	for _, s := range r.under(job.Cost) {
		cost, time := s.of(ours), s.logs(s.chosen[ours], job.Time)
		low, _ := time.interval()
		add("An oversized job costs 60% less, in at most 10% more time", cost.mean() <= math.Log(0.4) && low <= allowedSlowdown, "`%s`: cost %s, time %s", s.name, cost, time)
	}
	return markdown(rows)
}
