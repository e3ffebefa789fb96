package search

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/sparktune/sparktune/internal/gp"
	"github.com/sparktune/sparktune/internal/job"
	"github.com/sparktune/sparktune/internal/sparkconf"
)

const (
	candidates = 1500
	// A trial moves at most this many keys from the best settings, each by at most this share of its axis.
	trustedKeys  = 3
	trustedReach = 0.5
	// Moving any key widens a forecast, which alone raises the expected improvement. So that a key does
	// not ride along for that reason, each one moved in the built-in space must raise its logarithm by this much.
	perMove = 0.3
	// A trial is slow at 1.3 times the baseline's objective, and may run this much risk of it.
	slowRun     = 1.3
	maxSlowRisk = 0.25
)

// propose returns the next trial and where it came from, or nil when the space is used up.
// Informed guesses go first, because the model knows little until it has seen a few runs.
func (m *model) propose(random *rand.Rand) (sparkconf.Settings, string) {
	tried := m.triedCells()
	if start := m.start(); len(start) > 0 {
		if c := m.grid.snap(start); m.admits(c, tried) {
			return m.grid.settings(c), "the space file's defaults"
		}
	}
	incumbent, target := m.best()
	for _, findings := range m.adviceToTry(incumbent) {
		c := m.grid.snap(incumbent.Merge(job.Advice(findings)))
		if m.admits(c, tried) && !slices.Equal(c, m.grid.snap(incumbent)) {
			return m.grid.settings(c), "advice on " + rules(findings)
		}
	}
	if c := m.mostPromising(m.grid.snap(incumbent), target, tried, random); c != nil {
		return m.grid.settings(c), "the model's choice"
	}
	return nil, ""
}

func (m *model) triedCells() map[string]bool {
	tried := map[string]bool{}
	for _, run := range m.known {
		if c, inSpace := m.cellOf(run); inSpace && !m.mayHaveBeenChance(run) {
			tried[c.id()] = true
		}
	}
	return tried
}

func (m *model) start() sparkconf.Settings {
	start := sparkconf.Settings{}
	for _, a := range m.grid.axes {
		if a.Start != "" {
			start[a.Key] = a.Start
		}
	}
	return start
}

// adviceToTry returns what the best run's log advises: all of it together, and then its first
// finding alone, in case another one spoiled the gain.
func (m *model) adviceToTry(incumbent sparkconf.Settings) [][]job.Finding {
	for _, run := range slices.Backward(m.known) {
		if run.Outcome != job.Succeeded || !run.Profile.Whole() || !ranWith(incumbent)(run) {
			continue
		}
		if findings := Relevant(run.Profile.Findings, m.Goal.Objective); len(findings) > 0 {
			return [][]job.Finding{findings, findings[:1]}
		}
		break
	}
	return nil
}

// Relevant returns the findings whose settings serve an objective.
func Relevant(findings []job.Finding, objective job.Objective) []job.Finding {
	return slices.DeleteFunc(slices.Clone(findings), func(finding job.Finding) bool {
		return len(finding.Settings) == 0 || finding.SavesSeconds == 0 && objective == job.Time
	})
}

func rules(findings []job.Finding) string {
	var names []string
	for _, finding := range findings {
		names = append(names, strings.ReplaceAll(finding.Rule, "-", " "))
	}
	return strings.Join(names, ", ")
}

// admits reports whether a cell is new, and not bound to fail.
func (m *model) admits(c cell, tried map[string]bool) bool {
	if tried[c.id()] || m.grid.changes(c) == 0 {
		return false
	}
	conf := m.Conf.With(m.grid.settings(c))
	// The baseline has run, so a check that it fails is one that this cluster does not make.
	return (conf.Startable() || !m.Conf.Startable()) && !m.repeatsFailure(conf)
}

// repeatsFailure reports whether a configuration goes at least as far as one that failed for a known cause.
func (m *model) repeatsFailure(conf sparkconf.Conf) bool {
	for _, run := range m.Runs {
		if !wentWrong(run) || run.Profile == nil {
			continue
		}
		layout, failed := conf.Layout(m.Workload.Granted), m.layout(run.Settings)
		grew := failed.BytesEach > m.ownLayout.BytesEach || failed.CoresEach > m.ownLayout.CoresEach
		if run.Profile.Workload.Granted.Executors == 0 && grew &&
			(failed.BytesEach <= m.ownLayout.BytesEach || layout.BytesEach >= failed.BytesEach) &&
			(failed.CoresEach <= m.ownLayout.CoresEach || layout.CoresEach >= failed.CoresEach) {
			return true // no machine had room for such an executor
		}
		if run.Profile.OutOfMemory && failed.TaskBytes < m.ownLayout.TaskBytes && layout.TaskBytes <= failed.TaskBytes {
			return true
		}
	}
	return false
}

// mostPromising returns the cell with the greatest expected improvement near the incumbent, or
// anywhere once its neighbourhood is used up.
func (m *model) mostPromising(incumbent cell, target float64, tried map[string]bool, random *rand.Rand) cell {
	var best cell
	bestScore := math.Inf(-1)
	seen := map[string]bool{}
	consider := func(c cell) {
		if seen[c.id()] {
			return
		}
		seen[c.id()] = true
		if !m.admits(c, tried) {
			return
		}
		if score := m.score(c, incumbent, target); best == nil || score > bestScore {
			best, bestScore = c, score
		}
	}
	for range candidates {
		consider(m.neighbour(incumbent, trustedKeys, trustedReach, random))
	}
	for tries := 0; best == nil && tries < candidates; tries++ {
		consider(m.neighbour(incumbent, len(incumbent), 1, random))
	}
	return best
}

func (m *model) score(c, incumbent cell, target float64) float64 {
	f := m.forecast(c, m.Conf.With(m.grid.settings(c)))
	score := gp.LogExpectedImprovement(target, f.objective, f.deviation) + math.Log(f.allowed+1e-12)
	if risk := 1 - gp.Below(math.Log(slowRun), f.objective, f.deviation); risk > maxSlowRisk {
		score -= 100 * risk // such a trial comes only after every safer one
	}
	if !m.grid.setsEveryKey {
		score -= perMove * float64(c.distance(incumbent))
	}
	return score
}

func (m *model) neighbour(from cell, keys int, reach float64, random *rand.Rand) cell {
	moved := slices.Clone(from)
	for range 1 + random.IntN(keys) {
		i := random.IntN(len(from))
		steps := max(int(reach*m.grid.axes[i].steps()), 1)
		low, high := max(from[i]-steps, 0), min(from[i]+steps, len(m.grid.axes[i].numbers)-1)
		moved[i] = low + random.IntN(high-low+1)
	}
	return moved
}
