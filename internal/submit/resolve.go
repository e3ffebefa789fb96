package submit

import (
	"errors"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/sparktune/sparktune/internal/sparkconf"
)

// Resolved is what Spark will make of a command.
type Resolved struct {
	sparkconf.Conf
	// Own holds what the command and its properties file set, as opposed to the site's defaults.
	Own sparkconf.Settings
	// Assignments are all that gave a value, Spark's keys or not. A later one wins.
	Assignments []Assignment
	// Engine is nil unless the command is a client of one.
	Engine *Engine
	// Flaws are what Spark, a shell or a platform would stumble on, in what can be read here.
	Flaws []Flaw
}

// NewResolved has no value yet.
func NewResolved(conf sparkconf.Conf) Resolved {
	conf.Values = sparkconf.Settings{}
	return Resolved{Conf: conf, Own: sparkconf.Settings{}}
}

// Assign lays values over the earlier ones.
func (r *Resolved) Assign(assignments ...Assignment) {
	for _, a := range assignments {
		r.Assignments = append(r.Assignments, a)
		if a.Idle || !strings.HasPrefix(a.Key, "spark.") {
			continue
		}
		r.Values[a.Key] = a.Value
		if !a.Site {
			r.Own[a.Key] = a.Value
		}
	}
}

// WithIdleFlags returns a copy in which every flag counts, for a job whose master is not the command's to say.
func (r Resolved) WithIdleFlags() Resolved {
	assignments := r.Assignments
	r.Assignments, r.Values, r.Own = nil, r.Values.Merge(nil), r.Own.Merge(nil)
	for _, a := range assignments {
		a.Idle = false
		r.Assign(a)
	}
	return r
}

// SharesEngine reports whether the command is a client of an engine that it does not start.
func (r Resolved) SharesEngine() bool { return r.Engine != nil && !r.Engine.Own }

// Resolve applies Spark's precedence. From the top: flags, --conf, the extra properties files from last to first, the properties file,
// spark-defaults.conf, the environment.
func (c *Command) Resolve(site Site) (Resolved, error) {
	if c.Program == Beeline {
		return c.resolveEngine(site)
	}
	r := NewResolved(sparkconf.Conf{Version: site.Version, Python: c.Python()})
	file, hasFile := c.Option("--properties-file")
	if _, keepDefaults := c.Option("--load-spark-defaults"); !hasFile || keepDefaults {
		if err := r.assignDefaults(site); err != nil {
			return Resolved{}, err
		}
	}
	if hasFile {
		if err := r.assignFile(site.Path(file), false); err != nil {
			return Resolved{}, err
		}
	}
	for _, o := range c.options {
		if o.name != "--extra-properties-file" {
			continue
		}
		if err := r.assignFile(site.Path(o.value), false); err != nil {
			return Resolved{}, err
		}
	}
	for _, o := range c.options {
		if key, value := o.setting(); o.name == "--conf" || flagNamed(o.name).asConf {
			r.Assign(Assignment{Key: key, Value: value, Via: o.name})
		}
	}
	// The master and the deploy mode come first in flags, and decide where the others apply.
	for _, f := range flags {
		idle := f.appliesTo != nil && !f.appliesTo(r.Conf)
		for _, o := range c.options {
			if o.name == f.name && f.key != "" && !f.asConf {
				r.Assign(Assignment{Key: f.key, Value: o.value, Via: f.name, Idle: idle})
			}
		}
		if _, set := r.Values[f.key]; !set && !idle && f.env != "" && site.Getenv(f.env) != "" {
			r.Assign(Assignment{Key: f.key, Value: site.Getenv(f.env), Via: "$" + f.env, Site: true})
		}
	}
	return r, nil
}

func (r *Resolved) assignDefaults(site Site) error {
	if site.ConfDir == "" {
		return nil
	}
	if err := r.assignFile(filepath.Join(site.ConfDir, "spark-defaults.conf"), true); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (r *Resolved) assignFile(path string, isSite bool) error {
	data, err := ReadFile(path)
	if err != nil {
		return err
	}
	file, err := ParseProperties(path, Decode(data))
	if err != nil {
		return err
	}
	found, flaws := AsSparkReads(path, data, file.Assignments)
	r.Flaws = append(r.Flaws, flaws...)
	for _, a := range found {
		a.Site = isSite
		r.Assign(a)
	}
	return nil
}
