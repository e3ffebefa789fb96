package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/sparktune/sparktune/internal/demo"
	"github.com/sparktune/sparktune/internal/human"
	"github.com/sparktune/sparktune/internal/job"
	"github.com/sparktune/sparktune/internal/launch"
	"github.com/sparktune/sparktune/internal/submit"
	"github.com/sparktune/sparktune/internal/tuning"
)

func (a *app) demoCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "demo",
		Short: "Tune a sample job on this machine's Spark, in a few minutes",
		Long: `Generates a shop's orders, tunes a PySpark report on them with real runs, and then runs it tuned.
It works in a temporary folder with a store of its own, and leaves your jobs alone.`,
		Args: cobra.NoArgs,
	}
	keep := command.Flags().Bool("keep", false, "keep the demo's folder, to look around in")
	runs := command.Flags().Int("runs", job.DefaultRuns, "the most launches that tuning may make")
	orders := command.Flags().Int("orders", demo.DefaultOrders, "how many orders to generate")
	command.RunE = func(command *cobra.Command, _ []string) error {
		if *runs < 1 || *runs > job.MaxRuns || *orders < 1 {
			return usagef("--runs must be from 1 to %d, and --orders at least 1", job.MaxRuns)
		}
		launcher, err := a.findLauncher(string(submit.SparkSubmit))
		if err != nil {
			return fmt.Errorf("%w\nThe demo needs Spark: pip install pyspark, or run make demo in sparktune's source folder", err)
		}
		// Ctrl-C ends the step under way, which ends the demo; the folder must still be removed.
		_, release := launch.Catch(syscall.SIGINT)
		defer release()
		dir, err := os.MkdirTemp("", "sparktune-demo-")
		if err != nil {
			return err
		}
		commands, err := demo.Unpack(dir, launcher, *orders)
		if err == nil {
			err = a.demo(command.Context(), dir, commands, *runs)
		}
		if *keep || err != nil && !errors.Is(err, tuning.ErrInterrupted) {
			a.notify(fmt.Sprintf("the demo's files are in %s; try: SPARKTUNE_HOME=%s sparktune jobs", dir, filepath.Join(dir, "store")))
			return err
		}
		return errors.Join(err, os.RemoveAll(dir))
	}
	return command
}

func (a *app) demo(ctx context.Context, dir string, commands demo.Commands, runs int) error {
	a.service.Dir = dir
	a.service.Environ = append(slices.Clip(a.service.Environ), "SPARKTUNE_HOME="+filepath.Join(dir, "store"), "SPARKTUNE_DB=", "SPARKTUNE_DISABLE=", "SPARKTUNE_WEBHOOK=", "SPARKTUNE_LEARN=")
	shown := submit.Shell(append([]string{"spark-submit"}, commands.Job[1:]...))

	fmt.Fprintln(a.streams.Out, "1. Generating the sample data")
	if err := a.quietly(ctx, "generate.log", commands.Generate); err != nil {
		return err
	}

	fmt.Fprintf(a.streams.Out, "\n2. sparktune tune --rerun-safe -- %s\n", shown)
	safe := true
	result, err := a.tune(ctx, tuning.TuneRequest{Argv: commands.Job, RerunSafe: &safe, Goal: job.Goal{Runs: runs}}, false)
	if err != nil {
		return err
	}

	fmt.Fprintf(a.streams.Out, "\n3. sparktune run -- %s\n", shown)
	self, err := os.Executable()
	if err != nil {
		return err
	}
	began := time.Now()
	if err := a.quietly(ctx, "run.log", append([]string{self, "run", "--"}, commands.Job...)); err != nil {
		return err
	}
	took := human.Seconds(time.Since(began).Seconds())
	if proven := result.Recommended; proven != nil {
		fmt.Fprintf(a.streams.Out, "It took %s with the proven settings, against %s with Spark's defaults.\n", took, human.Seconds(proven.Evidence.Baseline.Seconds))
	} else {
		fmt.Fprintf(a.streams.Out, "It took %s, with its own settings.\n", took)
	}
	return nil
}

// quietly runs a command in the demo's folder, with its output in a file there.
func (a *app) quietly(ctx context.Context, logName string, argv []string) error {
	log, err := os.Create(filepath.Join(a.service.Dir, logName))
	if err != nil {
		return err
	}
	defer log.Close()
	command := exec.CommandContext(ctx, argv[0], argv[1:]...)
	command.Dir, command.Env, command.Stdout, command.Stderr = a.service.Dir, a.service.Environ, log, log
	if err := command.Run(); err != nil {
		return fmt.Errorf("Spark failed (%w); its output is in %s", err, log.Name())
	}
	return nil
}
