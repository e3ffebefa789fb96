package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sparktune/sparktune/internal/check"
	"github.com/sparktune/sparktune/internal/form"
	"github.com/sparktune/sparktune/internal/human"
	"github.com/sparktune/sparktune/internal/remote"
	"github.com/sparktune/sparktune/internal/report"
	"github.com/sparktune/sparktune/internal/secret"
	"github.com/sparktune/sparktune/internal/sparkconf"
	"github.com/sparktune/sparktune/internal/submit"
)

func (a *app) checkCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "check [flags] (FILE... | URL | -- COMMAND)",
		Short: "Find faults in a job's settings before any run",
		Long: `Finds what Spark would refuse (an error) or silently ignore (a warning), and prints each value in force with
where it came from, and the cores and memory asked for. It starts nothing, and exits with 1 on an error.

FILE is spark-defaults.conf, beeline.conf, an LDPS job, a SparkApplication, or holds a URL or a command; - is standard input.
--platform also takes the path of a platform's own JSON file.`,
		Example: `  sparktune check -- spark-submit --master yarn --executor-memory 8g etl.py
  sparktune check --spark-version 3.5 conf/spark-defaults.conf
  sparktune check --platform ldps 'jdbc:hive2://host:10009/;?spark.executor.memory=8g'`,
	}
	var target check.Target
	platform, asJSON := platformFlag(command), jsonFlag(command)
	version := command.Flags().String("spark-version", "", "such as 3.5; by default the document's, the platform's or this machine's")
	strict := command.Flags().Bool("strict", false, "exit with 1 on a warning too")
	capsFlags(command.Flags(), &target.Caps, "the job")
	examine := func(args []string, label string, target check.Target) error {
		document, err := a.readDocument(args)
		if err != nil {
			return err
		}
		if err := a.aim(&target, document, *platform); err != nil {
			return err
		}
		view := report.NewExamination(check.Check(document, target, secret.NewMasker(a.service.Environ, args)))
		if view.File = label; view.Count(check.Error) > 0 || *strict && len(view.Findings) > 0 {
			a.exitCode = exitFailure
		}
		return report.Write(a.streams.Out, view, *asJSON)
	}
	command.RunE = func(command *cobra.Command, args []string) error {
		if target.Version = sparkconf.ParseVersion(*version); *version != "" && target.Version == 0 {
			return usagef("--spark-version %q is not a version; write it as 3.5 or 4.1.2", *version)
		}
		if len(args) < 2 || command.ArgsLenAtDash() >= 0 || isLauncher(args[0]) || slices.ContainsFunc(args, submit.IsURL) {
			return examine(args, "", target)
		}
		for _, file := range args {
			if !*asJSON {
				fmt.Fprintf(a.streams.Out, "\n== %s\n", human.Line(file))
			}
			if err := examine([]string{file}, file, target); errors.As(err, new(usageError)) {
				return err
			} else if err != nil {
				a.failOn(err)
			}
		}
		return nil
	}
	return command
}

// aim fills in what the flags leave open of where a document is to run.
func (a *app) aim(target *check.Target, document *form.Document, platform string) (err error) {
	platform = a.platformOf(platform, document)
	if strings.HasSuffix(platform, ".json") {
		text, err := submit.ReadText(a.service.Path(platform))
		if err != nil {
			return err
		}
		if target.Platform, err = sparkconf.ParsePlatform([]byte(text)); err != nil {
			return fmt.Errorf("%s is not a platform: %w", platform, err)
		}
	} else if target.Platform, err = sparkconf.PlatformNamed(platform); err != nil {
		return usageError{err}
	}
	site := a.siteOf(string(submit.SparkSubmit))
	switch {
	case target.Platform != nil:
		target.Version = cmp.Or(target.Version, sparkconf.ParseVersion(target.Platform.SparkVersion))
	case document.Form == form.Properties:
		target.Version = cmp.Or(target.Version, site.Version)
	default:
		target.Version = cmp.Or(target.Version, document.Version)
	}
	if document.Manager() == sparkconf.YARN && target.Platform == nil {
		hadoop, _ := remote.Site{Dir: a.service.Dir, Getenv: site.Getenv}.YARNConf() // Without it, there is no limit to go by.
		mib, _ := strconv.ParseFloat(hadoop["yarn.scheduler.maximum-allocation-mb"], 64)
		cores, _ := strconv.ParseFloat(hadoop["yarn.scheduler.maximum-allocation-vcores"], 64)
		target.Caps.ContainerBytes, target.Caps.ContainerCores = cmp.Or(target.Caps.ContainerBytes, mib*sparkconf.MiB), cmp.Or(target.Caps.ContainerCores, cores)
	}
	return nil
}
