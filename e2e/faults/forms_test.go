package faults

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sparktune/sparktune/internal/job"
	"github.com/sparktune/sparktune/internal/report"
	"github.com/sparktune/sparktune/internal/sparkconf"
)

func beeline(address, sql string) []string {
	return []string{"beeline", "-u", "jdbc:hive2://" + address, "-n", "etl", "-p", "123456", "-e", sql}
}

func took(seconds float64) string {
	return fmt.Sprintf("1,000 rows selected (%.3f seconds)\n", seconds)
}

func (u user) urls() (all string) {
	for _, launch := range u.launches() {
		all += launch.Argv[1] + "\n"
	}
	return all
}

func TestAClientIsTimedByItsStatementsAndOnlyItsOwnEngineIsResized(t *testing.T) {
	u := newUser(t, act{If: tuned, Sleep: quick, Stderr: took(1) + took(2)}, act{Stderr: took(30)})
	u.Write("space.yml", oneChoice+"spark.executor.memory:\n  choices: [2g]\n")
	for address, resized := range map[string]bool{"shared:1/db?token=hunter2": false, "own:1?kyuubi.engine.share.level=CONNECTION": true} {
		u.Write("launches", "")
		result := u.tune("--runs 5 --space space.yml", beeline(address, "select a from t"))
		if result.Speedup == nil || result.Speedup.Estimate < 9.99 || result.Runs[0].Seconds != 30 || strings.Contains(u.urls(), "executor.memory") != resized {
			t.Errorf("%+v after:\n%s", result, u.urls())
		}
	}
	for _, listed := range u.jobs() {
		if shown := u.Run("sparktune", "show", listed.ID).Stdout; strings.Contains(shown, "hunter2") || strings.Contains(shown, "123456") {
			t.Error(shown)
		}
	}
	u.expect(1, "could write twice", line("tune", beeline("shared:1", "select 1;\n!sh touch x")))
}

func TestATrialWhoseStatementFailsIsNoGainEvenIfBeelineGoesOn(t *testing.T) {
	u := newUser(t, act{If: tuned, Stderr: "Error: it broke (state=,code=0)\n" + took(1)}, act{Stderr: took(30)})
	result := u.tune("--runs 5 --space space.yml", append(beeline("h:1", "select a from t"), "--force=true"))
	if result.Recommended != nil || result.Runs[1].Outcome != job.Failed {
		t.Errorf("%+v", result)
	}
}

func TestAClientFallsBackOnlyOnceItsStatementIsKnownToBeOver(t *testing.T) {
	const write = "insert overwrite table a select * from t"
	for name, c := range map[string]struct {
		sql, options, said string
		launches           int
	}{
		"a query":            {"select a from t", "", "Error: org.apache.thrift.transport.TTransportException (state=08S01,code=0)\n", 2},
		"no session":         {write, "", "Error: Could not open client transport with JDBC Uri: x: Failed to open new session (state=08S01,code=0)\n", 2},
		"a write":            {write, "", "Error: it broke (state=,code=0)\n", 1},
		"a write, vouched":   {write, "--rerun-safe", "Error: it broke (state=,code=0)\n", 2},
		"a lost connection":  {write, "--rerun-safe", "Error: org.apache.thrift.transport.TTransportException (state=08S01,code=0)\n", 1},
		"no session, in red": {write, "", "\x1b[1;31mError: Could not open client transport (state=08S01,code=0)\x1b[m\n", 2},
		"a second server":    {write, "", "Error: Could not open client transport (state=08S01,code=0)\nNo rows affected (3.0 seconds)\n", 1},
		"no word of its end": {write, "--rerun-safe", "", 1},
	} {
		t.Run(name, func(t *testing.T) {
			u, command := newUser(t, act{If: tuned, Exit: 2, Stdout: "half\n", Stderr: c.said}, act{Stdout: "all\n"}), beeline("h:1", c.sql)
			u.Recommend(proven, command...)
			result := u.Try(line("run "+c.options, command)...)
			if want := []string{1: "half\n", 2: "all\n"}[c.launches]; len(u.launches()) != c.launches || result.Stdout != want {
				t.Errorf("%+v after:\n%s", result, u.urls())
			}
		})
	}
}

