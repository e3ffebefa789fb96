package space

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sparktune/sparktune/internal/sparkconf"
)

const sample = `# 执行器
spark.executor.memory: # heap
  choices: [ 4, 2, 1.5 ]
  default_value: 2
  type: float
  unit: G

spark.driver.memory:
  choices: [ 4096 ]
  type: int
spark.sql.autoBroadcastJoinThreshold:
  choices: [ -1, 10 ]
  type: int
  unit: mb
spark.sql.adaptive.enabled:
  Choices: [ "true", False ]
  default_value: True
  type: Boolean
spark.memory.fraction: &fractions
  choices:
    - 0.50
    - "0.7"
  type: float
spark.memory.storageFraction: *fractions
spark.vendor.batch:
  choices: [ 100, 20 ]
`

func TestParse(t *testing.T) {
	want := []Param{
		{sparkconf.ExecutorMemory, []string{"1536m", "2g", "4g"}, "2g"},
		{sparkconf.DriverMemory, []string{"4g"}, ""},
		{sparkconf.BroadcastThreshold, []string{"-1", "10m"}, ""},
		{sparkconf.Adaptive, []string{"false", "true"}, "true"},
		{sparkconf.MemoryFraction, []string{"0.5", "0.7"}, ""},
		{sparkconf.StorageFraction, []string{"0.5", "0.7"}, ""},
		{"spark.vendor.batch", []string{"20", "100"}, ""},
	}
	for _, text := range []string{
		sample, strings.ReplaceAll(sample, "\n", "\r\n"), "---\n\n" + sample + "\n\n",
		strings.Replace(sample, "spark.driver", "---\nspark.driver", 1) + "  default_value:\n  unit: null\n---\n",
	} {
		parsed, err := Parse("space.yml", text)
		if diff := cmp.Diff(want, parsed.Params); err != nil || diff != "" {
			t.Errorf("%v\n%s", err, diff)
		}
	}
}

func TestAFaultNamesItsLineAndKey(t *testing.T) {
	const key = "spark.executor.cores:\n"
	for text, want := range map[string]string{
		"":                                      "f: it lists no keys",
		"- 1":                                   "f: it lists no keys",
		key:                                     "f:1: spark.executor.cores: it has no choices",
		"a: [1\n":                               "correct the YAML",
		key + "\tchoices: [1]":                  "f:2: spark.executor.cores: YAML cannot be indented with tabs",
		key + "  type: int":                     "f:1: spark.executor.cores: choices must list",
		key + "  choices: []":                   "f:2: spark.executor.cores: choices must list",
		key + "  choice: [1]":                   `f:2: spark.executor.cores: "choice" is unknown`,
		key + "  choices: [1]\n  type: integer": `f:3: spark.executor.cores: type "integer" is unknown`,
		key + "  choices:\n  - 1\n  - 1.5\n  type: int":                 `f:4: spark.executor.cores: "1.5" is not a whole number`,
		key + "  choices: [0]":                                          "f:2: spark.executor.cores: 0 is below the least usable value, 1",
		key + "  choices: [[1]]":                                        "f:2: spark.executor.cores: a value must be a single",
		key + "  choices: [1]\n  unit: G":                               "f:3: spark.executor.cores: it is not a size",
		key + "  choices: [1, 2]\n  default_value: 3":                   "f:3: spark.executor.cores: default_value 3 is not among the choices",
		key + "  choices: [1]\n" + key + "  choices: [2]":               "spark.executor.cores",
		"spark.executor.memory:\n  choices: [4]\n  type: int":           "f:2: spark.executor.memory: 4 is below the least usable value, 512m; correct the value or the unit",
		"spark.executor.memory:\n  choices: [4]\n  unit: Gi":            `f:3: spark.executor.memory: unit "Gi" is unknown`,
		"executor.cores:\n  choices: [1]":                               "f:2: executor.cores: it is not a Spark key",
		"spark.serializer:\n  choices: [com.example.Mine]":              "f:2: spark.serializer: it can load code",
		key + "  choices：[1]\n  type: int":                              "f:2: spark.executor.cores: '：' (U+FF1A) is not ASCII",
		key + "\u00a0 choices: [1] # 核":                                 "f:2: spark.executor.cores: '\\u00a0' (U+00A0) is not ASCII",
		key + "  choices: [ 500, 1,200 ]":                               "f:2: spark.executor.cores: 1,200 may be one number or two; write 1200",
		strings.Repeat("#", maxFileSize+1):                              "limit of 2 MiB",
		key + "  choices: " + strings.Repeat("[", 20_000):               "depth",
		"spark.vendor.x:\n  choices: [true, 2]":                         "give all choices one type",
		key + "  choices: [" + strings.Repeat("1,", MaxChoices+1) + "]": "choices must list 1 to 1000",
	} {
		if _, err := Parse("f", text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80q gives %v, not %q", text, err, want)
		}
	}
}

