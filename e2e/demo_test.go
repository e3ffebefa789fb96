package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/sparktune/sparktune/e2e/sparktest"
)

// The full demo takes minutes; this one is too short to prove a gain, and must say so.
func TestTheDemoRunsToItsEndAndLeavesNothingBehind(t *testing.T) {
	sh, scratch := sparktest.Find(t, "4").NewShell(t), t.TempDir()
	output := sh.Run("TMPDIR="+scratch, "sparktune", "demo", "--runs", "1", "--orders", "1000").Stdout
	if !strings.Contains(output, "at least 4 runs") || !strings.Contains(output, "with its own settings") {
		t.Errorf("it printed:\n%s", output)
	}
	if left, _ := os.ReadDir(scratch); len(left) > 0 || strings.TrimSpace(sh.Run("sparktune", "jobs", "--json").Stdout) != "[]" {
		t.Errorf("it left %v, or a job in the user's store", left)
	}
}
