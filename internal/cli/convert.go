package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/sparktune/sparktune/internal/form"
)

func (a *app) convertCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "convert --to FORMAT (FILE | URL | -- COMMAND)",
		Short: "Rewrite a submission in another form",
		Long:  "Prints the submission in another form, with its secrets, and names on standard error whatever that form cannot carry.",
		Example: `  sparktune convert --to sparkapplication -- spark-submit --executor-memory 8g etl.py
  sparktune convert --to jdbc conf/beeline.conf`,
	}
	name := command.Flags().String("to", "", "one of "+form.Names())
	command.Flags().StringVar(name, "format", "", "the same as --to")
	command.RunE = func(_ *cobra.Command, args []string) error {
		if *name == "" {
			return usagef("name the format with --to: %s", form.Names())
		}
		to, err := form.Named(*name)
		if err != nil {
			return usageError{err}
		}
		document, err := a.readDocument(args)
		if err != nil {
			return err
		}
		a.warnOfFlaws(document)
		text, notices := document.Convert(to)
		a.warn(notices)
		_, err = fmt.Fprint(a.streams.Out, text)
		return err
	}
	return command
}
