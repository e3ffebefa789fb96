package form

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sparktune/sparktune/internal/submit"
)

func TestSQLWithAByteOrderMarkIsAFlaw(t *testing.T) {
	site := submit.Site{Dir: t.TempDir()}
	for content, flaws := range map[string]int{"select 1": 0, "\ufeffselect 1": 1, "\xff\xfe1\x00": 1} {
		if err := os.WriteFile(filepath.Join(site.Dir, "q.sql"), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		d, err := ReadCommand([]string{"spark-sql", "-f", "q.sql"}, site)
		if err != nil || len(d.Flaws) != flaws || flaws > 0 && !strings.Contains(d.Flaws[0].Message, "q.sql starts with a byte-order mark") {
			t.Errorf("%q gives %+v (%v)", content, d.Flaws, err)
		}
	}
}

func TestAPropertiesFileGivesOnlyWhatSparkFindsInIt(t *testing.T) {
	site := submit.Site{Dir: t.TempDir()}
	for content, want := range map[string]struct{ keys, flaw string }{
		"spark.a 1\r\nspark.b 2":                      {"spark.a spark.b", ""},
		"\ufeff# ours\nspark.a 1":                     {"spark.a", ""},
		"\ufeffspark.a 1\nspark.b 2":                  {"spark.b", "job.conf:1: spark.a: Spark takes the file's byte-order mark"},
		"\xff\xfes\x00p\x00a\x00r\x00k\x00.\x00a\x00": {"", "job.conf:1: the file is in UTF-16"},
	} {
		if err := os.WriteFile(filepath.Join(site.Dir, "job.conf"), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		d, err := ReadCommand([]string{"spark-submit", "--properties-file", "job.conf", "a.py"}, site)
		if err != nil {
			t.Fatal(err)
		}
		if got := flawsOf(d); strings.Join(d.Own.Keys(), " ") != want.keys || !strings.Contains(got, want.flaw) || (got == "") != (want.flaw == "") {
			t.Errorf("%q gives %v and %q", content, d.Own, got)
		}
	}
}

func flawsOf(d *Document) (all string) {
	for _, flaw := range d.Flaws {
		all += flaw.In(d.Path) + "\n"
	}
	return all
}

func TestWhatAShellOrLivyWouldReadDifferentlyIsNamed(t *testing.T) {
	for text, want := range map[string]string{
		"spark-submit \\\n a.py --separator \\  x":                   "",
		"#!/bin/sh\nspark-submit \\\r\n a.py":                        "job:2: the line ends in CRLF",
		"#!/bin/sh\rspark-submit a.py\r":                             "job ends its lines with CR alone",
		"\ufeffspark-submit a.py":                                    "job:1: a shell takes the file's byte-order mark",
		"spark-submit \\\n --name a \\ \n a.py":                      "job:2: a blank follows the backslash",
		"spark-submit --name a \\  # why\n a.py":                     "job:1: a blank follows the backslash",
		`{"executorMemory": "2g", "conf": {"spark.master": "yarn"}}`: "job:1: executorMemory: this field of Livy's is not read; give it as spark.executor.memory",
	} {
		d, err := ReadFrom(strings.NewReader(text), "job", noSite)
		var got string
		if err != nil {
			got = err.Error()
		} else {
			got = flawsOf(d)
		}
		if !strings.HasPrefix(got, want) || (got == "") != (want == "") {
			t.Errorf("%q gives %q", text, got)
		}
	}
}

func TestMergedMappingsCountInYAMLsOrder(t *testing.T) {
	d := read(t, `apiVersion: v
kind: SparkApplication
base: &base {memory: 2g, cores: 2, memoryOverhead: 1g}
big: &big {<<: *base, memory: 8g}
wide: &wide {cores: 8, instances: 9}
spec:
  executor: {<<: [*big, *wide], instances: 3}
`)
	for key, want := range map[string]string{"memory": "8g", "cores": "2", "memoryOverhead": "1g", "instances": "3"} {
		if got := d.Own["spark.executor."+key]; got != want {
			t.Errorf("%s is %q, not %q", key, got, want)
		}
	}
	if _, err := Read("job", "&loop {apiVersion: v, kind: SparkApplication, <<: [*loop]}", noSite); err == nil {
		t.Error("a mapping that merges itself was read")
	}
}
