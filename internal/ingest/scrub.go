package ingest

import (
	"strings"

	"github.com/sparktune/sparktune/internal/diagnose"
	"github.com/sparktune/sparktune/internal/eventlog"
	"github.com/sparktune/sparktune/internal/secret"
)

// Diagnose masks the secrets in a summary's free text, in place, and then studies it. Masking comes
// first because a secret that has been cut short can no longer be recognised.
func Diagnose(summary *eventlog.Summary, known *secret.Masker) *diagnose.Diagnosis {
	return maskAndDiagnose(summary, maskerFor(summary, known))
}

// maskAndDiagnose is Diagnose with a masker that has learned the log's secrets.
func maskAndDiagnose(summary *eventlog.Summary, masker *secret.Masker) *diagnose.Diagnosis {
	mask := func(texts ...*string) {
		for _, text := range texts {
			*text = masker.Text(*text)
		}
	}
	mask(&summary.Name, &summary.AppID)
	for i := range summary.Stages {
		stage := &summary.Stages[i]
		mask(&stage.Name, &stage.Failure)
		for j := range stage.Failures {
			mask(&stage.Failures[j].Message)
		}
		for j := range stage.Operators {
			mask(&stage.Operators[j])
		}
	}
	for i := range summary.Queries {
		query := &summary.Queries[i]
		mask(&query.Description, &query.Error, &query.Target)
		for j := range query.Scans {
			mask(&query.Scans[j].Name)
		}
		for _, names := range query.Fused {
			for j := range names {
				mask(&names[j])
			}
		}
	}
	for i := range summary.Jobs {
		mask(&summary.Jobs[i].Failure)
	}
	for i := range summary.Executors {
		mask(&summary.Executors[i].Reason)
	}
	return diagnose.Diagnose(summary)
}

// maskerFor also knows the secrets in a log's command, settings and SQL, which its errors may repeat.
func maskerFor(summary *eventlog.Summary, known *secret.Masker) *secret.Masker {
	masker := known.Clone()
	masker.LearnFrom(summary.Command)
	masker.LearnFromArgs(strings.Fields(summary.Command))
	for name, value := range summary.Properties {
		masker.LearnSetting(name, value)
	}
	for _, query := range summary.Queries {
		masker.LearnFromSQL(query.Description, query.LongDescription)
	}
	return masker
}

// HoldsSecrets reports whether a log that has not been masked yet holds any.
func HoldsSecrets(summary *eventlog.Summary) bool {
	return maskerFor(summary, new(secret.Masker)).JobHasSecrets()
}

func hides(masker *secret.Masker, text string) bool {
	return strings.Contains(text, redacted) || masker.Text(text) != text
}
