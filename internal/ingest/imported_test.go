package ingest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/sparktune/sparktune/internal/eventlog"
	"github.com/sparktune/sparktune/internal/job"
	"github.com/sparktune/sparktune/internal/secret"
	"github.com/sparktune/sparktune/internal/sparkconf"
)

const (
	viaSubmit = "org.apache.spark.deploy.SparkSubmit "
	viaSQL    = viaSubmit + "--class org.apache.spark.sql.hive.thriftserver.SparkSQLCLIDriver spark-internal "
)

// loggedRun is the summary of a command that ran some statements.
func loggedRun(command string, statements ...string) *eventlog.Summary {
	summary := &eventlog.Summary{AppID: "app-1", Name: "Sales 2027-01-31", Start: 1, Command: command, Dir: "/jobs", Properties: map[string]string{"spark.note": "a -v b.jar"}}
	for i, statement := range statements {
		summary.Queries = append(summary.Queries, eventlog.Query{ID: int64(i), Root: int64(i), Description: statement, Shape: []string{statement}})
	}
	return summary
}

func jobOf(t *testing.T, summary *eventlog.Summary) job.Job {
	t.Helper()
	seen, err := Sight(summary, "log", nil, time.Time{})
	if err != nil {
		t.Fatal(err)
	}
	return seen.Job
}

func TestARecordedCommandGivesTheIdentityOfItsLaunch(t *testing.T) {
	script := func(arguments ...string) job.Identity { return job.ApplicationIdentity("/jobs/etl.py", "", arguments) }
	jar := job.ApplicationIdentity("hdfs:///apps/etl.jar", "com.example.Etl", []string{"--region", "north east"})
	inUnknownFolder := job.ApplicationIdentity("etl.py", "", []string{"--class"})
	inUnknownFolder.Name = "Sales <time>"
	for command, want := range map[string]job.Identity{
		viaSubmit + "etl.py 2027-01-01": script("2027-01-02"),
		viaSubmit + "--verbose --name Sales by shop ./etl.py --name x 2027-01-01 02:00:00":    script("--name", "x", "2027-01-02 03:30:00"),
		viaSubmit + "--conf spark.x=-Da=1 --add-opens=y -javaagent:a.jar --jars b.jar etl.py": script(),
		viaSubmit + "--conf spark.note=a -v b.jar etl.py":                                     script(),
		viaSubmit + "--master spark://*********(redacted) file:///jobs/etl.py in.py":          script("in.py"),
		viaSubmit + "--master yarn my jobs/etl.py":                                            job.ApplicationIdentity("/jobs/my jobs/etl.py", "", nil),

		viaSubmit + "--properties-file /opt/spark.properties --class org.apache.spark.deploy.PythonRunner local:///jobs/etl.py 7":                                  script("7"),
		"org.apache.spark.deploy.yarn.ApplicationMaster --class com.example.Etl --jar hdfs:///apps/etl.jar --arg --region --arg north east --properties-file /c/1": jar,
		"org.apache.spark.deploy.yarn.ApplicationMaster --class org.apache.spark.deploy.PythonRunner --primary-py-file etl.py --arg --class":                       inUnknownFolder,
		"org.apache.spark.deploy.worker.DriverWrapper spark://Worker@w:1 /w/driver-1/etl.jar com.example.Etl --region north east":                                  jar,

		viaSQL + "-S -e SELECT -d FROM t WHERE a -e > -i OR b = '${day}' --hivevar day=2027-01-01 --database Shop": job.SQLIdentity(
			[]string{"select-d from t where a-e>-i or b='2027-01-02'"}, "shop"),
	} {
		summary := loggedRun(command)
		summary.Properties["spark.jars"] = "hdfs:///lib.jar,hdfs:///apps/etl.jar"
		if got := jobOf(t, summary); got.ID != want.ID() || got.Name != "Sales <time>" || !got.OnlyImported() {
			t.Errorf("%s\n got %+v\nwant %+v", command, got, want)
		}
	}
}

