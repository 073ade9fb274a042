package folder

import "golang.org/x/sys/unix"

// swapAtOnce exchanges two folders at one instant, and reports whether the file system could.
func swapAtOnce(a, b string) bool {
	return unix.Renameat2(unix.AT_FDCWD, a, unix.AT_FDCWD, b, unix.RENAME_EXCHANGE) == nil
}
