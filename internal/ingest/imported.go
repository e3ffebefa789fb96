package ingest

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sparktune/sparktune/internal/eventlog"
	"github.com/sparktune/sparktune/internal/human"
	"github.com/sparktune/sparktune/internal/job"
	"github.com/sparktune/sparktune/internal/secret"
	"github.com/sparktune/sparktune/internal/sparkconf"
	"github.com/sparktune/sparktune/internal/store"
	"github.com/sparktune/sparktune/internal/submit"
)

// ErrNoRun is returned for a log that holds too little to tell one run from another.
var ErrNoRun = errors.New("it records no application; if it is a part of a rolling log, import the folder")

// defaultSQLName starts the name that spark-sql gives itself, which goes on with the driver's host.
const defaultSQLName = "SparkSQL::"

// Sight turns the summary of the log at a location into a run and the job that it belongs to.
// It masks the summary in place, and nothing that it returns holds a secret.
func Sight(summary *eventlog.Summary, location string, environ []string, now time.Time) (store.Sighting, error) {
	if summary.Start == 0 || summary.AppID+summary.Name == "" {
		return store.Sighting{}, ErrNoRun
	}
	if latest := time.Date(3000, 1, 1, 0, 0, 0, 0, time.UTC).UnixMilli(); min(summary.Start, summary.End) < 0 || max(summary.Start, summary.End) > latest {
		return store.Sighting{}, errors.New("its start or end is no real time in milliseconds; correct or remove the log")
	}
	// Old logs have no id, and two standalone clusters give the same one to applications that start in one second.
	application := summary.AppID
	if application == "" || strings.HasPrefix(application, "app-") {
		application = cmp.Or(application, summary.Name) + strconv.FormatInt(summary.Start, 10)
	}
	runID := job.ImportedID(application, summary.Attempt)

	// The identity is worked out before anything is masked, as it is for a launch.
	var identity job.Identity
	var script sqlScript
	var arguments []string
	launch := recordedLaunch(summary)
	command := launch.command()
	switch {
	case command == nil:
	case command.Program == submit.SparkSubmit:
		identity, arguments = applicationIdentity(summary, command), command.Arguments
	default:
		script = recordedSQL(summary, command)
		arguments = command.Arguments
		if len(script.statements) > 0 {
			identity = job.SQLIdentity(script.statements, script.database)
		}
	}
	masker := maskerFor(summary, secret.NewMasker(environ, arguments))
	masker.LearnFromSQL(script.statements...)

	var rebuilt *job.Rebuilt
	// The command of a launch of sparktune's has settings that are not the user's.
	if summary.Properties[sparkconf.RunKey] == "" {
		rebuilt = rebuild(summary, launch, command, script, masker)
	}

	profile, diagnosis := profileOf([]*eventlog.Summary{summary}, []*secret.Masker{masker})
	if summary.Properties[sparkconf.RunKey] != "" {
		profile.Model = diagnosis.WhatIf() // a search may be waiting for this log
	}
	name := summary.Name
	switch {
	case strings.HasSuffix(name, redacted):
		name = ""
	case strings.HasPrefix(name, defaultSQLName):
		name = cmp.Or(masker.Text(identity.Shown(masker).DisplayName("", script.file)), string(submit.SparkSQL))
	}
	if named := job.PlanIdentity(human.Shorten(name, 400), planOf(summary, profile)); identity.Program == "" {
		identity = named
	} else if identity.Application != "" && !strings.Contains(identity.Application, "/") {
		identity.Name = named.Name // without its folder, one main.py is like any other
	}

	seen := store.Sighting{
		Job: job.Job{
			ID: identity.ID(), Created: now, Identity: shown(identity, masker), Rebuilt: rebuilt,
			Context: job.Context{Baseline: profile.Applied, Version: profile.Version},
			Traits:  job.Traits{Streaming: profile.Effects.Streaming},
		},
		Run: job.Run{
			ID: runID, Role: job.Imported, Started: time.UnixMilli(summary.Start), Baseline: profile.Applied,
			Outcome: profile.Outcome, Seconds: profile.Seconds, Waited: profile.Waited, OwnClock: true,
			ExitCode: summary.ExitCode, Reason: profile.Failure, Profile: profile,
			Origin: &job.Origin{Log: masker.Text(location), Attempt: masker.Text(summary.Attempt), Ended: time.UnixMilli(summary.End)},
		},
		Launch: summary.Properties[sparkconf.RunKey],
	}
	if rebuilt != nil {
		rebuilt.Identity = seen.Job.ID
		rebuilt.Started = seen.Run.Started
		rebuilt.Succeeded = profile.Outcome == job.Succeeded
	}
	if own := job.NameOf(summary.Name); !strings.HasPrefix(own, defaultSQLName) && usableName(own, masker) {
		seen.AppName = own
	}
	name = cmp.Or(seen.Job.Identity.DisplayName(name, ""), "unnamed")
	if given := summary.Properties[sparkconf.JobKey]; given != seen.Job.ID && usableName(given, masker) {
		// A launch is stamped with its job's id, which is a name only if the user chose it.
		seen.Job.ID = given
		seen.Job.Named = seen.Launch == "" || !isDigest(given)
		if seen.Job.Named {
			name = given
		}
	}
	seen.Job.Name = job.ShownName(name, masker)
	seen.Run.JobID = seen.Job.ID
	return seen, nil
}

func usableName(name string, masker *secret.Masker) bool {
	return job.CheckName(name) == nil && !strings.HasSuffix(name, redacted) && masker.Text(name) == name
}

func isDigest(id string) bool {
	return len(id) == len(job.Identity{}.ID()) && strings.Trim(id, "0123456789abcdef") == ""
}

// shown also hides the words that follow a secret up to the next flag: a log cannot show where a
// secret with spaces in it ends.
func shown(identity job.Identity, masker *secret.Masker) job.Identity {
	identity = identity.Shown(masker)
	afterSecret := false
	identity.Arguments = slices.DeleteFunc(identity.Arguments, func(argument string) bool {
		hidden := afterSecret && !strings.HasPrefix(argument, "-")
		afterSecret = hidden || strings.HasSuffix(argument, secret.Mask)
		return hidden
	})
	return identity
}
