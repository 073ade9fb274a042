package storage

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// A rewrittenFile is written anew as soon as it is open.
type rewrittenFile struct{ File }

func (f rewrittenFile) Open(ctx context.Context) (Reader, error) {
	reader, err := f.File.Open(ctx)
	if err != nil {
		return nil, err
	}
	return reader, os.WriteFile(f.Name(), []byte("other, longer bytes"), 0o600)
}

func TestAnUnheldFileThatChangesDuringItsLastReadIsAnError(t *testing.T) {
	path := filepath.Join(t.TempDir(), "rows")
	if err := os.WriteFile(path, []byte("first bytes"), 0o600); err != nil {
		t.Fatal(err)
	}
	file, err := Local(path)
	if err != nil {
		t.Fatal(err)
	}
	got, err := io.ReadAll(Unheld(rewrittenFile{file}))
	if len(got) > 0 || err == nil || !strings.Contains(err.Error(), "changed during the query") {
		t.Errorf("read %q, %v", got, err)
	}
}
