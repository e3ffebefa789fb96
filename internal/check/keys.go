package check

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/sparktune/sparktune/internal/secret"
	"github.com/sparktune/sparktune/internal/sparkconf"
	"github.com/sparktune/sparktune/internal/submit"
)

var (
	monitorSeconds = []string{"spark.monitor.interval", "spark.monitor.timeout"}
	ownKeys        = append([]string{sparkconf.MonitorCommands, sparkconf.JobKey, sparkconf.RunKey, sparkconf.LearnKey, sparkconf.PlatformKey}, monitorSeconds...)
)

func (c *checker) checkKeys() {
	for _, a := range c.Assignments {
		if c.winners[a.Key] != a {
			continue
		}
		declared, known := sparkconf.Declared(a.Key, c.conf.Version)
		switch first, last := sparkconf.DeclaredBetween(a.Key); {
		case !strings.HasPrefix(a.Key, "spark."):
			c.checkForeign(a)
		case slices.Contains(monitorSeconds, a.Key):
			seconds := a.Value
			if c.Target.Platform == nil || !c.Target.Platform.Monitors {
				seconds = strings.TrimSuffix(seconds, "s") // The plugin takes the unit.
			}
			if !regexp.MustCompile(`^0*[1-9][0-9]{0,8}$`).MatchString(seconds) && !unreadable(a.Value) {
				c.at(a, Error, "%q is not a whole number of seconds, of 1 or more", a.Value)
			}
		case known:
			c.checkValue(a, declared)
		case first != 0 && c.covered():
			c.checkAbsent(a, first, last)
		case first == 0:
			c.checkUnknown(a)
		}
	}
}

// covered reports whether the table has the target's release itself, and not only the nearest.
func (c *checker) covered() bool {
	return c.conf.Version == 0 || c.conf.Version >= sparkconf.OldestDeclared && c.conf.Version/100 <= sparkconf.NewestDeclared/100
}

func (c *checker) release() string {
	if c.conf.Version == 0 {
		return sparkconf.NewestDeclared.Release()
	}
	return c.conf.Version.Release()
}

func (c *checker) checkValue(a submit.Assignment, declared sparkconf.Declaration) {
	// Without a version, only what every release refuses is an error.
	certain := func(refuses func(sparkconf.Declaration) bool) Severity {
		oldest, known := sparkconf.Declared(a.Key, sparkconf.OldestDeclared)
		return severity(c.covered() && (c.conf.Version != 0 || !known || refuses(oldest)))
	}
	switch err := declared.Refusal(a.Value); {
	case unreadable(a.Value) || c.failed(a.Key):
	case declared.Refused && a.Value != declared.Default && (c.covered() || c.conf.Version > sparkconf.NewestDeclared):
		c.at(a, certain(func(d sparkconf.Declaration) bool { return d.Refused }), "Spark %s has removed it, and fails on any value but %q; remove it", c.release(), declared.Default)
	case err != nil:
		c.at(a, certain(func(d sparkconf.Declaration) bool { return d.Refusal(a.Value) != nil }), "%s%s", err, valueHint(a.Value))
	case declared.Kind == sparkconf.Size && c.conf.Version == 0 && sparkconf.HasBinaryUnit(a.Value):
		c.at(a, Warning, "Spark before %s refuses the unit of %q; all take k, m, g and t", sparkconf.BinaryUnitsSince.Release(), a.Value)
	case declared.Instead != "" && c.has(declared.Instead):
		c.at(a, Warning, "it is an older name of %s, which is set too and wins; remove it", declared.Instead)
	case declared.Instead != "" && c.covered():
		c.at(a, Warning, "it is an older name; write %s", declared.Instead)
	case declared.Deprecated && c.covered():
		c.at(a, Warning, "Spark %s has deprecated it, and may ignore it", c.release())
	case declared.Kind == sparkconf.Size && declared.BareUnit == 1 && regexp.MustCompile(`^([2-9]|[1-9][0-9]{1,3})$`).MatchString(a.Value) && sizedInMiB(declared):
		c.at(a, Warning, "a bare %s is that many bytes; add the unit that you mean, as in %[1]sm", a.Value)
	}
}

