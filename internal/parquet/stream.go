package parquet

import (
	"errors"

	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// maxWindowText bounds the text that the dictionary codes of one batch may stand for.
const maxWindowText = 2 << 20

var errShortColumn = errors.New("the column ends before its rows do")

// A stream reads a leaf of a nested field an entry at a time. An entry is two levels, and a value if it is fully defined.
// The levels are decoded into a window, which never spans pages.
//
// After an error, which err keeps, every entry is a NULL row, so that loops need no test for it.
type stream struct {
	values
	err error

	chunkLeft int64 // entries after the current page
	pageLeft  int   // entries after the window
	pageOwed  int   // entries before those that were skipped without being decoded
	loaded    bool
	page      page

	windowSize               int
	repetitions, definitions []int32
	at                       int // in the window

	decoded vector.Vector
	texts   []string // those of decoded
	valueAt int      // in decoded; past its end if values were skipped
	ready   int      // values in decoded
}

func (s *stream) reset(g *Group, l *leaf, as types.Type, windowSize int) error {
	chunk := g.chunk(l)
	s.err, s.chunkLeft, s.pageLeft, s.windowSize = nil, chunk.values, 0, windowSize
	s.repetitions, s.definitions, s.at = s.repetitions[:0], s.definitions[:0], 0
	if l.typ == types.Null {
		as = types.Null
	}
	return s.values.reset(g, l, &chunk, as)
}

func (s *stream) fail(err error) {
	if s.err == nil {
		s.err = err
	}
	s.chunkLeft, s.pageLeft = 0, 0
	s.repetitions, s.definitions, s.at = append(s.repetitions[:0], 0), append(s.definitions[:0], 0), 0
}

// definition returns the level of the current entry.
func (s *stream) definition() int32 {
	if s.at == len(s.definitions) {
		s.fill()
	}
	return s.definitions[s.at]
}

// repeats reports whether the current entry continues a list at a level, or one within it.
func (s *stream) repeats(level int32) bool {
	if s.at == len(s.repetitions) {
		if s.pageLeft == 0 && s.chunkLeft <= 0 {
			return false
		}
		s.fill()
	}
	return s.repetitions[s.at] >= level
}

// openPage makes sure that the current page has entries left, and reads only its header.
func (s *stream) openPage() error {
	switch {
	case s.pageLeft > 0 || s.at < len(s.definitions):
		return nil
	case s.chunkLeft <= 0:
		return errShortColumn
	}
	if err := s.next(); err != nil {
		return err
	}
	s.chunkLeft, s.pageLeft, s.pageOwed, s.loaded = s.chunkLeft-int64(s.current.values), s.current.values, 0, false
	return nil
}

// fill tops the window up from the current page, or, if both are used up, from the next.
func (s *stream) fill() {
	if err := s.tryFill(); err != nil {
		s.fail(err)
	}
}

func (s *stream) tryFill() (err error) {
	if err := s.openPage(); err != nil {
		return err
	}
	if !s.loaded {
		if s.page, err = s.load(); err != nil {
			return err
		}
		s.loaded, s.valueAt, s.ready = true, 0, 0
	}
	for s.pageOwed > 0 {
		n := min(s.pageOwed, s.windowSize)
		if err := s.readLevels(n); err != nil {
			return err
		}
		s.pass(n)
		s.pageOwed -= n
	}
	n := min(s.pageLeft, s.windowSize-(len(s.definitions)-s.at))
	s.pageLeft -= n
	return s.readLevels(n)
}

// readLevels moves what is left of the window to its start, and appends n entries.
func (s *stream) readLevels(n int) (err error) {
	if s.repetitions, err = appendLevels(s.repetitions, s.at, &s.page.repetitions, n, s.leaf.repetition); err == nil {
		s.definitions, err = appendLevels(s.definitions, s.at, &s.page.definitions, n, s.leaf.defined)
	}
	s.at = 0
	return err
}

func appendLevels(window []int32, from int, levels *hybrid, n int, greatest int32) ([]int32, error) {
	kept := window[from:]
	if cap(window) < len(kept)+n {
		window = make([]int32, len(kept)+n)
	}
	window = window[:len(kept)+n]
	added := window[copy(window, kept):]
	if greatest == 0 {
		clear(added)
	} else if found, err := levels.read(added); err != nil || found > uint32(greatest) {
		return window, errors.Join(err, errBadRun)
	}
	return window, nil
}

// pass moves past n entries of the window and their values.
func (s *stream) pass(n int) {
	s.valueAt += s.countValues(n)
	s.at += n
}

func (s *stream) countValues(entries int) (values int) {
	defined := s.leaf.defined
	for _, level := range s.definitions[s.at : s.at+entries] {
		values += vector.Bit(level == defined)
	}
	return values
}

// decodeMore decodes values from that of the current entry, which has one. It reports whether it could.
func (s *stream) decodeMore() bool {
	var err error
	for skipped := s.valueAt - s.ready; skipped > 0 && err == nil; skipped -= vector.MaxRows {
		err = s.decode(&s.decoded, min(skipped, vector.MaxRows), nil)
	}
	n := s.countValues(min(len(s.definitions)-s.at, vector.MaxRows))
	if err == nil {
		err = s.decode(&s.decoded, n, vector.AllRows(n))
	}
	if err != nil {
		s.fail(err)
		return false
	}
	s.texts, s.valueAt, s.ready = s.decoded.Strings(), 0, n
	return true
}

// available returns how many rows, up to most, hold no more than a window of entries and one row besides.
func (s *stream) available(most int) (int, error) {
	if err := s.openPage(); err != nil {
		return 0, err
	}
	entries := s.windowSize
	if s.kind == types.StringKind && s.dictionary.values > 0 {
		if err := s.loadDictionary(); err != nil {
			return 0, err
		}
		entries = min(entries, maxWindowText/(s.strings.LongestEntry()+1)+1)
	}
	if s.leaf.repetition == 0 {
		return min(most, entries, len(s.definitions)-s.at+s.pageLeft), nil
	}
	if s.pageLeft > 0 && len(s.definitions)-s.at < s.windowSize/2 {
		s.fill()
	}
	_, rows := s.rowStarts(min(entries, len(s.repetitions)-s.at), most)
	return max(rows, 1), s.err
}

// rowStarts passes up to most starts of rows among the window's next entries, and returns how many entries come before the next start.
func (s *stream) rowStarts(entries, most int) (passed, rows int) {
	for i, level := range s.repetitions[s.at : s.at+entries] {
		if rows += vector.Bit(level == 0); rows > most {
			return i, most
		}
	}
	return entries, rows
}

// skipRows moves past some rows. It reads no page whose header says that they cover it.
func (s *stream) skipRows(rows int) {
	for s.err == nil && (rows > 0 || s.leaf.repetition > 0 && s.repeats(1)) {
		if err := s.openPage(); err != nil {
			s.fail(err)
			return
		}
		switch windowLeft := len(s.definitions) - s.at; {
		case windowLeft > 0:
			entries, passed := s.rowStarts(windowLeft, rows)
			s.pass(entries)
			rows -= passed
		case s.leaf.repetition == 0:
			n := min(rows, s.pageLeft)
			s.pageLeft, s.pageOwed, rows = s.pageLeft-n, s.pageOwed+n, rows-n
		case !s.loaded && s.current.rows > 0 && s.current.rows <= min(rows, s.current.values-1):
			// Some writers gave the number of entries for that of rows.
			s.pageLeft, rows = 0, rows-s.current.rows
		default:
			s.fill()
		}
	}
}
