package e2e

import (
	"strings"
	"testing"

	"github.com/sparktune/sparktune/e2e/sparktest"
)

func TestALearningJobThatDiesOfHeapMemorySucceedsOnItsNextRun(t *testing.T) {
	sh := localUser(t, sparktest.Find(t, "4"))
	command := []string{"sparktune", "run", "--learn", "--", "spark-sql", "--driver-memory", "600m", "-e", "SELECT length(repeat('x', 500000000 + int(id))) FROM range(1)"}
	if died := sh.Try(command...); died.Code == 0 || !strings.Contains(died.Stderr, "it ran out of heap memory") {
		t.Fatalf("exit code %d after %q", died.Code, died.Stderr[max(len(died.Stderr)-1000, 0):])
	}
	if printed := sh.Run(command...).Stdout; strings.TrimSpace(printed) != "500000000" {
		t.Errorf("it printed %q", printed)
	}
}
