package e2e

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/sparktune/sparktune/e2e/sparktest"
	"github.com/sparktune/sparktune/internal/sparkconf"
	"github.com/sparktune/sparktune/internal/sqltext"
)

func TestWhatIsAssumedOfSparkHolds(t *testing.T) {
	sparktest.Each(t, func(t *testing.T, spark sparktest.Spark) {
		script, _ := filepath.Abs("testdata/facts.py")
		var facts struct {
			Version   string
			Functions []string
			Defaults  map[string]string
		}
		decode(t, spark.NewShell(t).Run("spark-submit", "--conf", "spark.ui.enabled=false", script).Stdout, &facts)
		version := sparkconf.ParseVersion(facts.Version)

		// Spark reads these without declaring them, or declares them only once their module is in use.
		undeclared := []string{
			sparkconf.Master, sparkconf.YarnWaits, sparkconf.DefaultParallelism, "spark.kubernetes.memoryOverheadFactor",
			"spark.kryoserializer.buffer", "spark.kryoserializer.buffer.max",
		}
		for _, key := range sparkconf.Keys() {
			theirs, declared := facts.Defaults[key.Name]
			if declared != key.ExistsIn(version) && !slices.Contains(undeclared, key.Name) {
				t.Errorf("%s: Spark has it: %v; the catalogue says %v", key.Name, declared, !declared)
			}
			if _, follows, found := strings.Cut(theirs, "<value of "); found {
				theirs = facts.Defaults[strings.TrimSuffix(follows, ">")]
			}
			if ours := key.DefaultIn(version); declared && ours != "" && sparkconf.Canonical(key.Name, ours) != sparkconf.Canonical(key.Name, theirs) {
				t.Errorf("%s: Spark's default is %s; the catalogue says %s", key.Name, theirs, ours)
			}
		}

		for _, name := range facts.Functions {
			doubt := sqltext.Analyze([]string{"select " + name + "(x)"}, nil, nil).Doubt
			if callsJava := strings.Contains(name, "reflect") || name == "java_method"; unicode.IsLetter(rune(name[0])) && callsJava != (doubt != "") {
				t.Errorf("%s: calls Java: %v; doubt: %q", name, callsJava, doubt)
			}
		}
	})
}

func decode(t testing.TB, text string, into any) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), into); err != nil {
		t.Fatalf("%v in %q", err, text)
	}
}
