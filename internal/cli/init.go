package cli

import (
	"cmp"
	"fmt"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/sparktune/sparktune/internal/omniadvisor"
	"github.com/sparktune/sparktune/internal/submit"
)

func (a *app) initCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "init [flags] [FOLDER]",
		Short: "Write starters of OmniAdvisor's two files, sized to the cluster",
		Long: `Writes config/spark/spark_config.yml and config/common_config.cfg, with comments, below FOLDER, or
$OMNIADVISOR_HOME, or this folder. It replaces no file. sparktune shell reads both, and tune --space
the first; nothing else needs them.`,
		Example: "  sparktune init --master yarn ~/omniadvisor",
		Args:    cobra.MaximumNArgs(1),
	}
	master := command.Flags().String("master", "", "the cluster to size them for, if Spark's defaults name another")
	home := homeFlag(command.Flags())
	command.RunE = func(command *cobra.Command, args []string) error {
		named := a.service.Getenv(omniadvisor.HomeVariable)
		dir := a.service.Path(cmp.Or(append(args, *home, named, ".")...))
		files, err := omniadvisor.Find(dir)
		if err != nil {
			files = omniadvisor.FilesIn(dir)
		}
		site, err := a.service.Site(*master, submit.Defaults{})
		if err == nil {
			err = omniadvisor.WriteStarters(files, site.Conf, site.Room(command.Context()), runtime.NumCPU())
		}
		if err != nil {
			return err
		}
		fmt.Fprintf(a.streams.Out, "Wrote %s\nWrote %s\n", files.Space, files.Common)
		if named != dir {
			fmt.Fprintf(a.streams.Out, "To use them: export %s=%s; sparktune shell\n", omniadvisor.HomeVariable, submit.Shell([]string{dir}))
		}
		return nil
	}
	return command
}
