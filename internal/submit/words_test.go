package submit

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/sparktune/sparktune/internal/sparkconf"
)

var wordsEnviron = []string{"HOME=/home/ada", "DAY=monday"}

func TestALineIsSplitAsAShellWouldAndNothingIsRun(t *testing.T) {
	for line, want := range map[string][]string{
		`spark-sql --master local[*] -e "select 'a  b', \"c\"" # daily`:               {"spark-sql", "--master", "local[*]", "-e", `select 'a  b', "c"`},
		"spark-submit \\\n  ~/my\\ job.py '$DAY' *.none":                              {"spark-submit", "/home/ada/my job.py", "$DAY", "*.none"},
		"-e \"select `a` from ${table} where b = '${hivevar:b}'\"":                    {"-e", "select `a` from ${table} where b = '${hivevar:b}'"},
		"-e \"select `count(1)`, \\`if\\`, `case` from ${db.t}, ${hiveconf:db.u}\" x": {"-e", "select `count(1)`, `if`, `case` from ${db.t}, ${hiveconf:db.u}", "x"},
		"spark-submit a.py \\\n beeline":                                              {"spark-submit", "a.py", "beeline"},
		"a ''\r\n":                                                                    {"a", ""},
		"":                                                                            nil,
	} {
		if got, err := Words(line, wordsEnviron); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s gave %q, %v", line, got, err)
		}
	}
	for line, want := range map[string]string{
		"etl.py $DAY": "$DAY would get no value", `etl.py "$(date)"`: "$(date) would", "etl.py `date`": "`date` would",
		"etl.py \"`date`\"": "`date` would", "etl.py $UNSET": "$UNSET would", `-e "${UNSET:-1}"`: "would", "etl.py words*.go": "words*.go would",
		"etl.py | tee log": "pipes", "etl.py > log": "pipes", "etl.py; rm x": "pipes",
		`-e "select`: "finish it", `etl.py \`: "finish it", strings.Repeat("x", MaxLineLength+1): "limit",
		"spark-submit a.py\n spark-submit b.py": "line 2 starts a second command",
		strings.Repeat("$(", 1<<18):             "nests deeper",
	} {
		if _, err := Words(line, wordsEnviron); err == nil || !strings.Contains(err.Error(), want) || errors.Is(err, ErrUnfinished) != (want == "finish it") {
			t.Errorf("%.40s gave %v", line, err)
		}
	}
}

func FuzzWordsUndoShell(f *testing.F) {
	f.Add("a b", `$x "'`)
	f.Add("~", "{a,b}\n`")
	f.Fuzz(func(t *testing.T, a, b string) {
		_, _ = Words(a, wordsEnviron)
		if words := []string{"spark-sql", a, b}; !strings.Contains(a+b, "\x00") {
			if got, err := Words(Shell(words), wordsEnviron); err != nil || !slices.Equal(got, words) {
				t.Errorf("%q became %q, %v", words, got, err)
			}
		}
	})
}

func TestDefaultsFillOnlyGaps(t *testing.T) {
	defaults, warnings, err := ParseDefaults(strings.Fields("--conf spark.a=1 --conf spark.b=2 --conf spark.site=3 --num-executors 4 --queue night --files x --master yarn --conf -spark.c=5"))
	if err != nil || len(warnings) != 2 || !strings.Contains(warnings[0], "stray dash") || !strings.Contains(warnings[1], "--master yarn") {
		t.Fatal(warnings, err)
	}
	command, _ := Parse(strings.Fields("spark-submit --conf spark.a=0 --queue day etl.py --files"))
	argv, added := command.Filled(defaults, sparkconf.Conf{Values: sparkconf.Settings{"spark.a": "0", "spark.site": "0"}})
	if got := strings.Join(argv, " "); got != "spark-submit --files x --conf spark.b=2 --conf spark.executor.instances=4 --conf spark.a=0 --queue day etl.py --files" || len(added) != 2 {
		t.Errorf("%s, with %v", got, added)
	}
	if _, _, err := ParseDefaults([]string{"spark.a=1"}); err == nil {
		t.Error("a setting without --conf was taken")
	}
}
