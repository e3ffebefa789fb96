package e2e

import (
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sparktune/sparktune/e2e/sparktest"
	"github.com/sparktune/sparktune/internal/sparkconf"
	"github.com/sparktune/sparktune/internal/submit"
)

// launched is what the real launcher prints under --verbose, just before it would start the application.
func launched(sh *sparktest.Shell, argv []string) (conf sparkconf.Settings, arguments []string) {
	sh.Helper()
	result := sh.Try(slices.Concat(argv[:1], []string{"--verbose"}, argv[1:])...)
	sections := regexp.MustCompile(`(?s)\nArguments:\n(.*?)\n?Spark config:\n(.*?)\nClasspath elements:`).FindStringSubmatch(result.Stdout + result.Stderr)
	if sections == nil {
		sh.Fatalf("%q printed no configuration:\n%s", argv, result.Stderr)
	}
	conf = sparkconf.Settings{}
	for line := range strings.Lines(sections[2]) {
		key, value, _ := strings.Cut(strings.TrimSuffix(strings.TrimSpace(line)[1:], ")"), ",")
		conf[key] = value
	}
	return conf, strings.Split(strings.TrimSuffix(sections[1], "\n--verbose"), "\n")
}

// No case reaches a cluster: each names an application or an option that ends it first.
func TestResolveAgreesWithTheRealLauncher(t *testing.T) {
	const standalone = "--master spark://127.0.0.1:1 "
	tuned := sparkconf.Settings{sparkconf.ExecutorMemory: "5g", sparkconf.DriverMemory: "640m", sparkconf.TotalCores: "6", sparkconf.ShufflePartitions: "7"}
	cases := []struct {
		name, line, only string
		environ          []string
		with             sparkconf.Settings
	}{
		{name: "flags beat conf in either order, but the later driver memory wins", line: "spark-submit " + standalone +
			"--executor-memory 2g --conf spark.executor.memory=3g -c spark.cores.max=9 --total-executor-cores=4 --driver-memory 700m " +
			"--conf spark.driver.memory=800m --conf=spark.a=b=c --conf spark.b=1 --conf spark.b=2 --conf -spark.c=1 --name --odd absent.py x --conf spark.d=1"},
		{name: "local mode drops executor flags", line: "spark-submit --master local[1] --executor-memory 2g --executor-cores 3 --num-executors 4 " +
			"--total-executor-cores 5 --driver-cores 2 --conf spark.driver.memory=800m --driver-memory 700m absent.py"},
		{name: "YARN counts executors", line: "spark-submit --master yarn --num-executors 4 --conf spark.executor.instances=9 --total-executor-cores 5 absent.py",
			environ: []string{"HADOOP_CONF_DIR=conf"}},
		{name: "a properties file switches the defaults off, and the environment comes last", line: "spark-submit --properties-file job.conf --conf spark.both=conf absent.py",
			environ: []string{"MASTER=spark://127.0.0.1:1", "SPARK_EXECUTOR_MEMORY=6g", "SPARK_DRIVER_MEMORY=900m"}},
		{name: "the defaults can be kept", only: "4", line: "spark-submit --properties-file job.conf --load-spark-defaults absent.py"},
		{name: "extra files beat the properties file, and each other in order", only: "4",
			line: "spark-submit --conf spark.c=conf --extra-properties-file one.conf --extra-properties-file=two.conf --properties-file job.conf absent.py"},
		{name: "an extra file keeps the defaults", only: "4", line: "spark-submit --extra-properties-file one.conf absent.py"},
		{name: "a rewrite beats every source", with: tuned, line: "spark-submit " + standalone +
			"--executor-memory=2g --conf spark.driver.memory=800m --driver-memory 700m --total-executor-cores 2 absent.py --executor-memory 1g"},
		{name: "spark-sql takes options anywhere", with: tuned, line: "spark-sql -f a.sql --executor-memory 2g -e both " + standalone + "--database d --conf spark.a=1"},
	}
	for _, major := range []string{"4", "3"} {
		t.Run("spark"+major, func(t *testing.T) {
			user := sparktest.Find(t, major).NewShell(t)
			user.Write("conf/spark-defaults.conf", "# site\r\nspark.both defaults\r\nspark.site:  a b  \r\nspark.sql.shuffle.partitions = 11\r\nother 1\r\n")
			user.Write("conf/spark-env.sh", "CORES=3\nexport SPARK_EXECUTOR_CORES=\"$CORES\"\n")
			user.Write("job.conf", "spark.both=file\nspark.executor.memory 4g\nspark.long = one \\\n   two\nspark.escaped\\:key=caf\\u00e9\\\\${x}\n")
			user.Write("one.conf", "spark.both=one\nspark.b=one\nspark.c=one\n")
			user.Write("two.conf", "spark.b=two\n")
			for _, c := range cases {
				if c.only != "" && c.only != major {
					continue
				}
				t.Run(c.name, func(t *testing.T) {
					t.Parallel()
					sh := &sparktest.Shell{TB: t, Dir: user.Dir, Environ: slices.Concat(user.Environ, c.environ, []string{"LC_ALL=C.UTF-8"})}
					command := parse(t, parse(t, strings.Fields(c.line)).With(c.with))
					ours, err := command.Resolve(submit.FindSite("", sh.Dir, sh.Environ))
					if err != nil {
						t.Fatal(err)
					}
					theirs, arguments := launched(sh, command.Argv())

					for key, value := range c.with {
						if theirs[key] != value {
							t.Errorf("Spark runs with %s=%s, not the tuned %s", key, theirs[key], value)
						}
					}
					// Spark adds these by itself.
					maps.DeleteFunc(theirs, func(key, _ string) bool {
						_, set := ours.Values[key]
						return !set && (slices.Contains([]string{sparkconf.AppName, sparkconf.DeployMode, sparkconf.Master}, key) ||
							regexp.MustCompile(`submitTime|pyFiles|spark.jars|isPython|showConsoleProgress`).MatchString(key))
					})
					if diff := cmp.Diff(theirs, ours.Values); diff != "" {
						t.Errorf("settings (-Spark +sparktune):\n%s", diff)
					}
					if command.Python() {
						arguments = arguments[2:] // the script and its --py-files
					}
					if !slices.Equal(arguments, command.Arguments) {
						t.Errorf("Spark passes on %q, and sparktune found %q", arguments, command.Arguments)
					}
				})
			}
		})
	}
}

func parse(t *testing.T, argv []string) *submit.Command {
	t.Helper()
	command, err := submit.Parse(argv)
	if err != nil {
		t.Fatal(err)
	}
	return command
}

func TestSiteIsFoundFromTheLauncherAlone(t *testing.T) {
	sparktest.Each(t, func(t *testing.T, spark sparktest.Spark) {
		version := sparkconf.ParseVersion(regexp.MustCompile(`version (\S+)`).FindStringSubmatch(spark.NewShell(t).Run("spark-submit", "--version").Stderr)[1])
		// The second is where pip puts its copy of the scripts.
		for _, bin := range []string{filepath.Join(spark.Home, "bin"), filepath.Join(filepath.Dir(spark.Home), "bin")} {
			if site := submit.FindSite(filepath.Join(bin, "spark-submit"), "/", nil); site.Version != version || filepath.Base(site.ConfDir) != "conf" {
				t.Errorf("from %s: version %s and settings in %q, but Spark says %s", bin, site.Version, site.ConfDir, version)
			}
		}
	})
}
