package cli

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/sparktune/sparktune/internal/report"
	"github.com/sparktune/sparktune/internal/tuning"
)

func (a *app) doctorCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "doctor [flags] [-- COMMAND]",
		Short: "Check this machine's Spark, event logs, cluster and store",
		Long: `Checks all that a launch depends on, for COMMAND or else for Spark's defaults on this machine. It launches
no job, and exits with 1 if it finds an error.`,
		Example: "  sparktune doctor -- spark-submit --master yarn --deploy-mode cluster etl.py",
	}
	wrapsCommand(command)
	asJSON := jsonFlag(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		checks := a.service.Doctor(command.Context(), args)
		if slices.ContainsFunc(checks, func(check tuning.Check) bool { return check.Health == tuning.Broken }) {
			a.exitCode = exitFailure
		}
		return report.Write(a.streams.Out, report.Checks{Checks: checks}, *asJSON)
	}
	return command
}
