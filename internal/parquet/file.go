// Package parquet reads the flat columns of Parquet files into vectors, straight from their pages.
// arrow-go supplies the footer, the codecs and the rarer encodings.
package parquet

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/shufsql/shufsql/internal/storage"
	"github.com/shufsql/shufsql/planner/plan"
)

const (
	magic          = "PAR1"
	encryptedMagic = "PARE"
	tailBytes      = 8
	maxFooterBytes = 256 << 20
)

// A File is a Parquet file's footer. It keeps nothing open.
type File struct {
	storage.File
	Path   string
	Fields []plan.Field

	meta   *metadata.FileMetaData
	leaves []leaf // for each field
}

// A leaf is how a flat field is stored.
type leaf struct {
	index    int
	column   *schema.Column
	optional bool
	plain    plainDecoder
}

// ReadFooter returns a file's footer.
func ReadFooter(ctx context.Context, stored storage.File) (*File, error) {
	handle, err := stored.Open(ctx)
	if err != nil {
		return nil, err
	}
	defer handle.Close()
	f := &File{File: stored, Path: stored.Name()}
	if err := f.readFooter(handle); err != nil {
		return nil, fmt.Errorf("%s: %w", f.Path, err)
	}
	return f, nil
}

// recoverCorrupt turns arrow-go's panics on malformed input into errors.
func recoverCorrupt(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("corrupt or unsupported Parquet: %v", cause)
	}
}

func (f *File) readFooter(handle io.ReaderAt) (err error) {
	defer recoverCorrupt(&err)
	var head [len(magic)]byte
	var tail [tailBytes]byte
	size := f.Size()
	if size < int64(len(head)+len(tail)) {
		return fmt.Errorf("not a Parquet file, or a truncated one: it has only %d bytes", size)
	}
	_, headErr := handle.ReadAt(head[:], 0)
	_, tailErr := handle.ReadAt(tail[:], size-tailBytes)
	length := int64(binary.LittleEndian.Uint32(tail[:]))
	switch ending := string(tail[4:]); {
	case headErr != nil || tailErr != nil:
		return errors.Join(headErr, tailErr)
	case ending == encryptedMagic:
		return errors.New("encrypted Parquet is not supported")
	case string(head[:]) != magic:
		return errors.New("not a Parquet file")
	case ending != magic || length > size-tailBytes:
		return errors.New("the Parquet file is truncated, or still being written: it has no footer")
	case length > maxFooterBytes:
		return fmt.Errorf("the footer is larger than the limit of %d bytes", maxFooterBytes)
	}
	footer := make([]byte, length)
	if _, err := handle.ReadAt(footer, size-tailBytes-length); err != nil {
		return err
	}
	if f.meta, err = metadata.NewFileMetaData(footer, nil); err != nil {
		return fmt.Errorf("the Parquet footer is corrupt: %w", err)
	}
	f.meta.SetSourceFileSize(size)
	for _, group := range f.meta.RowGroups {
		if group.NumRows < 0 || len(group.Columns) != f.meta.Schema.NumColumns() {
			return errors.New("the Parquet footer is corrupt: a row group does not match the schema")
		}
		for _, chunk := range group.Columns {
			if chunk.MetaData == nil || chunk.CryptoMetadata != nil || chunk.GetFilePath() != "" {
				return errors.New("encrypted or external Parquet columns are not supported")
			}
		}
	}
	f.listFields()
	return nil
}

func (f *File) listFields() {
	root, index := f.meta.Schema.Root(), 0
	for i := range root.NumFields() {
		node := root.Field(i)
		field, l := plan.Field{Name: node.Name(), Unreadable: "nested columns are not supported"}, leaf{index: index}
		if node.Type() == schema.Primitive && f.meta.Schema.Column(index).MaxRepetitionLevel() == 0 {
			l.column = f.meta.Schema.Column(index)
			l.optional = l.column.MaxDefinitionLevel() > 0
			if field.Type, l.plain = decoderFor(l.column); l.plain.decode != nil {
				field.Unreadable = ""
			} else {
				field.Unreadable = fmt.Sprintf("the Parquet type %s (%s) is not supported", l.column.PhysicalType(), l.column.LogicalType())
			}
		}
		for index < f.meta.Schema.NumColumns() && f.meta.Schema.ColumnRoot(index) == node {
			index++
		}
		f.Fields, f.leaves = append(f.Fields, field), append(f.leaves, l)
	}
}

// RowGroups returns the number of row groups.
func (f *File) RowGroups() int { return len(f.meta.RowGroups) }

// Rows returns the number of rows in a row group.
func (f *File) Rows(rowGroup int) int64 { return f.meta.RowGroups[rowGroup].NumRows }
