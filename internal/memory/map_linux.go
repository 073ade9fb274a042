package memory

import "golang.org/x/sys/unix"

const releaseAdvice = unix.MADV_DONTNEED

// preferHugePages cuts page faults and TLB misses, where the kernel allows it.
func preferHugePages(region []byte) { _ = unix.Madvise(region, unix.MADV_HUGEPAGE) }
