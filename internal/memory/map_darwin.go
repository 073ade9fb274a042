package memory

import "golang.org/x/sys/unix"

const releaseAdvice = unix.MADV_FREE

func preferHugePages([]byte) {}
