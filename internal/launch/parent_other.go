//go:build !linux

package launch

import "syscall"

// dieWithParent leaves it to the guard: only Linux can do it in the kernel.
func dieWithParent(attributes *syscall.SysProcAttr) *syscall.SysProcAttr { return attributes }
