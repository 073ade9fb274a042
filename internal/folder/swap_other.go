//go:build !linux

package folder

func swapAtOnce(_, _ string) bool { return false }
