package logs

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/sparktune/sparktune/e2e/sparktest"
)

const fleetSize = 10_000

// fleet writes copies of real logs as Spark 4 lays them out, each with its own application id and
// its own job. It returns their mean size as text.
func fleet(b *testing.B, dir string) (meanBytes int) {
	type model struct{ text, appID string }
	var models []model
	for _, fixture := range []string{"script-4", "cancel", "fail", "shapes-4"} {
		var text bytes.Buffer
		decompress(b, testdata+"/logs/"+fixture, &text)
		_, appID := logIn(testdata + "/logs/" + fixture)
		models = append(models, model{text.String(), appID})
	}
	encoder, total := must(zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest))), 0
	for number := range fleetSize {
		copied, appID := models[number%len(models)], fmt.Sprint("local-", number)
		text := strings.ReplaceAll(copied.text, copied.appID, appID)
		text = strings.ReplaceAll(text, "/jobs.py ", fmt.Sprintf("/job%d.py ", number))
		text = strings.ReplaceAll(text, "SET a=1", fmt.Sprint("SET a=", number))
		log := filepath.Join(dir, "eventlog_v2_"+appID)
		check(b, os.Mkdir(log, 0o700))
		check(b, os.WriteFile(filepath.Join(log, "appstatus_"+appID), nil, 0o600))
		check(b, os.WriteFile(filepath.Join(log, "events_1_"+appID+".zstd"), encoder.EncodeAll([]byte(text), nil), 0o600))
		total += len(text)
	}
	return total / fleetSize
}

func BenchmarkImport(b *testing.B) {
	binary, logs, environ := sparktest.Build(b), b.TempDir(), []string{"SPARKTUNE_HOME=" + b.TempDir()}
	meanBytes := fleet(b, logs)
	first := measure(b, environ, binary, "import", logs)
	second := typical(b, environ, binary, "import", logs)

	var jobs []struct{ ID string }
	if check(b, json.Unmarshal(measure(b, environ, binary, "jobs", "--json").stdout, &jobs)); len(jobs) != fleetSize {
		b.Fatalf("there are %d jobs, not %d: %s", len(jobs), fleetSize, first.stdout)
	}
	report(b, map[string]float64{
		"mean-log-kB": float64(meanBytes) / 1e3, "import-s": first.seconds, "peak-MB": first.peakMB, "second-pass-s": second.seconds,
		"jobs-s": typical(b, environ, binary, "jobs").seconds, "show-s": typical(b, environ, binary, "show", jobs[0].ID).seconds,
	})
}
