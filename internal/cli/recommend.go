package cli

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/sparktune/sparktune/internal/report"
	"github.com/sparktune/sparktune/internal/tuning"
)

func (a *app) recommendCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "recommend [flags] (--job ID | -- COMMAND)",
		Short: "Print a job's proven settings, and launch nothing",
		Example: `  sparktune recommend -- spark-submit etl.py
  sparktune recommend --job nightly-etl --format properties
  sparktune recommend --learn --job nightly-etl --format json   # before each launch by Livy, say`,
	}
	wrapsCommand(command)
	reference := command.Flags().String("job", "", "the job's `ID` or name")
	format := command.Flags().String("format", "args", "args, properties or json")
	learn := learnFlags(command, "record a run, and tag its settings so that import can learn from its log; they may be a trial's")
	command.RunE = func(command *cobra.Command, args []string) error {
		goal, err := learn()
		switch {
		case err != nil:
			return err
		case !slices.Contains([]string{"args", "properties", "json"}, *format):
			return usagef("%q is not a format; use args, properties or json", *format)
		case len(args) == 0 && *reference == "":
			return usagef("name a job with --job, or give its command after --")
		}
		advice, err := a.service.Recommend(command.Context(), tuning.Submission{Argv: args, Job: *reference, Learn: goal})
		if err != nil {
			return err
		}
		if handed := advice.Handed; advice.Proven == nil && *format != "json" && handed != nil && handed.Tuned() {
			a.notify(fmt.Sprintf("these settings are for one run (%s): %s", handed.Role, advice.Why))
		} else if advice.Proven == nil && *format != "json" && handed == nil {
			a.notify("keep your settings: " + advice.Why)
		}
		return report.Write(a.streams.Out, report.NewRecommendation(advice, *format == "properties"), *format == "json")
	}
	return command
}
