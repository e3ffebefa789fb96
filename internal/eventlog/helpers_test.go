package eventlog

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"github.com/klauspost/compress/zstd"
)

const (
	startLine = `{"Event":"SparkListenerApplicationStart","App Name":"n","App ID":"app-1","Timestamp":1000}` + "\n"
	endLine   = `{"Event":"SparkListenerApplicationEnd","Timestamp":9000}` + "\n"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// fixture finds the log that testdata/generate.py made under the given name.
func fixture(name string) (fs.FS, string) {
	fsys := os.DirFS(filepath.Join("testdata", "logs", name))
	return fsys, must(List(fsys, "."))[0]
}

func fixtureNames() (names []string) {
	for _, entry := range must(os.ReadDir(filepath.Join("testdata", "logs"))) {
		names = append(names, entry.Name())
	}
	return names
}

// stored returns the bytes of a fixture's one file of events.
func stored(name string) []byte {
	fsys, log := fixture(name)
	if parts := must(fs.Glob(fsys, log+"/events_*")); len(parts) > 0 {
		log = parts[0]
	}
	return must(fs.ReadFile(fsys, log))
}

func expand(data []byte) ([]byte, error) {
	text := decompress(bytes.NewReader(data), newAllowance())
	defer text.release()
	return io.ReadAll(text)
}

func fixtureText(name string) []byte { return must(expand(stored(name))) }

func readOne(t testing.TB, fsys fs.FS, name string) *Summary {
	t.Helper()
	summaries, err := Read(t.Context(), fsys, name)
	if err != nil || len(summaries) != 1 {
		t.Fatalf("Read(%s) gave %d summaries and error %v", name, len(summaries), err)
	}
	return summaries[0]
}

func readFixture(t testing.TB, name string) *Summary {
	t.Helper()
	fsys, log := fixture(name)
	return readOne(t, fsys, log)
}

func readBytes[T string | []byte](t testing.TB, data T) *Summary {
	t.Helper()
	return readOne(t, files{"log": []byte(data)}.fs(), "log")
}

type files map[string][]byte

func (f files) fs() fstest.MapFS {
	fsys := fstest.MapFS{}
	for name, data := range f {
		fsys[name] = &fstest.MapFile{Data: data}
	}
	return fsys
}

func (f files) zip() []byte {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for _, name := range slices.Sorted(maps.Keys(f)) {
		must(must(archive.Create(name)).Write(f[name]))
	}
	must(0, archive.Close())
	return out.Bytes()
}

func gzipped(data []byte) []byte {
	var out bytes.Buffer
	w := must(gzip.NewWriterLevel(&out, gzip.BestSpeed))
	must(w.Write(data))
	must(0, w.Close())
	return out.Bytes()
}

func zstdFrame(data []byte) []byte {
	return must(zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1),
		zstd.WithWindowSize(512<<10))).EncodeAll(data, nil)
}

// inParts cuts text into n runs of lines.
func inParts(text []byte, n int) (parts [][]byte) {
	lines := slices.Collect(bytes.Lines(text))
	for i := range n {
		parts = append(parts, bytes.Join(lines[i*len(lines)/n:(i+1)*len(lines)/n], nil))
	}
	return parts
}

func lineOf(text []byte, event string) []byte {
	for line := range bytes.Lines(text) {
		if bytes.Contains(line[:min(len(line), 100)], []byte(event+`"`)) {
			return line
		}
	}
	panic("no " + event)
}

func equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func damaged(t testing.TB, s *Summary, want string) {
	t.Helper()
	if !s.Partial || !strings.Contains(strings.Join(s.Damage, "\n"), want) {
		t.Errorf("partial is %v and damage is %q; want damage with %q", s.Partial, s.Damage, want)
	}
}