func FuzzAParsedSpaceIsUsable(f *testing.F) {
	f.Add(sample)
	f.Fuzz(func(t *testing.T, text string) {
		parsed, err := Parse("f", text)
		if err != nil {
			return
		}
		for _, param := range parsed.Params {
			for _, choice := range param.Choices {
				if _, err := param.Describe().Number(choice); err != nil || parsed.Check() != nil {
					t.Errorf("%s=%s: %v, %v", param.Key, choice, err, parsed.Check())
				}
			}
		}
	})
}

func choices(s Space, key string) []string {
	if at := slices.Index(s.Keys(), key); at >= 0 {
		return s.Params[at].Choices
	}
	return nil
}

func TestTheBuiltinSpaceFollowsTheJob(t *testing.T) {
	own := sparkconf.Conf{Version: 30501, Values: sparkconf.Settings{
		sparkconf.Master: "yarn", sparkconf.ExecutorMemory: "8g", sparkconf.ExecutorInstances: "8", sparkconf.ExecutorCores: "4", sparkconf.InitialPartitions: "100",
	}}
	work := Workload{SQLShuffles: true, ShuffledJoins: true, Granted: sparkconf.Granted{Executors: 8, Cores: 32}}
	advice := []sparkconf.Settings{{sparkconf.BroadcastThreshold: "48m", "spark.sql.ansi.enabled": "false", "spark.executor.minMemoryOverhead": "1g"}}
	forTime, forCost := Builtin(own, work, false, sparkconf.Caps{}, advice), Builtin(own, work, true, sparkconf.Caps{}, nil)
	capped := Builtin(own, work, false, sparkconf.Caps{Cores: 22, ContainerCores: 3}, nil)
	for _, c := range []struct {
		space     Space
		key, want string
	}{
		{forTime, sparkconf.InitialPartitions, "32 64 100 128 256"},
		{forTime, sparkconf.ShufflePartitions, ""}, // the other key replaces it
		{forTime, sparkconf.BroadcastThreshold, "10m 32m 48m 64m 128m 256m 512m"},
		{forTime, sparkconf.HashJoinThreshold, ""}, // wrong answers before 3.5.3
		{forTime, "spark.sql.ansi.enabled", ""},
		{forTime, "spark.executor.minMemoryOverhead", ""},
		{forTime, sparkconf.StorageFraction, ""},
		{forTime, sparkconf.ExecutorMemory, ""},
		{forTime, sparkconf.ExecutorInstances, "8 12 16"},
		{forCost, sparkconf.ExecutorMemory, "512m 1g 2g 4g 6g 8g"},
		{forCost, sparkconf.ExecutorInstances, "1 2 3 4 6 8 12 16"},
		{capped, sparkconf.ExecutorInstances, "1 2 3 4 5 6 8 12 16"},
		{capped, sparkconf.ExecutorCores, "1 2 3 4 8"},
	} {
		if got := strings.Join(choices(c.space, c.key), " "); got != c.want {
			t.Errorf("%s may be %q, not %q", c.key, got, c.want)
		}
	}
}

func TestRestrictSaysWhyAKeyStays(t *testing.T) {
	const removed = "spark.sql.optimizer.runtimeFilter.semiJoinReduction.enabled"
	var all Space
	for _, key := range []string{removed, sparkconf.OffHeapEnabled, sparkconf.CompressCachedTables, sparkconf.Adaptive, "spark.vendor.flag"} {
		all.Params = append(all.Params, Param{Key: key, Choices: []string{"false", "true"}})
	}
	kept, dropped := all.Restrict(sparkconf.Conf{Version: 40100}, Limits{Partitioning: "it samples", SetByJob: []string{sparkconf.CompressCachedTables}})
	if !slices.Equal(kept.Keys(), []string{sparkconf.OffHeapEnabled}) || len(dropped) != 3 || !strings.Contains(dropped[0], "version 4.1.0") ||
		!strings.HasSuffix(dropped[2], "it samples (spark.sql.adaptive.enabled, spark.vendor.flag)") {
		t.Errorf("it kept %v, and said %q", kept.Keys(), dropped)
	}
	if kept, _ = all.Restrict(sparkconf.Conf{Version: 30500}, Limits{}); len(kept.Params) != len(all.Params) {
		t.Errorf("on 3.5 it kept %v", kept.Keys())
	}
}

func TestLocalModeHasNoExecutorsToSize(t *testing.T) {
	all := Space{Params: []Param{{Key: sparkconf.ExecutorMemory, Choices: []string{"1g"}}, {Key: sparkconf.DriverMemory, Choices: []string{"1g"}}}}
	if kept, _ := all.Restrict(sparkconf.Conf{Version: 40100}, Limits{NoExecutors: true}); !slices.Equal(kept.Keys(), []string{sparkconf.DriverMemory}) {
		t.Errorf("it kept %v", kept.Keys())
	}
}
