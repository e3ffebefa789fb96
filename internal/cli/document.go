package cli

import (
	"errors"

	"github.com/sparktune/sparktune/internal/form"
	"github.com/sparktune/sparktune/internal/launch"
	"github.com/sparktune/sparktune/internal/sparkconf"
	"github.com/sparktune/sparktune/internal/submit"
)

func (a *app) siteOf(launcher string) submit.Site {
	path, _ := launch.Find(launcher, a.service.Dir, a.service.Getenv) // Without Spark here, its version and defaults are not known.
	return submit.FindSite(path, a.service.Dir, a.service.Environ)
}

// readDocument takes a file, "-" for standard input, a URL or a command.
func (a *app) readDocument(args []string) (*form.Document, error) {
	if len(args) == 0 {
		return nil, usagef("name a file or a JDBC URL, or give a command after --")
	}
	if isLauncher(args[0]) {
		d, err := form.ReadCommand(args, a.siteOf(args[0]))
		if err != nil && !errors.As(err, new(submit.FileError)) {
			err = usageError{err}
		}
		return d, err
	}
	switch {
	case len(args) > 1:
		return nil, usagef("give one file or URL, or a command that starts with spark-submit, spark-sql or beeline")
	case args[0] == "-":
		return form.ReadFrom(a.streams.In, "<stdin>", a.siteOf)
	case submit.IsURL(args[0]):
		return form.ReadURL(args[0])
	}
	return form.ReadFile(a.service.Path(args[0]), args[0], a.siteOf)
}

// warnOfFlaws is for the commands that pass a document on, since a part with a flaw may not have been read.
func (a *app) warnOfFlaws(document *form.Document) {
	for _, flaw := range document.Flaws {
		a.notify(a.masked(flaw.In(document.Path)))
	}
}

func (a *app) platformOf(flag string, document *form.Document) string {
	return sparkconf.ChoosePlatform(flag, document.Conf, a.service.Getenv, document.Platform)
}
