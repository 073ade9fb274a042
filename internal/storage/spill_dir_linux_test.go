package storage

import "testing"

func TestDefaultSpillDirIsOnDisk(t *testing.T) {
	const inMemory = "/dev/shm"
	onDisk := t.TempDir()
	if isOnDisk(inMemory) || !isOnDisk(onDisk) {
		t.Skip("it takes one folder in memory and one on a disk")
	}
	t.Setenv("XDG_CACHE_HOME", onDisk)
	t.Setenv("TMPDIR", inMemory)
	if dir := DefaultSpillDir(); !isOnDisk(dir) {
		t.Errorf("with TMPDIR in memory, the folder is %s", dir)
	}
	t.Setenv("TMPDIR", onDisk)
	if dir := DefaultSpillDir(); dir != onDisk {
		t.Errorf("the folder is %s, want TMPDIR, %s", dir, onDisk)
	}
}
