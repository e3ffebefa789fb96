package form

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/sparktune/sparktune/internal/sparkconf"
	"github.com/sparktune/sparktune/internal/submit"
)

// spelling is the names of the fields that differ between LDPS's two forms of a job.
type spelling struct{ name, arguments, settings string }

var spellings = map[Form]spelling{LDPS: {"name", "mainArgs", "conf"}, DMS: {"appName", "args", "configs"}}

// livyFields stand beside conf in a request to Livy, each for a key.
var livyFields = map[string]string{
	"driverMemory": sparkconf.DriverMemory, "driverCores": sparkconf.DriverCores,
	"executorMemory": sparkconf.ExecutorMemory, "executorCores": sparkconf.ExecutorCores, "numExecutors": sparkconf.ExecutorInstances,
}

// maxBrackets is far beyond any job's, and keeps the parser's stack small.
const maxBrackets = 10_000

func (d *Document) parseJSON() (hujson.Value, *hujson.Object, error) {
	if strings.Count(d.text, "[")+strings.Count(d.text, "{") > maxBrackets {
		return hujson.Value{}, nil, fmt.Errorf("%s has more than the limit of %d lists and objects; give one job at a time", d.Path, maxBrackets)
	}
	root, err := hujson.Parse([]byte(strings.TrimPrefix(d.text, byteOrderMark)))
	if err != nil {
		// Its message goes on to quote the text, which may be a secret.
		var line, column int
		_, _ = fmt.Sscanf(err.Error(), "hujson: line %d, column %d", &line, &column)
		return root, nil, fmt.Errorf("%s:%d: this is not JSON, at column %d; look there for a missing comma, quote or bracket", d.Path, line, column)
	}
	object, isObject := root.Value.(*hujson.Object)
	if !isObject {
		return root, nil, fmt.Errorf("%s:1: it must be one JSON object; give one job at a time", d.Path)
	}
	return root, object, nil
}

func member(object *hujson.Object, name string) *hujson.Value {
	for i := len(object.Members) - 1; i >= 0; i-- {
		if scalar(object.Members[i].Name) == name {
			return &object.Members[i].Value
		}
	}
	return nil
}

// scalar is "" for null, a list or an object.
func scalar(value hujson.Value) string {
	if literal, isLiteral := value.Value.(hujson.Literal); isLiteral && literal.Kind() != 'n' {
		return literal.String()
	}
	return ""
}

func (d *Document) readJSON() error {
	root, object, err := d.parseJSON()
	if err != nil {
		return err
	}
	if !root.IsStandard() {
		d.Flaws = append(d.Flaws, submit.Flaw{Line: 1, Message: "JSON allows neither comments nor a comma after the last item; remove them", Fatal: true})
	}
	has := func(names ...string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return member(object, name) != nil })
	}
	field := ""
	d.Form = JSON
	switch {
	case has("configs", "appName") || has("mainResource") && has("args") && !has("conf", "mainResourceKind"):
		d.Form = DMS
	case has("mainResource", "mainResourceKind", "mainArgs"):
		d.Form = LDPS
	case has("conf"):
		field = "conf"
	case has("settings"):
		field = "settings"
	}
	lines := newLineIndex(d.text)
	if d.Form != JSON {
		d.Platform, field = "ldps", spellings[d.Form].settings
		d.readJob(object, lines)
	}
	d.with = func(changes sparkconf.Settings) (string, error) { return d.jsonWith(field, changes) }
	if field != "" {
		value := member(object, field)
		if value == nil || value.Value.Kind() == 'n' {
			return nil
		}
		for _, other := range object.Members {
			if name := scalar(other.Name); d.Form == JSON && name != field {
				d.Extras = append(d.Extras, name)
				if key := livyFields[name]; key != "" {
					d.Flaws = append(d.Flaws, submit.Flaw{Line: lines.at(other.Name.StartOffset), Key: name, Message: "this field of Livy's is not read; give it as " + key + " under " + field})
				}
			}
		}
		var isObject bool
		if object, isObject = value.Value.(*hujson.Object); !isObject {
			return fmt.Errorf(`%s:%d: %s must be an object, as in {"spark.executor.cores": "4"}`, d.Path, lines.at(value.StartOffset), field)
		}
	}
	for _, setting := range object.Members {
		a := submit.Assignment{Key: scalar(setting.Name), Value: scalar(setting.Value), File: d.Path, Line: lines.at(setting.Name.StartOffset)}
		if kind := setting.Value.Value.Kind(); kind == '{' || kind == '[' || kind == 'n' {
			d.Flaws = append(d.Flaws, submit.Flaw{Line: a.Line, Key: a.Key, Message: "its value must be a string; join a list with commas", Fatal: true})
		} else {
			d.Assign(a)
		}
	}
	return nil
}

