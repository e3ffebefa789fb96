package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/sparktune/sparktune/internal/human"
	"github.com/sparktune/sparktune/internal/logsource"
	"github.com/sparktune/sparktune/internal/report"
	"github.com/sparktune/sparktune/internal/tuning"
)

const maxImportWorkers = 256

func (a *app) importCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "import [flags] SOURCE...",
		Short: "Record past runs from their event logs",
		Long: `Records the runs in event logs, grouped into the same jobs as their commands would be, so that
sparktune jobs can rank them by what tuning is likely to save. It is safe to repeat or interrupt, and
several processes can share one import.

SOURCE is a log or a folder of logs: a path, or a URL that starts with hdfs, s3, s3a, oss, gs, abfss
or wasbs. An http or https URL is a History Server. Credentials come from the environment and from
Hadoop's configuration files.

TIME is a date (2027-01-31), a time (2027-01-31T02:00, local unless it names a zone) or an age (36h, 7d).`,
		Example: `  sparktune import /var/log/spark-events
  sparktune import --since 30d hdfs:///spark-history s3a://logs/spark
  sparktune import --watch https://history.example.com:18480`,
		Args: cobra.MinimumNArgs(1),
	}
	var request tuning.ImportRequest
	flags := command.Flags()
	since := flags.String("since", "", "only runs that started at or after `TIME`")
	until := flags.String("until", "", "only runs that started before `TIME`; a date includes that day")
	watch := flags.Bool("watch", false, "keep looking for new logs until interrupted")
	flags.BoolVarP(&request.Recursive, "recursive", "r", false, "search the folders inside each SOURCE too")
	flags.BoolVar(&request.Again, "again", false, "read the logs that were read before too, to bring back runs that were deleted")
	interval := durationFlag(flags, new(10*time.Second), "interval", "how long --watch waits between looks")
	flags.IntVar(&request.Workers, "workers", tuning.DefaultImportWorkers(), "how many logs to read at once")
	asJSON := jsonFlag(command)

	command.RunE = func(command *cobra.Command, args []string) (err error) {
		request.Sources = args
		if request.Window, err = parseWindow(*since, *until, a.service.Now()); err != nil {
			return usageError{err}
		}
		switch {
		case request.Workers < 1 || request.Workers > maxImportWorkers:
			return usagef("--workers must be from 1 to %d", maxImportWorkers)
		case *interval <= 0:
			return usagef("--interval must be positive, such as 30s")
		}
		if *watch {
			return a.watchSources(command.Context(), request, *interval, *asJSON)
		}
		return a.importOnce(command.Context(), request, *asJSON)
	}
	return command
}

func (a *app) importOnce(ctx context.Context, request tuning.ImportRequest, asJSON bool) error {
	ctx, stop := interruptible(ctx)
	defer stop()
	request.Problem = a.notify
	result, err := a.importPass(ctx, request)
	if ctx.Err() != nil {
		err = tuning.ErrInterrupted
	}
	if err != nil && result.Read == 0 {
		return err
	}
	// A stray file among logs is no failure, but nothing except such files is a wrong source.
	if result.Failed > 0 || result.NotLogs > 0 && result.Read+result.Unchanged+result.InProgress == 0 {
		a.exitCode = exitFailure
	}
	return errors.Join(err, report.Write(a.streams.Out, report.NewImport(result), asJSON))
}

// watchSources reports the first pass and each later one that records something. It names a problem
// once for as long as that lasts, and outlives a source or a store that fails after a good start.
func (a *app) watchSources(ctx context.Context, request tuning.ImportRequest, interval time.Duration, asJSON bool) error {
	ctx, stop := interruptible(ctx)
	defer stop()
	var before map[string]bool
	for first := true; ; first = false {
		problems := map[string]bool{}
		request.Problem = func(message string) {
			if problems[message] = true; !before[message] {
				a.notify(a.masked(message))
			}
		}
		result, err := a.importPass(ctx, request)
		if err != nil && ctx.Err() == nil {
			if first {
				return err
			}
			request.Problem(err.Error())
		}
		request.Again = false
		if before = problems; first || result.NewRuns+result.Updated > 0 {
			if err := report.Write(a.streams.Out, report.NewImport(result), asJSON); err != nil {
				return err
			}
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(interval):
		}
	}
}

// importPass shows a ticking line while it runs, on a terminal.
func (a *app) importPass(ctx context.Context, request tuning.ImportRequest) (tuning.ImportResult, error) {
	request.Progress = func(string, int, int) {}
	if isTerminal(a.streams.Err) {
		var began, shown time.Time
		request.Progress = func(source string, done, total int) {
			now := a.service.Now()
			if done == 0 {
				began = now
			} else if now.Sub(shown) < 100*time.Millisecond {
				return
			}
			shown = now
			a.showImportProgress(source, done, total, now.Sub(began))
		}
		defer fmt.Fprint(a.streams.Err, eraseLine)
	}
	return a.service.Import(ctx, request)
}

func (a *app) showImportProgress(source string, done, total int, elapsed time.Duration) {
	left := ""
	if done > 0 && elapsed > time.Second {
		left = fmt.Sprintf(", about %s left", max(elapsed/time.Duration(done)*time.Duration(total-done), time.Second).Round(time.Second))
	}
	line := human.Line(fmt.Sprintf("%s of %s%s: %s", human.Number(done), human.Count(total, "log"), left, source))
	rewriteLine(a.streams.Err, line)
}

func parseWindow(since, until string, now time.Time) (window logsource.Window, err error) {
	if window.Since, _, err = human.ParseTime(since, now); err != nil && since != "" {
		return window, fmt.Errorf("--since %w", err)
	}
	end, unit, err := human.ParseTime(until, now)
	if window.Until = end; err != nil && until != "" {
		return window, fmt.Errorf("--until %w", err)
	} else if unit > time.Minute {
		window.Until = human.EndOf(end, unit)
	}
	if until != "" && !window.Since.Before(window.Until) {
		return window, errors.New("--since is not before --until, so no run could match")
	}
	return window, nil
}
