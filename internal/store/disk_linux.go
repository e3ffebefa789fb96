package store

import (
	"slices"

	"golang.org/x/sys/unix"
)

func onNetworkDisk(path string) bool {
	const lustre, gpfs = 0x0bd00bd0, 0x47504653
	var info unix.Statfs_t
	return unix.Statfs(path, &info) == nil && slices.Contains([]uint32{
		unix.NFS_SUPER_MAGIC, unix.CIFS_SUPER_MAGIC, unix.SMB2_SUPER_MAGIC, unix.CEPH_SUPER_MAGIC, unix.FUSE_SUPER_MAGIC, lustre, gpfs,
	}, uint32(info.Type))
}
