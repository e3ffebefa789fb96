package search

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/sparktune/sparktune/internal/gp"
	"github.com/sparktune/sparktune/internal/job"
	"github.com/sparktune/sparktune/internal/sparkconf"
	"github.com/sparktune/sparktune/internal/whatif"
)

const (
	neighbours = 250
	// Where nothing points the way, a trial moves at most this many keys, each by at most this share of its axis.
	trustedKeys  = 3
	trustedReach = 0.5
	// Moving any key widens a forecast, which alone raises the expected improvement. So that a key does
	// not ride along for that reason, each known one that is moved must raise its logarithm by this much.
	perMove = 0.3
	// maxSlowRisk is the greatest chance of a slow run that a trial may take.
	maxSlowRisk = 0.1
	// The search ends when no trial is expected to gain this share.
	leastWorthTrying = 0.005
)

// proposer looks for the next trial around the best settings so far.
type proposer struct {
	*model
	incumbent cell
	held      estimate
	tried     map[string]bool
	weighed   map[string]*candidate
}

// candidate is a cell, weighed.
type candidate struct {
	cell
	// excess is how far it is beyond the caps. It is infinite for one that must not run for another reason.
	excess float64
	forecast
	// gain is against the incumbent.
	gain normal
}

// propose returns the next trial and where it came from, or nil when none is worth a run.
func (m *model) propose(best sparkconf.Settings, random *rand.Rand) (sparkconf.Settings, string) {
	p := &proposer{model: m, incumbent: m.grid.snap(best), held: m.own, tried: m.triedCells(), weighed: map[string]*candidate{}}
	if best != nil {
		p.held = m.estimate(p.incumbent, m.Conf.With(best))
	}
	if start := m.grid.start(); len(start) > 0 && !m.Scheduled {
		if c := m.grid.snap(start); p.isNew(c) && m.startable(m.Conf.With(m.grid.settings(c))) && m.excess(m.Conf.With(m.grid.settings(c))) == 0 {
			return m.grid.settings(c), "the space file's defaults"
		}
	}
	informed := p.informed()
	// Production takes only what a log foretells, and only where that is clearly worth having.
	if m.Scheduled && (informed.slow > cautiousRisk || p.promise(informed) < math.Log(minGain)) {
		return nil, ""
	}
	if informed.excess == 0 && p.isNew(informed.cell) && p.promise(informed) >= math.Log(minGain)/2 {
		if rules := m.followedRules(informed.cell); rules != "" {
			return m.grid.settings(informed.cell), "advice on " + rules
		}
		return m.grid.settings(informed.cell), "what the stage model predicts"
	}
	if m.Scheduled {
		return nil, ""
	}
	if c := p.exploration(informed.cell, random); c != nil && !m.stalled() {
		return m.grid.settings(c), "the model's choice"
	}
	return nil, ""
}

func (m *model) triedCells() map[string]bool {
	tried, interrupted := map[string]bool{}, map[string]bool{}
	for _, refused := range m.Refused {
		tried[m.grid.snap(refused).id()] = true
	}
	for _, run := range slices.Concat(m.earlier, m.Runs) {
		switch c, inSpace := m.cellOf(run); {
		case !inSpace || m.mayHaveBeenChance(run):
		case m.teaches(run):
			tried[c.id()] = true
		case m.ours(run) && run.Outcome != job.Cancelled: // a trial that the cluster spoiled gets a second chance
			if interrupted[c.id()] {
				tried[c.id()] = true
			}
			interrupted[c.id()] = true
		}
	}
	return tried
}

func (p *proposer) isNew(c cell) bool { return !p.tried[c.id()] && p.grid.changes(c) > 0 }

// startable leaves out what is bound to fail. The baseline has run, so a check that it fails is one that this cluster does not make.
func (m *model) startable(conf sparkconf.Conf) bool {
	return (conf.Startable() || !m.Conf.Startable()) &&
		!slices.ContainsFunc(m.limits, func(l limit) bool { return l.reachedBy(m.strain(l.fault, conf)) })
}

func (p *proposer) weigh(c cell) *candidate {
	id := c.id()
	if p.weighed[id] != nil {
		return p.weighed[id]
	}
	conf := p.Conf.With(p.grid.settings(c))
	e := p.estimate(c, conf)
	weighed := &candidate{cell: c, excess: p.excess(conf), forecast: p.forecast(&e)}
	_, _, weighed.gain = p.against(&p.held, &e)
	weighed.gain.mean += p.dearness(&p.held) - p.dearness(&e)
	if !p.startable(conf) || p.grid.strandsCores(c, conf) || p.unsafe(&e.setup) || p.Scheduled && (tooBold(&e.setup, &p.anchor.setup) || p.foretold(&e) > math.Log(minGain)) {
		weighed.excess = math.Inf(1)
	}
	p.weighed[id] = weighed
	return weighed
}

