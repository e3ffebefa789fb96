// Package launch starts, watches and stops the process that runs a Spark application.
package launch

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
)

// Find returns the executable that a name means in a folder and on a PATH. It passes over sparktune itself, which
// may stand on the PATH under Spark's names. Behind such a link it also looks in SPARK_HOME, and then where Spark
// was when the link was made, since cron's PATH has no Spark on it.
func Find(name, dir string, getenv func(string) string) (string, error) {
	var links []string
	inDir := func(path string) string {
		if filepath.IsAbs(path) {
			return path
		}
		return filepath.Join(dir, path)
	}
	if strings.Contains(name, "/") {
		path, err := exec.LookPath(inDir(name))
		if err != nil {
			return "", fmt.Errorf("cannot run %s: %w; check the path", name, err)
		}
		if !IsSelf(path) {
			return path, nil
		}
		name, links = filepath.Base(name), append(links, path)
	}
	for _, folder := range filepath.SplitList(getenv("PATH")) {
		path, err := exec.LookPath(inDir(filepath.Join(folder, name)))
		if err != nil {
			continue
		}
		if !IsSelf(path) {
			return path, nil
		}
		links = append(links, path)
	}
	for _, link := range links {
		remembered, _ := os.Readlink(behind(link))
		for _, path := range []string{filepath.Join(getenv("SPARK_HOME"), "bin", name), remembered} {
			if _, err := exec.LookPath(path); err == nil && filepath.IsAbs(path) && !IsSelf(path) {
				return path, nil
			}
		}
	}
	folder := "Spark's bin folder"
	if path, err := exec.LookPath(filepath.Join(getenv("SPARK_HOME"), "bin", name)); err == nil && filepath.IsAbs(path) {
		folder = filepath.Dir(path)
	}
	return "", fmt.Errorf("%s was not found on PATH; add %s to PATH, or give the command's full path", name, folder)
}

// IsSelf reports whether a path leads to sparktune: this one, or another copy that would hand the job straight back.
func IsSelf(path string) bool {
	executable, _ := os.Executable()
	self, _ := os.Stat(executable)
	other, err := os.Stat(path)
	target, _ := filepath.EvalSymlinks(path)
	return err == nil && (os.SameFile(self, other) || filepath.Base(target) == "sparktune")
}

// Become replaces this process with a command, so that nothing of sparktune is left between it and
// its caller. It returns only if that fails.
func Become(path string, argv, environ []string) error {
	argv = append([]string{path}, argv[1:]...)
	err := syscall.Exec(path, argv, environ)
	if errors.Is(err, syscall.ENOEXEC) {
		err = syscall.Exec(shell, append([]string{shell}, argv...), environ)
	}
	return fmt.Errorf("cannot run %s: %w", path, err)
}

// shell runs a script that has no #! line, as any shell would. Its arguments stay words.
const shell = "/bin/sh"
