package search

import (
	"iter"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/sparktune/sparktune/internal/sparkconf"
)

// partners are keys of which one does nothing, or harm, unless the other moves too.
var partners = [][2]string{
	{sparkconf.TotalCores, sparkconf.ExecutorCores},
	{sparkconf.ExecutorInstances, sparkconf.ExecutorCores},
	{sparkconf.ExecutorCores, sparkconf.ExecutorMemory},
	{sparkconf.SkewThreshold, sparkconf.AdvisorySize},
	{sparkconf.Adaptive, sparkconf.HashJoinThreshold},
}

// strandsCores reports whether a cell asks for cores that make up no whole executor, and so are never granted, though
// another choice asks for just those that are. What the user asked for is not held against a cell that leaves it alone.
func (g grid) strandsCores(c cell, conf sparkconf.Conf) bool {
	total := slices.IndexFunc(g.axes, func(a axis) bool { return a.Key == sparkconf.TotalCores })
	each := slices.IndexFunc(g.axes, func(a axis) bool { return a.Key == sparkconf.ExecutorCores })
	moved := func(i int) bool { return i >= 0 && c[i] != g.axes[i].ownChoice }
	if total < 0 || conf.Manager() != sparkconf.Standalone || !moved(total) && !moved(each) {
		return false
	}
	asked := conf.Number(sparkconf.TotalCores, 0)
	stranded := math.Mod(asked, conf.Number(sparkconf.ExecutorCores, 1))
	return stranded > 0 && slices.Contains(g.axes[total].numbers, asked-stranded)
}

// around yields the cells that differ from one in a movable key, or in two that are partners.
func (g grid) around(from cell, movable func(axis int) bool) iter.Seq[cell] {
	return func(yield func(cell) bool) {
		for i := range g.axes {
			if !movable(i) {
				continue
			}
			for choice := range g.axes[i].near(from[i]) {
				c := slices.Clone(from)
				c[i] = choice
				if !yield(c) {
					return
				}
				for j := range g.axes {
					if !slices.Contains(partners, [2]string{g.axes[i].Key, g.axes[j].Key}) || !movable(j) {
						continue
					}
					for other := range g.axes[j].near(from[j]) {
						both := slices.Clone(c)
						both[j] = other
						if !yield(both) {
							return
						}
					}
				}
			}
		}
	}
}

// near yields an axis's other choices, more thinly the further off they are, so that a long axis costs little more than a short one.
func (a axis) near(choice int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for step := 1; step < len(a.numbers); step += 1 + step/8 {
			if choice-step >= 0 && !yield(choice-step) || choice+step < len(a.numbers) && !yield(choice+step) {
				return
			}
		}
	}
}

// neighbour moves up to so many live keys at random, each by at most a share of its axis.
func (g grid) neighbour(from cell, keys int, reach float64, random *rand.Rand) cell {
	moved := slices.Clone(from)
	for left := 1 + random.IntN(keys); left > 0; {
		if i := random.IntN(len(from)); g.axes[i].live {
			steps := max(int(reach*g.axes[i].steps()), 1)
			low, high := max(from[i]-steps, 0), min(from[i]+steps, len(g.axes[i].numbers)-1)
			moved[i], left = low+random.IntN(high-low+1), left-1
		}
	}
	return moved
}

// knownMoves counts the catalogue's keys in which two cells differ.
func (g grid) knownMoves(c, other cell) (keys int) {
	for i, a := range g.axes {
		if a.catalogued && c[i] != other[i] {
			keys++
		}
	}
	return keys
}
