package cli

import (
	"github.com/spf13/cobra"

	"github.com/sparktune/sparktune/internal/report"
	"github.com/sparktune/sparktune/internal/tuning"
)

func jsonFlag(command *cobra.Command) *bool {
	return command.Flags().Bool("json", false, "print JSON")
}

func (a *app) jobsCommand() *cobra.Command {
	command := &cobra.Command{Use: "jobs", Short: "List the jobs, those with the most to save first", Args: cobra.NoArgs}
	asJSON := jsonFlag(command)
	command.RunE = func(command *cobra.Command, _ []string) error {
		standings, err := a.service.Jobs(command.Context())
		if err != nil {
			return err
		}
		return report.Write(a.streams.Out, report.NewJobs(standings), *asJSON)
	}
	command.AddCommand(a.mergeCommand())
	return command
}

func (a *app) mergeCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "merge JOB OTHER...",
		Short: "Make one job of several that are the same work",
		Long: `Gives JOB the runs, searches and recommendations of each OTHER. Later runs and imports of any of
them go to JOB too. It cannot be undone.`,
		Example: "  sparktune jobs merge 3f9c2a 81d04e",
		Args:    cobra.MinimumNArgs(2),
	}
	asJSON := jsonFlag(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		merged, err := a.service.MergeJobs(command.Context(), args)
		if err != nil {
			return err
		}
		return report.Write(a.streams.Out, report.NewJobs([]tuning.Standing{merged}), *asJSON)
	}
	return command
}
