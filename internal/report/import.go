package report

import (
	"strings"

	"github.com/sparktune/sparktune/internal/human"
	"github.com/sparktune/sparktune/internal/tuning"
)

// Import is what one pass of import did.
type Import struct {
	NewRuns       int `json:"new_runs"`
	NewJobs       int `json:"new_jobs"`
	UpdatedRuns   int `json:"updated_runs"`
	KnownRuns     int `json:"known_runs"`
	OutsideWindow int `json:"runs_outside_window"`
	Read          int `json:"logs_read"`
	Unchanged     int `json:"logs_unchanged"`
	InProgress    int `json:"logs_in_progress"`
	NotLogs       int `json:"not_logs"`
	Failed        int `json:"failed"`
}

// NewImport builds the view of a pass.
func NewImport(result tuning.ImportResult) Import {
	return Import{
		NewRuns: result.NewRuns, NewJobs: result.NewJobs, UpdatedRuns: result.Updated, KnownRuns: result.Known, OutsideWindow: result.OutsideWindow,
		Read: result.Read, Unchanged: result.Unchanged, InProgress: result.InProgress, NotLogs: result.NotLogs, Failed: result.Failed,
	}
}

// Text is one line, with only the counts that are not zero.
func (i Import) Text() string {
	parts := []string{"Imported " + human.Count(i.NewRuns, "run")}
	for _, part := range []struct {
		count      int
		noun, rest string
	}{
		{i.NewJobs, "new job", ""},
		{i.UpdatedRuns, "recorded run", " filled in"},
		{i.KnownRuns, "run", " already recorded"},
		{i.OutsideWindow, "run", " outside the times given"},
		{i.Unchanged, "log", " read before"},
		{i.InProgress, "log", " still in progress"},
		{i.NotLogs, "other file", " skipped"},
		{i.Failed, "failure", ""},
	} {
		if part.count > 0 {
			parts = append(parts, human.Count(part.count, part.noun)+part.rest)
		}
	}
	return strings.Join(parts, "; ") + ".\n"
}
