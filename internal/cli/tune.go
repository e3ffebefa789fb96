package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/sparktune/sparktune/internal/human"
	"github.com/sparktune/sparktune/internal/job"
	"github.com/sparktune/sparktune/internal/launch"
	"github.com/sparktune/sparktune/internal/report"
	"github.com/sparktune/sparktune/internal/sparkconf"
	"github.com/sparktune/sparktune/internal/tuning"
)

func (a *app) tuneCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "tune [flags] (-- COMMAND | --job ID,...)",
		Short: "Find better settings by running a job a few times",
		Long: `Runs the job with your settings, then with trials chosen from its event logs, and confirms the
best of them against yours with fresh runs. Only a gain that stands clear of the noise is recommended.

A job is repeated only if it is SQL that provably only reads, or you declare it safe to repeat.
After Ctrl-C, the same command resumes the search.`,
		Example: `  sparktune tune -- spark-sql --master spark://host:7077 -f report.sql
  sparktune tune --rerun-safe --objective cost --deadline 20m -- spark-submit etl.py
  sparktune tune --runs 20 --job nightly-etl`,
	}
	wrapsCommand(command)
	var request tuning.TuneRequest
	flags := command.Flags()
	runs := flags.Int("runs", job.DefaultRuns, "the most launches, counting the baseline and the confirmations")
	objective := flags.String("objective", string(job.Time), "time, cost or balanced")
	flags.DurationVar(&request.Goal.Budget, "budget", 0, "the most time to spend in runs, such as 2h")
	flags.DurationVar(&request.Goal.Deadline, "deadline", 0, "the longest that the tuned job may take, such as 20m; under --objective cost, 10% more than now unless given")
	flags.DurationVar(&request.MaxWait, "max-wait", tuning.DefaultMaxWait, "how long a run may wait for its first executor")
	caps, prices := &request.Goal.Caps, &request.Goal.Prices
	flags.Var(amount{&caps.Cores, sparkconf.Int}, "max-cores", "the most cores that a trial may ask for in all")
	flags.Var(amount{&caps.Bytes, sparkconf.Size}, "max-memory", "the most memory that a trial may ask for in all, such as 400g")
	flags.Var(amount{&caps.ContainerCores, sparkconf.Int}, "max-container-cores", "the most cores for one executor")
	flags.Var(amount{&caps.ContainerBytes, sparkconf.Size}, "max-container-memory", "the most memory for one executor, overhead included, such as 16g")
	flags.Float64Var(&prices.Core, "core-price", 0, "what a core costs for an hour; needs --gib-price")
	flags.Float64Var(&prices.GiB, "gib-price", 0, "what a GiB of memory costs for an hour; needs --core-price")
	flags.StringVar(&request.SpaceFile, "space", "", "a `FILE` of keys and choices in OmniAdvisor's format, or \"builtin\"; remembered for the job")
	flags.StringVar(&request.Job, "job", "", "with a command, the job's `NAME`; without one, the ids of recorded jobs to tune")
	rerunSafe, asJSON := rerunSafeFlag(command), jsonFlag(command)

	command.RunE = func(command *cobra.Command, args []string) (err error) {
		request.Argv, request.RerunSafe, request.Input = args, rerunSafe(), a.streams.In
		// What is not given is left to the search that is being resumed.
		if flags.Changed("runs") {
			request.Goal.Runs = *runs
		}
		if flags.Changed("objective") {
			if request.Goal.Objective, err = job.ParseObjective(*objective); err != nil {
				return usageError{err}
			}
		}
		switch {
		case *runs < 1 || *runs > job.MaxRuns:
			return usagef("--runs must be from 1 to %d", job.MaxRuns)
		case request.Goal.Budget < 0 || request.Goal.Deadline < 0 || request.MaxWait <= 0:
			return usagef("--budget, --deadline and --max-wait must be positive, such as 2h or 20m")
		case flags.Changed("core-price") != flags.Changed("gib-price"):
			return usagef("give both --core-price and --gib-price; use 0 for one that is not charged")
		case flags.Changed("core-price") && !(min(prices.Core, prices.GiB) >= 0 && prices.Core+prices.GiB > 0 && prices.Core+prices.GiB < math.MaxFloat32):
			return usagef("--core-price and --gib-price must be numbers of 0 or more, and not both 0")
		case len(args) > 0:
			_, err = a.tune(command.Context(), request, *asJSON)
			return err
		case request.Job == "":
			return usagef("name the command to tune, as in: sparktune tune -- spark-sql -f report.sql")
		}
		return a.tuneRecorded(command.Context(), request, *asJSON)
	}
	return command
}

// tuneRecorded tunes jobs in turn; one that cannot be tuned does not keep the others from it.
func (a *app) tuneRecorded(ctx context.Context, request tuning.TuneRequest, asJSON bool) error {
	for reference := range strings.SplitSeq(request.Job, ",") {
		request.Job = strings.TrimSpace(reference)
		if _, err := a.tune(ctx, request, asJSON); errors.Is(err, tuning.ErrInterrupted) {
			return err
		} else if err != nil {
			a.complain(err.Error())
			a.exitCode = exitFailure
		}
	}
	return nil
}

func (a *app) tune(ctx context.Context, request tuning.TuneRequest, asJSON bool) (*tuning.Result, error) {
	var release func()
	request.Interrupts, release = launch.Catch(syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	defer release()
	request.Progress = &progress{to: a.streams.Err, live: isTerminal(a.streams.Err)}
	if isTerminal(a.streams.In) && isTerminal(a.streams.Err) {
		request.Ask = func(question string) bool { return a.ask(question, request.Interrupts) }
	}
	result, err := a.service.Tune(ctx, request)
	if result != nil {
		err = errors.Join(err, report.Write(a.streams.Out, report.NewTuning(result), asJSON))
	}
	return result, err
}

// ask takes anything but a yes, an interrupt included, for a no.
func (a *app) ask(question string, interrupts <-chan os.Signal) bool {
	for line := range strings.Lines(question) {
		fmt.Fprint(a.streams.Err, "\n", human.Line(line))
	}
	fmt.Fprint(a.streams.Err, " [y/N] ")
	answers := make(chan string, 1)
	go func() {
		answer, _ := bufio.NewReader(a.streams.In).ReadString('\n')
		answers <- strings.ToLower(strings.TrimSpace(answer))
	}()
	select {
	case answer := <-answers:
		return slices.Contains([]string{"y", "yes"}, answer)
	case <-interrupts:
		return false
	}
}
