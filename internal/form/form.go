// Package form reads a submission in each form that users write one, converts between the forms, and changes a document's values in place.
package form

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/sparktune/sparktune/internal/sparkconf"
	"github.com/sparktune/sparktune/internal/submit"
)

// Form is a way to write a submission.
type Form string

// The forms. LDPS is that platform's job as its console and REST API take it, and DMS the same as DMS does.
const (
	Args             Form = "args"
	Properties       Form = "properties"
	JSON             Form = "json"
	JDBC             Form = "jdbc"
	Beeline          Form = "beeline"
	LDPS             Form = "ldps"
	DMS              Form = "dms"
	SparkApplication Form = "sparkapplication"
)

// Forms lists them.
var Forms = []Form{Args, Properties, JSON, JDBC, Beeline, LDPS, DMS, SparkApplication}

// Names lists the forms for a message.
func Names() string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(Forms), "[]"), " ", ", ")
}

// Named finds a form.
func Named(name string) (Form, error) {
	if form := Form(strings.ToLower(name)); slices.Contains(Forms, form) {
		return form, nil
	}
	return "", fmt.Errorf("%q is not a format; use one of %s", name, Names())
}

// Document is one submission.
type Document struct {
	Form Form
	// Path is "" for a command or a URL that was given by itself.
	Path string
	submit.Resolved
	// Platform names the one that the form or the address points to, if any.
	Platform string

	// Application is "" where the form names none.
	Application, Class string
	Arguments          []string
	User, Password     string
	// Program is "" unless the document is a command, and NeedsShell is set if that has words that only a shell can fill in.
	Program    submit.Program
	NeedsShell bool
	// Extras names what the document holds that no other form can.
	Extras []string

	text string
	// language is python, rLanguage, or "" for the JVM's.
	language string
	// command is nil unless the document is one. with returns the text with other values.
	command *submit.Command
	with    func(sparkconf.Settings) (string, error)
}

// The languages, as a SparkApplication spells them.
const python, rLanguage = "Python", "R"

// languageOf goes by a file's ending, as spark-submit does.
func languageOf(application string) string {
	return map[string]string{".py": python, ".R": rLanguage, ".r": rLanguage}[filepath.Ext(application)]
}

const byteOrderMark = submit.ByteOrderMark

// With returns the document with some values changed and all else as it was.
func (d *Document) With(settings sparkconf.Settings) (string, error) {
	changes := settings.Merge(nil)
	for name, value := range settings {
		if own, set := d.Own[name]; set && sparkconf.Canonical(name, own) == sparkconf.Canonical(name, value) {
			delete(changes, name)
		}
	}
	if len(changes) == 0 {
		return d.text, nil
	}
	text, err := d.with(changes)
	if strings.HasPrefix(d.text, byteOrderMark) {
		text = byteOrderMark + text
	}
	return text, err
}

// ReadFile tells a file's form by its content. findSite gives the site of a launcher that the file names.
func ReadFile(path, shownAs string, findSite func(launcher string) submit.Site) (*Document, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, submit.Unreadable(path, err)
	}
	defer file.Close()
	return ReadFrom(file, shownAs, findSite)
}

// ReadFrom is ReadFile for a stream.
func ReadFrom(stream io.Reader, shownAs string, findSite func(launcher string) submit.Site) (*Document, error) {
	raw, err := io.ReadAll(io.LimitReader(stream, submit.MaxSettingsSize+1))
	if err != nil {
		return nil, submit.Unreadable(shownAs, err)
	}
	if err := submit.CheckSettingsSize(shownAs, len(raw)); err != nil {
		return nil, err
	}
	text := submit.Decode(raw)
	d, err := Read(shownAs, text, findSite)
	if err != nil {
		return nil, err
	}
	if strings.HasPrefix(string(raw), byteOrderMark) {
		d.text = byteOrderMark + text
	}
	if d.Form == Properties {
		_, flaws := submit.AsSparkReads(shownAs, raw, d.Assignments)
		d.Flaws = append(d.Flaws, flaws...)
	} else if d.Form == Args && string(raw) != text {
		d.Flaws = append(d.Flaws, submit.Flaw{Line: 1, Message: "a shell takes the file's byte-order mark for a part of its first word; save it as UTF-8 without one"})
	}
	return d, nil
}

