package remote

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/colinmarc/hdfs/v2/hadoopconf"
)

// HadoopConf reads the first of the site's folders that holds Hadoop's files. It is empty if none does.
func (s Site) HadoopConf() (hadoopconf.HadoopConf, error) {
	var dirs []string
	for _, place := range [][2]string{{"HADOOP_CONF_DIR"}, {"YARN_CONF_DIR"}, {"HADOOP_HOME", "etc/hadoop"}, {"SPARK_CONF_DIR"}, {"SPARK_HOME", "conf"}} {
		if dir := s.Getenv(place[0]); dir != "" {
			dirs = append(dirs, filepath.Join(dir, place[1]))
		}
	}
	for _, dir := range append(dirs, "/etc/hadoop/conf") {
		conf, err := hadoopconf.Load(dir)
		if err != nil {
			return nil, fmt.Errorf("Hadoop's configuration cannot be read: %w; mend it, or set HADOOP_CONF_DIR to another folder", err)
		}
		for name, value := range conf {
			conf[name] = strings.TrimSpace(value)
		}
		if conf != nil {
			return conf, nil
		}
	}
	return nil, nil
}
