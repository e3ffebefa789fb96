package remote

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/colinmarc/hdfs/v2/hadoopconf"
)

func (s Site) hadoopDirs() (dirs []string) {
	for _, place := range [][2]string{{"HADOOP_CONF_DIR"}, {"YARN_CONF_DIR"}, {"HADOOP_HOME", "etc/hadoop"}, {"SPARK_CONF_DIR"}, {"SPARK_HOME", "conf"}} {
		if dir := s.Getenv(place[0]); dir != "" {
			dirs = append(dirs, filepath.Join(dir, place[1]))
		}
	}
	return append(dirs, "/etc/hadoop/conf")
}

// YARNConf reads the site's first yarn-site.xml, which the HDFS library does not. It is empty if there is none.
func (s Site) YARNConf() (map[string]string, error) {
	conf := map[string]string{}
	for _, dir := range s.hadoopDirs() {
		var file struct {
			Properties []struct {
				Name  string `xml:"name"`
				Value string `xml:"value"`
			} `xml:"property"`
		}
		text, err := os.ReadFile(filepath.Join(dir, "yarn-site.xml"))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err = cmp.Or(err, xml.Unmarshal(text, &file)); err != nil {
			return nil, fmt.Errorf("yarn-site.xml in %s cannot be read: %w; mend it, or set HADOOP_CONF_DIR to another folder", dir, err)
		}
		for _, property := range file.Properties {
			conf[strings.TrimSpace(property.Name)] = strings.TrimSpace(property.Value)
		}
		break
	}
	return conf, nil
}

// HadoopConf reads the first of the site's folders that holds Hadoop's files. It is empty if none does.
func (s Site) HadoopConf() (hadoopconf.HadoopConf, error) {
	for _, dir := range s.hadoopDirs() {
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
