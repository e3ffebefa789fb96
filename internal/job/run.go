package job

import (
	"cmp"
	"time"

	"github.com/google/uuid"

	"github.com/sparktune/sparktune/internal/sparkconf"
)

// Run is one execution of a job. Once its outcome is known, only a log can add to it.
type Run struct {
	ID       string    `json:"id"`
	JobID    string    `json:"job"`
	SearchID string    `json:"search,omitempty"`
	Role     Role      `json:"role"`
	Started  time.Time `json:"started"`
	// Settings are what sparktune laid over the Baseline; there are none in a run of the user's own.
	Settings sparkconf.Settings `json:"settings"`
	Baseline sparkconf.Settings `json:"baseline"`
	// Code is as in Context.
	Code string `json:"code,omitempty"`
	// RecommendationID names the recommendation whose settings these are.
	RecommendationID string `json:"recommendation,omitempty"`
	// Follows names the failed run that a Fallback stands in for.
	Follows string `json:"follows,omitempty"`
	// Learning is set for a scheduled run under --learn, and Handed for one whose settings went to another launcher.
	Learning bool `json:"learning,omitempty"`
	Handed   bool `json:"handed,omitempty"`
	// Unstamped is set when it was the user's exact command, so that only its time tells which log is its.
	Unstamped bool `json:"unstamped,omitempty"`
	// CommandID is the id that such a log leads to, where the job goes by a name.
	CommandID string `json:"command_id,omitempty"`
	// Secrets says where its launch had any: see secret.Masker.Sources.
	Secrets []string `json:"secrets,omitempty"`

	Outcome Outcome `json:"outcome"`
	// Seconds runs from the launcher's start to its exit or, if OwnClock is set, is the application's own time.
	// Waited is the time in the cluster's queue, which Seconds leaves out.
	Seconds  float64 `json:"seconds"`
	OwnClock bool    `json:"own_clock,omitempty"`
	Waited   float64 `json:"waited,omitempty"`
	ExitCode int     `json:"exit_code"`
	Reason   string  `json:"reason,omitempty"`
	// Fault is why it died, where something other than its log tells.
	Fault Fault `json:"fault,omitempty"`
	// Largest is the largest container that the cluster's manager said it had room for, if it was asked.
	Largest sparkconf.Caps `json:"largest,omitzero"`
	// Detached is set once its launcher has left it running on the cluster.
	Detached bool `json:"detached,omitempty"`
	// Provisional is set when only its log gave the outcome, which the cluster may yet correct.
	Provisional bool `json:"provisional,omitempty"`
	// Starved is set when it was stopped without having had an executor.
	Starved bool `json:"starved,omitempty"`
	// Profile is nil when the run's event log could not be read.
	Profile *Profile `json:"profile,omitempty"`
	// Origin is set when import supplied the Profile.
	Origin *Origin `json:"origin,omitempty"`
}

// NewID returns an id that sorts after every earlier one.
func NewID() string { return uuid.Must(uuid.NewV7()).String() }

// Tuned reports whether the run had settings other than the user's own.
func (r Run) Tuned() bool { return len(r.Settings) > 0 }

// Had returns the user's settings in the run, with all else that its log shows and a space file could list.
func (r Run) Had() sparkconf.Settings {
	if r.Profile == nil || len(r.Profile.Others) == 0 {
		return r.Baseline
	}
	return r.Profile.Others.Merge(r.Baseline)
}

// Experiment reports whether tune launched the run, as opposed to the job's schedule.
func (r Run) Experiment() bool { return r.SearchID != "" && !r.Learning }

// Open reports whether the run's outcome has yet to be found out.
func (r Run) Open() bool { return r.Outcome == Running || r.Outcome == Unknown }

// Elapsed is the run's time with its wait in the queue.
func (r Run) Elapsed() time.Duration {
	return time.Duration((r.Seconds + r.Waited) * float64(time.Second))
}

