package gp

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

const (
	levelDeviation = 0.1
	groupDeviation = 0.15
	noiseFloor     = 0.01

	typicalSignal = 0.2
	typicalNoise  = 0.05
	// priorWidth is the standard deviation of each element of θ: a factor of about two either way.
	priorWidth = 0.7
)

// priorMean lengthens the scales with the number of axes, since few of many keys matter.
func priorMean(axes int) []float64 {
	theta := make([]float64, axes, axes+2)
	for i := range theta {
		theta[i] = math.Log(0.5 * math.Sqrt(float64(axes)))
	}
	return append(theta, math.Log(typicalSignal), math.Log(typicalNoise))
}

// posteriorMode climbs from the prior's mean, with a step that grows while it helps and halves when it does not.
// The prior keeps the surface close to a bowl, so this needs no second derivatives.
func (m *Model) posteriorMode() []float64 {
	const maxSteps = 25
	center := priorMean(len(m.points[0].X))
	theta := center
	value, gradient := m.logPosterior(theta, center)
	for step, taken := 0.5, 0; taken < maxSteps && step > 0.05; taken++ {
		length := floats.Norm(gradient, 2)
		if length < 1e-3 {
			break
		}
		next := floats.AddScaledTo(make([]float64, len(theta)), theta, step/length, gradient)
		if nextValue, nextGradient := m.logPosterior(next, center); nextValue > value {
			theta, value, gradient, step = next, nextValue, nextGradient, min(1.5*step, 1)
		} else {
			step /= 2
		}
	}
	return theta
}

// logPosterior returns log p(y|θ) + log p(θ), up to a constant, and its gradient ½ tr((ααᵀ - K⁻¹) ∂K/∂θ) - ….
func (m *Model) logPosterior(theta, center []float64) (value float64, gradient []float64) {
	m.condition(theta)
	axes := len(theta) - 2
	value = -0.5*mat.Dot(m.y, &m.weights) - 0.5*m.factor.LogDet()
	gradient = make([]float64, len(theta))
	for i, a := range m.points {
		for j, b := range m.points[:i+1] {
			pull := m.weights.AtVec(i)*m.weights.AtVec(j) - m.inverse.At(i, j)
			if i == j {
				gradient[axes] += pull * m.signal
				gradient[axes+1] += pull * m.noise
				continue
			}
			kernel, slope := m.pairs[i*len(m.points)+j].kernel, m.pairs[i*len(m.points)+j].slope
			gradient[axes] += 2 * pull * m.signal * kernel
			for axis, scale := range m.inverseLengths {
				step := (a.X[axis] - b.X[axis]) * scale
				gradient[axis] += pull * m.signal * slope * step * step
			}
		}
	}
	for i := range theta {
		away := (theta[i] - center[i]) / priorWidth
		value -= 0.5 * away * away
		gradient[i] -= away / priorWidth
	}
	return value, gradient
}
