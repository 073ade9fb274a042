package jsonfile

import (
	"bytes"
	"fmt"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/internal/textfile"
)

// A file is the layout of one JSON file.
type file struct {
	table *Table
	name  string
	// inArray says that the records are the elements of one array. Otherwise they follow each other.
	inArray bool
	// inLines says that each record is on a line of its own, so that a scan need not read it to its end.
	inLines bool
	opening []byte // the first record, up to its first value
	root    *shape // during the survey
}

// Begin implements textfile.Format.
func (t *Table) Begin(i int, head *textfile.Block) (_ textfile.Layout, start int, err error) {
	var s scanner
	s.start(head)
	f := &file{table: t, name: head.File().Name(), inLines: true, root: t.newRoot()}
	start = s.skipSpace(0)
	if f.inArray = t.format == "array" && start < len(head.Text); f.inArray && s.text[start] != '[' {
		return nil, 0, head.Errorf(start, "format = 'array' needs an array, but the file starts with %q", head.Excerpt(start))
	}
	if t.format == "auto" && s.text[start] == '[' {
		end := s.skipValue(start)
		f.inArray = end == failed || s.text[s.skipSpace(end)] != '['
	}
	if s.depth = 0; f.inArray || start == len(head.Text) {
		if start = s.nextRecord(start, f.inArray, true); start == failed && s.isShort() {
			return nil, 0, textfile.ErrShort
		} else if start == failed {
			return nil, 0, s.err(0)
		}
	}
	f.opening = []byte{s.text[start]}
	if s.text[start] == '{' {
		if value, more := s.nextKey(start, true); more {
			f.opening = bytes.Clone(s.text[start:min(value, start+100)])
		}
	}
	t.files[i] = f
	return f, start, nil
}

// End implements textfile.Layout.
func (f *file) End() error {
	found := f.root
	f.root = nil
	return f.add(f.table.root, found)
}

func (f *file) add(root, found *shape) error {
	root.merge(found)
	shapes := 0
	root.walk(func(*shape) { shapes++ })
	if shapes > maxShapes {
		return f.tooManyKeys()
	}
	return nil
}

func (f *file) tooManyKeys() error {
	return fmt.Errorf("%s: the records have over %d different keys, which is the limit; name the keys to read with the option columns", f.name, maxShapes)
}

// NewSurveyor implements textfile.Layout.
func (f *file) NewSurveyor(memory.Allocator) textfile.Surveyor { return &surveyor{file: f} }

type surveyor struct {
	scanner
	file *file

	root    *shape
	shapes  int
	inLines bool
}

// Guess implements textfile.Surveyor: a record is what starts a line, or else what starts as the first one did.
func (s *surveyor) Guess(b *textfile.Block) int {
	s.start(b)
	opening := s.file.opening
	if line := bytes.IndexByte(b.Text, '\n'); line >= 0 && bytes.IndexByte(opening, '\n') < 0 {
		if at := s.skipSpace(line); s.text[at] == opening[0] || opening[0] != '{' {
			return at
		}
	}
	const tries = 64
	for try, at := 0, 1; try < tries && at < len(b.Text); try, at = try+1, at+1 {
		found := bytes.Index(b.Text[at:], opening)
		if found < 0 {
			break
		}
		if at += found; s.startsRecords(at) {
			return at
		}
	}
	return -1
}

// startsRecords reports whether more values follow than an inner list is likely to hold.
func (s *surveyor) startsRecords(at int) bool {
	for range 16 {
		if at = s.skipValue(at); at != failed {
			at = s.nextRecord(at, s.file.inArray, false)
		}
		if at == failed || at == len(s.block.Text) {
			return at != failed || s.isShort()
		}
	}
	return true
}