// Read is ReadFile for text.
func Read(path, text string, findSite func(launcher string) submit.Site) (d *Document, err error) {
	d = &Document{Path: path, text: text, Resolved: submit.NewResolved(sparkconf.Conf{})}
	first, number := firstLine(text)
	switch extension := strings.ToLower(filepath.Ext(path)); {
	case slices.Contains([]string{".py", ".jar", ".r"}, extension):
		err = fmt.Errorf("%s is an application, and its settings are in its command; give that, as in: -- spark-submit %[1]s", path)
	case extension == ".sql":
		err = fmt.Errorf("%s is SQL, and its settings are in its command; give that, as in: -- spark-sql -f %[1]s", path)
	case extension == ".cfg" && strings.HasPrefix(first, "["), filepath.Base(path) == "spark_config.yml":
		err = fmt.Errorf("%s is no job's settings; if it is one of OmniAdvisor's files, sparktune -i init_environment checks it", path)
	case submit.IsURL(strings.Trim(first, `"'`)):
		err = d.readURL(strings.Trim(first, `"'`), number)
	case isScript(path, text):
		err = d.readScript(findSite)
	case isManifest(text) || extension == ".yaml" || extension == ".yml":
		err = d.readApplication()
	case strings.HasPrefix(first, "{") || strings.HasPrefix(first, "[") || extension == ".json":
		err = d.readJSON()
	case hasEndpoint(text) || filepath.Base(path) == "beeline.conf":
		err = d.readBeelineConf()
	case mayLaunch(text):
		err = d.readScript(findSite)
	default:
		err = d.readProperties()
	}
	if err == nil {
		err = submit.CheckSettingsCount(path, len(d.Assignments))
	}
	if err != nil {
		return nil, err
	}
	d.language = cmp.Or(d.language, languageOf(d.Application))
	d.Python = d.language == python
	return d, nil
}

// isManifest reports whether text describes an object of Kubernetes, in YAML or JSON.
func isManifest(text string) bool {
	return strings.Contains(text, "apiVersion") && regexp.MustCompile(`(?m)(^|[{,])\s*["']?kind["']?\s*:`).MatchString(text)
}

// hasEndpoint reports whether text has the key that every beeline.conf has.
func hasEndpoint(text string) bool {
	return strings.Contains(text, "endpoint") && regexp.MustCompile(`(?m)(^|\r)\s*endpoint\s*[=: ]`).MatchString(text)
}

// firstLine skips blank lines and comments.
func firstLine(text string) (line string, number int) {
	for line := range strings.Lines(text) {
		if number++; strings.TrimSpace(line) != "" && !strings.HasPrefix(strings.TrimSpace(line), "#") {
			return strings.TrimSpace(line), number
		}
	}
	return "", 0
}

func (d *Document) readProperties() error {
	file, err := submit.ParseProperties(d.Path, d.text)
	if err != nil {
		return err
	}
	if len(file.Assignments) > 0 && !slices.ContainsFunc(file.Assignments, func(a submit.Assignment) bool { return strings.Contains(strings.ToLower(a.Key), "spark") }) {
		return errors.New(d.Path + " holds no setting of Spark's; give spark-defaults.conf, beeline.conf, a JDBC URL, an LDPS job, a SparkApplication or a command")
	}
	d.Form, d.with = Properties, func(changes sparkconf.Settings) (string, error) { return file.With(changes), nil }
	d.Assign(file.Assignments...)
	if d.text == "" {
		d.Flaws = append(d.Flaws, submit.Flaw{Message: "it is empty"})
	}
	return nil
}
