package omniadvisor

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/sparktune/sparktune/internal/human"
	"github.com/sparktune/sparktune/internal/logsource"
	"github.com/sparktune/sparktune/internal/submit"
)

// MaxCommonSize limits common_config.cfg.
const MaxCommonSize = 256 << 10

// The keys of common_config.cfg. The last is sparktune's own.
const (
	startKey          = "log_start_time"
	endKey            = "log_end_time"
	defaultsKey       = "spark_default_config"
	identificationKey = "identification_type"
	sourceKey         = "log_source"
)

// commonKeys are read in this order: the end after the start, and the identification before anything that may be wrong.
var commonKeys = []string{identificationKey, startKey, endKey, defaultsKey, sourceKey}

// Common is what common_config.cfg says.
type Common struct {
	Window   logsource.Window
	Defaults submit.Defaults
	// ByName is set when a job is known by its application's name, and not by its content.
	ByName bool
	// Sources are where the logs are, if the file says.
	Sources  []string
	Warnings []string
}

// entry is one key of the file.
type entry struct {
	section, key, value string
	line                int
}

// ParseCommon reads common_config.cfg. Its errors name the file, the line and the key, and come with what was read before.
func ParseCommon(path, text string, environ []string, now time.Time) (common Common, err error) {
	entries, unused, err := parseEntries(path, text)
	if err != nil {
		return Common{}, err
	}
	where := func(e entry) string { return fmt.Sprintf("%s:%d: %s", path, e.line, e.key) }
	for _, key := range commonKeys {
		e := entries[key]
		warnings, err := common.read(e, environ, now)
		if err != nil {
			return common, fmt.Errorf("%s: %w", where(e), err)
		}
		for _, warning := range warnings {
			common.Warnings = append(common.Warnings, where(e)+": "+warning)
		}
	}
	if len(unused) > 0 {
		common.Warnings = append(common.Warnings, fmt.Sprintf("%s: sparktune does not use %s; it takes its database from SPARKTUNE_DB, and its logs from %s or Spark's own settings",
			path, human.Shorten(strings.Join(unused, ", "), 400), sourceKey))
	}
	return common, nil
}

func (c *Common) read(e entry, environ []string, now time.Time) (warnings []string, err error) {
	// Options have comments as a shell does. In the rest, a # or a ; can be nothing else.
	var bare []string
	for line := range strings.Lines(e.value) {
		bare = append(bare, strings.Fields(line[:strings.IndexAny(line+"#", "#;")])...)
	}
	plain := strings.Trim(strings.Join(bare, " "), `"'`)
	if plain == "" && (e.key != defaultsKey || e.value == "") {
		return nil, nil
	}
	switch e.key {
	case startKey:
		c.Window.Since, _, err = human.ParseTime(plain, now)
	case endKey:
		var end time.Time
		var unit time.Duration
		end, unit, err = human.ParseTime(plain, now)
		c.Window.Until = human.EndOf(end, unit)
		if err == nil && !c.Window.Since.Before(c.Window.Until) {
			err = fmt.Errorf("%s is before %s; correct one of them", plain, startKey)
		}
	case defaultsKey:
		var words []string
		if words, err = submit.Words(e.value, environ); len(words) == 1 { // The whole value may be in quotes.
			words, err = submit.Words(words[0], environ)
		}
		if err == nil {
			c.Defaults, warnings, err = submit.ParseDefaults(words)
		}
	case identificationKey:
		c.ByName, err = identifiesByName(plain)
	case sourceKey:
		c.Sources, err = submit.Words(e.value, environ)
	}
	return warnings, err
}

func identifiesByName(identification string) (bool, error) {
	lower := strings.ToLower(identification)
	byName, byContent := strings.Contains(lower, "name"), strings.Contains(lower, "hash") || strings.Contains(lower, "content")
	if byName == byContent {
		return false, fmt.Errorf("%q does not say how jobs are told apart; write name or content", identification)
	}
	return byName, nil
}

// parseEntries returns the keys that apply to Spark, and the names of those that mean nothing here.
func parseEntries(path, text string) (entries map[string]entry, unused []string, err error) {
	if len(text) > MaxCommonSize {
		return nil, nil, fmt.Errorf("%s is larger than the limit of %d KiB; move Spark's settings to spark-defaults.conf", path, MaxCommonSize>>10)
	}
	all, stray := splitEntries(text)
	if stray > 0 {
		return nil, nil, fmt.Errorf("%s:%d: this is not key = value; indent a line that goes on from the one before, and start a comment with #", path, stray)
	}
	entries = map[string]entry{}
	for _, e := range all {
		earlier, repeated := entries[e.key]
		switch {
		case strings.Contains(e.section, "hive") || strings.Contains(e.section, "tez"): // another engine's
		case !slices.Contains(commonKeys, e.key):
			unused = append(unused, e.key)
		case repeated && earlier.section == e.section:
			return nil, nil, fmt.Errorf("%s:%d: %s: it is also on line %d; keep one", path, e.line, e.key, earlier.line)
		case !repeated || e.section == "spark":
			entries[e.key] = e
		}
	}
	return entries, unused, nil
}

// splitEntries reads the format of Python's configparser, and gives the first line that is no part of it. Go's INI library
// tells no lines, ends a value at a comment inside it, and quotes values, passwords too, in its errors.
func splitEntries(text string) (entries []entry, stray int) {
	header, assignment := regexp.MustCompile(`^\[(.*)\]`), regexp.MustCompile(`^(\w[\w.-]*)\s*[=:]\s*(.*)`)
	section, open := "", false
	var value strings.Builder // the last entry's, while that is open
	for i, line := range strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n") {
		bare := strings.TrimSpace(line)
		match := assignment.FindStringSubmatch(bare)
		indented := bare != "" && !strings.HasPrefix(line, bare)
		switch {
		case bare == "" || bare[0] == '#' || bare[0] == ';':
		case header.MatchString(bare):
			section, open = strings.ToLower(strings.TrimSpace(header.FindStringSubmatch(bare)[1])), false
		// A file may be indented throughout, so a key that is known always starts an entry.
		case match != nil && (!open || !indented || slices.Contains(commonKeys, strings.ToLower(match[1]))):
			entries, open = append(entries, entry{section, strings.ToLower(match[1]), match[2], i + 1}), true
			value.Reset()
			value.WriteString(match[2])
		case open && (indented || strings.HasSuffix(value.String(), `\`)):
			value.WriteString("\n" + bare)
			entries[len(entries)-1].value = value.String()
		default:
			return nil, i + 1
		}
	}
	return entries, 0
}
