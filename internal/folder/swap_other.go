//go:build !linux

package folder

func swap(a, b string) error { return swapInSteps(a, b) }
