package faults

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sparktune/sparktune/internal/ingest"
	"github.com/sparktune/sparktune/internal/sparkconf"
)

func TestNoSecretIsStoredOrShown(t *testing.T) {
	// Every secret below holds this, and nothing else does.
	const mark = "hush"
	for name, command := range map[string][]string{
		"an application": {
			"spark-submit", "--conf", "spark.hadoop.fs.s3a.secret.key=hush one", "--properties-file", "job.conf", "--name", "token=hush2",
			"--driver-java-options", "-Xss4m -Dapi.key=hush10", "--jars", "https://etl:hush3@repo/lib.jar", "etl.py", "--db-password", "hush&4", "jdbc:mysql://db/x?user=a&password=hush5", "hush-from-env-202701",
		},
		"SQL": {"spark-sql", "--hivevar", "db_pass=hushSIX", "-e", "set db.password=Tr0b,hush11) hush12; set db.url=jdbc:x?password=a,hush13; " +
			"select ${db_pass}; create temporary view v using jdbc options (password 'hush7')"},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t, act{If: tuned, EchoArgs: true, Stderr: "Error: account key is hush8\n", Exit: 1, Plan: scan}, act{EchoArgs: true, Plan: scan})
			u.Environ = append(u.Environ, "WAREHOUSE_PASSWORD=hush-from-env-202701")
			u.Write("job.conf", "spark.hadoop.fs.azure.account.key.store.dfs.core.windows.net hush8\n")
			if name == "SQL" {
				command = append(command, "--properties-file", "job.conf")
			}

			shown := ""
			for _, argv := range [][]string{
				line("tune", command), line("tune --rerun-safe --space space.yml", command), line("tune --json", command), line("run --dry-run", command),
				line("tune", []string{command[0], "--token=hush9", "etl.py"}), line("recommend", command), {"sparktune", "jobs"},
			} {
				result := u.Try(argv...)
				shown += result.Stdout + result.Stderr
			}
			shown += u.Run(line("run", command)...).Stderr
			id := u.only().ID
			shown += u.Run("sparktune", "show", id).Stdout + u.Run("sparktune", "show", "--json", id).Stdout
			if strings.Contains(shown, mark) || !strings.Contains(shown, "***") {
				t.Errorf("it showed:\n%s", shown)
			}

			_ = filepath.WalkDir(filepath.Join(u.Dir, "store"), func(path string, entry fs.DirEntry, _ error) error {
				if data, _ := os.ReadFile(path); strings.Contains(string(data), mark) {
					at := strings.Index(string(data), mark)
					t.Errorf("%s holds %q", path, data[max(at-60, 0):at+5])
				}
				if mode := must(entry.Info()).Mode(); mode.Perm()&0o077 != 0 {
					t.Errorf("%s has the mode %s", path, mode)
				}
				return nil
			})
			for _, launch := range u.launches() {
				if !slices.Equal(launch.Argv[len(launch.Argv)-len(command)+1:], command[1:]) {
					t.Errorf("the job got %q", launch.Argv)
				}
			}
		})
	}
}

func TestAStoredCommandTakesItsSecretsFromTheEnvironment(t *testing.T) {
	u := newUser(t)
	const hostile = "$(touch owned); `touch owned`"
	command := []string{"spark-submit", "etl.py", hostile, "--password", "first"}
	u.Run(line("run --rerun-safe --job nightly", command)...)
	u.expect(1, "set SPARKTUNE_SECRET_1", []string{"sparktune", "tune", "--job", "nightly"})

	u.Run("-C", "/", "SPARKTUNE_SECRET_1=second", "sparktune", "tune", "--runs", "1", "--job", "nightly")
	launches := u.launches()
	if _, err := os.Stat(filepath.Join(u.Dir, "owned")); err == nil || len(launches) != 2 ||
		!slices.Equal(launches[1].Argv[len(launches[1].Argv)-3:], []string{hostile, "--password", "second"}) {
		t.Errorf("the launches were %v", launches)
	}
}

