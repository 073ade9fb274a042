package storage

import (
	"os"
	"sync"
)

// Temporaries are files that last until Close, or until the process dies where the system allows.
type Temporaries struct {
	Dir string // the system's temporary folder if empty

	mu    sync.Mutex
	files []temporary
}

type temporary struct {
	*os.File
	unlinked bool
}

// Create returns an empty file.
func (t *Temporaries) Create() (*os.File, error) {
	file, err := os.CreateTemp(t.Dir, "shufsql-input-*")
	if err != nil {
		return nil, err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.files = append(t.files, temporary{file, os.Remove(file.Name()) == nil})
	return file, nil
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
