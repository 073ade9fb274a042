// Package ipcfile reads Arrow IPC files and streams.
//
//	stream   messages: a schema, then dictionaries and record batches; then, usually, FFFFFFFF 00000000
//	file     "ARROW1", two zeros, a stream, a footer that lists its messages, the footer's int32 size, "ARROW1"
//	message  FFFFFFFF, an int32 size, metadata of that size, and a body of buffers
//
// arrow-go's readers load every column of a whole batch, however large. This one reads the rows and columns
// that are asked for, into the pool's memory.
package ipcfile

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/internal/plainfile"
	"github.com/shufsql/shufsql/internal/storage"
	"github.com/shufsql/shufsql/planner/plan"
)

const (
	magic            = "ARROW1"
	maxMetadataBytes = 64 << 20
)

// The members of the union MessageHeader.
const (
	schemaMessage = iota + 1
	dictionaryMessage
	batchMessage
)

var errTruncated = errors.New("the Arrow data is cut short")

// A File is the schema of an IPC file or stream, and where its batches are.
type File struct {
	Fields  []plan.Field
	Batches []Batch

	data   *plainfile.File
	size   int64
	fields []*field
}

// A Batch is a record batch.
type Batch struct {
	Rows int64
	// CompressedBytes is the size of its body, if that is compressed. Then it is best read whole.
	CompressedBytes int64

	offset       int64
	dictionaries map[int64][]int64 // the offsets of the messages that make up each, by id
}

// Name returns the file's path or URL.
func (f *File) Name() string { return f.data.Name() }

// Open reads a file's metadata.
func Open(ctx context.Context, source storage.File, opener *plainfile.Opener) (*File, error) {
	data, err := opener.Open(ctx, source)
	if err != nil {
		return nil, err
	}
	defer data.Finish()
	f := &File{data: data}
	if f.size, err = data.Size(ctx); err != nil {
		return nil, err
	}
	in := &input{ctx: ctx, mem: opener.Memory, file: f}
	defer in.close()
	if err := f.readMetadata(in); err != nil {
		return nil, fmt.Errorf("%s: %w", f.Name(), err)
	}
	for _, field := range f.fields {
		f.Fields = append(f.Fields, plan.Field{Name: field.name, Type: field.typ})
		if field.unsupported != "" {
			f.Fields[len(f.Fields)-1].Unreadable = "the Arrow type " + field.unsupported + " is not supported"
		}
	}
	return f, nil
}

func (f *File) readMetadata(in *input) error {
	head, err := in.metadata(0, 8)
	switch {
	case err != nil:
		return err
	case string(head[:len(magic)]) == magic:
		return f.readFooter(in)
	case string(head[:4]) == "FEA1":
		return errors.New("version 1 of the Feather format is not supported")
	}
	var m message
	if err := in.readMessage(0, &m); err != nil || m.kind != schemaMessage {
		if binary.LittleEndian.Uint32(head) != continuation {
			return errors.New("it is not an Arrow IPC file or stream")
		}
		return errors.Join(err, errCorrupt)
	}
	f.fields = m.schema
	var dictionaries map[int64][]int64
	for m.end < f.size && m.kind != 0 {
		if err := f.add(in, m.end, &m, &dictionaries); err != nil {
			return err
		}
	}
	if m.end < f.size {
		return errors.New("more data follows the end of the Arrow stream")
	}
	return nil
}

func (f *File) readFooter(in *input) error {
	const tailBytes = int64(4 + len(magic))
	tail, err := in.metadata(max(f.size-tailBytes, 0), tailBytes)
	if err != nil {
		return err
	}
	if string(tail[4:]) != magic {
		return errTruncated
	}
	size := int64(binary.LittleEndian.Uint32(tail))
	footer, err := in.metadata(f.size-tailBytes-size, size)
	if err != nil {
		return err
	}
	const blockWords = 3 // an offset and two sizes
	var blocks []int64
	err = parse(footer, func(footer table) (err error) {
		schema, _ := footer.child(1)
		blocks = footer.appendWords(footer.appendWords(nil, 2, blockWords), 3, blockWords)
		f.fields, err = parseSchema(schema)
		return err
	})
	var m message
	var dictionaries map[int64][]int64
	for i := 0; i < len(blocks) && err == nil; i += blockWords {
		if err = f.add(in, blocks[i], &m, &dictionaries); err == nil && m.kind == 0 {
			err = errCorrupt
		}
	}
	return err
}

