package logs

import (
	"os"
	"os/exec"
	"runtime"
	"runtime/debug"
	"slices"
	"syscall"
	"testing"
	"time"
)

// usage is what a process took from its start to its exit.
type usage struct {
	seconds, peakMB float64
	stdout          []byte
}

func measure(b *testing.B, environ []string, argv ...string) usage {
	b.Helper()
	// Linux starts a child's peak at its parent's, so that is brought down first.
	debug.FreeOSMemory()
	_ = os.WriteFile("/proc/self/clear_refs", []byte("5"), 0)
	command := exec.Command(argv[0], argv[1:]...)
	command.Env, command.Stderr = environ, os.Stderr
	began := time.Now()
	stdout, err := command.Output()
	seconds := time.Since(began).Seconds()
	check(b, err)
	peak := float64(command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
	if runtime.GOOS == "linux" {
		peak *= 1024
	}
	return usage{seconds, peak / 1e6, stdout}
}

// typical is the median time and the highest peak of five runs.
func typical(b *testing.B, environ []string, argv ...string) (result usage) {
	b.Helper()
	var times []float64
	for range 5 {
		run := measure(b, environ, argv...)
		times, result.peakMB, result.stdout = append(times, run.seconds), max(result.peakMB, run.peakMB), run.stdout
	}
	slices.Sort(times)
	result.seconds = times[len(times)/2]
	return result
}

// report replaces the benchmark's own time, which would count the set-up.
func report(b *testing.B, figures map[string]float64) {
	b.ReportMetric(0, "ns/op")
	for unit, value := range figures {
		b.ReportMetric(value, unit)
	}
}
