package gp

import "math"

// Below is the chance that a normal value is under a limit.
func Below(limit, mean, deviation float64) float64 {
	return 0.5 * math.Erfc((mean-limit)/deviation/math.Sqrt2)
}

// LogExpectedImprovement is log E[max(best - y, 0)] for a normal y. It stays finite far from best,
// where the improvement itself underflows and candidates could no longer be ranked.
func LogExpectedImprovement(best, mean, deviation float64) float64 {
	z := (best - mean) / deviation
	logDensity := -0.5*z*z - 0.5*math.Log(2*math.Pi)
	if z < -20 {
		return math.Log(deviation) + logDensity - math.Log(z*z+3)
	}
	return math.Log(deviation * (math.Exp(logDensity) + z*Below(z, 0, 1)))
}

// meanAbove is the mean of a normal value that is known to exceed a bound.
func meanAbove(bound, mean, deviation float64) float64 {
	z := (bound - mean) / deviation
	if z > 8 {
		return bound + deviation/z
	}
	return mean + deviation*math.Exp(-0.5*z*z)/math.Sqrt(2*math.Pi)/Below(-z, 0, 1)
}
