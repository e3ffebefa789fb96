package submit

import (
	"slices"

	"github.com/sparktune/sparktune/internal/sparkconf"
)

// flag is one of spark-submit's options.
type flag struct {
	name, short string
	takesValue  bool
	startsNoJob bool
	// key is the setting that the flag stands for.
	key string
	// asConf is set when the launcher turns the flag into a --conf, so that the later of the two
	// wins. Every other flag beats --conf in either order.
	asConf bool
	// appliesTo limits where Spark forwards the flag; nil means everywhere.
	appliesTo func(sparkconf.Conf) bool
	// env is the variable that Spark reads when nothing else sets the key.
	env string
	// like is the key that does the same, for a flag that sparktune never sets.
	like string
}

var flags = []flag{
	{name: "--master", takesValue: true, key: sparkconf.Master, env: "MASTER"},
	{name: "--deploy-mode", takesValue: true, key: sparkconf.DeployMode, env: "DEPLOY_MODE"},
	{name: "--remote", takesValue: true, key: sparkconf.Remote, env: "SPARK_REMOTE"},
	{name: "--name", takesValue: true, key: sparkconf.AppName},
	{name: "--py-files", takesValue: true, key: sparkconf.PyFiles},
	{name: "--driver-memory", takesValue: true, key: sparkconf.DriverMemory, asConf: true, env: "SPARK_DRIVER_MEMORY"},
	{name: "--driver-java-options", takesValue: true, key: "spark.driver.extraJavaOptions", asConf: true},
	{name: "--driver-class-path", takesValue: true, key: "spark.driver.extraClassPath", asConf: true},
	{name: "--driver-library-path", takesValue: true, key: "spark.driver.extraLibraryPath", asConf: true},
	{name: "--driver-cores", takesValue: true, key: sparkconf.DriverCores, appliesTo: sparkconf.Conf.ClusterMode},
	{name: "--executor-memory", takesValue: true, key: sparkconf.ExecutorMemory, appliesTo: hasExecutors, env: "SPARK_EXECUTOR_MEMORY"},
	{name: "--executor-cores", takesValue: true, key: sparkconf.ExecutorCores, appliesTo: hasExecutors, env: "SPARK_EXECUTOR_CORES"},
	{name: "--num-executors", takesValue: true, key: sparkconf.ExecutorInstances, appliesTo: countsExecutors},
	{name: "--total-executor-cores", takesValue: true, key: sparkconf.TotalCores, appliesTo: isStandalone},
	{name: "--conf", short: "-c", takesValue: true},
	{name: "--class", takesValue: true},
	{name: "--properties-file", takesValue: true},
	{name: "--extra-properties-file", takesValue: true},
	{name: "--archives", takesValue: true, like: "spark.archives"},
	{name: "--driver-default-class-path", takesValue: true},
	{name: "--exclude-packages", takesValue: true, like: "spark.jars.excludes"},
	{name: "--files", takesValue: true, like: "spark.files"},
	{name: "--jars", takesValue: true, key: sparkconf.Jars},
	{name: "--keytab", takesValue: true, like: "spark.kerberos.keytab"},
	{name: "--packages", takesValue: true, like: "spark.jars.packages"},
	{name: "--principal", takesValue: true, like: "spark.kerberos.principal"},
	{name: "--proxy-user", takesValue: true},
	{name: "--queue", takesValue: true, like: "spark.yarn.queue"},
	{name: "--repositories", takesValue: true, like: "spark.jars.repositories"},
	{name: "--load-spark-defaults"},
	{name: "--supervise"},
	{name: "--verbose", short: "-v"},
	{name: "--kill", takesValue: true, startsNoJob: true},
	{name: "--status", takesValue: true, startsNoJob: true},
	{name: "--help", short: "-h", startsNoJob: true},
	{name: "--version", startsNoJob: true},
	{name: "--usage-error", startsNoJob: true},
}

func hasExecutors(conf sparkconf.Conf) bool { return conf.Manager() != sparkconf.Local }

func isStandalone(conf sparkconf.Conf) bool { return conf.Manager() == sparkconf.Standalone }

func countsExecutors(conf sparkconf.Conf) bool {
	return conf.Manager() == sparkconf.YARN || conf.Manager() == sparkconf.Kubernetes
}

// OtherOptions returns those that Resolve takes no setting from: as the settings that do the same, or else by name.
func (c *Command) OtherOptions() (same []Assignment, rest []string) {
	for _, o := range c.options {
		switch f := flagNamed(o.name); {
		case f.like != "":
			same = append(same, Assignment{Key: f.like, Value: o.value, Via: o.name})
		case f.key == "" && !slices.Contains([]string{"--conf", "--class", "--properties-file", "--extra-properties-file", "--load-spark-defaults"}, o.name):
			rest = append(rest, o.name)
		}
	}
	return same, rest
}

// IsOption reports whether a word is one of spark-submit's options, and whether that takes a value.
func IsOption(word string) (known, takesValue bool) {
	found := flagNamed(word)
	return found.name != "", found.takesValue
}

// flagNamed returns the zero flag for a word that names none.
func flagNamed(word string) flag {
	if at := slices.IndexFunc(flags, func(f flag) bool { return f.name == word || f.short != "" && f.short == word }); at >= 0 {
		return flags[at]
	}
	return flag{}
}