// Survey implements textfile.Surveyor.
func (s *surveyor) Survey(b *textfile.Block, from, stop int) (at, rows int, err error) {
	s.start(b)
	t := s.file.table
	s.root, s.shapes, s.inLines = t.newRoot(), 0, true
	breaks := 0 // between records
	for at = from; at < min(stop, len(b.Text)); rows++ {
		end, next := s.skipRecord(at, t.Columns == nil)
		if next == failed && s.isShort() {
			break
		}
		if s.shapes > maxShapes {
			return 0, 0, s.file.tooManyKeys()
		}
		if next == failed {
			return 0, 0, s.err(at)
		}
		if err := t.CheckLength(b, at, end); err != nil {
			return 0, 0, err
		}
		lines := 0
		for _, c := range s.text[end:next] {
			if c == '\n' {
				lines++
			}
		}
		at, breaks, s.inLines = next, breaks+lines, s.inLines && (lines > 0 || next == len(b.Text))
	}
	s.inLines = s.inLines && breaks == bytes.Count(b.Text[from:at], []byte("\n"))
	return at, rows, nil
}

// skipRecord returns the end of a record and the start of the next.
func (s *surveyor) skipRecord(at int, observe bool) (end, next int) {
	if s.file.skipsBadLines() {
		if end, isBad := s.skipLine(at); end == failed {
			return failed, failed
		} else if isBad {
			return end, s.nextRecord(end, false, false)
		}
	}
	if observe {
		end = s.observe(s.root, at)
	} else {
		end = s.skipValue(at)
	}
	if end == failed {
		return failed, failed
	}
	return end, s.nextRecord(end, s.file.inArray, false)
}

func (f *file) skipsBadLines() bool { return f.table.IgnoreErrors && !f.inArray }

// skipLine reads a value or, if it is malformed, the rest of its first line.
func (s *scanner) skipLine(at int) (end int, isBad bool) {
	if end = s.skipValue(at); end != failed || s.isShort() {
		return end, false
	}
	if size := bytes.IndexByte(s.block.Text[at:], '\n'); size >= 0 {
		return at + size, true
	}
	return len(s.block.Text), true
}

// observe is skipValue that also adds the value to a shape.
func (s *surveyor) observe(in *shape, at int) (end int) {
	switch s.text[at] {
	case '"':
		in.kinds |= stringKind
		end, escaped := s.skipString(at)
		if end == failed || in.evidence.IsText() {
			return end
		}
		text := s.text[at+1 : end-1]
		if escaped {
			s.keySpace = append(appendUnescaped(s.keySpace[:0], text), make([]byte, textfile.Padding)...)
			text = s.keySpace[:len(s.keySpace)-textfile.Padding]
		}
		in.evidence.Observe(text, &s.file.table.Style)
		return end
	case '{':
		in.kinds |= objectKind
		return s.observeObject(in, at)
	case '[':
		in.kinds |= arrayKind
		element := in.elementShape()
		for at, more := s.nextElement(at, true); ; at, more = s.nextElement(at, false) {
			if !more {
				return at
			}
			if at = s.observe(element, at); at == failed {
				return failed
			}
		}
	case 't', 'f':
		in.kinds |= boolKind
		return s.skipBool(at)
	case 'n':
		if s.isNull(at) {
			return at + 4
		}
	}
	end, whole, scale := s.skipNumber(at)
	// What the end of the block cuts may look like another value, and the record will be read again.
	if end != failed && (end < len(s.block.Text) || s.block.Last) {
		in.kinds |= numberKind
		in.evidence.ObserveNumber(s.text[at:end], whole, scale)
	}
	return end
}

func (s *surveyor) observeObject(in *shape, at int) int {
	in.objects++
	for field := noMember; at != failed; {
		if at, field = s.nextMember(&in.keys, at, field); field == noMember {
			break
		}
		if field == unknownKey && !in.isMap {
			if s.shapes++; s.shapes > maxShapes {
				return s.fail(at, "there are too many keys")
			}
			field = in.addField(string(s.key))
		}
		if in.isMap {
			at = s.observe(in.elementShape(), at)
			continue
		}
		member := in.fields[field]
		if member.seenIn == in.objects && !s.file.table.IgnoreErrors {
			return s.fail(at, fmt.Sprintf("the key %q appears twice in one object; with ignore_errors = true the last counts", member.key))
		}
		member.seenIn = in.objects
		at = s.observe(member, at)
	}
	return at
}

// Commit implements textfile.Surveyor.
func (s *surveyor) Commit() error {
	s.file.inLines = s.file.inLines && s.inLines
	return s.file.add(s.file.root, s.root)
}

// Close implements textfile.Surveyor.
func (*surveyor) Close() {}
