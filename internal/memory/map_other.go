//go:build !linux && !darwin

package memory

// Here regions come from the Go heap, and stay until the pool closes.

func mapRegion(size int) ([]byte, error) { return make([]byte, size), nil }

func unmapRegion([]byte) error { return nil }

func releasePages([]byte) {}
