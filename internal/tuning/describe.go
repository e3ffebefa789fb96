package tuning

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/sparktune/sparktune/internal/job"
	"github.com/sparktune/sparktune/internal/sparkconf"
	"github.com/sparktune/sparktune/internal/submit"
)

func (sub *subject) describeSource() job.Source {
	source := job.Source{
		Identity:           sub.identity.ID(),
		Readable:           sub.code.readable,
		PartitionSensitive: sub.code.partitionSensitive,
		Sets:               slices.Sorted(slices.Values(sub.setByJob)),
		SharedEngine:       sub.conf.SharesEngine(),
		Elsewhere:          sub.Elsewhere || sub.Document != nil && sub.Document.NeedsShell,
	}
	if sub.conf.Platform != nil {
		source.Platform = sub.conf.Platform.Name
	}
	return source
}

// commandID is the id that a named job would have without its name, and "" for any other job.
func (sub *subject) commandID() string {
	if !sub.named {
		return ""
	}
	return sub.source.Identity
}

// asNewJob is the record of a job that has no history.
func (sub *subject) asNewJob(created time.Time) job.Job {
	fresh := job.Job{ID: sub.id, Created: created}
	sub.updateJob(&fresh, nil)
	return fresh
}

// namesakeNotice is for a name that makes a new job, although the user may have meant one that is listed under it.
func (sub *subject) namesakeNotice(ctx context.Context, l *ledger) string {
	if !sub.named || l.job.Source.Identity != "" || l.job.Code != "" {
		return ""
	}
	other := l.db.Namesake(ctx, l.job.ID)
	if other == "" {
		return ""
	}
	return fmt.Sprintf("%s is a new job, apart from the one listed under that name; if they are the same, run: sparktune jobs merge %s", sub.name, submit.Shell([]string{sub.name, other}))
}

// updateJob brings the record of a job up to date with its latest submission.
func (sub *subject) updateJob(stored *job.Job, recommendations []job.Recommendation) {
	declared := stored.Traits.DeclaredSafe || stored.Traits.DeclaredBefore
	if stored.Code != sub.code.digest {
		stored.Traits = job.Traits{Streaming: sub.fromLog && stored.Traits.Streaming}
		stored.Overridden = nil
		if stored.Code != "" && !sub.fromLog {
			stored.Rebuilt = nil
		}
	}
	stored.ByName = stored.ByName || sub.ByName
	// Nobody has vouched for other arguments under the same application name, or from a job that was merged in.
	if chosen := sub.named && sub.id == stored.Traits.DeclaredAs && !stored.ByName; !chosen && stored.Source.Identity != sub.source.Identity {
		stored.Traits.DeclaredSafe = false
	}
	if sub.RerunSafe != nil {
		stored.Traits.DeclaredSafe, stored.Traits.DeclaredAs = *sub.RerunSafe, sub.id
	}
	stored.Traits.DeclaredBefore = declared && !stored.Traits.DeclaredSafe && sub.RerunSafe == nil
	// A job that goes by a name keeps it, and one from a log has the better name already.
	if !sub.fromLog && (!stored.Named || sub.named) {
		stored.Name, stored.Named = sub.name, sub.named
	}
	stored.Identity, stored.Source = sub.shown, sub.source
	stored.Command, stored.Dir, stored.FromLog = sub.template, sub.site.Dir, sub.fromLog
	stored.Context = sub.context(*stored, recommendations)
}

// context is what measurements of the subject hold for, given the keys that the job's history involves.
func (sub *subject) context(stored job.Job, recommendations []job.Recommendation) job.Context {
	var keys []string
	if stored.Space != nil {
		keys = stored.Space.Keys()
	}
	for _, recommendation := range recommendations {
		keys = append(keys, recommendation.Settings.Keys()...)
	}
	baseline := sub.conf.Baseline(keys...)
	for name, value := range baseline {
		if _, filled := sub.filled[name]; filled && !slices.Contains(sub.setByJob, name) {
			delete(baseline, name)
		} else if _, catalogued := sparkconf.Lookup(name); !catalogued {
			baseline[name] = sub.masker.Text(value)
		}
	}
	return job.Context{Code: sub.code.digest, Baseline: baseline, Version: sub.conf.Version}
}
