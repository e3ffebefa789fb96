// Package gp is Gaussian-process regression for a few dozen noisy points, and the expected
// improvement that follows from it. It knows nothing of Spark.
//
//	y(p) = level + w·p.Features + f(p.X) + offset[p.Group] + noise
//
//	f       Matérn 5/2, with variance σf² and a length scale ℓ for each axis
//	w       independent normal weights
//	offset  an independent normal shift for each group of points
//	θ       (log ℓ₁ … log ℓd, log σf, log σnoise), set to its posterior mode
//
// The priors assume that y is the logarithm of a ratio, so that 0.1 is about 10%.
package gp

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// Point is one input.
type Point struct {
	// X has each axis scaled to about [0, 1].
	X        []float64
	Features []float64
	Group    int
}

// Model is a fitted process. It is not safe for concurrent use.
type Model struct {
	points []Point
	y      *mat.VecDense

	inverseLengths []float64
	signal, noise  float64 // variances

	factor  mat.Cholesky
	inverse mat.SymDense
	weights mat.VecDense // K⁻¹y
	scratch *mat.VecDense
}

// Fit fits the process to one or more points.
func Fit(points []Point, y []float64) *Model {
	m := &Model{points: points, y: mat.NewVecDense(len(y), y), scratch: mat.NewVecDense(len(y), nil)}
	m.condition(m.posteriorMode())
	return m
}

// Predict returns the mean and the standard deviation of y at a point, noise aside.
func (m *Model) Predict(p Point) (mean, deviation float64) {
	for i, known := range m.points {
		m.scratch.SetVec(i, m.covariance(p, known))
	}
	variance := m.covariance(p, p) - mat.Inner(m.scratch, &m.inverse, m.scratch)
	return mat.Dot(m.scratch, &m.weights), math.Sqrt(max(variance, 1e-12))
}

// condition sets θ and solves for the weights.
func (m *Model) condition(theta []float64) {
	axes := len(theta) - 2
	m.inverseLengths = make([]float64, axes)
	for i := range axes {
		m.inverseLengths[i] = math.Exp(-theta[i])
	}
	m.signal, m.noise = math.Exp(2*theta[axes]), math.Exp(2*theta[axes+1])

	kernel := mat.NewSymDense(len(m.points), nil)
	for i, a := range m.points {
		for j, b := range m.points[:i] {
			kernel.SetSym(i, j, m.covariance(a, b))
		}
		kernel.SetSym(i, i, m.covariance(a, a)+m.noise+noiseFloor*noiseFloor)
	}
	// The noise floor keeps the matrix positive definite and well conditioned, so these cannot fail.
	m.factor.Factorize(kernel)
	_ = m.factor.SolveVecTo(&m.weights, m.y)
	_ = m.factor.InverseTo(&m.inverse)
}

func (m *Model) covariance(a, b Point) float64 {
	value, _ := matern(m.distance(a, b))
	covariance := m.signal*value + levelDeviation*levelDeviation + weightDeviation*weightDeviation*floats.Dot(a.Features, b.Features)
	if a.Group == b.Group {
		covariance += groupDeviation * groupDeviation
	}
	return covariance
}

func (m *Model) distance(a, b Point) float64 {
	sum := 0.0
	for i, scale := range m.inverseLengths {
		step := (a.X[i] - b.X[i]) * scale
		sum += step * step
	}
	return math.Sqrt(sum)
}

// matern returns the kernel at distance r, and -k'(r)/r for gradients.
func matern(r float64) (value, slope float64) {
	s := math.Sqrt(5) * r
	decay := math.Exp(-s)
	return (1 + s + s*s/3) * decay, 5.0 / 3 * (1 + s) * decay
}
