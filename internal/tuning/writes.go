package tuning

import (
	"errors"
	"fmt"
	"maps"
	"reflect"

	"github.com/sparktune/sparktune/internal/job"
)

// doubt says why a job may write, or is "" when it provably only reads.
func (sub *subject) doubt(traits job.Traits) string {
	switch {
	case sub.sql == nil:
		return "an application's code can write anywhere"
	case sub.sql.Doubt != "":
		return sub.masker.Text(sub.sql.Doubt)
	case traits.HiddenEffects:
		return "its plan writes or runs code that its SQL does not show"
	}
	return ""
}

// whyNotRepeatable is doubt for the user, who may remember having declared the job safe.
func (sub *subject) whyNotRepeatable(traits job.Traits) string {
	if traits.DeclaredBefore {
		return sub.doubt(traits) + ", and it has changed since it was declared safe"
	}
	return sub.doubt(traits)
}

// repeatable reports whether the job may be run again without harm.
func (sub *subject) repeatable(traits job.Traits) bool {
	return traits.DeclaredSafe || sub.doubt(traits) == ""
}

// checkUnchanged reads a job's files again before it is repeated: a deploy may have replaced what was proven or declared.
func (s *Service) checkUnchanged(sub *subject) error {
	now, err := s.inspect(sub.Submission, sub.site.Dir)
	switch {
	case err != nil:
		return fmt.Errorf("it cannot be read again (%s)", sub.masker.Text(err.Error()))
	// The digest is blind to dates, and another date is another partition.
	case now.code != sub.code || !reflect.DeepEqual(now.sql, sub.sql):
		return errors.New("its code has changed since it was launched")
	case !maps.Equal(now.conf.Values, sub.conf.Values):
		return errors.New("its settings have changed since it was launched")
	}
	return nil
}

// addTraits adds to a job's traits what a run's log showed.
func addTraits(traits *job.Traits, profile *job.Profile) {
	if profile != nil {
		traits.Streaming = traits.Streaming || profile.Effects.Streaming
		traits.HiddenEffects = traits.HiddenEffects || profile.RowsWritten > 0 || profile.Effects.Opaque
	}
}

// onlyReads reports whether the job's SQL proves that it writes nothing.
func (t *tuner) onlyReads() bool { return t.sub.doubt(t.job.Traits) == "" }

// writesNothing reports whether the job provably only reads, or a whole log of its own settings shows no write.
func (t *tuner) writesNothing() bool {
	baseline, _ := t.firstBaseline()
	return t.onlyReads() || baseline.Profile.Whole() && !baseline.Profile.Effects.Writes && !baseline.Profile.Effects.Opaque
}
