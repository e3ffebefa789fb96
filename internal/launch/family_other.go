//go:build !linux

package launch

import (
	"syscall"
	"time"
)

// bytesWaiting is FIONREAD on macOS and the BSDs.
const bytesWaiting = 0x4004667f

// dieWithParent leaves it to the guard: only Linux can do it in the kernel.
func dieWithParent(attributes *syscall.SysProcAttr) *syscall.SysProcAttr { return attributes }

// Orphans are the processes that a launcher leaves running. Only on Linux can they be found.
type Orphans struct{}

// AdoptOrphans does nothing here.
func AdoptOrphans() Orphans { return Orphans{} }

// End takes them to have ended with the launcher.
func (Orphans) End(time.Duration) bool { return true }
