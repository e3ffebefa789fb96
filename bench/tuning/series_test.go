package tuning

import (
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/sparktune/sparktune/internal/sparkconf"
)

// series is the logarithm of a ratio in each round of a sitting.
type series []float64

func (s series) mean() float64 { return stat.Mean(s, nil) }

func (s series) over(other series) series { return floats.SubTo(make(series, len(s)), s, other) }

// interval is the ratio's 90% interval.
func (s series) interval() (low, high float64) {
	margin := distuv.StudentsT{Sigma: 1, Nu: float64(len(s) - 1)}.Quantile(0.95) * stat.StdDev(s, nil) / math.Sqrt(float64(len(s)))
	return math.Exp(s.mean() - margin), math.Exp(s.mean() + margin)
}

func (s series) String() string {
	low, high := s.interval()
	return fmt.Sprintf("%.2f (%.2f–%.2f)", math.Exp(s.mean()), low, high)
}

// across is the geometric mean over sittings, round by round.
func across(sittings []*sitting, of func(*sitting) series) series {
	sum := make(series, len(sittings[0].rounds))
	for _, s := range sittings {
		floats.AddScaled(sum, 1/float64(len(sittings)), of(s))
	}
	return sum
}

func TestAChangeInTheMachinesSpeedBetweenRoundsCancels(t *testing.T) {
	s := &sitting{objective: "time", chosen: map[entry][]int{{"a", 8}: {1, 2}}}
	for _, speed := range []float64{1, 1.7, 0.8} {
		s.rounds = append(s.rounds, []run{{Seconds: 8 * speed}, {Outcome: "succeeded", Seconds: 4 * speed}, {Outcome: "succeeded", Seconds: speed}})
	}
	if got := s.of(entry{"a", 8}).String(); got != "0.25 (0.25–0.25)" {
		t.Errorf("a half and an eighth make %s", got)
	}
}

func TestAPickThatOverrunsIsNoCheaperThanTheBestThatDoesNot(t *testing.T) {
	slow, dear := entry{"slow", 8}, entry{"slow and dear", 8}
	s := &sitting{objective: "cost", picks: make([]sparkconf.Settings, 4), chosen: map[entry][]int{slow: {2}, dear: {3}}}
	var runs []run
	for _, measures := range [][2]float64{{10, 100}, {10, 50}, {12, 25}, {12, 80}} {
		runs = append(runs, run{Outcome: "succeeded", Seconds: measures[0], Cost: measures[1]})
	}
	s.rounds = [][]run{runs, runs}
	if got := fmt.Sprint(s.of(slow), s.of(dear)); got != "0.50 (0.50–0.50) 0.80 (0.80–0.80)" {
		t.Errorf("they score %s", got)
	}
}
