package launch

import "syscall"

// dieWithParent covers the moment before the guard starts, and machines without /bin/sh.
func dieWithParent(attributes *syscall.SysProcAttr) *syscall.SysProcAttr {
	attributes.Pdeathsig = syscall.SIGKILL
	return attributes
}
