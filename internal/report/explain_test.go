package report

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sparktune/sparktune/internal/diagnose"
	"github.com/sparktune/sparktune/internal/eventlog"
	"github.com/sparktune/sparktune/internal/ingest"
	"github.com/sparktune/sparktune/internal/secret"
)

var updateExplanations = flag.Bool("update-explanations", false, "rewrite the expected text of explain")

func plantedLog(t *testing.T, name string) *eventlog.Summary {
	t.Helper()
	summaries, err := eventlog.Read(t.Context(), os.DirFS("../diagnose/testdata/spark4"), name+".zstd")
	if err != nil {
		t.Fatal(err)
	}
	return summaries[0]
}

func diagnosed(summary *eventlog.Summary) *diagnose.Diagnosis {
	return ingest.Diagnose(summary, secret.NewMasker(nil, nil))
}

func asJSON(t *testing.T, view View) string {
	t.Helper()
	var out bytes.Buffer
	if err := Write(&out, view, true); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestExplanationText(t *testing.T) {
	of := func(name string) *diagnose.Diagnosis { return diagnosed(plantedLog(t, name)) }
	for name, view := range map[string]View{
		"spill":          NewExplanation(of("spill-sick")),
		"healthy":        NewExplanation(of("spill-twin")),
		"fix-in-code":    NewExplanation(of("skew.window-sick")),
		"idle-executors": NewExplanation(of("idle-executors-sick")),
		"failed":         NewExplanation(of("out-of-memory-heap-sick")),
		"empty":          NewExplanation(diagnosed(&eventlog.Summary{Partial: true})),
		"compare":        NewComparison(of("missed-broadcast-sick"), of("missed-broadcast-twin")),
		"compare-alike":  NewComparison(of("spill-twin"), of("spill-twin")),
	} {
		file := filepath.Join("testdata", "explain", name+".txt")
		if *updateExplanations {
			if err := os.WriteFile(file, []byte(view.Text()), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if want, _ := os.ReadFile(file); view.Text() != string(want) {
			t.Errorf("%s differs; -update-explanations accepts this:\n%s", file, view.Text())
		}
	}
}

func TestExplanationHasItsDocumentedFields(t *testing.T) {
	var fields map[string]any
	if err := json.Unmarshal([]byte(asJSON(t, NewExplanation(diagnosed(plantedLog(t, "spill-sick"))))), &fields); err != nil {
		t.Fatal(err)
	}
	wantFields := func(object any, names string) {
		for name := range strings.FieldsSeq(names) {
			if object.(map[string]any)[name] == nil {
				t.Errorf("%s is missing or null", name)
			}
		}
	}
	wantFields(fields, "app_id attempt name spark_version outcome partial duration_ms core_seconds gib_seconds tasks "+
		"executor_run_time_ms input_bytes shuffle_write_bytes disk_spill_bytes stages findings settings")
	wantFields(fields["findings"].([]any)[0], "rule stage evidence settings")
}

func TestExplanationsShowNoSecret(t *testing.T) {
	const password = "correct-horse-battery"
	leaky := plantedLog(t, "lost-executor-sick")
	leaky.Properties["spark.sql.db.password"], leaky.Name = password, "load "+password
	leaky.Stages[0].Name = "jdbc " + password
	for i := range leaky.Stages[0].Failures {
		leaky.Stages[0].Failures[i].Message = "refused " + password
	}
	d := diagnosed(leaky)
	for _, view := range []View{NewExplanation(d), NewComparison(d, diagnosed(plantedLog(t, "lost-executor-twin")))} {
		if shown := view.Text() + asJSON(t, view); strings.Contains(shown, password) || !strings.Contains(shown, "refused") {
			t.Errorf("it shows %s", shown)
		}
	}
}

func TestExplanationSaysHowARunEnded(t *testing.T) {
	for words, change := range map[string]func(*eventlog.Summary){
		"failed with exit code 3":          func(s *eventlog.Summary) { s.ExitCode = 3 },
		"No findings up to where the log":  func(s *eventlog.Summary) { s.Ended = false },
		"judging by the tasks, 2 cores on": func(s *eventlog.Summary) { s.Executors = nil },
	} {
		s := plantedLog(t, "spill-twin")
		change(s)
		if text := NewExplanation(diagnosed(s)).Text(); !strings.Contains(text, words) {
			t.Errorf("%q is not in:\n%s", words, text)
		}
	}
}

func TestIdleShareReadsTheSameEverywhere(t *testing.T) {
	d := diagnosed(plantedLog(t, "idle-executors-sick"))
	d.Usage.CoreSeconds, d.Usage.BusyCoreSeconds = 10_000, 747
	if shown := NewExplanation(d).Resources.IdleShare; shown != 0.925 || shown != d.Usage.IdleShare() {
		t.Errorf("the report has %v, and a finding %v", shown, d.Usage.IdleShare())
	}
}
