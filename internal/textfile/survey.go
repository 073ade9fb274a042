package textfile

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/dustin/go-humanize"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/shufsql/shufsql/internal/guard"
	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/internal/plainfile"
	"github.com/shufsql/shufsql/internal/storage"
)

const (
	// BlockBytes is the usual size of a part: with its index, it stays in the second-level cache.
	BlockBytes = 256 << 10
	// slackBytes are read beyond a block, for the record that crosses its end.
	slackBytes = 8 << 10
	headBytes  = 64 << 10
)

// ErrShort is how a format asks for more of a file's head.
var ErrShort = errors.New("the text ends within a record")

// A Format is a kind of text file.
type Format interface {
	// Begin examines the head of the i-th file, and returns where its records start. Files begin at once and in any order.
	Begin(i int, head *Block) (layout Layout, start int, err error)
}

// A Layout is what is known of one file.
type Layout interface {
	NewSurveyor(mem memory.Allocator) Surveyor
	// End adds the findings to the table's. It is called for one file at a time, in their order.
	End() error
}

// A Surveyor examines the blocks that one thread reads.
type Surveyor interface {
	// Guess returns where the first record after the block's first byte probably starts, or -1.
	Guess(b *Block) int
	// Survey examines the whole records that start in [from, stop), and returns where the next one starts.
	Survey(b *Block, from, stop int) (end, rows int, err error)
	// Commit adds what the last Survey found to the layout. It is called for one block at a time, in their order.
	Commit() error
	Close()
}

// A Table is text files that were cut into parts.
type Table struct {
	Parts []Part
	files []*plainfile.File
}

// A Part is some whole records of a file.
type Part struct {
	File, Rows, Bytes int
	offset            int64
}

