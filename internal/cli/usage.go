package cli

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/sparktune/sparktune/internal/submit"
)

// usageError is a fault in sparktune's own options that a command finds for itself.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// explainMisuse has a command, and those below it, answer a wrong call with the right one.
func explainMisuse(command *cobra.Command) {
	counted := command.Args
	command.Args = func(command *cobra.Command, args []string) error {
		if err := straySwitchValue(command, args); err != nil {
			return err
		}
		if counted != nil && counted(command, args) != nil {
			return errors.New("call it as: " + command.UseLine())
		}
		return nil
	}
	command.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		if seen := command.Flags().Args(); len(seen) > 0 && isLauncher(seen[0]) {
			return fmt.Errorf("%w; put -- before %s, so that its options are not taken for sparktune's", err, seen[0])
		}
		if unknown, is := errors.AsType[*pflag.NotExistError](err); is && unknown.GetSpecifiedName() == "job" && strings.Contains(command.Use, "JOB") {
			return fmt.Errorf("%w; call it as: %s", err, command.UseLine())
		}
		return err
	})
	for _, below := range command.Commands() {
		explainMisuse(below)
	}
}

// checkExclusiveFlags words cobra's finding plainly.
func checkExclusiveFlags(command *cobra.Command) error {
	err := command.ValidateFlagGroups()
	if err == nil {
		return nil
	}
	group := regexp.MustCompile(`\[(.*?)\]`).FindStringSubmatch(err.Error())
	if group == nil {
		return err
	}
	return errors.New("give only one of --" + strings.ReplaceAll(group[1], " ", " and --"))
}

// straySwitchValue catches "--rerun-safe false", which would switch it on.
func straySwitchValue(command *cobra.Command, args []string) (err error) {
	if len(args) == 0 || command.ArgsLenAtDash() == 0 || !slices.Contains([]string{"true", "false"}, strings.ToLower(args[0])) {
		return nil
	}
	command.Flags().Visit(func(flag *pflag.Flag) {
		if flag.Value.Type() == "bool" {
			err = fmt.Errorf("a switch takes its value after =, as in --%s=%s", flag.Name, args[0])
		}
	})
	return err
}

func isLauncher(word string) bool {
	_, known := submit.ProgramOf(word)
	return known
}