func TestAClientThatExitsWithZeroOrOpensWithSQLMayHaveWritten(t *testing.T) {
	for address, exit := range map[string]int{"h:1": 0, "h:1/?kyuubi.engine.session.initialize.sql=insert into t values (1)": 2} {
		t.Run(address, func(t *testing.T) {
			u := newUser(t, act{If: tuned, Exit: exit, Stderr: "Error: Could not open client transport (state=08S01,code=0)\n"}, act{})
			command := beeline(address, "insert into t values (2)")
			u.Recommend(proven, command...)
			u.expect(exit, "not run again", line("run", command))
		})
	}
}

func TestSQLThatAConnectionCarriesIsNotRepeated(t *testing.T) {
	u := newUser(t, act{})
	u.Write("init.sql", "insert into t values (1);\n")
	for _, command := range [][]string{
		beeline("h:1/;initFile=init.sql", "select 1"),
		beeline("h:1/?kyuubi.engine.session.initialize.sql=insert into t values (1)", "select 1"),
		append(beeline("h:1", "select 1"), "--hiveconf", "kyuubi.engine.initialize.sql=insert into t values (1)"),
	} {
		u.expect(1, "could write twice", line("tune", command))
	}
	u.expectLaunches("", application)
}

func TestASearchEndsWhenAWriteLosesItsConnection(t *testing.T) {
	u := newUser(t, act{If: tuned, Exit: 2, Stderr: "Error: org.apache.thrift.transport.TTransportException (state=08S01,code=0)\n"}, act{Stderr: took(30)})
	result := u.expect(1, "may still be running", line("tune --rerun-safe --runs 5 --space space.yml", beeline("h:1", "insert overwrite table report select * from t")))
	if !strings.Contains(result.Stderr, "incomplete: report") || !strings.HasSuffix(u.urls(), tuned+"\n") || strings.Count(u.urls(), tuned) != 1 {
		t.Errorf("%s after:\n%s", result.Stderr, u.urls())
	}
}

func TestAClientsTimesMayHaveCommasAndItsRowsAreNoErrors(t *testing.T) {
	u := newUser(t, act{If: tuned, Stdout: "Error: a row\n", Stderr: "1.000 rows selected (10,125 seconds)\n"}, act{Stderr: "No rows affected (30,5 seconds)\n"})
	if runs := u.tune("--runs 2 --space space.yml", beeline("h:1", "select a from t")).Runs; runs[0].Seconds != 30.5 || runs[1].Seconds != 10.125 || runs[1].Outcome != job.Succeeded {
		t.Errorf("%+v", runs)
	}
}

func TestAServerThatRefusesTheStampStillGetsTheJob(t *testing.T) {
	const refusal = "Error: Could not open client transport with JDBC Uri: x: Cannot modify spark.sparktune.run at runtime (state=08S01,code=0)\n"
	u, command := newUser(t, act{If: sparkconf.RunKey, Exit: 2, Stderr: refusal}, act{}), beeline("hive:1", "insert into t values (1)")
	u.Run(line("run", command)...)
	u.Environ = append(u.Environ, "SPARKTUNE_ENGINE_LOGS="+u.Dir)
	u.expect(0, "unchanged", line("run", command))
	u.expectLaunches("XOX", command)
}

func TestBeelineConfIsNeverChangedAndItsCopyIsNotKept(t *testing.T) {
	const conf = "endpoint=jdbc:hive2://h:1/;?token=hunter2\npassword=hunter3\nshareResource=false\nspark.executor.resourceTag=xlarge\n"
	u, command := newUser(t), []string{"ldps/bin/beeline", "-e", "select 1"}
	u.WriteScript("ldps/bin/beeline", "#!/bin/sh\nhome=$(dirname \"$(readlink -f \"$0\")\")/..\ngrep -h ^spark \"$home\"/conf/* >>seen\necho '1 row selected (1 seconds)' >&2\n")
	u.Write("ldps/conf/beeline.conf", conf)
	u.Write("ldps/conf/other", "spark.other=1\n")
	u.Write("space.yml", "spark.executor.memory:\n  choices: [2g]\nspark.executor.resourceTag:\n  choices: [2xlarge]\n")
	u.expect(0, "does not allow it beside spark.executor.resourceTag", line("tune --runs 2 --space space.yml", command))
	if seen := string(must(os.ReadFile(filepath.Join(u.Dir, "seen")))); seen != "spark.executor.resourceTag=xlarge\nspark.other=1\nspark.executor.resourceTag=2xlarge\nspark.other=1\n" {
		t.Errorf("beeline saw %q", seen)
	}
	if found := u.Try("grep", "-rl", "hunter", "store").Stdout; found != "" || string(must(os.ReadFile(filepath.Join(u.Dir, "ldps/conf/beeline.conf")))) != conf {
		t.Errorf("the file has changed, or a secret is in %s", found)
	}
}