// sizedInMiB reports whether a few bytes can be no one's intention for a key.
func sizedInMiB(declared sparkconf.Declaration) bool {
	usual, _ := declared.Number(declared.Default)
	return usual >= sparkconf.MiB || declared.Name == sparkconf.OffHeapSize
}

func valueHint(value string) string {
	switch {
	case strings.Contains(value, "#"):
		return "; a comment needs a line of its own"
	case strings.HasPrefix(value, `"`) || strings.HasPrefix(value, "'"):
		return "; the quotes are a part of the value, so remove them"
	}
	return ""
}

func (c *checker) checkAbsent(a submit.Assignment, first, last sparkconf.Version) {
	if c.conf.Version != 0 && c.conf.Version < first {
		c.at(a, Warning, "Spark %s ignores it: it came in %s", c.release(), first.Release())
	} else {
		c.at(a, Warning, "Spark %s ignores it: %s was the last to have it", c.release(), last.Release())
	}
}

func (c *checker) checkForeign(a submit.Assignment) {
	name := sparkconf.Undashed(a.Key)
	switch likely := c.likely(name); {
	case a.Key == secret.Mask:
		c.at(a, Warning, "the secret above has no value, and this line seems to be that; put the two on one line")
	case name != a.Key:
		c.at(a, Warning, "Spark ignores it, because of the stray dash; write %s", name)
	case likely != "":
		c.at(a, Warning, "Spark ignores it; did you mean %s?", likely)
	case c.Engine == nil && a.Via != submit.ViaHiveConf:
		c.at(a, Warning, `Spark ignores a key that does not start with "spark."; one of Hadoop's or Hive's takes spark.hadoop. before it`)
	}
}

// checkUnknown leaves alone any key that is not close to a known one: it may be a vendor's, or the application's.
func (c *checker) checkUnknown(a submit.Assignment) {
	if slices.Contains(ownKeys, a.Key) || c.Target.Platform != nil && slices.Contains(platformKeys(c.Target.Platform), a.Key) {
		return
	}
	for _, p := range sparkconf.Platforms() {
		if slices.Contains(platformKeys(p), a.Key) {
			if p.Owns(a.Key) && !strings.Contains(a.Key, ".annotation.") {
				c.at(a, Warning, "only %s reads it; if the job runs there, add --platform %s", p.Title, p.Name)
			}
			return
		}
	}
	isOpen := slices.ContainsFunc(openPrefixes(), func(prefix string) bool { return strings.HasPrefix(a.Key, prefix) })
	if likely := c.likely(a.Key); likely != "" && (!isOpen || strings.EqualFold(likely, a.Key)) {
		c.at(a, Warning, "Spark does not know it, and ignores it; did you mean %s?", likely)
	}
}

func platformKeys(p *sparkconf.Platform) (keys []string) {
	for _, preset := range p.Presets {
		keys = append(keys, preset.Key)
	}
	for _, rule := range p.Rules {
		keys = append(append(keys, rule.Keys...), rule.Needs...)
	}
	return keys
}

func isTyped(name string) bool {
	declared, _ := sparkconf.Declared(name, 0)
	return declared.Kind != sparkconf.Text
}

// openPrefixes are those below which Spark declares nothing, and passes any name on.
var openPrefixes = sync.OnceValue(func() (open []string) {
	names := sparkconf.DeclaredNames()
	for i, prefix := range names {
		if !strings.HasSuffix(prefix, ".") {
			continue
		}
		below := names[i+1:]
		end := slices.IndexFunc(below, func(name string) bool { return !strings.HasPrefix(name, prefix) })
		if !slices.ContainsFunc(below[:max(end, 0)], isTyped) {
			open = append(open, prefix)
		}
	}
	return open
})
