package omniadvisor

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sparktune/sparktune/internal/space"
	"github.com/sparktune/sparktune/internal/sparkconf"
	"github.com/sparktune/sparktune/internal/submit"
)

var now = time.Date(2027, 1, 31, 0, 0, 0, 0, time.FixedZone("", 8*3600))

const plain = `[spark]
log_start_time = 2023-09-05 19:54:51
log_end_time = 2023-09-05 19:57:17
spark_default_config = --conf spark.a=x#y:z --conf "spark.b=-Dc=1 -Dd=%2" --queue night
identification_type = application_name
`

func TestTheCommonFileReadsTheSameHoweverItIsTyped(t *testing.T) {
	want := Common{ByName: true, Defaults: submit.Defaults{Settings: sparkconf.Settings{"spark.a": "x#y:z", "spark.b": "-Dc=1 -Dd=%2"}, Options: [][]string{{"--queue", "night"}}}}
	want.Window.Since, want.Window.Until = time.Date(2023, 9, 5, 19, 54, 51, 0, now.Location()), time.Date(2023, 9, 5, 19, 57, 18, 0, now.Location())
	for name, changes := range map[string][]string{
		"as it is":                    {},
		"on Windows":                  {"\n", "\r\n"},
		"with comments":               {"log_end", "\n# 结束时间\n; x = 1\nlog_end", ":51\n", ":51  # 开始\n", "night", "night # 队列"},
		"in other letters":            {"[spark]", "[ Spark ]", "log_start_time =", "LOG_START_TIME:", "application_name", "'Name'"},
		"indented":                    {"\nlog", "\n\tlog", "\nspark", "\n  # the rest\n  spark", "\nident", "\n  ident"},
		"on several lines":            {" --conf \"", "\n    --conf \"", " --queue", " \\\n  --queue"},
		"with a note inside":          {" --conf \"", "\n  # --conf spark.c=1\n\n  --conf \""},
		"with times below their keys": {"= 2023-09-05 19:54", "=\n  2023-09-05 19:54", " 19:57", " # day\n  19:57"},
		"all in quotes":               {"= --conf", "= '--conf", "night", "night'"},
		"other dates":                 {"2023-09-05 19:54", "2023/9/5 19:54", "2023-09-05 19:57", "2023年9月5日 19:57"},
		"other sections":              {"[spark]", "[hive]\nlog_start_time = soon\n[common]\nidentification_type = name\n[spark]", "identification_type = application_name\n", ""},
	} {
		if got, err := ParseCommon("c.cfg", strings.NewReplacer(changes...).Replace(plain), nil, now); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: %+v, %v", name, got, err)
		}
	}
}