func TestRecommendPrintsTheUsersOwnDocument(t *testing.T) {
	u := newUser(t, act{})
	u.Recommend(proven, "spark-submit", "--conf", "spark.executor.memory=2g", "--name", "etl", "etl.py")
	const own = "# ours\nspark.executor.memory 2g\nspark.sql.shuffle.partitions 200\n"
	u.Write("job.conf", own)
	for text, want := range map[string]string{own: strings.Replace(own, "200", "8", 1), "spark.executor.memory 4g\n": "spark.executor.memory 4g\n"} {
		u.Write("job.conf", text)
		if got := u.Run("sparktune", "recommend", "--job", "etl", "--from", "job.conf").Stdout; got != want {
			t.Errorf("%q became %q", text, got)
		}
	}
	u.expect(2, "--job", []string{"sparktune", "recommend", "--from", "job.conf"})
	if got := u.Run("sparktune", "recommend", "--job", "etl", "--format", "jdbc").Stdout; !strings.HasSuffix(got, "?"+tuned+"\n") {
		t.Error(got)
	}
}

func TestAdviceIsHeldToTheDocument(t *testing.T) {
	u, command := newUser(t, act{}), []string{"spark-submit", "--name", "etl", "etl.py"}
	u.Recommend(proven.Merge(sparkconf.Settings{sparkconf.ExecutorCores: "8"}), command...)
	for text, why := range map[string]string{
		"spark.sql.shuffle.partitions 64\n": "is not as it was",
		"endpoint=jdbc:hive2://h:1/\n":      "shared engine",
		"jdbc:hive2://h:1/\n":               "shared engine",
		`{"mainResource": "a.py", "conf": {"spark.executor.resourceTag": "xlarge"}}`:           "keep your settings",
		"endpoint=jdbc:hive2://h:1/\nshareResource=false\nspark.executor.resourceTag=xlarge\n": "keep your settings",
	} {
		u.Write("document", text)
		for _, argv := range [][]string{strings.Fields("sparktune recommend --from document --job etl"), line("recommend --from document", command)} {
			if got := u.expect(0, why, argv).Stdout; got != text {
				t.Errorf("%q became %q", text, got)
			}
		}
	}
	u.Write("etl.sh", "set -e\n# caf\xe9\nspark-submit --name etl etl.py\n")
	if got := u.Run("sparktune", "recommend", "--job", "etl", "--from", "etl.sh").Stdout; !strings.Contains(got, tuned) || !strings.Contains(got, "caf\xe9") {
		t.Errorf("by its name, the job got %q", got)
	}
	if u.Run("sparktune", "recommend", "--learn", "--job", "etl", "--from", "etl.sh"); u.only().Name != "etl" {
		t.Errorf("%+v", u.jobs())
	}
}

func TestACommandThatNeedsAShellIsNeverRunWithoutOne(t *testing.T) {
	u := newUser(t, act{})
	u.Write("etl.sh", "spark-submit etl.py \"$DAY\"\n")
	u.Run("sparktune", "recommend", "--learn", "--job", "daily", "--from", "etl.sh")
	u.expect(1, "submitted elsewhere", []string{"sparktune", "tune", "--rerun-safe", "--job", "daily"})
}

func TestAJobThatIsSubmittedElsewhereLearnsThroughItsDocument(t *testing.T) {
	u := newUser(t, act{})
	u.Write("job.json", `{"name": "orders", "password": "hunter3", "mainArgs": ["hunter3"], "mainResource": "oss://b/orders.py", "conf": {"spark.hadoop.fs.oss.accessKeySecret": "hunter2", "spark.executor.resourceTag": "xlarge"}}`)
	handed := u.Run("sparktune", "recommend", "--learn", "--from", "job.json").Stdout
	if !strings.Contains(handed, `"hunter2", "spark.executor.resourceTag": "xlarge", "spark.sparktune.job": "`) || u.Try("grep", "-rq", "hunter", "store").Code != 1 {
		t.Errorf("the secret is stored, or the document became %s", handed)
	}
	u.expect(1, "submitted elsewhere", []string{"sparktune", "tune", "--rerun-safe", "--job", "orders"})

	// Settings that the platform would refuse are never applied, whatever put them in the store.
	db := u.OpenStore()
	defer db.Close()
	stored := must(db.FindJob(t.Context(), "orders"))
	for settings, applied := range map[[2]string]bool{{sparkconf.ExecutorMemory, "4g"}: false, {"spark.executor.resourceTag", "2xlarge"}: true} {
		proven := job.Recommendation{ID: job.NewID(), JobID: stored.ID, Context: stored.Context, Settings: sparkconf.Settings{settings[0]: settings[1]}}
		if err := db.SaveRecommendation(t.Context(), proven); err != nil {
			t.Fatal(err)
		}
		if got := u.Run("sparktune", "recommend", "--from", "job.json").Stdout; strings.Contains(got, `"`+settings[1]+`"`) != applied {
			t.Errorf("with %v: %s", settings, got)
		}
	}
	u.expectLaunches("", application)
}

