// Package cli is the command line: a file for each command, and all of the wiring.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/sparktune/sparktune/internal/secret"
	"github.com/sparktune/sparktune/internal/tuning"
)

const (
	exitFailure = 1
	exitUsage   = 2
)

// app is what every command shares.
type app struct {
	streams tuning.Streams
	service *tuning.Service
	// masker knows the secrets of the environment and the command line, which no message may repeat.
	masker func() *secret.Masker
	// exitCode is what a command that returned no error exits with.
	exitCode int
}

// Main runs a command line and returns its exit code.
func Main(args, environ []string, stdin, stdout, stderr *os.File) int {
	a := &app{streams: tuning.Streams{In: stdin, Out: stdout, Err: stderr}}
	a.masker = sync.OnceValue(func() *secret.Masker { return secret.NewMasker(environ, args) })
	dir, _ := os.Getwd() // a job can run in a folder that has been deleted
	a.service = &tuning.Service{Dir: dir, Environ: environ, Now: time.Now, Notify: a.notify}
	if isLauncher(args[0]) {
		return a.service.Run(tuning.Submission{Argv: args}, a.streams)
	}

	root := a.rootCommand()
	root.SetArgs(withInstructionFlag(args[1:]))
	// Whatever fails before a command's own code begins is a fault in how it was called.
	began := false
	root.PersistentPreRunE = func(command *cobra.Command, _ []string) error {
		err := checkExclusiveFlags(command)
		began = err == nil
		return err
	}
	command, err := root.ExecuteC()
	if err == nil {
		return a.exitCode
	}
	a.complain(err)
	if !began || errors.As(err, new(usageError)) {
		help := command.CommandPath()
		if command == root && root.Flags().NFlag() > 0 && !root.Flags().Changed("version") {
			help += " shell" // The root's own help hides the instructions' flags.
		}
		fmt.Fprintf(stderr, "See %s --help.\n", help)
		return exitUsage
	}
	if errors.Is(err, tuning.ErrBadCommand) {
		return exitUsage
	}
	return exitFailure
}

// Commands returns the tree of commands, to document and not to run.
func Commands() *cobra.Command {
	root := (&app{service: &tuning.Service{}}).rootCommand()
	root.InitDefaultCompletionCmd()
	root.InitDefaultVersionFlag()
	return root
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "sparktune",
		Short: "Make recurring Apache Spark jobs faster and cheaper",
		Long: `sparktune finds better settings for a Spark job in a handful of real runs, applies them in
production, and takes them back if they go wrong.`,
		Example: `  sparktune explain eventlog_v2_app-0001    # what held a run back, and what to set
  sparktune tune -- spark-sql -f report.sql # a few real runs: the best settings, with proof
  sparktune run -- spark-sql -f report.sql  # production: apply them, watch, roll back
  sparktune -e spark -i fetch_history_data  # OmniAdvisor's instructions: see sparktune shell --help`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetIn(a.streams.In)
	root.SetOut(a.streams.Out)
	root.SetErr(a.streams.Err)
	for _, group := range []struct {
		title    string
		commands []*cobra.Command
	}{
		{"Tuning a job:", []*cobra.Command{a.explainCommand(), a.tuneCommand(), a.runCommand(), a.recommendCommand(), a.checkCommand(), a.convertCommand()}},
		{"Seeing the fleet:", []*cobra.Command{a.importCommand(), a.jobsCommand(), a.showCommand(), a.serveCommand()}},
		{"Controlling it:", append(a.controlCommands(), a.forgetCommand(), a.fleetCommand(), a.settleCommand())},
		{"Coming from OmniAdvisor:", []*cobra.Command{a.shellCommand(), a.initCommand()}},
		{"Setting up:", []*cobra.Command{a.demoCommand(), a.doctorCommand(), a.linkCommand(), a.versionCommand()}},
	} {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		for _, command := range group.commands {
			command.GroupID = group.title
			explainMisuse(command)
			root.AddCommand(command)
		}
	}
	a.takeInstructions(root)
	return root
}

// interruptible ends a context at the first signal. A second ends the process, should a disk have stopped answering.
func interruptible(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGINT, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}
