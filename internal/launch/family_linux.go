package launch

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// bytesWaiting is the request that Linux also calls FIONREAD.
const bytesWaiting = unix.TIOCINQ

// dieWithParent covers the moment before the guard starts, and machines without /bin/sh.
func dieWithParent(attributes *syscall.SysProcAttr) *syscall.SysProcAttr {
	attributes.Pdeathsig = syscall.SIGKILL
	return attributes
}

// Orphans are the processes that a launcher leaves running.
type Orphans struct {
	// inherited are the children of a shell that became sparktune through exec, such as a tee.
	inherited []string
}

// AdoptOrphans makes them children of this process from now on, so that they can be found.
func AdoptOrphans() Orphans {
	_ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
	// Listing children takes a while on a busy machine, and there are seldom any.
	if _, err := syscall.Wait4(-1, nil, syscall.WNOHANG, nil); errors.Is(err, syscall.ECHILD) {
		return Orphans{}
	}
	return Orphans{liveChildren()}
}

// End reports whether they have all ended, or do within a time.
func (o Orphans) End(limit time.Duration) bool {
	isOrphan := func(child string) bool { return !slices.Contains(o.inherited, child) }
	for deadline := time.Now().Add(limit); slices.ContainsFunc(liveChildren(), isOrphan); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

func liveChildren() []string {
	all, _ := filepath.Glob("/proc/[0-9]*/stat")
	return slices.DeleteFunc(all, func(path string) bool {
		// The state and the parent follow the name, which may itself hold anything.
		stat, _ := os.ReadFile(path)
		fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
		return len(fields) < 2 || fields[0] == "Z" || fields[1] != strconv.Itoa(os.Getpid())
	})
}
