package cli

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/sparktune/sparktune/internal/launch"
	"github.com/sparktune/sparktune/internal/submit"
)

func (a *app) linkCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "link FOLDER", Short: "Put spark-submit and spark-sql links to sparktune in a folder", Args: cobra.ExactArgs(1),
		Long: `Through such a link, sparktune acts as "sparktune run" for the real launcher: the next one on the PATH, or else
the one in SPARK_HOME, or else the one that was found when the link was made. SPARKTUNE_LEARN=true, or the Spark
setting spark.sparktune.learn=true, stands for --learn.`,
		Example: `  sparktune link /opt/sparktune/bin
  export PATH=/opt/sparktune/bin:$PATH`,
	}
	remove := command.Flags().Bool("remove", false, "remove the links")
	command.RunE = func(_ *cobra.Command, args []string) error {
		folder := a.service.Path(args[0])
		links := []string{filepath.Join(folder, string(submit.SparkSubmit)), filepath.Join(folder, string(submit.SparkSQL))}
		for _, link := range links {
			if err := launch.CheckLink(link); err != nil {
				return err
			}
		}
		if *remove {
			return a.unlink(links)
		}
		return a.link(links)
	}
	return command
}

func (a *app) link(links []string) error {
	self, err := os.Executable()
	launchers := make([]string, len(links))
	for i, link := range links {
		if err == nil {
			launchers[i], err = a.findLauncher(filepath.Base(link))
		}
	}
	for i, link := range links {
		if err == nil {
			err = a.say(link+" stands for "+launchers[i], launch.Link(link, self, launchers[i]))
		}
	}
	if first, _ := launch.FirstOnPath(filepath.Base(links[0]), a.service.Getenv("PATH")); err == nil && first != links[0] {
		a.notify(fmt.Sprintf("put %s first on your scheduler's PATH, or call the links by their full paths", filepath.Dir(links[0])))
	}
	return err
}

// findLauncher looks on the PATH, and then in SPARK_HOME.
func (a *app) findLauncher(name string) (string, error) {
	launcher, err := launch.Find(name, a.service.Dir, a.service.Getenv)
	if home := a.service.Getenv("SPARK_HOME"); err != nil && home != "" {
		return launch.Find(filepath.Join(home, "bin", name), a.service.Dir, a.service.Getenv)
	}
	return launcher, err
}

func (a *app) unlink(links []string) error {
	for _, link := range links {
		removed, err := launch.Unlink(link)
		if err := a.say(link+map[bool]string{true: " is removed", false: " was not there"}[removed], err); err != nil {
			return err
		}
	}
	return nil
}
