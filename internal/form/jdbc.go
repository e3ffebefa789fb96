package form

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sparktune/sparktune/internal/sparkconf"
	"github.com/sparktune/sparktune/internal/submit"
)

// ReadURL reads a JDBC URL that was given by itself.
func ReadURL(address string) (*Document, error) {
	d := &Document{text: address + "\n", Resolved: submit.NewResolved(sparkconf.Conf{})}
	return d, d.readURL(address, 0)
}

func (d *Document) readURL(address string, line int) (err error) {
	if d.Engine, err = submit.NewEngine(address, &d.Resolved, submit.Assignment{File: d.Path, Line: line}); err != nil {
		return err
	}
	before, after, _ := strings.Cut(d.text, address)
	if more, number := firstLine(strings.TrimLeft(after, `"'`)); more != "" {
		return fmt.Errorf("%s:%d: more follows the URL; keep one URL in the file, on one line", d.Path, line+number-1)
	}
	d.Form, d.with = JDBC, func(changes sparkconf.Settings) (string, error) {
		return before + d.Engine.URL.With(changes).String() + after, nil
	}
	d.takeEngine()
	return nil
}

func (d *Document) readBeelineConf() (err error) {
	if d.Engine, err = submit.EngineInFile(d.Path, d.text, &d.Resolved); err != nil {
		return err
	}
	d.Form, d.with = Beeline, func(changes sparkconf.Settings) (string, error) { return d.Engine.FileWith(changes), nil }
	d.takeEngine()
	for _, a := range d.Engine.Conf.Assignments {
		d.noteTypo(a.Line, "", a.Key, submit.BeelineKeys)
	}
	if shares, set := d.Engine.Conf.Get("shareResource"); set && !slices.Contains([]string{"true", "false"}, strings.ToLower(shares.Value)) {
		d.Flaws = append(d.Flaws, submit.Flaw{Line: shares.Line, Key: shares.Key, Message: "it must be true or false", Fatal: true})
	}
	return nil
}

// takeEngine notes the platform and the credentials, and the faults of the URL.
func (d *Document) takeEngine() {
	d.Platform = d.Engine.Platform
	line := 0
	if d.Path != "" {
		before, _, _ := strings.Cut(d.text, d.Engine.URL.Base)
		line = 1 + strings.Count(before, "\n")
	}
	flaw := func(key, message string) {
		d.Flaws = append(d.Flaws, submit.Flaw{Line: line, Key: key, Message: message})
	}
	_, _, session := d.Engine.URL.Server()
	for _, pair := range session {
		switch key, value := submit.DecodePair(pair); {
		case key == "user":
			d.User = value
		case key == "password":
			d.Password = value
		case strings.HasPrefix(key, "spark."):
			flaw(key, "it stands before the ?, where only the client reads it; move it after the ?")
		}
	}
	for _, a := range d.Engine.URL.Assignments() {
		if strings.Contains(a.Value, "&spark.") {
			flaw(a.Key, "a JDBC URL separates its pairs with ; and not with &, so all that follows is a part of this value")
		} else if strings.HasPrefix(a.Key, "spark.") && !submit.FitsURL(a.Key, a.Value) {
			flaw(a.Key, "the driver splits a pair at its last = and ends it at a ;, so this key does not get this value; set it outside the URL")
		}
	}
	if file := d.Engine.Conf; file != nil {
		user, _ := file.Get("user")
		password, _ := file.Get("password")
		d.User, d.Password = cmp.Or(user.Value, d.User), cmp.Or(password.Value, d.Password)
	}
}

// server is the document's URL without Spark's settings, the credentials and the engine's sharing.
func (c *conversion) server() submit.URL {
	if c.Engine == nil {
		c.notef("there is no server to name; write yours in place of ${host}:${port}")
		return submit.URL{Base: "jdbc:hive2://${host}:${port}/"}
	}
	address := c.Engine.URL
	taken := func(pair string) bool {
		key, _ := submit.DecodePair(pair)
		return pair == "" || strings.HasPrefix(key, "spark.") || key == submit.ShareLevel && c.Engine.Own
	}
	address.Conf, address.Variables = slices.DeleteFunc(slices.Clone(address.Conf), taken), slices.DeleteFunc(slices.Clone(address.Variables), taken)
	address.Base = strings.Join(slices.DeleteFunc(strings.Split(address.Base, ";"), func(pair string) bool {
		return strings.HasPrefix(pair, "user=") || strings.HasPrefix(pair, "password=")
	}), ";")
	return address
}

// needsOwnEngine is also so of a job that had its own application, whose resources a shared engine would ignore.
func (c *conversion) needsOwnEngine() bool {
	if c.Engine != nil {
		return c.Engine.Own
	}
	return slices.ContainsFunc(c.settings.Keys(), sparkconf.IsResource)
}

func (c *conversion) writeURL() string {
	address := c.server()
	for _, pair := range [][2]string{{"user", c.User}, {"password", c.Password}} {
		if !submit.FitsURL(pair[0], pair[1]) {
			c.lose("the "+pair[0], "a URL cannot hold its ; or =")
		} else if pair[1] != "" {
			address = address.WithSession(pair[0], pair[1])
		}
	}
	c.drop("a URL cannot hold its ; or =", func(name, value string) bool { return !submit.FitsURL(name, value) })
	if c.needsOwnEngine() {
		c.settings[submit.ShareLevel] = submit.OwnEngine
	}
	return address.With(c.settings).String() + "\n"
}

func (c *conversion) writeBeelineConf() string {
	text := submit.Properties(sparkconf.Settings{"endpoint": c.server().String()})
	for _, pair := range [][2]string{{"user", c.User}, {"password", c.Password}} {
		if pair[1] != "" {
			text += submit.Properties(sparkconf.Settings{pair[0]: pair[1]})
		}
	}
	if c.needsOwnEngine() {
		text += "shareResource=false\n"
	}
	return text + submit.Properties(c.settings)
}