func TestAFaultInTheCommonFileNamesItsLineAndKey(t *testing.T) {
	for want, changes := range map[string][]string{
		"c.cfg:3: log_end_time: 2023-09-04 19:57:17 is before": {"05 19:57", "04 19:57"},
		"c.cfg:2: log_start_time: \"05/09/2023 19:54:51\"":     {"2023-09-05 19:54", "05/09/2023 19:54"},
		"c.cfg:4: spark_default_config: night is not":          {"--queue ", ""},
		"c.cfg:4: spark_default_config: the command ends":      {"%2\"", ""},
		"c.cfg:5: identification_type: \"sql\"":                {"application_name", "sql"},
		"c.cfg:3: log_start_time: it is also on line 2":        {"log_end", "log_start"},
		"c.cfg:5: this is not key = value":                     {" --queue", "\n--queue"},
		"c.cfg:5: this is not key":                             {" --queue", "\n--conf spark.c=2 --queue"},
		"c.cfg:4: spark_default_config: spark.executor.memory": {"spark.a=", "spark.executor.memory="},
		"limit of 256 KiB":                                     {"night", strings.Repeat("x", MaxCommonSize)},
	} {
		if _, err := ParseCommon("c.cfg", strings.NewReplacer(changes...).Replace(plain), nil, now); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestKeysThatAreNotUsedAreNamedWithoutTheirValues(t *testing.T) {
	common, err := ParseCommon("c.cfg", "[database]\ndb-name = D:\\logs\\\npassword = \"\"\"hunter2\n"+plain, nil, now)
	if said := strings.Join(common.Warnings, "\n"); err != nil || !strings.Contains(said, "db-name, password;") || strings.Contains(said, "hunter2") {
		t.Errorf("%s, %v", said, err)
	}
}

func FuzzParseCommon(f *testing.F) {
	f.Add(plain)
	f.Add(starterCommon)
	f.Fuzz(func(t *testing.T, text string) {
		common, err := ParseCommon("c.cfg", text, nil, now)
		if err != nil && !strings.HasPrefix(err.Error(), "c.cfg") || err == nil && !common.Window.Until.IsZero() && !common.Window.Since.Before(common.Window.Until) {
			t.Errorf("%+v, %v", common, err)
		}
	})
}

func TestADefaultIsNeverSampledAndOneThatSparkRefusesIsLeftOut(t *testing.T) {
	const removed = "spark.sql.optimizer.runtimeFilter.semiJoinReduction.enabled"
	for version, defaults := range map[sparkconf.Version]int{30500: 2, 40100: 1} {
		common := Common{Defaults: submit.Defaults{Settings: sparkconf.Settings{sparkconf.LocalityWait: "0", removed: "true"}}}
		sampled := space.Space{Params: []space.Param{{Key: sparkconf.LocalityWait}, {Key: sparkconf.Adaptive}}}
		if warnings := common.Reconcile(&sampled, version); len(warnings) != 3-defaults || len(common.Defaults.Settings) != defaults || !slices.Equal(sampled.Keys(), []string{sparkconf.Adaptive}) {
			t.Errorf("%s: %v, %v, %v", version, warnings, common.Defaults, sampled)
		}
	}
}

func TestTheFilesAreFoundInAHomeOrItsOneInstallation(t *testing.T) {
	home := t.TempDir()
	install := func(version string) Files {
		files := FilesIn(filepath.Join(home, installPrefix+version))
		if err := WriteStarters(files, sparkconf.Conf{}, space.Room{}, 2); err != nil {
			t.Fatal(err)
		}
		return files
	}
	if _, err := Find(home); !errors.Is(err, ErrNoFiles) {
		t.Error(err)
	}
	files := install("1.1.0")
	for _, dir := range []string{home, filepath.Dir(files.Common), filepath.Dir(filepath.Dir(files.Common))} {
		if found, err := Find(dir); found != files {
			t.Errorf("in %s: %v, %v", dir, found, err)
		}
	}
	if err := WriteStarters(files, sparkconf.Conf{}, space.Room{}, 2); err == nil {
		t.Error("the files were replaced")
	}
	install("1.0.0")
	if _, err := Find(home); err == nil || !strings.Contains(err.Error(), "several") {
		t.Error(err)
	}
}

func TestAStarterFitsItsClusterWholeAndReachesItsSize(t *testing.T) {
	for _, c := range []struct {
		master           string
		cores, gib       float64
		machines         float64
		heap, partitions string
	}{{"yarn", 4, 2, 4, "1664m", "256"}, {"yarn", 32, 120, 50, "64g", "25600"}, {"spark://m:7077", 8, 16, 3, "16g", "384"}} {
		site := sparkconf.Conf{Version: 40100, Values: sparkconf.Settings{sparkconf.Master: c.master}}
		room := space.Room{Cluster: sparkconf.Caps{
			Cores: c.machines * c.cores, Bytes: c.machines * c.gib * sparkconf.GiB, ContainerCores: c.cores, ContainerBytes: c.gib * sparkconf.GiB,
		}}
		parsed, err := space.Parse("starter", starterSpace(site, room, 2))
		if err != nil {
			t.Fatal(err)
		}
		most := sparkconf.Settings{}
		for _, param := range parsed.Params {
			most[param.Key] = param.Choices[len(param.Choices)-1]
		}
		_, notices := parsed.Suit(site, space.Unseen, room.For(site, sparkconf.Granted{}))
		if len(notices)+len(parsed.Warnings) > 0 || most[sparkconf.ExecutorMemory] != c.heap || most[sparkconf.ShufflePartitions] != c.partitions || most[site.CountKey()] == "" {
			t.Errorf("%v: %v, with at most %v", c, notices, most)
		}
	}
}

func TestLogsAreWhereTheSiteKeepsThem(t *testing.T) {
	const history = "spark.history.fs.logDirectory"
	for want, site := range map[string]sparkconf.Settings{
		"[s3a://old]":            {history: "s3a://old", sparkconf.EventLogDir: "hdfs:///new"},
		"[s3a://a hdfs:///b]":    {history: "s3a://a,, /b"},
		"[hdfs:///no/such]":      {history: "/no/such"},
		"[" + os.TempDir() + "]": {history: os.TempDir()},
		"[/tmp/spark-events]":    {sparkconf.EventLogEnabled: "true"},
		"[]":                     {},
	} {
		if got, err := new(Common).LogSources(sparkconf.Conf{Values: site}); fmt.Sprint(got) != want || (err != nil) != (want == "[]") {
			t.Errorf("%v: %v, %v", site, got, err)
		}
	}
}

func TestLinesEndAsTheyDoForPython(t *testing.T) {
	for _, ending := range []string{"\n", "\r\n", "\r"} {
		text := strings.Join([]string{"[spark]", "identification_type = name", "log_source = a", "  b"}, ending)
		if common, err := ParseCommon("f", text, nil, time.Time{}); err != nil || !common.ByName || len(common.Sources) != 2 {
			t.Errorf("%q gives %+v (%v)", ending, common, err)
		}
	}
}
