package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/sparktune/sparktune/internal/diagnose"
	"github.com/sparktune/sparktune/internal/ingest"
	"github.com/sparktune/sparktune/internal/logsource"
	"github.com/sparktune/sparktune/internal/report"
	"github.com/sparktune/sparktune/internal/secret"
	"github.com/sparktune/sparktune/internal/tuning"
)

func (a *app) explainCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "explain [flags] LOG...",
		Short: "Say what held a run back, and what to set",
		Long: `Reads event logs and says where the time and the money went, what held each run back, and what to
set. LOG is a log file, a rolling folder, an archive of logs, or a folder of any of those. It may be
in any place that import reads, such as HDFS, S3, or an application's page on a History Server.
More than five runs get a line each, the costliest first.

With --compare and two logs, says why one run was slower: its data, settings, plan or cluster.`,
		Example: `  sparktune explain /tmp/spark-events/eventlog_v2_app-20270131020000-0001
  sparktune explain --json /tmp/spark-events | jq .duration_ms
  sparktune explain --html run.html app-20270131020000-0001.zstd
  sparktune explain --compare monday.zstd tuesday.zstd`,
		Args: cobra.MinimumNArgs(1),
	}
	asJSON, page := jsonFlag(command), htmlFlag(command)
	compare := command.Flags().Bool("compare", false, "say why one of two runs was slower than the other")
	full := command.Flags().Bool("full", false, "explain every run, however many there are")
	command.RunE = func(command *cobra.Command, args []string) error {
		if *compare && len(args) != 2 {
			return usagef("--compare takes two logs, not %d", len(args))
		}
		if *compare {
			return a.compareRuns(command.Context(), args, *asJSON, *page)
		}
		if *page != "" {
			return a.explainOnPage(command.Context(), args, *page)
		}
		return a.explainEach(command.Context(), args, *asJSON, *full)
	}
	return command
}

func (a *app) explainEach(ctx context.Context, locations []string, asJSON, full bool) error {
	var list report.ExplanationList
	shown := 0
	for _, location := range locations {
		err := a.eachDiagnosis(ctx, location, func(d *diagnose.Diagnosis) error {
			if !asJSON && !full {
				list.Add(report.NewExplanation(d))
				return nil
			}
			if shown++; shown > 1 && !asJSON {
				fmt.Fprint(a.streams.Out, "\n\n")
			}
			return report.Write(a.streams.Out, report.NewExplanation(d), asJSON)
		})
		if err != nil {
			a.failOn(err)
		}
	}
	return report.Write(a.streams.Out, &list, false)
}

func (a *app) explainOnPage(ctx context.Context, locations []string, path string) error {
	const mostRuns = 100
	tooMany := fmt.Errorf("a page holds up to %d runs; name fewer logs, or import them and use sparktune serve", mostRuns)
	var runs report.Explanations
	for _, location := range locations {
		err := a.eachDiagnosis(ctx, location, func(d *diagnose.Diagnosis) error {
			if runs = append(runs, report.NewExplanation(d)); len(runs) > mostRuns {
				return tooMany
			}
			return nil
		})
		if errors.Is(err, tooMany) {
			return err
		} else if err != nil {
			a.failOn(err)
		}
	}
	if len(runs) == 0 {
		return nil
	}
	return a.writeHTML(path, runs)
}

// compareRuns takes the last attempt of the one application at each of two locations.
func (a *app) compareRuns(ctx context.Context, locations []string, asJSON bool, page string) error {
	var runs [2]*diagnose.Diagnosis
	for i, location := range locations {
		err := a.eachDiagnosis(ctx, location, func(d *diagnose.Diagnosis) error {
			if runs[i] != nil && runs[i].AppID != d.AppID {
				return fmt.Errorf("%s holds more than one application; name the log of one", location)
			}
			if runs[i] == nil || d.Start >= runs[i].Start {
				runs[i] = d
			}
			return nil
		})
		if err != nil {
			a.failOn(err)
		}
		if err != nil || runs[i] == nil {
			return nil
		}
	}
	if page != "" {
		pair, err := report.NewPair(tuning.RunDetails{Diagnosis: runs[0]}, tuning.RunDetails{Diagnosis: runs[1]}, nil)
		if err != nil {
			return err
		}
		return a.writeHTML(page, pair)
	}
	return report.Write(a.streams.Out, report.NewComparison(runs[0], runs[1]), asJSON)
}

// eachDiagnosis visits every application attempt at a location.
func (a *app) eachDiagnosis(ctx context.Context, location string, visit func(*diagnose.Diagnosis) error) error {
	source, err := a.service.OpenLogs(ctx, location, logsource.Selection{})
	if err != nil {
		return err
	}
	defer source.Close()
	if len(source.Logs) == 0 {
		return fmt.Errorf("%s holds no event logs; give the folder that spark.eventLog.dir names", source.Location)
	}
	masker := secret.NewMasker(a.service.Environ, nil)
	for _, log := range source.Logs {
		summaries, err := source.Read(ctx, log)
		if err != nil {
			a.failOn(err)
		}
		for _, summary := range summaries {
			for _, damage := range summary.Damage {
				a.notify(damage)
			}
			if err := visit(ingest.Diagnose(summary, masker)); err != nil {
				return err
			}
		}
	}
	return nil
}
