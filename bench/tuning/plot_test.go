package tuning

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/sparktune/sparktune/internal/job"
)

// plot draws each tuner's pick against its number of runs, as SVG.
func (r results) plot(ours []entry) string {
	const left, right, top, bottom, lowest = 70.0, 560.0, 20.0, 320.0, 0.2
	x := func(runs int) float64 { return left + (right-left)*float64(runs-1)/(allRuns-1) }
	y := func(ratio float64) float64 { return bottom - (bottom-top)*(ratio-lowest)/(1-lowest) }
	var svg strings.Builder
	draw := func(element string, args ...any) { fmt.Fprintf(&svg, element+"\n", args...) }
	draw(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 720 370" font-family="sans-serif" font-size="13">`)
	draw(`<title>The time of each tuner's pick, by the number of runs</title><rect width="720" height="370" fill="white"/>`)
	for ratio := lowest; ratio < 1.01; ratio += 0.2 {
		draw(`<path d="M%g %.1fH%g" stroke="#ddd"/><text x="%g" y="%.1f" text-anchor="end">%.1f</text>`, left, y(ratio), right, left-8, y(ratio)+4, ratio)
	}
	for _, runs := range append([]int{1}, checkpoints...) {
		draw(`<text x="%.1f" y="%g" text-anchor="middle">%d</text>`, x(runs), bottom+18, runs)
	}
	draw(`<text x="%g" y="%g" text-anchor="middle">Launches, the baseline and confirmations included</text>`, (left+right)/2, bottom+40)
	draw(`<text transform="translate(22 %g) rotate(-90)" text-anchor="middle">Time of the pick over the baseline's</text>`, (top+bottom)/2)

	lines := [][]entry{slices.DeleteFunc(slices.Clone(ours), func(e entry) bool { return e.tuner != ourTuner })}
	for _, p := range r.peers {
		lines = append(lines, []entry{{p.String(), checkpoints[0]}, {p.String(), checkpoints[1]}, {p.String(), checkpoints[2]}})
	}
	styles := []struct{ colour, dashes string }{{"#d55e00", "none"}, {"#0072b2", "9 4"}, {"#009e73", "9 3 2 3"}, {"#666", "2 3"}}
	for i, line := range lines {
		style, path := styles[i], fmt.Sprintf("M%g %g", x(1), y(1))
		for _, e := range line {
			height := y(math.Exp(across(r.under(job.Time), scored(e)).mean()))
			path += fmt.Sprintf("L%.1f %.1f", x(e.runs), height)
			draw(`<circle cx="%.1f" cy="%.1f" r="3.5" fill="%s"/>`, x(e.runs), height, style.colour)
		}
		key := top + 24*float64(i) + 10
		draw(`<path d="%sM%g %gh34" fill="none" stroke="%s" stroke-width="2" stroke-dasharray="%s"/>`, path, right+20, key, style.colour, style.dashes)
		draw(`<text x="%g" y="%g">%s</text>`, right+60, key+4, line[0].tuner)
	}
	draw(`</svg>`)
	return svg.String()
}
