package packages

import (
	"flag"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/sparktune/sparktune/e2e/sparktest"
)

var dist = flag.String("dist", "", "the folder that make dist filled")

func newShell(t *testing.T) *sparktest.Shell {
	if *dist == "" {
		t.Skip("use make test-dist")
	}
	return sparktest.Find(t, "4").NewShell(t)
}

func built(t *testing.T, extension string) string {
	found, _ := filepath.Glob(filepath.Join(*dist, "*-"+runtime.GOOS+"-"+runtime.GOARCH+extension))
	if len(found) != 1 {
		t.Fatalf("there are %q", found)
	}
	return found[0]
}

// tunes has a binary tune a real job, and then run it.
func tunes(sh *sparktest.Shell, binary string) {
	sh.Write("conf/spark-defaults.conf", "spark.master local[2]\nspark.sql.shuffle.partitions 3000\nspark.sql.adaptive.enabled false\n")
	query := []string{"--", "spark-sql", "-e", "select id % 7, count(*) from range(7000) group by 1"}
	sh.Log(sh.Run(binary, "version").Stdout, sh.Run(append([]string{binary, "tune", "--runs", "5"}, query...)...).Stdout)
	if run := sh.Run(append([]string{binary, "run"}, query...)...); !strings.Contains(run.Stderr, "applying") || strings.Count(run.Stdout, "\t1000\n") != 7 {
		sh.Errorf("%+v", run)
	}
}

func TestTheDebTunesAJob(t *testing.T) {
	sh := newShell(t)
	sh.Run("dpkg-deb", "--extract", built(t, ".deb"), "root")
	if page := sh.Run("man", "--local-file", "root/usr/share/man/man1/sparktune-tune.1.gz").Stdout; !strings.Contains(page, "rerun-safe") {
		t.Errorf("the man page is %s", page)
	}
	sh.Run("cat", "root/usr/share/doc/sparktune/docs/../internal/sparkconf/platforms/ldps.json")
	sh.Run("bash", "-c", ". root/usr/share/bash-completion/completions/sparktune && complete -p sparktune")
	for _, unit := range []string{"sparktune-serve.service", "sparktune-import.service"} {
		sh.Write(unit, strings.ReplaceAll(sh.Run("cat", "root/usr/lib/systemd/system/"+unit).Stdout, "/usr/bin/", sh.Dir+"/root/usr/bin/"))
		if result := sh.Run("systemd-analyze", "verify", "--man=no", "./"+unit); strings.Contains(result.Stderr, "sparktune") {
			t.Error(result.Stderr)
		}
	}
	tunes(sh, "root/usr/bin/sparktune")
}

func TestAnUpgradeRestartsTheServicesAndOnlyARemovalEndsThem(t *testing.T) {
	sh := newShell(t)
	sh.Run("dpkg-deb", "--control", built(t, ".deb"), "control")
	sh.Write("stand-in/systemctl", "#!/bin/sh\necho \"$1\"\n")
	sh.Run("chmod", "+x", "stand-in/systemctl")
	for call, want := range map[string]string{"postinst configure": "daemon-reload\ntry-restart\n", "prerm upgrade": "", "prerm 1": "", "prerm remove": "disable\n", "prerm 0": "disable\n"} {
		if got := sh.Run("sh", "-c", "PATH=$PWD/stand-in control/"+call).Stdout; got != want {
			t.Errorf("%s calls %q", call, got)
		}
	}
	if scripts := sh.Run("rpm", "--query", "--package", "--scripts", built(t, ".rpm")).Stdout; !strings.Contains(scripts, "try-restart") || !strings.Contains(scripts, "disable") {
		t.Errorf("the .rpm has these scripts: %s", scripts)
	}
}

func TestTheRPMAndTheArchiveHoldTheSameBinary(t *testing.T) {
	sh := newShell(t)
	sh.Run("sh", "-c", `cd "$0" && shasum -a 256 --check SHA256SUMS`, *dist)
	sh.Run("dpkg-deb", "--extract", built(t, ".deb"), "deb")
	sh.Run("tar", "-xzf", built(t, ".tar.gz"), "--strip-components=1")
	sh.Run("cmp", "bin/sparktune", "deb/usr/bin/sparktune")
	if digest := strings.Fields(sh.Run("shasum", "-a", "256", "bin/sparktune").Stdout)[0]; !strings.Contains(sh.Run("rpm", "--query", "--package", "--dump", built(t, ".rpm")).Stdout, digest) {
		t.Error("the .rpm has another binary")
	}
	if version := strings.TrimPrefix(strings.TrimSpace(sh.Run("bin/sparktune", "version").Stdout), "sparktune v"); !strings.Contains(built(t, ".tar.gz"), "-"+version+"-") {
		t.Errorf("it is version %s", version)
	}
}

func TestAnInstallFromACloneTunesAJob(t *testing.T) {
	sh := newShell(t)
	source, _ := filepath.Abs("../..")
	sh.Run("git", "clone", "--quiet", "file://"+source, "clone")
	sh.Run(append(os.Environ(), "GOBIN="+sh.Dir, "go", "-C", "clone", "install", "./cmd/sparktune")...)
	sh.Run("rm", "-rf", "clone")
	tunes(sh, "./sparktune")
}
