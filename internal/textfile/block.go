// Package textfile holds what the readers of CSV and JSON share.
//
// A table is read twice. A survey reads all of its files on all threads, cuts them into parts at the ends
// of records, and gathers Evidence of each column's type. No later value can therefore contradict a type.
// Scans then read parts independently, and decode only what a query asks for.
package textfile

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/internal/plainfile"
)

// Padding is how many zero bytes follow a block's text, within its capacity. Kernels read whole words
// past the end of a value, so any slice of a block is called padded.
const Padding = 64

// A Block is some bytes of a file.
type Block struct {
	Text []byte
	// Last says that no record goes on beyond the text.
	Last bool

	start   Place
	guessed bool // the reader may be in the middle of a record, so its errors mean nothing
}

// File returns the block's file.
func (b *Block) File() *plainfile.File { return b.start.file }

// Place returns the place of a position in the text.
func (b *Block) Place(at int) Place {
	p := b.start
	p.offset += int64(at)
	return p
}

var errWrongGuess = errors.New("not the start of a record")

// Errorf returns an error that names the file, and the line of a position in the text.
func (b *Block) Errorf(at int, format string, args ...any) error {
	if b.guessed {
		return errWrongGuess
	}
	return b.Place(at).Errorf(format, args...)
}

// Excerpt returns the start of the line from a position on, to be quoted in a message.
func (b *Block) Excerpt(at int) string {
	line := b.Text[min(at, len(b.Text)):]
	if end := bytes.IndexAny(line[:min(len(line), 1000)], "\r\n"); end >= 0 {
		line = line[:end]
	}
	return Shorten(line)
}

// Shorten returns the start of a value, to be quoted in a message.
func Shorten(value []byte) string {
	end := 60
	if len(value) <= end {
		return string(value)
	}
	for end > 0 && !utf8.RuneStart(value[end]) {
		end--
	}
	return string(value[:end]) + "…"
}

// firstInvalid returns the position of the first byte from some point on that is not UTF-8, or -1.
// A character that the end of the block cuts is left to the next block.
func (b *Block) firstInvalid(at int) int {
	end := len(b.Text)
	for !b.Last && end > at && end > len(b.Text)-utf8.UTFMax {
		if end--; utf8.RuneStart(b.Text[end]) {
			break
		}
	}
	if utf8.Valid(b.Text[at:end]) {
		return -1
	}
	for {
		r, size := utf8.DecodeRune(b.Text[at:])
		if r == utf8.RuneError && size <= 1 {
			return at
		}
		at += size
	}
}

// A Place is a byte of a file.
type Place struct {
	ctx    context.Context
	file   *plainfile.File
	offset int64
}

// Errorf returns an error that names the file and the line. Lines are counted only now, by reading the file again.
func (p Place) Errorf(format string, args ...any) error {
	var handle plainfile.Handle
	defer handle.Close()
	buf, line := make([]byte, 64<<10+1), 1
	for at := int64(0); at < p.offset; at += int64(len(buf) - 1) {
		// One more byte than is counted, which may be the second of a CR LF.
		size := int(min(int64(len(buf)-1), p.offset-at))
		text, err := handle.Read(p.ctx, p.file, buf[:size+1], at)
		if err := errors.Join(err, p.ctx.Err()); err != nil {
			return err
		}
		counted := text[:min(size, len(text))]
		line += bytes.Count(counted, []byte("\n")) + bytes.Count(counted, []byte("\r")) - bytes.Count(text, []byte("\r\n"))
	}
	return fmt.Errorf("%s: line %d: %w", p.file.Name(), line, fmt.Errorf(format, args...))
}

// A Loader reads blocks into one buffer.
type Loader struct {
	Block
	ctx    context.Context
	mem    memory.Allocator
	handle plainfile.Handle
	buf    memory.Array[byte]
}

// NewLoader returns a loader whose buffer comes from mem.
func NewLoader(ctx context.Context, mem memory.Allocator) *Loader { return &Loader{ctx: ctx, mem: mem} }

func (l *Loader) load(f *plainfile.File, offset int64, size int) error {
	buf, err := l.buf.Scratch(l.mem, size+Padding)
	if err := errors.Join(err, l.ctx.Err()); err != nil {
		return err
	}
	text, err := l.handle.Read(l.ctx, f, buf[:size], offset)
	if err != nil {
		return err
	}
	clear(buf[len(text):][:Padding])
	l.Block = Block{Text: text, Last: len(text) < size, start: Place{l.ctx, f, offset}}
	return nil
}

// LoadPart reads a part of a table.
func (l *Loader) LoadPart(t *Table, part int) error {
	p := t.Parts[part]
	if err := l.load(t.files[p.File], p.offset, p.Bytes); err != nil {
		return err
	}
	if l.Last {
		return l.File().ChangedError()
	}
	l.Last = true
	return nil
}

// Close closes the open file and frees the buffer.
func (l *Loader) Close() {
	l.handle.Close()
	l.buf.Free(l.mem)
}
