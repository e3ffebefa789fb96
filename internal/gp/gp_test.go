package gp

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// bowl depends on the first of its axes alone.
func bowl(x []float64) float64 { return 2*(x[0]-0.3)*(x[0]-0.3) - 0.3 }

func observe(random *rand.Rand, count, axes int, noise float64) (points []Point, y []float64) {
	for range count {
		x := make([]float64, axes)
		for i := range x {
			x[i] = random.Float64()
		}
		points, y = append(points, Point{X: x}), append(y, bowl(x)+noise*random.NormFloat64())
	}
	return points, y
}

func TestItLearnsWhichAxisMattersAndHowSureItIs(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	model := Fit(observe(random, 30, 4, 0.02))
	if scales := model.inverseLengths; scales[0] < 2*slices.Max(scales[1:]) {
		t.Errorf("the inverse length scales are %v", scales)
	}
	unseen, truth := observe(random, 200, 4, 0)
	covered, squares := 0, 0.0
	for i, point := range unseen {
		mean, deviation := model.Difference(model.At(point), model.At(unseen[0]))
		mean += truth[0]
		if squares += (mean - truth[i]) * (mean - truth[i]); math.Abs(mean-truth[i]) < 2*deviation {
			covered++
		}
	}
	if rms := math.Sqrt(squares / 200); rms > 0.04 || covered < 180 {
		t.Errorf("the error is %.3f, and %d of 200 lie within two deviations", rms, covered)
	}
}

func TestAGroupsOwnLevelDoesNotMisleadAnother(t *testing.T) {
	points, y := observe(rand.New(rand.NewPCG(2, 2)), 20, 1, 0.01)
	for i := 2; i < len(y); i++ {
		points[i].Group, y[i] = 1, y[i]+0.3
	}
	model, bottom := Fit(points, y), Point{X: []float64{0.3}}
	if mean, _ := model.Difference(model.At(points[0]), model.At(bottom)); math.Abs(mean-bowl(points[0].X)-0.3) > 0.05 {
		t.Errorf("the bottom of the bowl is put %.3f below %.3f", mean, bowl(points[0].X))
	}
}

func TestABoundThatTheOtherPointsExceedDoesNotPullThemDown(t *testing.T) {
	height := func(atLeast bool) float64 {
		var points []Point
		var y []float64
		for x := 0.0; x < 0.95; x += 0.1 {
			points, y = append(points, Point{X: []float64{x}}), append(y, x)
		}
		top := Point{X: []float64{1}, AtLeast: atLeast}
		model := Fit(append(points, top), append(y, 0.4))
		mean, _ := model.Difference(model.At(top), model.At(points[0]))
		return mean
	}
	if bound, exact := height(true), height(false); bound < exact+0.1 || bound > 1.1 {
		t.Errorf("a height of 1 is put at %.2f from a bound of 0.4, and at %.2f from that value", bound, exact)
	}
}

func TestTheGradientMatchesFiniteDifferences(t *testing.T) {
	model := Fit(observe(rand.New(rand.NewPCG(3, 3)), 12, 3, 0.05))
	center, theta := priorMean(3), []float64{-1, 0.2, 0.5, -1.2, -2.5}
	value, gradient := model.logPosterior(theta, center)
	for i := range theta {
		moved := slices.Clone(theta)
		moved[i] += 1e-6
		if next, _ := model.logPosterior(moved, center); math.Abs((next-value)/1e-6-gradient[i]) > 1e-3 {
			t.Errorf("element %d is %g, not %g", i, gradient[i], (next-value)/1e-6)
		}
	}
}

func TestExpectedImprovement(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 4))
	sampled := 0.0
	for range 200_000 {
		sampled += max(0.1-(0.2+0.3*random.NormFloat64()), 0) / 200_000
	}
	if got := math.Exp(LogExpectedImprovement(0.1, 0.2, 0.3)); math.Abs(got/sampled-1) > 0.02 {
		t.Errorf("it is %g, and %g by sampling", got, sampled)
	}
	for mean, previous := 0.0, math.Inf(1); mean < 100; mean += 0.25 {
		got := LogExpectedImprovement(0, mean, 1)
		if !(got < previous) || math.IsInf(got, 0) {
			t.Fatalf("at %g it is %g, after %g", mean, got, previous)
		}
		previous = got
	}
}
