package diagnose

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/sparktune/sparktune/internal/secret"
	"github.com/sparktune/sparktune/internal/sparkconf"
)

// SettingChange is a key's value in each of two runs. An empty value is a key that was not set and has no known default.
type SettingChange struct {
	Key, Faster, Slower string
}

func settingChanges(faster, slower *Diagnosis) (changes []SettingChange) {
	from, to := faster.showableSettings(), slower.showableSettings()
	for _, name := range from.Merge(to).Keys() {
		value := func(settings sparkconf.Settings, version sparkconf.Version) string {
			return cmp.Or(settings[name], sparkconf.Canonical(name, sparkconf.Conf{Version: version}.Get(name)))
		}
		if change := (SettingChange{name, value(from, faster.Conf.Version), value(to, slower.Conf.Version)}); change.Faster != change.Slower {
			changes = append(changes, change)
		}
	}
	return changes
}

var localMaster = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^local(\[[0-9*, ]+\])?$`) })

// showableSettings returns what the application and its sessions set, as far as it bears on speed and
// cannot hold a secret, a path or a host.
func (d *Diagnosis) showableSettings() sparkconf.Settings {
	all := d.Conf.Values.Merge(nil)
	for i := range d.Queries {
		maps.Copy(all, d.Queries[i].Settings)
	}
	shown := sparkconf.Settings{sparkconf.Master: string(d.Conf.Manager())}
	if master := d.Conf.Get(sparkconf.Master); localMaster().MatchString(master) {
		shown[sparkconf.Master] = master
	}
	for name, value := range all {
		if showable(name, value) {
			shown[name] = sparkconf.Canonical(name, value)
		}
	}
	return shown
}

// showable passes the catalogue's tunable keys, and numbers, sizes and switches in the families that
// steer execution. Other families hold ports and times that differ in every run.
func showable(name, value string) bool {
	key := sparkconf.Describe(name, value)
	if _, err := key.Number(value); err != nil || key.Role < sparkconf.Tunable || secret.IsName(name) {
		return false
	}
	if _, catalogued := sparkconf.Lookup(name); catalogued {
		return true
	}
	return inFamily(name, "sql.", "shuffle.", "memory.", "speculation", "dynamicAllocation.", "locality.", "scheduler.", "rdd.", "io.", "reducer.", "task.", "storage.") &&
		!mentions(name, ".catalog.", ".port", ".execution.id", ".root.id")
}

// affectsSpeed passes the keys that shape the work. Limits on failing decide only whether a run ends.
func affectsSpeed(name string) bool {
	if _, catalogued := sparkconf.Lookup(name); catalogued {
		return name != sparkconf.MaxResultSize && name != "spark.kryoserializer.buffer.max"
	}
	return inFamily(name, "sql.adaptive.", "sql.files.", "sql.join.", "sql.optimizer.", "sql.cbo.", "sql.codegen.", "sql.execution.", "sql.parquet.",
		"sql.orc.", "sql.inMemoryColumnarStorage.", "sql.sources.bucketing.", "sql.exchange.", "shuffle.", "memory.", "speculation",
		"dynamicAllocation.", "locality.", "rdd.", "io.", "reducer.") && !mentions(name, "Failures", "Retries", "Attempts")
}

func inFamily(name string, families ...string) bool {
	return slices.ContainsFunc(families, func(family string) bool { return strings.HasPrefix(name, "spark."+family) })
}
