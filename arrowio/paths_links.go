package arrowio

import (
	"io/fs"
	"os"

	"github.com/shufsql/shufsql/internal/storage"
)

// links keeps a finder from reading a folder twice, or round and round. Links to folders are followed last,
// so that a folder goes by its own name, and nothing is spent on the check where there is no link.
type links struct {
	waiting, walked []visit
	// follow is set once the first link is followed.
	follow func(path string) (fs.FileInfo, error)
}

// A visit is a folder, and what is left of a pattern there.
type visit struct {
	folder  string
	pattern []string
	entry   storage.Entry
	info    fs.FileInfo // nil until it is needed
}

// descend walks a folder, or keeps a link for later.
func (f *finder) descend(folder string, entry storage.Entry, pattern []string) error {
	if entry.Link == nil {
		return f.walk(folder, entry.Entries, pattern)
	}
	f.links.waiting = append(f.links.waiting, visit{folder: folder, pattern: pattern, entry: entry})
	return nil
}

func (f *finder) followLinks() error {
	for i := 0; i < len(f.links.waiting); i++ {
		link := f.links.waiting[i]
		f.links.follow = link.entry.Link
		if err := f.walk(link.folder, nil, link.pattern); err != nil {
			return err
		}
	}
	return nil
}

// isRepeated records a visit, and reports whether it has been made before. A folder that
// cannot be looked at is new, and listing it gives the error.
func (l *links) isRepeated(v visit) bool {
	if l.follow != nil {
		v.info, _ = l.follow(v.folder)
		for i := range l.walked {
			earlier := &l.walked[i]
			if earlier.info == nil {
				earlier.info, _ = l.follow(earlier.folder)
			}
			if len(earlier.pattern) == len(v.pattern) && os.SameFile(earlier.info, v.info) {
				return true
			}
		}
	}
	l.walked = append(l.walked, v)
	return false
}
