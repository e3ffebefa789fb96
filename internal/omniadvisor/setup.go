package omniadvisor

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/sparktune/sparktune/internal/space"
	"github.com/sparktune/sparktune/internal/sparkconf"
)

// Reconcile drops the defaults that this Spark would refuse, and takes the others out of the space, since they are never sampled.
func (c *Common) Reconcile(sampled *space.Space, version sparkconf.Version) (warnings []string) {
	for _, name := range c.Defaults.Settings.Keys() {
		if key, known := sparkconf.Lookup(name); known && key.Removed != 0 && version >= key.Removed {
			warnings = append(warnings, fmt.Sprintf("%s is left out of %s: Spark %s refuses it", name, defaultsKey, version))
			delete(c.Defaults.Settings, name)
		}
	}
	sampled.Params = slices.DeleteFunc(sampled.Params, func(param space.Param) bool {
		_, fixed := c.Defaults.Settings[param.Key]
		if fixed {
			warnings = append(warnings, fmt.Sprintf("%s is not sampled, because it is in %s too; remove it there to tune it", param.Key, defaultsKey))
		}
		return fixed
	})
	return warnings
}

// LogSources are those that the file names, or else where the site's History Server reads or its jobs write.
func (c *Common) LogSources(site sparkconf.Conf) ([]string, error) {
	if len(c.Sources) > 0 {
		return c.Sources, nil
	}
	if folders := historyFolders(site); len(folders) > 0 {
		return folders, nil
	}
	written, _ := site.Explicit(sparkconf.EventLogDir)
	if site.Bool(sparkconf.EventLogEnabled) {
		written = site.Get(sparkconf.EventLogDir)
	}
	if written != "" {
		return []string{written}, nil
	}
	return nil, errors.New("nothing says where Spark's event logs are; set spark.eventLog.dir in spark-defaults.conf, or " + sourceKey + " in common_config.cfg, or give --logs")
}

// historyFolders are those that the History Server reads: since Spark 4.2, a list.
func historyFolders(site sparkconf.Conf) (folders []string) {
	for folder := range strings.SplitSeq(site.Get("spark.history.fs.logDirectory"), ",") {
		folder = strings.TrimSpace(folder)
		// It takes a bare path to be on Hadoop's default file system.
		if _, err := os.Stat(folder); err != nil && strings.HasPrefix(folder, "/") {
			folder = "hdfs://" + folder
		}
		if folder != "" {
			folders = append(folders, folder)
		}
	}
	return folders
}
