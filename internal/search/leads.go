package search

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/sparktune/sparktune/internal/job"
	"github.com/sparktune/sparktune/internal/sparkconf"
	"github.com/sparktune/sparktune/internal/whatif"
)

// lead is a change that something other than the stage model speaks for: a finding, or a similar job's lesson.
// How much of its promise holds is learned from this job's runs.
type lead struct {
	// rule is "" for a lesson.
	rule string
	// moves take the anchor's settings to the lead's.
	moves []move
	// expected is the logarithm of the time that it adds beyond the stage model's figure, and doubt how far off that may be.
	expected, doubt float64
}

type move struct {
	axis, choice int
	from, to     float64
}

// followed is how far settings go along with all of a lead's moves, from 0 to 1.
func (l lead) followed(positions []float64) float64 {
	share := 1.0
	for _, m := range l.moves {
		share = min(share, (positions[m.axis]-m.from)/(m.to-m.from))
	}
	return max(share, 0)
}

func (l lead) apply(c cell) cell {
	c = slices.Clone(c)
	for _, m := range l.moves {
		c[m.axis] = m.choice
	}
	return c
}

// findLeads leaves out those that the space has no room for.
func (pr *prior) findLeads() []lead {
	// Another job's lesson mostly does not carry over.
	const lessonTrust = 0.3
	leads := pr.advice(&pr.anchor)
	for _, lesson := range pr.similarLessons() {
		gain := math.Log(min(lesson.Gain, 2))
		leads = append(leads, lead{moves: pr.moves(pr.anchor.Settings, lesson.Settings), expected: -lessonTrust * gain, doubt: gain / 2})
	}
	return slices.DeleteFunc(leads, func(l lead) bool { return len(l.moves) == 0 })
}

// advice turns the findings of a run's log into leads away from its settings.
func (pr *prior) advice(from *reading) (leads []lead) {
	// A finding's saving is the most that mending it can bring.
	const trust = 0.5
	if !uses(advicePart) || !from.Profile.Whole() {
		return nil
	}
	for _, finding := range relevant(from.Profile.Findings, pr.Goal.Objective) {
		l := lead{rule: finding.Rule, moves: pr.moves(from.Settings, finding.Settings)}
		setup := whatif.Read(pr.Conf.With(pr.grid.settings(l.apply(pr.grid.snap(from.Settings)))), pr.Workload.Granted)
		beyond := max(trust*finding.SavesSeconds+min(from.change(&setup).Seconds(), 0), 0)
		l.expected = math.Log(max(1-beyond/from.Seconds, 0.5))
		l.doubt = -l.expected
		leads = append(leads, l)
	}
	return leads
}

// findMended returns the baseline's advice that the anchor has followed, and whose finding is gone from the anchor's log.
// Without it, nothing would account for the anchor's gain, and the gain would be put down to noise.
func (pr *prior) findMended() (mended []lead) {
	if !pr.anchor.Tuned() || !pr.anchor.Profile.Whole() {
		return nil
	}
	reached := pr.grid.positions(pr.anchor.Settings)
	for _, l := range pr.advice(&pr.baseline) {
		remains := slices.ContainsFunc(pr.anchor.Profile.Findings, func(f job.Finding) bool { return f.Rule == l.rule })
		if remains || len(l.moves) == 0 || l.expected == 0 || l.followed(reached) == 0 {
			continue
		}
		// Where less than was advised has sufficed, the rest promises nothing.
		for i, m := range l.moves {
			l.moves[i].to = m.from + min((reached[m.axis]-m.from)/(m.to-m.from), 1)*(m.to-m.from)
		}
		mended = append(mended, l)
	}
	return mended
}

