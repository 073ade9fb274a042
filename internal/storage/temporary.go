package storage

import (
	"fmt"
	"os"
	"sync"
)

// Temporaries are files that last until Close, or until the process dies where the system allows.
type Temporaries struct {
	Dirs []string // tried in order; the system's temporary folder if there are none

	mu    sync.Mutex
	files []temporary
}

type temporary struct {
	*os.File
	unlinked bool
}

// Create returns an empty file.
func (t *Temporaries) Create() (*os.File, error) {
	file, err := createIn(t.Dirs)
	if err != nil {
		return nil, err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.files = append(t.files, temporary{file, os.Remove(file.Name()) == nil})
	return file, nil
}

func createIn(dirs []string) (file *os.File, err error) {
	if len(dirs) == 0 {
		dirs = []string{os.TempDir()}
	}
	for _, dir := range dirs {
		if err = os.MkdirAll(dir, 0o700); err == nil {
			file, err = os.CreateTemp(dir, "shufsql-input-*")
		}
		if err == nil {
			return file, nil
		}
	}
	return nil, fmt.Errorf("%w; choose another --spill-dir", err)
}

// Close removes the files. They are copies, so nothing can be lost.
func (t *Temporaries) Close() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, file := range t.files {
		if _ = file.Close(); !file.unlinked {
			_ = os.Remove(file.Name())
		}
	}
	t.files = nil
}
