package submit

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"strings"

	"github.com/magiconair/properties"

	"github.com/sparktune/sparktune/internal/sparkconf"
)

// Resolved is what Spark will make of a command.
type Resolved struct {
	sparkconf.Conf
	// Own holds what the command and its properties file set, as opposed to the site's defaults.
	Own sparkconf.Settings
}

// Resolve applies Spark's precedence. From the top: flags, --conf, the properties file,
// spark-defaults.conf, the environment.
func (c *Command) Resolve(site Site) (Resolved, error) {
	var defaults, own sparkconf.Settings
	var err error
	file, hasFile := c.Option("--properties-file")
	if _, keepDefaults := c.Option("--load-spark-defaults"); site.ConfDir != "" && (!hasFile || keepDefaults) {
		if defaults, err = readProperties(filepath.Join(site.ConfDir, "spark-defaults.conf")); errors.Is(err, fs.ErrNotExist) {
			err = nil
		}
	}
	if hasFile && err == nil {
		own, err = readProperties(site.Path(file))
	}
	if err != nil {
		return Resolved{}, err
	}

	own = own.Merge(nil)
	for _, o := range c.options {
		if key, value := o.setting(); o.name == "--conf" || flagNamed(o.name).asConf {
			own[key] = value
		}
	}
	maps.DeleteFunc(own, func(key, _ string) bool { return !strings.HasPrefix(key, "spark.") })
	conf := sparkconf.Conf{Values: defaults.Merge(own), Version: site.Version, Python: c.Python()}
	// The master and the deploy mode come first in flags, and decide where the others apply.
	for _, f := range flags {
		if f.key == "" || f.appliesTo != nil && !f.appliesTo(conf) {
			continue
		}
		if value, given := c.Option(f.name); given && !f.asConf {
			conf.Values[f.key], own[f.key] = value, value
		} else if _, set := conf.Values[f.key]; !set && f.env != "" && site.Getenv(f.env) != "" {
			conf.Values[f.key] = site.Getenv(f.env)
		}
	}
	return Resolved{Conf: conf, Own: own}, nil
}

func readProperties(path string) (sparkconf.Settings, error) {
	data, err := ReadFile(path)
	if err != nil {
		return nil, err
	}
	loaded, err := (&properties.Loader{Encoding: properties.UTF8, DisableExpansion: true}).LoadBytes(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	settings := sparkconf.Settings{}
	for key, value := range loaded.Map() {
		if strings.HasPrefix(key, "spark.") {
			settings[key] = strings.Trim(value, " \t\f")
		}
	}
	return settings, nil
}
