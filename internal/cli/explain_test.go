package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestExplainCompare(t *testing.T) {
	const logs = "../diagnose/testdata/spark4"
	sick, twin := logs+"/spill-sick.zstd", logs+"/spill-twin.zstd"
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
		output, err := os.Create(filepath.Join(t.TempDir(), "output"))
		if err != nil {
			t.Fatal(err)
		}
		code := Main(append([]string{"sparktune", "explain", "--compare"}, c.args...), nil, nil, output, output)
		_ = output.Close()
		if text, _ := os.ReadFile(output.Name()); code != c.code || !strings.Contains(string(text), want) {
			t.Errorf("%v exits with %d and prints %s; want %d and %q", c.args, code, text, c.code, want)
		}
	}
}
