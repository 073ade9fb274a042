package exchange

import (
	"errors"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/shufsql/shufsql/internal/arrowtest"
	"github.com/shufsql/shufsql/internal/vfs"
)

func TestADiskMovesOnFromAFullDirectory(t *testing.T) {
	dirs := []string{t.TempDir(), t.TempDir(), t.TempDir()}
	disk, full, refusals := NewDisk(dirs, 0), dirs[:1], 0
	disk.Fault = func(op, path string) error {
		if op == vfs.Write && slices.Contains(full, filepath.Dir(filepath.Dir(path))) {
			refusals++
			return syscall.ENOSPC
		}
		return nil
	}
	rig, rows := newRig(t, dirs[0], 1<<30, Options{Disk: disk}), 0
	defer rig.close()
	spill := func() error {
		must(t, write(rig.x, numbered(rows, 10)))
		rows += 10
		return rig.x.Spill(math.MaxInt64)
	}
	segments := func() (counts []int) {
		for _, rig.dir = range dirs {
			counts = append(counts, len(rig.files()))
		}
		return counts
	}
	for range 6 {
		must(t, spill())
	}
	if got := segments(); !slices.Equal(got, []int{0, 3, 3}) || refusals != 1 {
		t.Errorf("the directories have %v segments, after %d refusals", got, refusals)
	}

	full = dirs
	err := spill()
	for _, want := range append(dirs, syscall.ENOSPC.Error(), "--spill-dir") {
		failsWith(t, err, want)
	}

	full = dirs[1:]
	if must(t, spill()); segments()[0] != 1 {
		t.Errorf("the directories have %v segments, though the first has room again", segments())
	}
	sameRows(t, readPartitions(t, rig.x)[0], arrowtest.Rows(numbered(0, rows)))
}

func TestSpillsArePrivate(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("files have no modes")
	}
	rig := newRig(t, filepath.Join(t.TempDir(), "new"), 1<<30, Options{})
	defer rig.close()
	rig.spill(numbered(0, 10))
	must(t, filepath.Walk(rig.dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has the mode %s", path, info.Mode())
		}
		return err
	}))
}

func TestOnlyAbandonedFoldersAreRemoved(t *testing.T) {
	dir, elsewhere := t.TempDir(), t.TempDir()
	for _, path := range []string{
		dir + "/" + folderPrefix + "dead/" + lockName, dir + "/" + folderPrefix + "dead/1.segment",
		dir + "/" + folderPrefix + "notes/kept", dir + "/kept/" + lockName, elsewhere + "/" + lockName,
	} {
		must(t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, nil, 0o600)))
	}
	must(t, os.Mkdir(dir+"/"+folderPrefix+"empty", 0o700))
	if err := os.Symlink(elsewhere, dir+"/"+folderPrefix+"link"); err != nil {
		t.Skip(err)
	}
	live, err := newFolder(nil, dir)
	must(t, err)
	RemoveAbandoned(dir)
	left, err := filepath.Glob(dir + "/*/*")
	must(t, errors.Join(err, live.remove()))
	want := []string{dir + "/kept/" + lockName, live.lock.Path(), dir + "/" + folderPrefix + "link/" + lockName, dir + "/" + folderPrefix + "notes/kept"}
	if folders, _ := os.ReadDir(dir); !slices.Equal(left, want) || len(folders) != 3 {
		t.Errorf("%v are left, with\n%s", folders, strings.Join(left, "\n"))
	}
}

// Each new folder is for a moment unlocked, while the other goroutines look for abandoned ones.
func TestFoldersSurviveEachOthersSweeps(t *testing.T) {
	dir := t.TempDir()
	var group errgroup.Group
	for range 4 {
		group.Go(func() (err error) {
			for i := 0; i < 300 && err == nil; i++ {
				var f *folder
				if f, err = newFolder(nil, dir); err == nil {
					path := filepath.Join(f.path, "1.segment")
					err = os.WriteFile(path, nil, 0o600)
					RemoveAbandoned(dir)
					err = errors.Join(err, os.Remove(path), f.remove())
				}
			}
			return err
		})
	}
	must(t, group.Wait())
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("%v are left", left)
	}
}
