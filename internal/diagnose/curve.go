package diagnose

import (
	"cmp"
	"slices"
	"sort"
)

// curve is an amount that changes in steps over time, such as the cores that a run holds.
type curve []step

type step struct {
	at int64
	// level holds until the next step, and area is the integral up to this one.
	level, area float64
}

// span is an amount that is present for a while.
type span struct {
	from, to int64
	amount   float64
}

func newCurve(spans []span) curve {
	c := make(curve, 0, 2*len(spans))
	for _, s := range spans {
		c = append(c, step{at: s.from, level: s.amount}, step{at: max(s.to, s.from+1), level: -s.amount})
	}
	// At one instant, what leaves goes first.
	slices.SortFunc(c, func(a, b step) int { return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.level, b.level)) })
	for i := 1; i < len(c); i++ {
		c[i].level += c[i-1].level
		c[i].area = c[i-1].area + c[i-1].level*float64(c[i].at-c[i-1].at)
	}
	return c
}

func (c curve) peak() (level float64) {
	for _, s := range c {
		level = max(level, s.level)
	}
	return level
}

func (c curve) mean(from, to int64) float64 {
	to = max(to, from+1)
	return (c.areaUpTo(to) - c.areaUpTo(from)) / float64(to-from)
}

func (c curve) areaUpTo(at int64) float64 {
	i := sort.Search(len(c), func(i int) bool { return c[i].at > at }) - 1
	if i < 0 {
		return 0
	}
	return c[i].area + c[i].level*float64(at-c[i].at)
}

// areaBelow is the whole integral with the amount held to a limit.
func (c curve) areaBelow(limit float64) (area float64) {
	for i := 1; i < len(c); i++ {
		area += min(c[i-1].level, limit) * float64(c[i].at-c[i-1].at)
	}
	return area
}