func (m *model) unsafe(setup *whatif.Setup) bool {
	return m.anchor.model != nil && uses(modelPart) && m.anchor.model.Unsafe(&m.anchor.setup, setup, m.peak)
}

// promise is the gain that a candidate can be counted on for, less a price for each key that it moves.
func (p *proposer) promise(c *candidate) float64 {
	const caution = 0.2
	gain := c.gain.mean - caution*c.gain.deviation - perChange*float64(c.distance(p.incumbent))
	risk := maxSlowRisk
	if p.Scheduled {
		risk = cautiousRisk / 2
	}
	return min(gain, gain*c.allowed) - 10*max(c.slow-risk, 0)
}

// informed climbs to the most promising cell: from the incumbent, and from where the leads and earlier runs point.
func (p *proposer) informed() *candidate {
	better := func(a, b *candidate) bool {
		return a.excess < b.excess || a.excess == b.excess && p.promise(a) > p.promise(b)
	}
	var best *candidate
	for _, start := range p.starts() {
		at := p.weigh(start)
		for moved := true; moved; {
			moved = false
			for c := range p.grid.around(at.cell, p.foreseen) {
				if next := p.weigh(c); better(next, at) && (p.isNew(c) || slices.Equal(c, p.incumbent)) {
					at, moved = next, true
				}
			}
		}
		if best == nil || better(at, best) {
			best = at
		}
	}
	return best
}

// foreseen reports whether anything but trying tells what an axis does.
func (p *proposer) foreseen(i int) bool {
	a := p.grid.axes[i]
	return a.live && (a.modelled || sparkconf.IsResource(a.Key)) ||
		slices.ContainsFunc(p.leads, func(l lead) bool {
			return slices.ContainsFunc(l.moves, func(m move) bool { return m.axis == i })
		})
}

func (p *proposer) starts() []cell {
	starts, all := []cell{p.incumbent}, p.incumbent
	for _, l := range slices.Backward(p.leads) {
		all = l.apply(all)
	}
	starts = append(starts, all)
	if len(p.leads) > 1 {
		starts = append(starts, p.leads[0].apply(p.incumbent))
	}
	var earlier *candidate
	for _, run := range p.known {
		if c := p.grid.snap(p.asThen(run)); !p.ours(run) && p.isNew(c) && (earlier == nil || p.promise(p.weigh(c)) > p.promise(earlier)) {
			earlier = p.weigh(c)
		}
	}
	if earlier != nil {
		starts = append(starts, earlier.cell)
	}
	return starts
}

// exploration returns the cell with the greatest expected improvement near a cell, or anywhere once its
// neighbourhood is used up. It is nil when that is too little, or too risky.
func (p *proposer) exploration(from cell, random *rand.Rand) cell {
	var best *candidate
	bestScore, found := math.Inf(-1), false
	consider := func(c cell) {
		if !p.isNew(c) {
			return
		}
		weighed := p.weigh(c)
		found = found || weighed.excess == 0
		score := gp.LogExpectedImprovement(0, -weighed.gain.mean, weighed.gain.deviation) + math.Log(weighed.allowed+1e-12)
		if weighed.excess > 0 || score < math.Log(leastWorthTrying) {
			return
		}
		score -= perMove*float64(p.grid.knownMoves(c, from)) + 100*max(weighed.slow-maxSlowRisk, 0) // a risky trial comes only after every safer one
		if score > bestScore {
			best, bestScore = weighed, score
		}
	}
	for range neighbours {
		consider(p.grid.neighbour(from, trustedKeys, trustedReach, random))
	}
	for tries := 0; (!found || best == nil && p.anchor.model == nil) && tries < neighbours; tries++ {
		consider(p.grid.neighbour(from, len(from), 1, random))
	}
	if best == nil {
		return nil
	}
	return best.cell
}

// stalled reports whether several trials in a row have found nothing, in keys whose effects the log could foretell.
// A search that was allowed more runs has more patience.
func (m *model) stalled() bool {
	if m.anchor.model == nil || slices.ContainsFunc(m.grid.axes, func(a axis) bool { return a.live && !a.catalogued }) {
		return false
	}
	trials := filter(m.Runs, func(run job.Run) bool { return run.Role == job.Trial && m.teaches(run) })
	since := len(trials) - 1 - slices.IndexFunc(trials, ranWith(m.anchor.Settings))
	return since >= max(2, m.Goal.Runs/4)
}