func (pr *prior) moves(start, settings sparkconf.Settings) (moves []move) {
	from, to := pr.grid.positions(start), pr.grid.positions(start.Merge(settings))
	for i, a := range pr.grid.axes {
		// A value between two choices goes to the one further on, since a threshold that stops short does nothing.
		choice := a.nearest(to[i])
		if position := float64(choice) / a.steps(); position != to[i] && choice == a.nearest(from[i]) {
			choice = a.nearest(position + math.Copysign(1/a.steps(), to[i]-from[i]))
		}
		if position := float64(choice) / a.steps(); (position-from[i])*(to[i]-from[i]) > 0 {
			moves = append(moves, move{i, choice, from[i], position})
		}
	}
	return moves
}

// relevant returns the findings whose settings serve an objective.
func relevant(findings []job.Finding, objective job.Objective) []job.Finding {
	return slices.DeleteFunc(slices.Clone(findings), func(finding job.Finding) bool {
		return len(finding.Settings) == 0 || finding.SavesSeconds == 0 && objective == job.Time
	})
}

// followedRules names the findings that a cell follows at least half-way.
func (pr *prior) followedRules(c cell) string {
	var names []string
	for _, l := range pr.leads {
		if name := strings.ReplaceAll(l.rule, "-", " "); l.followed(pr.grid.cellPositions(c)) >= 0.5 && !slices.Contains(names, name) {
			names = append(names, cmp.Or(name, "a similar job"))
		}
	}
	return strings.Join(slices.Compact(names), ", ")
}

// similarLessons are those of the few jobs that are most like this one, less the keys that cannot matter here.
func (p Problem) similarLessons() (similar []job.Lesson) {
	const mostLessons, leastLikeness = 3, 0.6
	lessons := slices.Clone(p.Lessons)
	slices.SortStableFunc(lessons, func(a, b job.Lesson) int {
		return cmp.Compare(p.Workload.Likeness(b.Workload), p.Workload.Likeness(a.Workload))
	})
	for _, lesson := range lessons {
		lesson.Settings = lesson.Settings.Merge(nil)
		maps.DeleteFunc(lesson.Settings, func(name, _ string) bool { return !p.Workload.Matters(name) })
		known := slices.ContainsFunc(similar, func(other job.Lesson) bool { return maps.Equal(other.Settings, lesson.Settings) })
		if uses(similarPart) && len(similar) < mostLessons && len(lesson.Settings) > 0 && !known && lesson.Gain > 1 && p.Workload.Likeness(lesson.Workload) >= leastLikeness {
			similar = append(similar, lesson)
		}
	}
	return similar
}

// lesson is what the search found that the first log did not foretell, or nil. Counts and amounts of
// resources are left out, since they follow from a job's size.
func (p Problem) lesson(settings sparkconf.Settings, tuned []job.Run) *job.Lesson {
	trials := filter(p.Runs, func(run job.Run) bool { return run.Role == job.Trial && run.Outcome == job.Succeeded })
	if len(trials) == 0 || !trials[0].Profile.Whole() {
		return nil
	}
	lesson := job.Lesson{
		Workload: p.Workload, Settings: p.Conf.With(trials[0].Settings).Differing(settings), Gain: trials[0].Seconds / geometricMean(measures(tuned, secondsOf)),
	}
	maps.DeleteFunc(lesson.Settings, func(name, _ string) bool { return sparkconf.FollowsSize(name) })
	if len(lesson.Settings) == 0 || lesson.Gain < minGain {
		return nil
	}
	return &lesson
}

// Known are the settings that a built-in space must reach: those advised, those tried, and those that served this job or similar ones.
func (p Problem) Known() (known []sparkconf.Settings) {
	for _, run := range p.Runs {
		known = append(known, run.Settings)
		if run.Outcome == job.Succeeded && run.Profile.Whole() && uses(advicePart) {
			for _, finding := range relevant(run.Profile.Findings, p.Goal.Objective) {
				known = append(known, finding.Settings)
			}
		}
	}
	for _, lesson := range p.similarLessons() {
		known = append(known, lesson.Settings)
	}
	return known
}
