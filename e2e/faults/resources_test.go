package faults

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/sparktune/sparktune/internal/job"
	"github.com/sparktune/sparktune/internal/sparkconf"
)

const (
	submitted = `{"Event":"SparkListenerJobStart","Job ID":0,"Submission Time":1,"Stage IDs":[0]}` + "\n"
	memories  = "spark.executor.memory:\n  choices: [2, 4, 8, 64]\n  default_value: 64\n  type: int\n  unit: G\n"
)

var onYARN = []string{"spark-submit", "--master", "yarn", "--executor-memory", "4g", "etl.py"}

func TestAFullClusterEndsTheSearchSoThatItCanBeResumed(t *testing.T) {
	for name, c := range map[string]struct {
		command []string
		waits   act
	}{
		"with work submitted": {application, act{NoExecutor: true, ExtraEvent: submitted}},
		"in YARN's queue":     {[]string{"spark-sql", "--master", "yarn", "-e", "select a from t"}, act{NoLog: true}},
	} {
		t.Run(name, func(t *testing.T) {
			c.waits.Launch, c.waits.Sleep = 1, forever
			u := newUser(t, c.waits, act{If: tuned, Sleep: quick}, act{Sleep: slow})
			u.expect(1, "gave the job no executor", line("tune --rerun-safe --space space.yml --max-wait 1s", c.command))
			if u.expect(0, "resuming after run 1", line("tune --rerun-safe --space space.yml", c.command)); u.only().State != "tuned" {
				t.Errorf("the job is %s", u.only().State)
			}
		})
	}
}

func TestARunThatIsNotWaitingForExecutorsIsLeftAlone(t *testing.T) {
	for name, own := range map[string]act{
		"a driver's prelude":          {NoExecutor: true},
		"code before its context":     {NoLog: true},
		"an overwrite that has begun": {NoExecutor: true, ExtraEvent: submitted, Plan: overwrite},
	} {
		t.Run(name, func(t *testing.T) {
			own.Sleep = 2 * slow
			u := newUser(t, own)
			u.expectOutcomes(u.tune("--rerun-safe --runs 1 --max-wait 200ms", onYARN).Runs, job.Succeeded)
		})
	}
}

// The site may send the log elsewhere, so that its absence proves nothing.
func TestAWriteOnYARNThatLeavesNoLogIsNeverStopped(t *testing.T) {
	u := newUser(t, act{If: tuned, NoLog: true, Sleep: long}, act{NoLog: true, Sleep: slow})
	insert := []string{"spark-sql", "--master", "yarn", "-e", "insert overwrite table u select a from t"}
	u.expectOutcomes(u.tune("--rerun-safe --space space.yml --max-wait 200ms", insert).Runs, job.Succeeded, job.Succeeded)
}

func TestATrialThatYARNNeverAcceptsIsStoppedAndNoLargerOneTried(t *testing.T) {
	u := newUser(t, act{If: "memory=64g", NoLog: true, Sleep: forever}, act{If: "memory 64g", NoLog: true, Sleep: forever}, act{Plan: overwrite})
	u.Write("space.yml", strings.Replace(memories, "2, 4, 8, 64", "64, 128", 1))
	result := u.tune("--rerun-safe --space space.yml", onYARN)
	if u.expectOutcomes(result.Runs, job.Succeeded, job.Stopped, job.Succeeded); !strings.Contains(result.Runs[1].Reason, "no executor") {
		t.Errorf("it was stopped because %s", result.Runs[1].Reason)
	}
}

func TestATrialThatCannotBeScheduledIsNotLaunched(t *testing.T) {
	master := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"status": "ALIVE", "workers": [{"cores": 8, "memory": 9000, "state": "ALIVE"}, {"cores": 8, "memory": 99000, "state": "DEAD"}]}`)
	}))
	t.Cleanup(master.Close)
	_, port, _ := net.SplitHostPort(master.Listener.Addr().String())
	const yarnLimit = `{"Event":"SparkListenerEnvironmentUpdate","Spark Properties":{"spark.master":"yarn","spark.executor.memory":"4g"},` +
		`"Hadoop Properties":{"yarn.scheduler.maximum-allocation-mb":"10000"}}` + "\n"
	for name, c := range map[string]struct {
		options string
		command []string
		run     act
	}{
		"by the user's cap":    {"--max-container-memory 9G", onYARN, act{}},
		"by the cap in all":    {"--max-memory 20gb", onYARN, act{}},
		"by YARN's limit":      {"", onYARN, act{ExtraEvent: yarnLimit, If: "memory 4g"}},
		"by the workers' size": {"", []string{"spark-submit", "--master", "spark://127.0.0.1:1", "--conf", sparkconf.MasterUIPort + "=" + port, "etl.py"}, act{}},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t, c.run)
			u.Write("space.yml", memories)
			result := u.tune("--rerun-safe --space space.yml "+c.options, c.command)
			for _, run := range result.Runs {
				if run.Settings[sparkconf.ExecutorMemory] == "64g" {
					t.Errorf("it launched %v", run.Settings)
				}
			}
			if len(result.Runs) < 2 {
				t.Errorf("it tried nothing: %s", result.Reason)
			}
		})
	}
}

func TestPricesPutTheResultInMoney(t *testing.T) {
	u := newUser(t, act{If: tuned, Sleep: quick}, act{Sleep: slow})
	output := u.Run(line("tune --space space.yml --runs 7 --objective cost --core-price 3600 --gib-price 0", query)...).Stdout
	_, row, _ := strings.Cut(output, "Cost of a run at your prices")
	var before, after float64
	if _, err := fmt.Sscan(row, &before, &after); err != nil || before < 2*slow.Seconds()-0.01 || after > before/2 {
		t.Errorf("two cores at 1 a second cost:\n%s", output)
	}
}

func TestABugThatAppearsMeanwhileEndsTheSearch(t *testing.T) {
	u := newUser(t, act{Launch: 1, Plan: scan}, act{Plan: scan, Exit: 1})
	u.Write("space.yml", strings.Replace(oneChoice, "[8]", "[2, 4, 8, 16, 32]", 1))
	u.expect(1, "fails with its own settings", line("tune --space space.yml", query))
	u.expectOutcomes(u.only().History, job.Succeeded, job.Failed, job.Failed)
}
