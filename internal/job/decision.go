package job

import (
	"time"

	"github.com/sparktune/sparktune/internal/sparkconf"
)

// Decision is a change in what a job runs with, or in how it is tuned, and the reason.
type Decision struct {
	ID       string             `json:"id"`
	JobID    string             `json:"job"`
	At       time.Time          `json:"time"`
	Kind     DecisionKind       `json:"kind"`
	Reason   string             `json:"reason"`
	Settings sparkconf.Settings `json:"settings,omitempty"`
}

// DecisionKind is what was decided.
type DecisionKind string

// The kinds. Those that the user asks for have their command's name.
const (
	Began     DecisionKind = "began"
	Promoted  DecisionKind = "promoted"
	Kept      DecisionKind = "kept"
	Ended     DecisionKind = "ended"
	Withdrew  DecisionKind = "withdrawn"
	Renewed   DecisionKind = "renewed"
	Reopened  DecisionKind = "reopened"
	Mended    DecisionKind = "repaired"
	GaveUp    DecisionKind = "unrepaired"
	Overruled DecisionKind = "overridden"
	Pin       DecisionKind = "pin"
	Unpin     DecisionKind = "unpin"
	Pause     DecisionKind = "pause"
	Resume    DecisionKind = "resume"
	Reset     DecisionKind = "reset"
)

// Announced reports whether a decision of this kind is sent to the webhook.
func (k DecisionKind) Announced() bool { return k == Promoted || k == Withdrew }

// Fleet is the operator's word on every job of a store.
type Fleet struct {
	// ObserveOnly records runs and changes none.
	ObserveOnly bool `json:"observe_only"`
	// RetentionDays is how long runs are kept, or zero for ever.
	RetentionDays int `json:"retention_days"`
	// TrialExpiry is how long a run's outcome is waited for, or zero for DefaultTrialExpiry.
	TrialExpiry time.Duration `json:"trial_expiry_ns,omitempty"`
}

// DefaultTrialExpiry is how long a run's outcome is waited for, unless the job takes over a quarter of that.
const DefaultTrialExpiry = 6 * time.Hour

// Oldest is the start of the oldest run that is kept. It is zero if all are.
func (f Fleet) Oldest(now time.Time) time.Time {
	if f.RetentionDays == 0 {
		return time.Time{}
	}
	return now.AddDate(0, 0, -f.RetentionDays)
}
