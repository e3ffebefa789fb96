package cli

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

var update = flag.Bool("update", false, "write the command reference again")

func eachCommand(command *cobra.Command, visit func(*cobra.Command)) {
	visit(command)
	for _, child := range command.Commands() {
		if command.Name() != "completion" { // Each shell's page is cobra's own.
			eachCommand(child, visit)
		}
	}
}

func TestTheReferenceIsWhatHelpSays(t *testing.T) {
	const path = "../../docs/commands.md"
	page := "# Commands\n\nThis is each command's `--help`, written by `make reference`. The exit code is 1 for a failure and 2 for wrong usage; `run` passes on its job's.\n"
	eachCommand(Commands(), func(command *cobra.Command) {
		var help strings.Builder
		command.SetOut(&help)
		_ = command.Help()
		page += fmt.Sprintf("\n## %s\n\n```text\n%s```\n", command.CommandPath(), help.String())
	})
	if *update {
		_ = os.WriteFile(path, []byte(page), 0o644)
	}
	if text, err := os.ReadFile(path); string(text) != page {
		t.Errorf("%s is out of date; run make reference (%v)", path, err)
	}
}
