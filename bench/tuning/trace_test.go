package tuning

import (
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/sparktune/sparktune/internal/job"
	"github.com/sparktune/sparktune/internal/sparkconf"
)

// checkpoints are the numbers of runs after which each tuner's pick is taken.
var checkpoints = []int{5, 8, 24}

const allRuns = 24

// trace is one search.
type trace struct {
	Tuner     string        `json:"tuner"`
	Objective job.Objective `json:"objective"`
	Seed      int           `json:"seed"`
	// Setup is a digest of the job's settings and space, so that a trace of other ones is not used.
	Setup string `json:"setup"`
	// Baseline was measured in the same sitting, so that traces from different machines compare.
	Baseline run   `json:"baseline"`
	Runs     []run `json:"runs"`

	// sparktune searches once for each number of runs that it is Allowed, and names its own Pick.
	Allowed int                `json:"allowed,omitempty"`
	Pick    sparkconf.Settings `json:"pick,omitempty"`
}

func (j benchJob) setup(t *testing.T) string {
	return job.Digest([]any{j.own, j.space(t).Params})
}

// spent is a search's Spark time, in runs of the baseline.
func (tr trace) spent() (baselines float64) {
	for _, r := range tr.Runs {
		baselines += r.Seconds / tr.Baseline.Seconds
	}
	return baselines
}

// readLines reads a file of JSON values, which may not exist yet.
func readLines[T any](t *testing.T, path string) (values []T) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	check(t, err)
	defer file.Close()
	for decoder := json.NewDecoder(file); ; {
		var value T
		if err := decoder.Decode(&value); errors.Is(err, io.EOF) {
			return values
		} else if err != nil {
			t.Fatalf("%s: %v", path, err)
		}
		values = append(values, value)
	}
}

func appendLine(t *testing.T, path string, value any) {
	check(t, os.MkdirAll(filepath.Dir(path), 0o755))
	file := must(os.OpenFile(path, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o644))(t)
	check(t, errors.Join(json.NewEncoder(file).Encode(value), file.Close()))
}
