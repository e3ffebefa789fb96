package submit

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
)

// SQL is what a spark-sql or beeline command runs.
type SQL struct {
	// Sources holds the init files and then the script.
	Sources []string
	// File is the -f argument.
	File     string
	Database string
	// Session holds --hiveconf, --hivevar and --define. They are variables, and beat --conf.
	Session map[string]string
	// Unread names a source that is not on this machine, and so is missing from Sources.
	Unread string
	// Opening names a setting that has SQL run as a client's session opens, by the driver's or the server's own rules.
	Opening string
	// Warnings name the files that Spark will fail on for how they were saved. Sources has their text all the same.
	Warnings []string
}

// SQL reads the program's own options and the files that they name.
func (c *Command) SQL(site Site) (SQL, error) {
	values, err := c.clientOptions()
	if err != nil {
		return SQL{}, err
	}
	switch scripts := len(values["e"]) + len(values["f"]); {
	case scripts == 0 || len(values["H"]) > 0:
		return SQL{}, fmt.Errorf("%s without -e or -f reads standard input: %w", c.Program, ErrNotAJob)
	case scripts > 1:
		return SQL{}, fmt.Errorf("%s runs only one -e or -f; put the statements in one file", c.Program)
	}
	sql := SQL{Session: map[string]string{}}
	for _, assignment := range slices.Concat(values["hiveconf"], values["define"], values["hivevar"]) {
		name, value, _ := strings.Cut(assignment, "=")
		sql.Session[name] = value
	}
	if len(values["database"]) > 0 {
		sql.Database = values["database"][0]
	}
	if len(values["i"]) == 0 && c.Program == SparkSQL {
		for _, path := range defaultInitFiles(site) {
			if err := sql.read(site, path); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return SQL{}, err
			}
		}
	}
	for _, path := range slices.Concat(values["i"], values["f"]) {
		if err := sql.read(site, path); err != nil {
			return SQL{}, err
		}
	}
	if len(values["f"]) > 0 {
		sql.File = values["f"][0]
	}
	sql.Sources = append(sql.Sources, values["e"]...)
	return sql, nil
}

// AddOpening puts first the SQL that an engine's settings, or the session's, carry.
func (s *SQL) AddOpening(site Site, engine *Engine) error {
	script, values := s.Sources, engine.Values().Merge(s.Session)
	s.Sources = nil
	for _, name := range values.Keys() {
		switch lower := strings.ToLower(name); {
		case values[name] == "":
		case strings.HasSuffix(lower, "initialize.sql"): // Kyuubi has several.
			s.Opening, s.Sources = name, append(s.Sources, values[name])
		case strings.HasSuffix(lower, "initfile"):
			s.Opening = name
			if err := s.read(site, values[name]); err != nil {
				return err
			}
		}
	}
	s.Sources = append(s.Sources, script...)
	return nil
}

// HiveConf lists the --hiveconf options, which beat every other source.
func (c *Command) HiveConf() (all []Assignment) {
	if c.Program == SparkSubmit {
		return nil
	}
	values, _ := c.clientOptions()
	for _, pair := range values["hiveconf"] {
		if key, value, assigns := strings.Cut(pair, "="); assigns {
			all = append(all, Assignment{Key: key, Value: value, Via: ViaHiveConf})
		}
	}
	return all
}

// clientOptions groups the values of the SQL client's own options by their names, without dashes.
func (c *Command) clientOptions() (map[string][]string, error) {
	if c.Program == Beeline {
		return c.beelineOptions(), nil
	}
	return sqlOptions(c.Arguments)
}

// sqlOptions groups the values of spark-sql's options, which take one dash or two. With an error, it gives those before the fault.
func sqlOptions(arguments []string) (map[string][]string, error) {
	values := map[string][]string{}
	for at := 0; at < len(arguments); at++ {
		name := strings.TrimPrefix(strings.TrimPrefix(arguments[at], "-"), "-")
		if name == "d" {
			name = "define"
		}
		switch {
		case name != arguments[at] && slices.Contains([]string{"S", "silent", "H"}, name):
			values[name] = []string{""}
		case name == arguments[at] || !slices.Contains([]string{"e", "f", "i", "database", "hiveconf", "hivevar", "define"}, name):
			return values, fmt.Errorf("%s is not an option of spark-sql that sparktune knows; write each option and its value as two words", arguments[at])
		case at+1 == len(arguments):
			return values, fmt.Errorf("%s ends the command; give it a value", arguments[at])
		default:
			at++
			values[name] = append(values[name], arguments[at])
		}
	}
	return values, nil
}

func defaultInitFiles(site Site) (paths []string) {
	for _, place := range [][2]string{{"HIVE_HOME", "bin"}, {"HIVE_CONF_DIR", ""}, {"HOME", ""}} {
		if dir := site.Getenv(place[0]); dir != "" {
			paths = append(paths, filepath.Join(dir, place[1], ".hiverc"))
		}
	}
	return paths
}

func (s *SQL) read(site Site, location string) error {
	path, local := site.LocalPath(location)
	if !local {
		s.Unread = location
		return nil
	}
	data, err := ReadFile(path)
	if err != nil {
		return err
	}
	if isUTF16(data) || bytes.HasPrefix(data, []byte(ByteOrderMark)) {
		s.Warnings = append(s.Warnings, location+" starts with a byte-order mark, which Spark takes for a syntax error; save it as UTF-8 without one")
	}
	s.Sources = append(s.Sources, Decode(data))
	return nil
}
