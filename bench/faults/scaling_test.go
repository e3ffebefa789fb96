package faults

import (
	"fmt"
	"math"
	"strconv"
	"testing"

	"github.com/sparktune/sparktune/internal/diagnose"
)

// TestScaling runs each job on one, two and four executors, and predicts each run from the other two.
func TestScaling(t *testing.T) {
	const coresEach, tolerance = 4, 0.15
	l := newLab(t)
	var misses []float64
	for _, job := range []string{"even_scan", "long_tail", "narrowing_pipeline", "three_way_join", "concurrent_reports", "python_iterations"} {
		t.Run(job, func(t *testing.T) {
			counts, runs := []int{1, 2, 4}, map[int]*diagnose.Diagnosis{}
			for _, count := range counts {
				conf := quickStart(executors(strconv.Itoa(coresEach), strconv.Itoa(count*coresEach), "1g"))
				runs[count] = l.run(t, fmt.Sprintf("%s-%d", job, count), request{Job: "waiting_jobs." + job, Conf: conf})
			}
			for _, to := range counts {
				fmt.Printf("| %s | %d | %.1f s |", job, to, runs[to].Seconds())
				for _, from := range counts {
					if from != to {
						miss := runs[from].Predict(to).Seconds/runs[to].Seconds() - 1
						misses = append(misses, math.Abs(miss))
						fmt.Printf(" from %d: %+.0f%% |", from, 100*miss)
					}
				}
				fmt.Println()
			}
		})
	}
	if len(misses) > 0 {
		fmt.Printf("median error of %d predictions: %.1f%%\n", len(misses), 100*median(misses))
		if median(misses) > tolerance {
			t.Error("the predictions are too far off")
		}
	}
}
