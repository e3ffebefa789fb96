package cli

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/sparktune/sparktune/internal/form"
	"github.com/sparktune/sparktune/internal/report"
	"github.com/sparktune/sparktune/internal/sparkconf"
	"github.com/sparktune/sparktune/internal/submit"
	"github.com/sparktune/sparktune/internal/tuning"
)

func (a *app) recommendCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "recommend [flags] (JOB | --from FILE | -- COMMAND)",
		Short: "Print a job's proven settings, and launch nothing",
		Long: `Prints the settings that run would apply, for a launcher that sparktune cannot stand in front of. With none
proven it prints none, and says why on standard error. JOB, or --job, is a recorded job's id or name.`,
		Example: `  sparktune recommend -- spark-submit etl.py
  sparktune recommend --job nightly-etl --format properties
  sparktune recommend --from etl.yaml | kubectl apply -f -
  sparktune recommend --learn --job nightly-etl --format json   # before each launch by Livy, say`,
	}
	wrapsCommand(command)
	reference, platform := command.Flags().String("job", "", "the job's `ID` or name"), platformFlag(command)
	from := command.Flags().String("from", "", "a `FILE` or URL to print again with the tuned values in it")
	format := command.Flags().String("format", "", "one of "+form.Names()+" (default args, or that of --from)")
	jsonSwitch := jsonFlag(command)
	command.MarkFlagsMutuallyExclusive("format", "json")
	learn := learnFlags(command, "record a run, and tag its settings so that import can learn from its log; they may be a trial's")
	command.RunE = func(command *cobra.Command, args []string) error {
		if len(args) > 0 && *reference == "" && command.ArgsLenAtDash() != 0 && !isLauncher(args[0]) {
			*reference = args[0]
			if err := cmp.Or(command.Flags().Parse(args[1:]), checkExclusiveFlags(command)); err != nil {
				return usageError{err}
			} else if command.Flags().Changed("help") {
				return command.Help()
			}
			args = command.Flags().Args()
		}
		if *jsonSwitch {
			*format = string(form.JSON)
		}
		goal, err := learn()
		if err != nil {
			return err
		}
		submission := tuning.Submission{Argv: args, Job: *reference, Learn: goal, Platform: *platform}
		var document *form.Document
		to := form.Args
		if *from != "" {
			if document, err = a.readDocument([]string{*from}); err != nil {
				return err
			}
			a.warnOfFlaws(document)
			to = document.Form
			a.describe(&submission, document)
		}
		if to, err = form.Named(cmp.Or(*format, string(to))); err != nil {
			return usageError{err}
		}
		if len(submission.Argv) == 0 && submission.Job == "" {
			return usagef("name a job with --job, or give its command after --; a file serves alone only if it names its application, or sets %s", sparkconf.JobKey)
		}
		advice, err := a.service.Recommend(command.Context(), submission)
		if err != nil {
			return err
		}
		asJSON := to == form.JSON && (document == nil || *format != "")
		if handed := advice.Handed; advice.Proven == nil && !asJSON && handed != nil && handed.Tuned() {
			a.notify(fmt.Sprintf("these settings are for one run (%s): %s", handed.Role, advice.Why))
		} else if advice.Proven == nil && !asJSON && handed == nil {
			a.notify("keep your settings: " + advice.Why)
		}
		text, err := a.written(advice.Settings(), document, to)
		if err != nil && !asJSON {
			return err
		}
		return report.Write(a.streams.Out, report.NewRecommendation(advice, text), asJSON)
	}
	return command
}

// describe adds a document to a submission, and says which job it is, unless a command does.
func (a *app) describe(submission *tuning.Submission, document *form.Document) {
	platform := a.platformOf(submission.Platform, document)
	submission.Document = &tuning.Document{Resolved: document.Resolved, Password: document.Password, Platform: platform}
	if len(submission.Argv) > 0 {
		return
	}
	argv, own := document.Command()
	submission.Argv, submission.Elsewhere, submission.Version, submission.Document.NeedsShell = argv, !own, document.Version, document.NeedsShell
	if submission.Platform = platform; argv == nil {
		submission.Job = cmp.Or(submission.Job, document.Values[sparkconf.JobKey])
	}
}

// written is settings in a form: by themselves, or in the user's document.
func (a *app) written(settings sparkconf.Settings, document *form.Document, to form.Form) (string, error) {
	if document != nil && to == document.Form {
		return document.With(settings)
	}
	whole := form.Settings(settings)
	if document != nil {
		whole = document
		for _, key := range settings.Keys() {
			whole.Assign(submit.Assignment{Key: key, Value: settings[key]})
		}
	}
	text, notices := whole.Convert(to)
	if to != form.JSON {
		a.warn(notices)
	}
	return text, nil
}
