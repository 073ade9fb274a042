//go:build linux || darwin

package memory

import "golang.org/x/sys/unix"

func mapRegion(size int) ([]byte, error) {
	region, err := unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE|unix.MAP_NORESERVE)
	if err == nil {
		preferHugePages(region)
	}
	return region, err
}

func unmapRegion(region []byte) error { return unix.Munmap(region) }

// releasePages is advice: if it fails, the pages merely stay resident.
func releasePages(pages []byte) { _ = unix.Madvise(pages, releaseAdvice) }
