package cli

import (
	"github.com/spf13/cobra"

	"github.com/sparktune/sparktune/internal/report"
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
	return command
}
