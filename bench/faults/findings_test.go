package faults

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/sparktune/sparktune/internal/diagnose"
	"github.com/sparktune/sparktune/internal/eventlog"
	"github.com/sparktune/sparktune/internal/sparkconf"
)

var (
	repeats  = flag.Int("repeats", 3, "how many times to run each job before and after its advice; 0 only checks the findings")
	fixtures = flag.Bool("fixtures", false, "keep the logs of each fault and its twin as the test data of internal/diagnose")
)

// TestFindings prints a row for each fault: the run before and after its advice, as medians of
// interleaved runs. Where the advice holds no setting, the twin is the job with the advice followed.
func TestFindings(t *testing.T) {
	l := newLab(t)
	for _, f := range faults() {
		t.Run(f.name, func(t *testing.T) {
			// The twin goes first, and warms the JVM for the runs that are timed.
			if twin := l.run(t, f.name+"-twin", f.twin); len(twin.Findings) > 0 || twin.Outcome() != eventlog.Succeeded {
				t.Errorf("the twin %s, with findings %v", twin.Outcome(), rules(twin))
			}
			sick := l.run(t, f.name+"-sick", f.sick)
			rule, _, _ := strings.Cut(f.name, ".")
			at := slices.Index(rules(sick), rule)
			if at < 0 {
				t.Fatalf("the findings are %v", rules(sick))
			}
			if *fixtures {
				l.keep(t, f.name+"-sick")
				l.keep(t, f.name+"-twin")
			}
			if *repeats > 0 {
				l.measureAdvice(t, f, sick, sick.Findings[at])
			}
		})
	}
}

func (l *lab) measureAdvice(t *testing.T, f fault, sick *diagnose.Diagnosis, finding diagnose.Finding) {
	advised := f.sick.with(finding.Settings)
	if len(finding.Settings) == 0 {
		advised = f.twin
	}
	if sick.Outcome() == eventlog.Failed {
		l.followUntilMended(t, f.name, advised)
		return
	}
	measure, unit := (*diagnose.Diagnosis).Seconds, "s"
	if finding.SavesSeconds == 0 {
		measure, unit = func(d *diagnose.Diagnosis) float64 { return sparkconf.Cost(d.Usage.CoreSeconds, d.Usage.GiBSeconds) }, "cost"
	}
	var before, after []float64
	for i := range *repeats {
		if i > 0 {
			sick = l.run(t, fmt.Sprintf("%s-sick-%d", f.name, i), f.sick)
		}
		mended := l.run(t, fmt.Sprintf("%s-advised-%d", f.name, i), advised)
		if mended.Outcome() != eventlog.Succeeded {
			t.Fatal("the job fails with the advice")
		}
		before, after = append(before, measure(sick)), append(after, measure(mended))
	}
	fmt.Printf("| %s | %.1f %s %.1f | %.1f %s %.1f | %.2fx | %v |\n", f.name, median(before), unit, before, median(after), unit, after,
		median(before)/median(after), finding.Settings)
	if slices.Max(after) >= slices.Min(before) {
		t.Error("the gain does not stand clear of the noise")
	}
}

// followUntilMended takes each failed run's advice in turn, since a log cannot show how much memory was missing.
func (l *lab) followUntilMended(t *testing.T, name string, advised request) {
	const maxRounds = 3
	for round := range maxRounds {
		d := l.run(t, fmt.Sprintf("%s-advised-%d", name, round), advised)
		if d.Outcome() == eventlog.Succeeded {
			fmt.Printf("| %s | failed | succeeded in round %d | %v |\n", name, round+1, advised.Conf)
			return
		}
		advised = advised.with(d.Advice())
	}
	t.Error("the advice did not mend it")
}

// keep stores a log as a fixture, unless it tells of this machine.
func (l *lab) keep(t *testing.T, name string) {
	text, err := os.ReadFile(l.logPath(name))
	must(t, err)
	home, err := os.UserHomeDir()
	must(t, err)
	project, err := filepath.Abs("../..")
	must(t, err)
	if bytes.Contains(text, []byte(home+"/")) || bytes.Contains(text, []byte(project)) {
		t.Fatalf("%s names a path under %s or %s", name, home, project)
	}
	encoder, err := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedBestCompression))
	must(t, err)
	folder := filepath.Join(project, "internal", "diagnose", "testdata", "spark"+*sparkMajor)
	must(t, os.MkdirAll(folder, 0o755))
	must(t, os.WriteFile(filepath.Join(folder, name+".zstd"), encoder.EncodeAll(text, nil), 0o644))
}

func rules(d *diagnose.Diagnosis) (names []string) {
	for _, finding := range d.Findings {
		names = append(names, finding.Rule)
	}
	return names
}
