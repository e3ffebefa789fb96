package tuning

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/sparktune/sparktune/internal/job"
	"github.com/sparktune/sparktune/internal/store"
)

// State is where a job stands.
type State string

// The states.
const (
	Untuned State = "untuned"
	// Tuning means that a search is under way, or waits to be resumed.
	Tuning State = "tuning"
	Tuned  State = "tuned"
	// Kept means that a search proved nothing better than the user's settings.
	Kept State = "kept"
	// Stale means that the job has changed since it was tuned.
	Stale     State = "stale"
	Withdrawn State = "withdrawn"
	Streaming State = "streaming"
)

// recentFor is the time over which a job's runs count towards its likely saving.
const recentFor = 30 * 24 * time.Hour

// Standing is a job with its state.
type Standing struct {
	store.Overview
	State  State
	Advice Advice
	// MonthlySaving is the cost that tuning is likely to save, at the last 30 days' number of runs.
	MonthlySaving float64
}

func standingOf(overview store.Overview) Standing {
	standing := Standing{Overview: overview, State: Untuned, Advice: advise(overview.Job.ID, overview.Recommendations, overview.Job.Context)}
	searches, recommendations := overview.Searches, overview.Recommendations
	switch {
	case overview.Job.Traits.Streaming:
		standing.State = Streaming
	case len(searches) > 0 && searches[0].Finished.IsZero():
		standing.State = Tuning
	case standing.Advice.Proven != nil:
		standing.State = Tuned
	case len(searches) > 0 && searches[0].Kept && searches[0].Code == overview.Job.Code &&
		(len(recommendations) == 0 || recommendations[0].ID < searches[0].ID && !recommendations[0].Withdrawn.After(searches[0].Finished)):
		standing.State, standing.Advice.Why = Kept, searches[0].Conclusion
	case len(recommendations) > 0 && recommendations[0].Withdrawn.IsZero():
		standing.State = Stale
	case len(recommendations) > 0:
		standing.State = Withdrawn
	}
	if !slices.Contains([]State{Streaming, Tuned, Kept}, standing.State) {
		standing.MonthlySaving = overview.LikelySaving * float64(max(overview.RecentRuns, 1))
	}
	return standing
}

// Jobs returns every job, those with the most to save first.
func (s *Service) Jobs(ctx context.Context) ([]Standing, error) {
	db, _, err := s.open(ctx)
	if err != nil {
		return nil, err
	}
	defer db.Close()
	overviews, err := db.Overviews(ctx, s.Now().Add(-recentFor))
	standings := make([]Standing, len(overviews))
	for i, overview := range overviews {
		standings[i] = standingOf(overview)
	}
	slices.SortStableFunc(standings, func(a, b Standing) int {
		return cmp.Or(cmp.Compare(b.MonthlySaving, a.MonthlySaving), b.LastRun.Compare(a.LastRun))
	})
	return standings, err
}

// Details is one job with its latest runs.
type Details struct {
	Standing
	LatestRuns []job.Run
	// Outputs maps the id of a run to the file that still holds Spark's output.
	Outputs map[string]string
}

// Show returns the job that an id, the start of one or a name refers to.
func (s *Service) Show(ctx context.Context, reference string, runs int) (Details, error) {
	db, home, err := s.open(ctx)
	if err != nil {
		return Details{}, err
	}
	defer db.Close()
	stored, err := db.FindJob(ctx, reference)
	if err != nil {
		return Details{}, err
	}
	overview, err := db.Overview(ctx, stored, s.Now().Add(-recentFor))
	if err != nil {
		return Details{}, err
	}
	details := Details{Standing: standingOf(overview), Outputs: map[string]string{}}
	details.LatestRuns, err = db.LatestRuns(ctx, stored.ID, runs)
	for _, run := range details.LatestRuns {
		path := outputPath(home, run.ID)
		if _, err := os.Stat(path); err == nil {
			details.Outputs[run.ID] = path
		}
	}
	return details, err
}

// MergeJobs makes one job of several that are the same work, under the id of the first, and returns it.
func (s *Service) MergeJobs(ctx context.Context, references []string) (Standing, error) {
	db, _, err := s.open(ctx)
	if err != nil {
		return Standing{}, err
	}
	defer db.Close()
	var ids []string
	for _, reference := range references {
		stored, err := db.FindJob(ctx, reference)
		if err != nil {
			return Standing{}, err
		}
		ids = append(ids, stored.ID)
	}
	if err := db.MergeJobs(ctx, ids[0], ids[1:]...); err != nil {
		return Standing{}, err
	}
	merged, err := db.Job(ctx, ids[0])
	if err != nil {
		return Standing{}, err
	}
	overview, err := db.Overview(ctx, merged, s.Now().Add(-recentFor))
	return standingOf(overview), err
}

// noCommand is the answer to tuning an imported job by its id.
func noCommand(imported job.Job) error {
	return fmt.Errorf("%s is known only from its logs, and sparktune never runs a command that it found in a log\n"+
		"Give the command after --, as in: sparktune tune -- spark-submit etl.py\nIf that makes a new job, sparktune jobs merge joins the two", imported.Name)
}

// isJob reports whether the subject is a job, or has been merged into it.
func (t *tuner) isJob(ctx context.Context, stored job.Job) bool {
	current, err := t.db.Job(ctx, t.sub.id)
	return err == nil && current.ID == stored.ID
}
