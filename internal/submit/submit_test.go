package submit

import (
	"errors"
	stdflag "flag"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/shell"
	"pgregory.net/rapid"

	"github.com/sparktune/sparktune/internal/sparkconf"
)

func TestMain(m *testing.M) {
	_ = stdflag.Set("rapid.seed", "1")
	m.Run()
}

// commands draws command lines whose words collide in every way that the parser must tell apart.
func commands(t *rapid.T) []string {
	option := rapid.SampledFrom([][]string{
		{"--executor-memory", "2g"}, {"--executor-memory=3g"}, {"--conf", "spark.executor.memory=4g"}, {"--driver-memory", "2g"},
		{"-c", "spark.driver.memory=3g"}, {"--conf=spark.sql.shuffle.partitions=9"}, {"--conf", "spark.other=a=b c"}, {"--master", "yarn"},
		{"--num-executors", "3"}, {"--name", "--conf"}, {"--verbose"}, {"--files", "--executor-memory"},
	})
	options := func() []string { return slices.Concat(rapid.SliceOfN(option, 0, 6).Draw(t, "options")...) }
	if rapid.Bool().Draw(t, "sql") {
		return slices.Concat([]string{"/opt/spark-sql"}, options(), []string{"-e", "-- a=b\nselect 1"}, options(), []string{"--database", "d"})
	}
	return slices.Concat([]string{"spark3-submit"}, options(), []string{"etl.py"}, options())
}

func TestARewriteChangesItsKeysAndNothingElse(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		argv := commands(t)
		keys := rapid.SampledFrom([]string{sparkconf.ExecutorMemory, sparkconf.DriverMemory, sparkconf.ShufflePartitions, sparkconf.ExecutorInstances})
		settings := sparkconf.Settings(rapid.MapOf(keys, rapid.Just("777")).Draw(t, "settings"))
		before, err := Parse(argv)
		if err != nil {
			t.Fatal(err)
		}
		after, err := Parse(before.With(settings))
		if err != nil {
			t.Fatal(err)
		}
		was, _ := before.Resolve(Site{})
		is, _ := after.Resolve(Site{})
		if !maps.Equal(is.Values, was.Values.Merge(settings)) || after.Application != before.Application || !slices.Equal(after.Arguments, before.Arguments) {
			t.Fatalf("%q became %q", argv, after.Argv())
		}
		if !slices.Equal(before.With(nil), argv) {
			t.Fatalf("without settings, %q became %q", argv, before.With(nil))
		}
	})
}

func TestPrintedOptionsWinWhenTheyFollowTheUsers(t *testing.T) {
	settings := sparkconf.Settings{sparkconf.ExecutorMemory: "5g", sparkconf.DriverMemory: "6g", sparkconf.ShufflePartitions: "7"}
	command, _ := Parse(slices.Concat(strings.Fields("spark-submit --master yarn --executor-memory 1g --driver-memory 1g"), Args(settings), []string{"etl.py"}))
	if resolved, _ := command.Resolve(Site{}); !maps.Equal(resolved.Values, settings.Merge(sparkconf.Settings{sparkconf.Master: "yarn"})) {
		t.Errorf("%q gives %v", command.Argv(), resolved.Values)
	}
}

func TestAShellReadsBackTheSameWords(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		words := append([]string{"spark-sql"}, rapid.SliceOf(rapid.StringOf(rapid.RuneFrom([]rune("a= '\"$`\\\n;*~#{,}é")))).Draw(t, "words")...)
		if got, err := shell.Fields(Shell(words), func(string) string { return "expanded" }); err != nil || !slices.Equal(got, words) {
			t.Fatalf("%s is read as %q (%v)", Shell(words), got, err)
		}
	})
}

func TestFilesAsPeopleSaveThemGiveTheSameSQL(t *testing.T) {
	dir := t.TempDir()
	for name, content := range map[string]string{"plain": "select 'é'", "marked": "\xef\xbb\xbfselect 'é'", "wide": "\xff\xfes\x00e\x00l\x00e\x00c\x00t\x00 \x00'\x00\xe9\x00'\x00"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		for _, location := range []string{name, "file://" + filepath.Join(dir, name)} {
			command, _ := Parse([]string{"spark-sql", "-f", location})
			if sql, err := command.SQL(Site{Dir: dir}); err != nil || !slices.Equal(sql.Sources, []string{"select 'é'"}) {
				t.Errorf("%s gives %q (%v)", location, sql.Sources, err)
			}
		}
	}
}

func TestAFilePastTheLimitIsRefusedUnread(t *testing.T) {
	path := filepath.Join(t.TempDir(), "huge.sql")
	if err := errors.Join(os.WriteFile(path, nil, 0o600), os.Truncate(path, 1<<40)); err != nil {
		t.Fatal(err)
	}
	if _, err := ReadFile(path); err == nil || !strings.Contains(err.Error(), "limit of 16 MiB") {
		t.Errorf("the error is %v", err)
	}
}

func FuzzParseLosesNothing(f *testing.F) {
	f.Add("spark-submit\x00--conf=a=b\x00--name\x00-x\x00app.py\x00--conf")
	f.Add("spark-sql\x00-e\x00select 1\x00--master=yarn\x00-d\x00a=1")
	f.Fuzz(func(t *testing.T, line string) {
		argv := strings.Split(line, "\x00")
		command, err := Parse(argv)
		if err != nil {
			return
		}
		_, _ = sqlOptions(command.Arguments)
		rewritten, err := Parse(command.With(sparkconf.Settings{sparkconf.ExecutorMemory: "1g"}))
		if err != nil || !slices.Equal(command.With(nil), argv) || !slices.Equal(rewritten.Arguments, command.Arguments) {
			t.Errorf("%q was not kept (%v)", argv, err)
		}
	})
}