func (d *Document) readJob(object *hujson.Object, lines lineIndex) {
	own, kind, kindLine := spellings[d.Form], "", 0
	for _, field := range object.Members {
		name, value, line := scalar(field.Name), scalar(field.Value), lines.at(field.Name.StartOffset)
		switch name {
		case own.name:
			if value != "" {
				d.Assign(submit.Assignment{Key: sparkconf.AppName, Value: value, File: d.Path, Line: line, Via: name})
			}
		case own.arguments:
			list, isList := field.Value.Value.(*hujson.Array)
			if !isList {
				d.Flaws = append(d.Flaws, submit.Flaw{Line: line, Key: name, Message: `it must be a list, as in ["--day", "1"]`, Fatal: field.Value.Value.Kind() != 'n'})
				continue
			}
			for _, argument := range list.Elements {
				d.Arguments = append(d.Arguments, scalar(argument))
			}
		case "mainResource":
			d.Application = value
		case "mainClass":
			d.Class = value
		case "mainResourceKind":
			kind, kindLine, d.language = value, line, map[string]string{"python": python}[value]
		case "username":
			d.User = value
		case "password":
			d.Password = value
		case own.settings:
		default:
			d.Extras = append(d.Extras, name)
			d.noteTypo(line, "", name, []string{own.name, own.arguments, own.settings, "mainResource", "mainClass", "mainResourceKind", "username", "password"})
			for _, other := range spellings {
				if right := map[string]string{other.name: own.name, other.arguments: own.arguments, other.settings: own.settings}[name]; right != "" {
					d.Flaws = append(d.Flaws, submit.Flaw{Line: line, Key: name, Message: "it is the other spelling's field; in this one it is " + right})
				}
			}
		}
	}
	switch {
	case !slices.Contains([]string{"", "jar", "python", "sql"}, kind):
		d.Flaws = append(d.Flaws, submit.Flaw{Line: kindLine, Key: "mainResourceKind", Message: "it must be jar, python or sql", Fatal: true})
	case kind == "sql":
		d.Application, d.Extras = "", append(d.Extras, "the SQL job's mainResource")
	case d.Application == "":
		d.Flaws = append(d.Flaws, submit.Flaw{Line: 1, Key: "mainResource", Message: "the job names no jar or script; add it"})
	case d.Class == "" && (kind == "jar" || strings.HasSuffix(d.Application, ".jar")):
		d.Flaws = append(d.Flaws, submit.Flaw{Line: 1, Key: "mainClass", Message: "it is missing, so the jar's manifest must name the class"})
	}
}

// jsonWith changes the settings in a field, or in the document itself if that is "".
func (d *Document) jsonWith(field string, changes sparkconf.Settings) (string, error) {
	root, object, err := d.parseJSON()
	if err != nil {
		return "", err
	}
	if field != "" {
		outer := object
		if member(outer, field) == nil {
			addMember(outer, field, hujson.Literal("null"))
		}
		var isObject bool
		if object, isObject = member(outer, field).Value.(*hujson.Object); !isObject {
			object = &hujson.Object{}
			member(outer, field).Value = object
		}
	}
	for _, name := range changes.Keys() {
		if member(object, name) == nil {
			addMember(object, name, hujson.String(changes[name]))
		}
		for i, m := range object.Members {
			if scalar(m.Name) == name {
				object.Members[i].Value.Value = hujson.String(changes[name])
			}
		}
	}
	return string(root.Pack()), nil
}

// addMember lays a new member out as the last one is.
func addMember(object *hujson.Object, name string, value hujson.ValueTrimmed) {
	added := hujson.ObjectMember{Name: hujson.Value{Value: hujson.String(name)}, Value: hujson.Value{BeforeExtra: hujson.Extra(" "), Value: value}}
	if len(object.Members) > 0 {
		last := object.Members[len(object.Members)-1]
		indent := last.Name.BeforeExtra
		if at := bytes.LastIndexByte(indent, '\n'); at >= 0 {
			indent = indent[len(bytes.TrimSuffix(indent[:at], []byte("\r"))):]
		}
		added.Name.BeforeExtra, added.Name.AfterExtra, added.Value.BeforeExtra = indent, last.Name.AfterExtra, last.Value.BeforeExtra
	}
	object.Members = append(object.Members, added)
}

// lineIndex holds the offset of each line's end.
type lineIndex []int

func newLineIndex(text string) (ends lineIndex) {
	end := 0
	for line := range strings.Lines(text) {
		end += len(line)
		ends = append(ends, end)
	}
	return ends
}

func (ends lineIndex) at(offset int) int {
	before, _ := slices.BinarySearch(ends, offset+1)
	return before + 1
}

func encodeJSON(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(value) // text always encodes
	return text.String()
}

func (c *conversion) writeJob(to Form) string {
	name, kind := c.settings[sparkconf.AppName], "jar"
	delete(c.settings, sparkconf.AppName)
	if c.language == python {
		kind = "python"
	}
	if c.Application == "" {
		c.notef("there is no application to name; fill in mainResource")
	}
	arguments := append([]string{}, c.Arguments...)
	type credentials struct {
		User     string `json:"username,omitempty"`
		Password string `json:"password,omitempty"`
	}
	if to == DMS {
		return encodeJSON(struct {
			Name        string   `json:"appName,omitempty"`
			Application string   `json:"mainResource"`
			Class       string   `json:"mainClass,omitempty"`
			Arguments   []string `json:"args"`
			credentials
			Settings sparkconf.Settings `json:"configs"`
		}{name, c.Application, c.Class, arguments, credentials{c.User, c.Password}, c.settings})
	}
	return encodeJSON(struct {
		Name string `json:"name,omitempty"`
		credentials
		Kind        string             `json:"mainResourceKind"`
		Application string             `json:"mainResource"`
		Class       string             `json:"mainClass,omitempty"`
		Arguments   []string           `json:"mainArgs"`
		Settings    sparkconf.Settings `json:"conf"`
	}{name, credentials{c.User, c.Password}, kind, c.Application, c.Class, arguments, c.settings})
}
