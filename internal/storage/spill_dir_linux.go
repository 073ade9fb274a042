package storage

import (
	"os"

	"golang.org/x/sys/unix"
)

// DefaultSpillDir returns the system's temporary folder, unless that is in memory, where spilling
// would free none, and there is a usual place on a disk.
func DefaultSpillDir() string {
	cache, _ := os.UserCacheDir()
	for _, dir := range []string{os.TempDir(), "/var/tmp", cache} {
		if isOnDisk(dir) && unix.Access(dir, unix.W_OK) == nil {
			return dir
		}
	}
	return os.TempDir()
}

func isOnDisk(dir string) bool {
	var system unix.Statfs_t
	return unix.Statfs(dir, &system) == nil && uint32(system.Type) != unix.TMPFS_MAGIC && uint32(system.Type) != unix.RAMFS_MAGIC
}
