package store

import "golang.org/x/sys/unix"

func onNetworkDisk(path string) bool {
	var info unix.Statfs_t
	return unix.Statfs(path, &info) == nil && info.Flags&unix.MNT_LOCAL == 0
}