func TestTheMonitorIsAttachedOnlyWhereItsJarArrives(t *testing.T) {
	u := newUser(t, act{})
	for options, want := range map[string]string{
		"--jars a.jar --conf spark.plugins=Own":                                                             "spark.plugins=Own,sparktune.Monitor|spark.jars=a.jar,file://",
		"--conf spark.sparktune.platform=ldps":                                                              "",
		"--master spark://127.0.0.1:1 --deploy-mode cluster":                                                "",
		"--master k8s://127.0.0.1:1 --deploy-mode cluster --conf spark.kubernetes.file.upload.path=s3a://b": "sparktune.Monitor",
	} {
		got := u.Run(line("run --dry-run", strings.Fields("spark-submit --conf spark.monitor.cmd=ps "+options+" etl.py"))...).Stdout
		for part := range strings.SplitSeq(want, "|") {
			if !strings.Contains(got, part) || want == "" && strings.Contains(got, "sparktune.Monitor") {
				t.Errorf("%s became %s", options, got)
			}
		}
	}
	if jars, _ := filepath.Glob(filepath.Join(u.Dir, "store", "plugin", "*.jar")); len(jars) != 1 {
		t.Error("the jar that the command names is not there")
	}
}

func TestChecksExitCodeSuitsCI(t *testing.T) {
	u := newUser(t)
	u.Write("sound.conf", "spark.sql.shufle.partitions 8\n")
	u.Write("faulty.conf", "spark.executor.memory 1.5g\n")
	u.expect(0, "", []string{"sparktune", "check", "sound.conf"})
	u.expect(1, "", []string{"sparktune", "check", "--strict", "sound.conf"})
	for _, name := range []string{"-", "/dev/stdin"} {
		u.expect(0, "", []string{"sh", "-c", "cat faulty.conf | sparktune check " + name + " | grep 'is not a size'"})
		u.expect(0, "", []string{"sh", "-c", "cat faulty.conf | sparktune convert --to json " + name + " | grep 1.5g"})
	}
	u.expect(1, "cannot read", []string{"sparktune", "check", "missing.conf"})
	u.expect(2, "not a platform", []string{"sparktune", "check", "--platform", "emr", "sound.conf"})
	u.expect(2, "not a format", []string{"sparktune", "convert", "--to", "xml", "sound.conf"})
	if found := decode[report.Examination](u, u.expect(1, "", []string{"sparktune", "check", "faulty.conf", "--json"}).Stdout).Findings; len(found) != 1 || found[0].File != "faulty.conf" || found[0].Line != 1 {
		t.Errorf("%+v", found)
	}
}

func TestAFlawIsNamedByEachCommandThatReadsTheFile(t *testing.T) {
	u := newUser(t)
	u.Write("job.json", `{"mainResource": "etl.py", "mainArgs": "--day 1", "conf": {"spark.jars": ["a.jar"]}}`)
	u.expect(0, "job.json:1: mainArgs: it must be a list", []string{"sparktune", "convert", "--to", "args", "job.json"})
	u.expect(0, "job.json:1: spark.jars: its value must be a string", []string{"sparktune", "recommend", "--from", "job.json"})

	u.Write("job.conf", "\ufeffspark.driver.memory 8g\n")
	command := []string{"spark-sql", "--properties-file", "job.conf", "-e", "select 1"}
	u.expect(0, "job.conf:1: spark.driver.memory: Spark takes the file's byte-order mark", line("tune --runs 1", command))
	if result := u.expect(1, "", line("check --strict", command)); !strings.Contains(result.Stdout, "byte-order mark") || strings.Contains(result.Stdout, "8g") {
		t.Error(result.Stdout)
	}
}
