package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sparktune/sparktune/internal/human"
	"github.com/sparktune/sparktune/internal/sparkconf"
)

// The most runs that an ExplanationList gives whole, and that it gives a line.
const mostInFull, mostListed = 5, 50

// ExplanationList is a few explanations in full, or a line for each of the costliest of many. It holds no more than it shows.
type ExplanationList struct {
	count int
	full  []string
	rows  []listedRun
}

type listedRun struct {
	cost  float64
	cells []string
}

// Add takes one more run.
func (l *ExplanationList) Add(e Explanation) {
	if l.count++; l.count <= mostInFull {
		l.full = append(l.full, e.Text())
	}
	finding := "none"
	if len(e.Findings) > 0 {
		finding = e.Findings[0].Rule
	}
	application := human.Shorten(cmp.Or(e.AppID, "no id"), 60) + onlyIf(e.Attempt != "", ", attempt "+e.Attempt)
	l.rows = append(l.rows, listedRun{sparkconf.Cost(e.CoreSeconds, e.GiBSeconds), []string{
		application, human.Shorten(e.Name, 30), string(e.Outcome), human.Millis(e.DurationMs), human.Number(e.CoreSeconds), finding,
	}})
	slices.SortStableFunc(l.rows, func(a, b listedRun) int { return cmp.Compare(b.cost, a.cost) })
	l.rows = l.rows[:min(len(l.rows), mostListed)]
}

// Text says, under a list, how to see more.
func (l *ExplanationList) Text() string {
	if l.count <= mostInFull {
		return strings.Join(l.full, "\n\n")
	}
	var rows [][]string
	for _, row := range l.rows {
		rows = append(rows, row.cells)
	}
	var p textPage
	p.table([]string{"Application", "Name", "Outcome", ">Time", ">Core-seconds", "First finding"}, rows)
	p.gap()
	p.paragraph("", onlyIf(l.count > mostListed, "These are the costliest of ")+human.Count(l.count, "run")+
		". Name one log to see its findings, or add --full for all. sparktune import groups runs into jobs, which sparktune jobs ranks by what they could save.")
	return p.String()
}