// Survey reads all of a table's files.
func Survey(ctx context.Context, sources []storage.File, opener *plainfile.Opener, options *Options, format Format) (*Table, error) {
	t := &Table{files: make([]*plainfile.File, len(sources))}
	threads := semaphore.NewWeighted(int64(max(opener.Threads, 1)))
	group, running := errgroup.WithContext(ctx)
	var mu sync.Mutex
	waiting, ended := map[int]*fileSurvey{}, 0
	for i, source := range sources {
		if threads.Acquire(running, 1) != nil {
			break
		}
		group.Go(func() (err error) {
			defer threads.Release(1)
			if t.files[i], err = opener.OpenText(running, source, options.charset); err != nil {
				return err
			}
			defer t.files[i].Finish()
			s := &fileSurvey{
				ctx: ctx, running: running, index: i, file: t.files[i], options: options,
				mem: opener.Memory, threads: threads, blockBytes: cmp.Or(opener.PartBytes, BlockBytes),
			}
			if err := guard.Run(func() error { return s.run(format) }); err != nil {
				return err
			}
			mu.Lock()
			defer mu.Unlock()
			for waiting[i] = s; waiting[ended] != nil && err == nil; ended++ {
				t.Parts, err = append(t.Parts, waiting[ended].parts...), waiting[ended].layout.End()
				delete(waiting, ended)
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return t, ctx.Err()
}

// A fileSurvey shares a file among threads. Each takes a block, guesses where its first record starts and
// examines it from there. Then it waits for its turn, when the true start is known, and does again what it
// guessed wrongly.
type fileSurvey struct {
	ctx, running context.Context // the second ends with the survey
	index        int
	file         *plainfile.File
	options      *Options
	blockBytes   int64
	mem          memory.Allocator
	threads      *semaphore.Weighted
	helpers      sync.WaitGroup
	layout       Layout
	start        int64

	mu          sync.Mutex // guards the next four fields
	turnPassed  sync.Cond
	taken, turn int64 // blocks
	done        bool
	err         error

	// These belong to the thread whose turn it is.
	next  int64 // where the next record starts
	atEnd bool
	parts []Part
}

func (s *fileSurvey) run(format Format) error {
	s.turnPassed.L = &s.mu
	loader := NewLoader(s.ctx, s.mem)
	defer loader.Close()
	for size := headBytes; ; size *= 2 {
		if err := loader.load(s.file, 0, size); err != nil {
			return err
		}
		if err := s.checkHead(&loader.Block); err != nil {
			return err
		}
		layout, start, err := format.Begin(s.index, &loader.Block)
		if err == nil {
			s.layout, s.start, s.next = layout, int64(start), int64(start)
			break
		}
		if !errors.Is(err, ErrShort) {
			return err
		}
		if size > s.options.maxRecordBytes {
			return s.options.tooLong(&loader.Block, 0)
		}
	}
	s.work(loader)
	s.helpers.Wait()
	return s.err
}

// otherFormats are told by their first bytes.
var otherFormats = [...]struct{ magic, name string }{
	{"PK\x03\x04", "a zip archive or an Excel workbook"}, {"\xD0\xCF\x11\xE0", "an Excel workbook"},
	{"PAR1\x15", "a Parquet file"}, {"ARROW1\x00", "an Arrow file"}, {"\xFD7zXZ", "compressed with xz"}, {"BZh91AY&SY", "compressed with bzip2"},
}

func (s *fileSurvey) checkHead(b *Block) error {
	for _, other := range otherFormats {
		if bytes.HasPrefix(b.Text, []byte(other.magic)) {
			return fmt.Errorf("%s is %s, not text", s.file.Name(), other.name)
		}
	}
	if bytes.IndexByte(b.Text[:min(len(b.Text), 2)], 0) >= 0 {
		return b.Errorf(0, "the text starts with a zero byte; if it is UTF-16 without a byte-order mark, set encoding = 'utf-16'")
	}
	return checkEncoding(b, 0)
}

func checkEncoding(b *Block, from int) error {
	if at := b.firstInvalid(from); at >= 0 {
		return b.Errorf(at, "the byte 0x%02X is not UTF-8; set encoding, such as encoding = 'windows-1252'", b.Text[at])
	}
	return nil
}

// work takes blocks until the survey ends, and ends it if a block fails.
func (s *fileSurvey) work(loader *Loader) {
	if err := guard.Run(func() error { return s.takeBlocks(loader) }); err != nil {
		s.mu.Lock()
		s.done, s.err = true, cmp.Or(s.err, err)
		s.mu.Unlock()
		s.turnPassed.Broadcast()
	}
}

func (s *fileSurvey) takeBlocks(loader *Loader) error {
	surveyor := s.layout.NewSurveyor(s.mem)
	defer surveyor.Close()
	for {
		s.mu.Lock()
		block, isTurn, done := s.taken, s.taken == s.turn, s.done
		s.taken++
		s.mu.Unlock()
		if done {
			return nil
		}
		if block > 0 && s.threads.TryAcquire(1) {
			s.helpers.Go(s.help)
		}
		from := s.start + block*s.blockBytes
		var guess finding
		if !isTurn {
			guess = s.speculate(loader, surveyor, from)
		}
		if !s.await(block) {
			return nil
		}
		if err := s.settle(loader, surveyor, guess, from+s.blockBytes); err != nil {
			return err
		}
		s.mu.Lock()
		s.turn, s.done = block+1, s.done || s.atEnd
		s.mu.Unlock()
		s.turnPassed.Broadcast()
	}
}

func (s *fileSurvey) help() {
	defer s.threads.Release(1)
	loader := NewLoader(s.ctx, s.mem)
	defer loader.Close()
	s.work(loader)
}

// await reports whether a block's turn came before the survey ended.
func (s *fileSurvey) await(block int64) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.turn != block && !s.done {
		s.turnPassed.Wait()
	}
	return !s.done
}

// A finding is some records that were examined.
type finding struct {
	from, to int64
	rows     int
	atEnd    bool
}

// speculate drops errors: if one is real, settle meets it again.
func (s *fileSurvey) speculate(loader *Loader, surveyor Surveyor, from int64) finding {
	if loader.load(s.file, from-1, int(s.blockBytes)+slackBytes) != nil {
		return finding{}
	}
	loader.guessed = true
	start := surveyor.Guess(&loader.Block)
	if start < 0 {
		return finding{}
	}
	found, _ := examine(&loader.Block, surveyor, start, int(s.blockBytes)+1)
	return found
}

func examine(b *Block, surveyor Surveyor, from, stop int) (finding, error) {
	if err := checkEncoding(b, from); err != nil {
		return finding{}, err
	}
	end, rows, err := surveyor.Survey(b, from, stop)
	if err != nil {
		return finding{}, err
	}
	return finding{b.Place(from).offset, b.Place(end).offset, rows, b.Last && end == len(b.Text)}, nil
}

// settle commits the records that start before stop.
func (s *fileSurvey) settle(loader *Loader, surveyor Surveyor, found finding, stop int64) (err error) {
	part := Part{File: s.index, offset: s.next}
	for size := 0; ; {
		if found.from == s.next && (found.to > s.next || found.atEnd) {
			if err := surveyor.Commit(); err != nil {
				return err
			}
			s.next, s.atEnd, part.Rows, size = found.to, found.atEnd, part.Rows+found.rows, 0
		} else if size > s.options.maxRecordBytes {
			return s.options.tooLong(&loader.Block, 0)
		}
		if s.next >= stop || s.atEnd {
			break
		}
		size = max(int(stop-s.next)+slackBytes, min(4*size, s.options.maxRecordBytes+slackBytes))
		if err := loader.load(s.file, s.next, size); errors.Is(err, memory.ErrLimit) && size > BlockBytes+slackBytes {
			return Place{s.ctx, s.file, s.next}.Errorf("the record is very long, or a quote in it is never closed: %w", err)
		} else if err != nil {
			return err
		}
		if found, err = examine(&loader.Block, surveyor, 0, int(stop-s.next)); err != nil {
			return err
		}
	}
	if part.Bytes = int(s.next - part.offset); part.Rows > 0 {
		s.parts = append(s.parts, part)
	}
	return s.running.Err()
}

// CheckLength refuses a record that is longer than the options allow.
func (o *Options) CheckLength(b *Block, from, to int) error {
	if to-from > o.maxRecordBytes {
		return o.tooLong(b, from)
	}
	return nil
}

func (o *Options) tooLong(b *Block, at int) error {
	return b.Errorf(at, "the record is longer than %s, or a quote in it is never closed; %s raises the limit",
		humanize.IBytes(uint64(o.maxRecordBytes)), o.limitOption)
}

// LargestPartBytes returns the size of the largest part.
func (t *Table) LargestPartBytes() (size int64) {
	for _, p := range t.Parts {
		size = max(size, int64(p.Bytes))
	}
	return size
}
