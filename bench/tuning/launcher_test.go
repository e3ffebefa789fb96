package tuning

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/sparktune/sparktune/bench/warm"
	"github.com/sparktune/sparktune/internal/submit"
)

const driverVariable = "SPARKTUNE_BENCH_DRIVER"

// TestMain acts as spark-submit when it is started under that name.
func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) != string(submit.SparkSubmit) {
		os.Exit(m.Run())
	}
	if err := submitToDriver(); err != nil {
		fmt.Fprintln(os.Stderr, "Error:", err)
		os.Exit(1)
	}
}

// submitToDriver hands a command line's settings to the warm JVM, and its argument as the job to run.
func submitToDriver() error {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	defer stop()
	command, err := submit.Parse(os.Args)
	if err != nil {
		return err
	}
	conf, err := command.Resolve(submit.Site{})
	if err != nil {
		return err
	}
	reply, err := warm.Driver(os.Getenv(driverVariable)).Run(ctx, warm.Request{Job: command.Arguments[0], Conf: conf.Values})
	if err == nil && reply.Error != "" {
		err = errors.New(reply.Error)
	}
	return err
}