// Cause is why the run, or parts of it, died.
func (r Run) Cause() Fault {
	if r.Profile == nil || r.Fault == DriverContainerFault {
		return r.Fault
	}
	return cmp.Or(r.Profile.Fault, r.Fault)
}

// Granted is the most that the run held, or zero without a log.
func (r Run) Granted() sparkconf.Granted {
	if r.Profile == nil {
		return sparkconf.Granted{}
	}
	return r.Profile.Workload.Granted
}

// Room is the largest container that could be scheduled at the time, as far as the cluster or the log said.
func (r Run) Room() sparkconf.Caps {
	if r.Profile == nil {
		return r.Largest
	}
	return r.Largest.Tighter(r.Profile.Cluster)
}

// TimeByLog takes the run's time from its log.
func (r *Run) TimeByLog() {
	r.Seconds, r.Waited, r.OwnClock = r.Profile.Seconds, r.Profile.Waited, true
}

// LeaveOutWait takes the queue's time, as the log gives it, out of the launcher's.
func (r *Run) LeaveOutWait() {
	if r.Profile != nil && r.Profile.Waited < r.Seconds {
		r.Seconds, r.Waited = r.Seconds-r.Profile.Waited, r.Profile.Waited
	}
}

// SettleByLog gives an open run the outcome that its log shows, if any.
func (r *Run) SettleByLog() {
	if r.Open() && r.Profile != nil && (r.Profile.Outcome == Succeeded || r.Profile.Outcome == Failed) {
		r.Outcome, r.Reason, r.Provisional = r.Profile.Outcome, r.Profile.Failure, true
		r.TimeByLog()
		if r.Profile.Effects.KilledOnCluster {
			r.Outcome = Cancelled
		}
	}
}

// Role is why a run was launched.
type Role string

// The roles.
const (
	// Baseline measures the user's own settings, or restores their output.
	Baseline Role = "baseline"
	Trial    Role = "trial"
	// Confirmation is a fresh run of the best trial, or of the baseline beside it.
	Confirmation Role = "confirmation"
	Production   Role = "production"
	// Repaired is a scheduled run with the settings of a Repair.
	Repaired Role = "repair"
	// Fallback is the user's exact command, after a tuned production run failed.
	Fallback Role = "fallback"
)

// Outcome is how a run ended.
type Outcome string

// The outcomes.
const (
	Running   Outcome = "running"
	Succeeded Outcome = "succeeded"
	Failed    Outcome = "failed"
	// Stopped is a trial that sparktune ended as hopeless; its time is a lower bound.
	Stopped Outcome = "stopped"
	// Cancelled is a run that the user or the scheduler ended.
	Cancelled Outcome = "cancelled"
	// Disqualified is a trial that ran to its end but wrote other rows than the baseline.
	Disqualified Outcome = "disqualified"
	Unknown      Outcome = "unknown"
)

// Input is how much a run read. It is zero where that is not known.
type Input struct {
	Bytes int64 `json:"bytes,omitempty"`
	Rows  int64 `json:"rows,omitempty"`
}

// Input is zero for a run that may not have read all of it.
func (r Run) Input() Input {
	if r.Outcome != Succeeded || !r.Profile.Whole() {
		return Input{}
	}
	return Input{r.Profile.InputBytes, r.Profile.InputRows}
}

// Over is one input's size over another's, or 1 where they cannot be compared.
func (i Input) Over(other Input) float64 {
	switch {
	case i.Bytes > 0 && other.Bytes > 0:
		return float64(i.Bytes) / float64(other.Bytes)
	case i.Rows > 0 && other.Rows > 0:
		return float64(i.Rows) / float64(other.Rows)
	}
	return 1
}

// ClusterMode reports whether the run's driver ran on the cluster.
func (r Run) ClusterMode() bool { return sparkconf.Conf{Values: r.Baseline}.ClusterMode() }
