package cli

import (
	"context"
	"errors"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/sparktune/sparktune/internal/human"
	"github.com/sparktune/sparktune/internal/job"
	"github.com/sparktune/sparktune/internal/launch"
	"github.com/sparktune/sparktune/internal/report"
	"github.com/sparktune/sparktune/internal/submit"
	"github.com/sparktune/sparktune/internal/tuning"
)

const approveUsage = "run commands from logs or a team's store that this machine has never run"

func (a *app) tuneCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "tune [flags] (-- COMMAND | --job ID,... | --all)",
		Short: "Find better settings by running a job a few times",
		Long: `Runs the job with your settings, then with trials chosen from its event logs, and confirms the
best of them against yours with fresh runs. Only a gain that stands clear of the noise is recommended.

A job is repeated only if it is SQL that provably only reads, or you declare it safe to repeat.
After Ctrl-C, the same command resumes the search.`,
		Example: `  sparktune tune -- spark-sql --master spark://host:7077 -f report.sql
  sparktune tune --rerun-safe --objective cost --deadline 20m -- spark-submit etl.py
  sparktune tune --runs 20 --job nightly-etl
  sparktune tune --all --parallel 4`,
	}
	wrapsCommand(command)
	request := tuning.TuneRequest{MaxWait: tuning.DefaultMaxWait}
	flags := command.Flags()
	runs := flags.Int("runs", job.DefaultRuns, "the most launches, counting the baseline and the confirmations")
	budget := durationFlag(flags, new(time.Duration), "budget", "the most time to spend in runs, such as 2h")
	_, goal := goalFlags(command)
	all := flags.Bool("all", false, "tune every recorded job that is worth it, those with the most to save first")
	parallel := flags.Int("parallel", 1, "with --all or several jobs, how many to tune at a time")
	flags.BoolVar(&request.Approve, "approve", false, approveUsage)
	durationFlag(flags, &request.MaxWait, "max-wait", "how long a run may wait for its first executor")
	flags.StringVar(&request.SpaceFile, "space", "", "a `FILE` of keys and choices in OmniAdvisor's format, or \"builtin\"; remembered for the job")
	flags.StringVar(&request.Job, "job", "", "with a command, the job's `NAME`; without one, the ids of recorded jobs to tune")
	rerunSafe, asJSON, platform := rerunSafeFlag(command), jsonFlag(command), platformFlag(command)

	command.RunE = func(command *cobra.Command, args []string) (err error) {
		request.Argv, request.RerunSafe, request.Input, request.Platform = args, rerunSafe(), a.streams.In, *platform
		if request.Goal, err = goal(); err != nil {
			return err
		}
		if request.Goal.Budget = *budget; flags.Changed("runs") {
			request.Goal.Runs = *runs
		}
		switch {
		case *runs < 1 || *runs > job.MaxRuns:
			return usagef("--runs must be from 1 to %d", job.MaxRuns)
		case *budget < 0 || request.MaxWait <= 0:
			return usagef("--budget and --max-wait must be positive, such as 2h or 20m")
		case *parallel < 1 || *parallel > maxParallel:
			return usagef("--parallel must be from 1 to %d", maxParallel)
		case *all && (len(args) > 0 || request.Job != ""):
			return usagef("--all takes every job; leave out --job and the command")
		case *all && (request.RerunSafe != nil || request.SpaceFile != ""):
			return usagef("--rerun-safe and --space are about one job; give them with --job")
		case len(args) > 0:
			if _, err = a.tune(command.Context(), request, *asJSON); errors.Is(err, submit.ErrNoLauncher) && command.ArgsLenAtDash() < 0 {
				return usagef("to tune a recorded job, give --job %s; to tune a command, start it with -- spark-submit, spark-sql or beeline", human.Shorten(args[0], 60))
			}
			return err
		case len(splitReferences(request.Job)) == 0 && !*all:
			return usagef("name the command to tune, as in: sparktune tune -- spark-sql -f report.sql")
		}
		b := &batch{app: a, request: request, all: *all, parallel: *parallel, labelled: *all || *parallel > 1, asJSON: *asJSON}
		references := splitReferences(request.Job)
		if *all {
			if references, err = b.worthTuning(command.Context()); err != nil {
				return err
			}
		}
		return b.tune(command.Context(), references)
	}
	return command
}

func (a *app) tune(ctx context.Context, request tuning.TuneRequest, asJSON bool) (*tuning.Result, error) {
	var release func()
	request.Interrupts, release = launch.Catch(syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	defer release()
	// A caller that brings its own progress has several searches sharing the terminal.
	if request.Progress == nil {
		if request.Progress = (&progress{to: a.streams.Err, live: isTerminal(a.streams.Err)}); a.interactive() && request.Ask == nil {
			request.Ask = func(question string) bool { return a.ask(question, request.Interrupts) }
		}
	}
	result, err := a.service.Tune(ctx, request)
	if result != nil {
		err = errors.Join(err, report.Write(a.streams.Out, report.NewTuning(result), asJSON))
	}
	return result, err
}
