package cli

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const (
	logs       = "../diagnose/testdata/spark4"
	sick, twin = logs + "/spill-sick.zstd", logs + "/spill-twin.zstd"
)

// sparktune returns both of a command's streams as one.
func sparktune(t *testing.T, args ...string) (output string, code int) {
	file, err := os.Create(filepath.Join(t.TempDir(), "output"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	code = Main(append([]string{"sparktune"}, args...), nil, nil, file, file)
	text, _ := os.ReadFile(file.Name())
	return string(text), code
}

func TestManyRunsGetALineEach(t *testing.T) {
	files, _ := filepath.Glob(logs + "/*.zstd")
	const whole, listed = "\nData ", "  succeeded  "
	for _, c := range []struct {
		args         []string
		whole, lines int
	}{
		{[]string{sick, twin}, 2, 0},
		{slices.Repeat([]string{twin}, 5), 5, 0},
		{slices.Repeat([]string{twin}, 6), 0, 6},
		{slices.Repeat([]string{twin}, 51), 0, 50},
		{[]string{"--full", logs}, len(files), 0},
	} {
		if text, code := sparktune(t, append([]string{"explain"}, c.args...)...); code != 0 || strings.Count(text, whole) != c.whole || strings.Count(text, listed) != c.lines {
			t.Errorf("%d arguments give %d and:\n%s", len(c.args), code, text)
		}
	}
	text, _ := sparktune(t, slices.Concat([]string{"explain"}, slices.Repeat([]string{twin}, 50), []string{sick})...)
	if lines := strings.Split(text, "\n"); !strings.HasSuffix(lines[1], "spill") || !strings.Contains(text, "costliest of 51 runs") {
		t.Errorf("the costliest run is not first:\n%s", text)
	}
}

func TestAWrongCallIsAnsweredWithTheRightOne(t *testing.T) {
	for line, want := range map[string]string{
		"explain --json --html a.html log":   "give only one of --html and --json",
		"recommend etl --json --format args": "give only one of --format and --json",
		"show --job etl":                     "call it as: sparktune show JOB",
		"-e hive -i init_environment":        "See sparktune shell --help",
	} {
		if text, code := sparktune(t, strings.Fields(line)...); code != exitUsage || !strings.Contains(text, want) {
			t.Errorf("%s exits with %d and prints %s", line, code, text)
		}
	}
}

func TestExplainCompare(t *testing.T) {
	for want, c := range map[string]struct {
		args []string
		code int
	}{
		"because of its settings":   {[]string{sick, twin}, 0},
		`"cause":"settings"`:        {[]string{"--json", twin, sick}, 0},
		"takes two logs, not 1":     {[]string{sick}, exitUsage},
		"more than one application": {[]string{sick, logs}, exitFailure},
		"absent":                    {[]string{"absent", sick}, exitFailure},
	} {
		if text, code := sparktune(t, append([]string{"explain", "--compare"}, c.args...)...); code != c.code || !strings.Contains(text, want) {
			t.Errorf("%v exits with %d and prints %s; want %d and %q", c.args, code, text, c.code, want)
		}
	}
}
