package tuning

import (
	"context"
	"errors"
	"fmt"

	"github.com/sparktune/sparktune/internal/job"
	"github.com/sparktune/sparktune/internal/sparkconf"
	"github.com/sparktune/sparktune/internal/store"
)

// Advice is what a job should run with.
type Advice struct {
	JobID string
	// Proven is nil when the job should run as it is, and Why then says why.
	Proven *job.Recommendation
	Why    string
}

// Settings are the proven settings, or none.
func (a Advice) Settings() sparkconf.Settings {
	if a.Proven == nil {
		return sparkconf.Settings{}
	}
	return a.Proven.Settings
}

const untuned = "it has not been tuned"

// advise picks the newest recommendation that stands and holds in a context.
func advise(jobID string, recommendations []job.Recommendation, now job.Context) Advice {
	advice := Advice{JobID: jobID, Why: untuned}
	for i := range recommendations {
		why := objection(recommendations[i], now)
		if why == "" {
			return Advice{JobID: jobID, Proven: &recommendations[i]}
		}
		if i == 0 {
			advice.Why = why
		}
	}
	return advice
}

func objection(recommendation job.Recommendation, now job.Context) string {
	if !recommendation.Withdrawn.IsZero() {
		return "its tuned settings were withdrawn: " + recommendation.WithdrawnReason
	}
	if mismatch := recommendation.Mismatch(now); mismatch != "" {
		return mismatch + " since it was tuned"
	}
	// The store is data: whatever wrote it, it cannot make a job load code or mean something else.
	for _, name := range recommendation.Settings.Keys() {
		if err := sparkconf.CheckTunable(name, recommendation.Settings[name]); err != nil {
			return fmt.Sprintf("its stored settings hold %q, which is never applied", name)
		}
	}
	return ""
}

// Recommend returns what Run would apply to a submission. It launches and records nothing.
func (s *Service) Recommend(ctx context.Context, submission Submission) (Advice, error) {
	sub, err := s.inspect(submission, s.Dir)
	if err != nil {
		return Advice{}, err
	}
	db, _, err := s.open(ctx)
	if err != nil {
		return Advice{}, err
	}
	defer db.Close()
	stored, recommendations, err := load(ctx, db, sub)
	return advise(sub.id, recommendations, stored.Context), err
}

// load returns a job as it would be recorded with this submission, and its recommendations.
func load(ctx context.Context, db *store.Store, sub *subject) (job.Job, []job.Recommendation, error) {
	stored, err := db.Job(ctx, sub.id)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return job.Job{}, nil, err
	}
	recommendations, err := db.Recommendations(ctx, sub.id)
	sub.update(&stored, recommendations)
	return stored, recommendations, err
}

// RecommendJob is Recommend for a job's command as it was last seen.
func (s *Service) RecommendJob(ctx context.Context, reference string) (Advice, error) {
	details, err := s.Show(ctx, reference, 0)
	return details.Advice, err
}
