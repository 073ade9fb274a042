//go:build !linux

package storage

import "os"

// DefaultSpillDir returns the system's temporary folder, which is on a disk here.
func DefaultSpillDir() string { return os.TempDir() }
