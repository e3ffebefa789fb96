package cli

import (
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
  sparktune recommend --job nightly-etl --format properties`,
	}
	wrapsCommand(command)
	reference := command.Flags().String("job", "", "the job's `ID` or name")
	format := command.Flags().String("format", "args", "args, properties or json")
	command.RunE = func(command *cobra.Command, args []string) (err error) {
		var advice tuning.Advice
		switch {
		case !slices.Contains([]string{"args", "properties", "json"}, *format):
			return usagef("%q is not a format; use args, properties or json", *format)
		case len(args) > 0:
			advice, err = a.service.Recommend(command.Context(), tuning.Submission{Argv: args, Job: *reference})
		case *reference != "":
			advice, err = a.service.RecommendJob(command.Context(), *reference)
		default:
			return usagef("name a job with --job, or give its command after --")
		}
		if err != nil {
			return err
		}
		if advice.Proven == nil && *format != "json" {
			a.notify("keep your settings: " + advice.Why)
		}
		return report.Write(a.streams.Out, report.NewRecommendation(advice, *format == "properties"), *format == "json")
	}
	return command
}