func TestASQLFileCountsOnlyWhereTheLogBearsItOut(t *testing.T) {
	file := filepath.Join(t.TempDir(), "report.sql")
	if err := os.WriteFile(file, []byte("SELECT 1;\nSELECT 2;"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		what, command string
		ran           []string
		want          string
	}{
		{"a run that failed half-way", "-f " + file, []string{"select 1"}, "select 1; select 2"},
		{"a file that has changed", "-f " + file, []string{"select 3"}, "select 3"},
		{"a log without statements", "-f " + file, nil, ""},
		{"an init file", "-i " + file + " -e select 3", []string{"select 4", "select 3"}, "select 4; select 3"},
		{"a file that is gone", "-f absent.sql", []string{"main at Driver.java:0", "select 1", "select 1"}, "select 1"},
		{"the driver's environment", "-e select ${env:N}", []string{"select 5"}, "select 5"},
		{"a session", "--database shop", []string{"select 1"}, ""},
	} {
		if got := jobOf(t, loggedRun(viaSQL+c.command, c.ran...)).Identity.SQL; got != c.want {
			t.Errorf("%s: got %q, want %q", c.what, got, c.want)
		}
	}
}

func TestWithoutACommandTheNameAndThePlanDecide(t *testing.T) {
	want := jobOf(t, loggedRun("", "scan sales")).ID
	for _, command := range []string{"*********(redacted)", viaSubmit + "etl.py *********(redacted)", viaSubmit + "--name PySparkShell pyspark-shell",
		viaSubmit + "--class org.apache.spark.repl.Main --name Spark shell spark-shell", "com.example.Embedded a.jar"} {
		nextDay, otherName := loggedRun(command, "scan sales"), loggedRun(command, "scan sales")
		nextDay.Name, otherName.Name = "Sales 2027-02-01", "Stock"
		if jobOf(t, nextDay).ID != want || jobOf(t, otherName).ID == want || jobOf(t, loggedRun(command, "scan stock")).ID == want {
			t.Errorf("%s is not matched by its name and its plan", command)
		}
	}
}

func TestAGivenNameOverridesTheCommand(t *testing.T) {
	own := jobOf(t, loggedRun(viaSubmit+"etl.py")).ID
	for _, c := range []struct{ stamp, launch, id, name string }{
		{"nightly", "", "nightly", "nightly"},
		{"nightly", "run-1", "nightly", "nightly"},
		{"0123456789ab", "run-1", "0123456789ab", "Sales <time>"},
		{"*********(redacted)", "", own, "Sales <time>"},
		{strings.Repeat("x", job.MaxNameLength+1), "", own, "Sales <time>"},
	} {
		summary := loggedRun(viaSubmit + "etl.py")
		summary.Properties = map[string]string{sparkconf.JobKey: c.stamp, sparkconf.RunKey: c.launch}
		if got := jobOf(t, summary); got.ID != c.id || got.Name != c.name {
			t.Errorf("%q gave the job %s, named %s", c.stamp, got.ID, got.Name)
		}
	}
}

func FuzzRecordedCommand(f *testing.F) {
	for _, seed := range []string{viaSubmit, viaSubmit + "--conf", viaSubmit + "--name  --class", viaSQL + "-e", viaSQL + "-d  -i", viaSQL + "select",
		"org.apache.spark.deploy.yarn.ApplicationMaster --jar", "org.apache.spark.deploy.worker.DriverWrapper a b"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, command string) {
		if got := jobOf(t, loggedRun(command)); got.ID == "" || got.Name == "" {
			t.Errorf("the job is %+v", got)
		}
	})
}

func TestASecretThatAnErrorRepeatsIsMasked(t *testing.T) {
	summary := loggedRun(viaSubmit+"etl.py -p hushOne --user bob:hushTwo", "create table t using jdbc options (password 'hushThree')", "SET pw=hush four")
	summary.Jobs = []eventlog.Job{{Failure: "refused hushOne, hushTwo, hush four and hushThree"}}
	if failure := Diagnose(summary, new(secret.Masker)).Jobs[0].Failure; failure != "refused ***, ***, *** and ***" {
		t.Errorf("the failure reads %q", failure)
	}
}

func TestOnlyAWholeApplicationAtARealTimeIsARun(t *testing.T) {
	idOf := func(change func(*eventlog.Summary)) string {
		summary := loggedRun(viaSubmit + "etl.py")
		change(summary)
		seen, _ := Sight(summary, "log", nil, time.Time{})
		return seen.Run.ID
	}
	if first, other := idOf(func(*eventlog.Summary) {}), idOf(func(s *eventlog.Summary) { s.Start++ }); first == other || other == "" {
		t.Error("two standalone clusters' applications with one id are one run")
	}
	if idOf(func(s *eventlog.Summary) { s.AppID, s.Name = "", "" }) != "" {
		t.Error("a part of a log without its header is a run")
	}
	if idOf(func(s *eventlog.Summary) { s.End = 1798899723393000 }) != "" {
		t.Error("a run that ends in microseconds would reach the store, which cannot hold it")
	}
}