func TestAStoredRecommendationCannotLoadCodeOrMoveData(t *testing.T) {
	for key, value := range map[string]string{
		"spark.driver.extraJavaOptions":            "-javaagent:/tmp/agent.jar",
		"spark.sql.warehouse.dir":                  "s3a://elsewhere",
		"spark.driver.userClassPathFirst":          "true",
		"spark.sql.sources.partitionOverwriteMode": "static",
		sparkconf.DriverMemory:                     "1g -javaagent:/tmp/agent.jar",
	} {
		t.Run(key, func(t *testing.T) {
			u := newUser(t)
			u.Recommend(proven.Merge(sparkconf.Settings{key: value}), query...)
			u.expect(0, "never applied", line("run", query))
			if u.expectLaunches("O", query); u.Run(line("recommend", query)...).Stdout != "" {
				t.Error("recommend printed it")
			}
		})
	}
}

func TestALogIsKeptOnlyIfItHoldsNoSecret(t *testing.T) {
	u := newUser(t, act{Launch: 1, Overrides: sparkconf.Settings{"spark.hadoop.fs.azure.account.key.store": "set in code"}}, act{})
	for kept := range 2 {
		u.Run(line("run", application)...)
		if logs := must(filepath.Glob(filepath.Join(u.Dir, "store/runs/*/events/*"))); len(logs) != kept {
			t.Errorf("the logs are %q", logs)
		}
	}
}

// A secret that only the launch's environment shows to be one, and an event that repeats it.
const (
	secretVariable  = "DB_PASSWORD=hush-from-env"
	stageWithSecret = `{"Event":"SparkListenerStageCompleted","Stage Info":{"Stage ID":7,"Stage Name":"load","Submission Time":1,"Failure Reason":"refused: hush-from-env"}}` + "\n"
)

func TestALogThatIsReadLaterIsQuotedOnlyByWhoKnowsItsSecrets(t *testing.T) {
	for reader, quoted := range map[string]bool{"sparktune import elsewhere": false, secretVariable + " sparktune import elsewhere": true, "sparktune settle": false} {
		s := scheduleOf(userOf(t, act{NoLog: true}))
		s.Run(append([]string{secretVariable}, line("run", s.command())...)...)
		launch := s.launches()[0].Argv
		s.stage(act{Plan: scan, ExtraEvent: stageWithSecret})
		if s.Run(append([]string{"spark-submit"}, launch...)...); strings.Contains(reader, "import") {
			s.Run("mv", "logs", "elsewhere")
		}
		s.Run(strings.Fields(reader)...)

		db := s.OpenStore()
		profile := must(db.Run(t.Context(), s.only().History[0].ID)).Profile
		if _ = db.Close(); profile == nil || (profile.Trace != nil) != quoted {
			t.Fatalf("%s left %+v", reader, profile)
		}
		if quoted && must(ingest.Recall(profile.Trace)).Stages[0].Failure != "refused: ***" {
			t.Errorf("%s kept the secret", reader)
		}
	}
}

func TestATrialThatAnotherMachineLeftIsQuotedOnlyByWhoKnowsItsSecrets(t *testing.T) {
	for tuner, quoted := range map[string]bool{"": false, secretVariable: true} {
		s := scheduleOf(userOf(t, act{Launch: 1, Plan: scan, ExtraEvent: stageWithSecret, Sleep: forever}, act{Plan: scan}))
		tune := line("tune --rerun-safe --runs 2 --space space.yml", s.command())
		killed := s.start(1, append([]string{secretVariable}, tune...))
		_ = killed.Process.Kill()
		killed.exitCode()
		s.Run("rm", "-r", "store/outbox")
		s.Run(append(strings.Fields(tuner), tune...)...)

		db := s.OpenStore()
		profile := must(db.Run(t.Context(), s.only().History[0].ID)).Profile
		_ = db.Close()
		if profile == nil || (profile.Trace != nil) != quoted {
			t.Fatalf("tune with %q left %+v", tuner, profile)
		}
	}
}
