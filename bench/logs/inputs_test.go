package logs

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/sparktune/sparktune/e2e/sparktest"
)

const testdata = "../../internal/eventlog/testdata"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

// cached returns a folder that holds one log. It is filled on first use, and named only when whole.
func cached(b *testing.B, name string, fill func(dir string)) string {
	cache := os.Getenv("SPARKTUNE_BENCH_CACHE")
	if cache == "" {
		b.Skip("SPARKTUNE_BENCH_CACHE is not set; make bench sets it")
	}
	dir := filepath.Join(cache, name)
	if _, err := os.Stat(dir); err != nil {
		draft := dir + ".draft"
		check(b, os.RemoveAll(draft))
		check(b, os.MkdirAll(draft, 0o700))
		fill(draft)
		check(b, os.Rename(draft, dir))
	}
	return dir
}

// asSparkWrites runs one of the fixtures' jobs, which leaves a rolling folder in zstd.
func asSparkWrites(b *testing.B, job string) string {
	spark := sparktest.Find(b, "4")
	return cached(b, job, func(dir string) {
		submit := exec.Command(filepath.Join(spark.Home, "bin", "spark-submit"), "--master", "local[2]", "--driver-memory", "2g",
			"--conf", "spark.ui.enabled=false", "--conf", "spark.eventLog.enabled=true", "--conf", "spark.eventLog.dir=file://"+dir,
			"--conf", "spark.scheduler.listenerbus.eventqueue.capacity=500000", must(filepath.Abs(testdata+"/jobs.py")), job)
		submit.Dir = b.TempDir()
		submit.Env = spark.Environ(submit.Dir)
		if output, err := submit.CombinedOutput(); err != nil {
			b.Fatalf("%v\n%s", err, output[max(len(output)-3000, 0):])
		}
	})
}

// logIn returns the path of a folder's one log, and its application's id.
func logIn(dir string) (path, appID string) {
	path = must(filepath.Glob(filepath.Join(dir, "*local-*")))[0]
	return path, strings.TrimSuffix(strings.TrimPrefix(filepath.Base(path), "eventlog_v2_"), ".zstd")
}

// decompress writes out the text of a folder's one rolling log.
func decompress(b *testing.B, dir string, to io.Writer) {
	log, appID := logIn(dir)
	for part := range len(must(filepath.Glob(log + "/events_*"))) {
		file := must(os.Open(fmt.Sprintf("%s/events_%d_%s.zstd", log, part+1, appID)))
		text := must(zstd.NewReader(file))
		must(io.Copy(to, text))
		text.Close()
		check(b, file.Close())
	}
}

// plain is the same log as one file without compression, as Spark 3 writes by default.
func plain(b *testing.B, job string) string {
	rolling := asSparkWrites(b, job)
	return cached(b, job+"-plain", func(dir string) {
		_, appID := logIn(rolling)
		file := must(os.Create(filepath.Join(dir, appID)))
		decompress(b, rolling, file)
		check(b, file.Close())
	})
}

// tenfold is the log with all of its work ten times over, under new ids, in zstd.
func tenfold(b *testing.B, job string) string {
	original, appID := logIn(plain(b, job))
	return cached(b, job+"-tenfold", func(dir string) {
		file := must(os.Create(filepath.Join(dir, appID+".zstd")))
		out := must(zstd.NewWriter(file, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(1<<20)))
		for round := range 10 {
			var renumbering []string
			for _, key := range []string{`"Stage ID":`, `"Job ID":`, `"executionId":`, `"rootExecutionId":`, `"accumulatorId":`, `"ID":`, `"spark.sql.execution.id":"`} {
				renumbering = append(renumbering, key, fmt.Sprintf("%s%d000", key, round+1))
			}
			renumber, in := strings.NewReplacer(renumbering...), must(os.Open(original))
			lines := bufio.NewScanner(in)
			for lines.Buffer(nil, 64<<20); lines.Scan(); {
				if line := lines.Text(); round == 9 || !strings.HasPrefix(line, `{"Event":"SparkListenerApplicationEnd"`) {
					must(io.WriteString(out, renumber.Replace(line)+"\n"))
				}
			}
			check(b, lines.Err())
			check(b, in.Close())
		}
		check(b, out.Close())
		check(b, file.Close())
	})
}
