package search

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/sparktune/sparktune/internal/job"
	"github.com/sparktune/sparktune/internal/sparkconf"
)

// meter gives one run's time and resources.
type meter func(job.Run) job.Measure

// meter compares runs at the baseline's input size. It reads resources from the logs if all of the runs
// have one, and otherwise from their settings: the two scales differ, and must not be compared with each other.
func (p Problem) meter(runs []job.Run) meter {
	logged, baseline := !slices.ContainsFunc(runs, func(run job.Run) bool { return !metered(run) }), p.read(p.baselineRuns()[0])
	return func(run job.Run) job.Measure {
		m, grown := p.measure(run, logged), baseline.grown(p.growthOf(run))
		m.Seconds, m.CoreSeconds, m.GiBSeconds = m.Seconds/grown, m.CoreSeconds/grown, m.GiBSeconds/grown
		return m
	}
}

func metered(run job.Run) bool { return run.Profile.Whole() && run.Profile.CoreSeconds > 0 }

func (p Problem) measure(run job.Run, logged bool) job.Measure {
	if logged {
		return job.Measure{Runs: 1, Seconds: run.Seconds, CoreSeconds: run.Profile.CoreSeconds, GiBSeconds: run.Profile.GiBSeconds}
	}
	layout := p.layout(run.Settings)
	return job.Measure{Runs: 1, Seconds: run.Seconds, CoreSeconds: run.Seconds * layout.Cores, GiBSeconds: run.Seconds * layout.Bytes / sparkconf.GiB, Estimated: true}
}

// Spent adds up the time and the resources of all of the search's runs.
func (p Problem) Spent() (total job.Measure) {
	for _, run := range p.Runs {
		measure := p.measure(run, metered(run))
		total.Runs++
		total.Seconds += measure.Seconds
		total.CoreSeconds += measure.CoreSeconds
		total.GiBSeconds += measure.GiBSeconds
	}
	return total
}

func (p Problem) layout(settings sparkconf.Settings) sparkconf.Layout {
	return p.Conf.With(settings).Layout(p.Workload.Granted)
}

// affordableSlowdown is how much longer settings may take, for what they hold, and still match the baseline's objective.
func (p Problem) affordableSlowdown(settings sparkconf.Settings) float64 {
	return math.Pow(p.Goal.Prices.Rate(p.layout(nil))/p.Goal.Prices.Rate(p.layout(settings)), p.Goal.Objective.CostWeight())
}

func typical(runs []job.Run, meter meter) job.Measure {
	mean := func(field func(job.Measure) float64) float64 {
		return geometricMean(measures(runs, func(run job.Run) float64 { return field(meter(run)) }))
	}
	return job.Measure{
		Runs:        len(runs),
		Seconds:     mean(func(m job.Measure) float64 { return m.Seconds }),
		CoreSeconds: mean(func(m job.Measure) float64 { return m.CoreSeconds }),
		GiBSeconds:  mean(func(m job.Measure) float64 { return m.GiBSeconds }),
		Estimated:   meter(runs[0]).Estimated,
	}
}

func measures(runs []job.Run, measure func(job.Run) float64) []float64 {
	values := make([]float64, len(runs))
	for i, run := range runs {
		values[i] = measure(run)
	}
	return values
}

func geometricMean(values []float64) float64 {
	if len(values) == 0 {
		return 0
	}
	return stat.GeometricMean(values, nil)
}

// ratio estimates before/after, with the 90% interval of a pooled t-test on the logarithms.
// It needs three values in all, and one on each side.
func ratio(before, after []float64) job.Interval {
	// A few runs can agree by luck more closely than any real job repeats.
	const leastNoise = 0.01
	squares := 0.0
	for _, values := range [][]float64{before, after} {
		center := geometricMean(values)
		for _, value := range values {
			squares += math.Pow(math.Log(value/center), 2)
		}
	}
	freedom := float64(len(before) + len(after) - 2)
	noise := max(math.Sqrt(squares/freedom), leastNoise)
	quantile := distuv.StudentsT{Sigma: 1, Nu: freedom}.Quantile(0.95)
	margin := math.Exp(quantile * noise * math.Sqrt(1/float64(len(before))+1/float64(len(after))))
	estimate := geometricMean(before) / geometricMean(after)
	return job.Interval{Estimate: estimate, Low: estimate / margin, High: estimate * margin}
}