// add notes the message at an offset.
func (f *File) add(in *input, offset int64, m *message, dictionaries *map[int64][]int64) error {
	if err := in.readMessage(offset, m); err != nil {
		return err
	}
	switch {
	case m.kind == dictionaryMessage:
		// Earlier batches keep the map that they have.
		next := map[int64][]int64{}
		if maps.Copy(next, *dictionaries); !m.isDelta {
			delete(next, m.dictionaryID)
		}
		next[m.dictionaryID] = append(next[m.dictionaryID], offset)
		*dictionaries = next
	case m.kind == batchMessage && m.rows > 0:
		b := Batch{Rows: m.rows, offset: offset, dictionaries: *dictionaries}
		if m.codec != uncompressed {
			b.CompressedBytes = m.end - m.body
		}
		f.Batches = append(f.Batches, b)
	case m.kind != batchMessage && m.kind != 0:
		return errCorrupt
	}
	return nil
}

// An input reads files for one goroutine.
type input struct {
	ctx    context.Context
	mem    memory.Allocator
	file   *File
	handle plainfile.Handle
	buf    memory.Array[byte] // metadata, or a compressed buffer
	codecs codecs
}

func (in *input) close() {
	in.handle.Close()
	in.buf.Free(in.mem)
	in.codecs.close()
}

// read returns some bytes of the file, in buf.
func (in *input) read(buf *memory.Array[byte], offset, size int64) ([]byte, error) {
	if offset < 0 || size < 0 || size > in.file.size-offset {
		return nil, errTruncated
	}
	data, err := buf.Scratch(in.mem, int(size))
	if err := errors.Join(err, in.ctx.Err()); err != nil {
		return nil, err
	}
	if data, err = in.handle.Read(in.ctx, in.file.data, data, offset); err == nil && len(data) < int(size) {
		err = in.file.data.ChangedError()
	}
	return data, err
}

func (in *input) metadata(offset, size int64) ([]byte, error) {
	if size > maxMetadataBytes {
		return nil, fmt.Errorf("%w, or has over %d MiB of metadata in one message", errCorrupt, maxMetadataBytes>>20)
	}
	return in.read(&in.buf, offset, size)
}

// continuation starts each message, except in streams from before Arrow 0.15.
const continuation = 0xFFFFFFFF

// A message is the metadata of a message.
type message struct {
	kind      int // zero for the end of the stream
	body, end int64

	schema       []*field
	dictionaryID int64
	isDelta      bool

	rows        int64
	codec       int
	nodes       []int64 // the length and the null count of each field, depth first
	buffers     []int64 // the offset and the size of each
	viewBuffers []int64 // how many more buffers each field of views has
}

func (in *input) readMessage(offset int64, m *message) error {
	size := uint32(continuation)
	for words := 0; words < 2 && size == continuation; words, offset = words+1, offset+4 {
		word, err := in.metadata(offset, 4)
		if err != nil {
			return err
		}
		size = binary.LittleEndian.Uint32(word)
	}
	*m = message{body: offset + int64(size), end: offset, nodes: m.nodes[:0], buffers: m.buffers[:0], viewBuffers: m.viewBuffers[:0]}
	if size == 0 {
		return nil
	}
	metadata, err := in.metadata(offset, int64(size))
	if err != nil {
		return err
	}
	return parse(metadata, func(root table) (err error) {
		bodyBytes := root.int64(3)
		if bodyBytes < 0 || bodyBytes > in.file.size-m.body {
			return errTruncated
		}
		m.kind, m.end = root.int8(1), m.body+bodyBytes
		switch header, _ := root.child(2); m.kind {
		case schemaMessage:
			m.schema, err = parseSchema(header)
			return err
		case dictionaryMessage:
			m.dictionaryID, m.isDelta = header.int64(0), header.int8(2) != 0
			header, _ = header.child(1)
			return m.parseBatch(header)
		case batchMessage:
			return m.parseBatch(header)
		}
		return errCorrupt
	})
}

func (m *message) parseBatch(batch table) error {
	const mostRows = 1 << 40
	m.rows, m.codec = batch.int64(0), uncompressed
	m.nodes, m.buffers, m.viewBuffers = batch.appendWords(m.nodes, 1, 2), batch.appendWords(m.buffers, 2, 2), batch.appendWords(m.viewBuffers, 4, 1)
	if compression, ok := batch.child(3); ok {
		m.codec = compression.int8(0)
	}
	if m.rows < 0 || m.rows > mostRows || len(m.nodes) > 0 && m.nodes[0] < m.rows || slices.ContainsFunc(m.nodes, func(n int64) bool { return n > mostRows }) {
		return errCorrupt
	}
	return nil
}
