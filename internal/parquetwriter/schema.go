// Package parquetwriter encodes Arrow records as Parquet. It writes pages itself, a whole column chunk
// at a time, so that chunks can be encoded at once and each knows beforehand whether a dictionary pays.
package parquetwriter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/schema"
	"github.com/apache/thrift/lib/go/thrift"

	"github.com/shufsql/shufsql/types"
)

// A Schema is how some columns are stored. It is immutable.
type Schema struct {
	encoded []byte // the footer's SchemaElements
	nodes   int
	leaves  []leaf
}

// A leaf is a column of the file: a flat column of the records, or a flat part of a nested one.
type leaf struct {
	names []string // from the records' column down
	// path is the records' column, and then the child to take of each nested array.
	path    []int
	sqlType types.Type
	*schema.Column
}

// NewSchema returns the schema of columns whose names differ.
func NewSchema(names []string, columns []types.Type) (*Schema, error) {
	s, nodes := new(Schema), make(schema.FieldList, len(columns))
	for i, t := range columns {
		var err error
		if nodes[i], err = s.node(names[i], t, parquet.Repetitions.Optional, []int{i}); err != nil {
			return nil, fmt.Errorf("column %q: %w", names[i], err)
		}
	}
	root, err := schema.NewGroupNode("schema", parquet.Repetitions.Required, nodes, -1)
	if err != nil {
		return nil, err
	}
	stored := schema.NewSchema(root)
	for i := range s.leaves {
		s.leaves[i].names, s.leaves[i].Column = stored.Column(i).ColumnPath(), stored.Column(i)
	}
	buffer := thrift.NewTMemoryBuffer()
	protocol := thrift.NewTCompactProtocolConf(buffer, nil)
	for _, element := range schema.ToThrift(root) {
		if err := element.Write(context.Background(), protocol); err != nil {
			return nil, err
		}
		s.nodes++
	}
	s.encoded = buffer.Bytes()
	return s, nil
}

// Leaves returns the number of chunks in a row group.
func (s *Schema) Leaves() int { return len(s.leaves) }

func (s *Schema) node(name string, t types.Type, repetition parquet.Repetition, path []int) (schema.Node, error) {
	var inner schema.Node
	var err error
	switch t.ID {
	case types.StructID:
		return s.group(name, t, repetition, parquet.Repetitions.Optional, path)
	case types.MapID:
		if inner, err = s.group("key_value", t.Elem(), parquet.Repetitions.Repeated, parquet.Repetitions.Required, append(path, 0)); err != nil {
			return nil, err
		}
		return schema.NewGroupNodeLogical(name, repetition, schema.FieldList{inner}, schema.MapLogicalType{}, -1)
	case types.ListID:
		if inner, err = s.node("element", t.Elem(), parquet.Repetitions.Optional, append(path, 0)); err == nil {
			inner, err = schema.NewGroupNode("list", parquet.Repetitions.Repeated, schema.FieldList{inner}, -1)
		}
		if err != nil {
			return nil, err
		}
		return schema.NewGroupNodeLogical(name, repetition, schema.FieldList{inner}, schema.NewListLogicalType(), -1)
	}
	s.leaves = append(s.leaves, leaf{path: slices.Clone(path), sqlType: t})
	logical, physical, length := storage(t)
	return schema.NewPrimitiveNodeLogical(name, repetition, logical, physical, length, -1)
}

// group returns the node of a struct. Its first field may be required, as a map's key is.
func (s *Schema) group(name string, t types.Type, repetition, first parquet.Repetition, path []int) (_ schema.Node, err error) {
	if len(t.Fields()) == 0 {
		return nil, errors.New("a Parquet file cannot hold a struct without fields")
	}
	fields := make(schema.FieldList, len(t.Fields()))
	for i, f := range t.Fields() {
		if fields[i], err = s.node(cmp.Or(f.Name, "element"+strconv.Itoa(i+1)), f.Type, first, append(path, i)); err != nil {
			return nil, err
		}
		first = parquet.Repetitions.Optional
	}
	return schema.NewGroupNode(name, repetition, fields, -1)
}

const (
	intervalBytes = 12 // months, days and milliseconds: unsigned, little-endian
	wideBytes     = 16 // of a decimal or a UUID: big-endian
)

// storage returns how a flat type is stored.
func storage(t types.Type) (logical schema.LogicalType, physical parquet.Type, length int) {
	logical, physical, length = schema.NoLogicalType{}, parquet.Types.Int64, -1
	switch t.ID {
	case types.BooleanID:
		physical = parquet.Types.Boolean
	case types.FloatID:
		physical = parquet.Types.Float
	case types.DoubleID:
		physical = parquet.Types.Double
	case types.DecimalID:
		logical = schema.NewDecimalLogicalType(int32(t.Precision), int32(t.Scale))
		if t.Kind() == types.WideKind {
			physical, length = parquet.Types.FixedLenByteArray, wideBytes
		} else if t.Precision <= 9 {
			physical = parquet.Types.Int32
		}
	case types.VarcharID:
		physical, logical = parquet.Types.ByteArray, schema.StringLogicalType{}
	case types.JSONID:
		physical, logical = parquet.Types.ByteArray, schema.JSONLogicalType{}
	case types.BlobID:
		physical = parquet.Types.ByteArray
	case types.UUIDID:
		physical, length, logical = parquet.Types.FixedLenByteArray, wideBytes, schema.UUIDLogicalType{}
	case types.DateID:
		physical, logical = parquet.Types.Int32, schema.DateLogicalType{}
	case types.TimeID:
		logical = schema.NewTimeLogicalType(false, schema.TimeUnitMicros)
	case types.TimestampID, types.TimestampTZID:
		logical = schema.NewTimestampLogicalTypeForce(t == types.TimestampTZ, schema.TimeUnitMicros)
	case types.TimestampNSID:
		logical = schema.NewTimestampLogicalType(false, schema.TimeUnitNanos)
	case types.IntervalID:
		physical, length, logical = parquet.Types.FixedLenByteArray, intervalBytes, schema.IntervalLogicalType{}
	default:
		bits := t.Arrow().(arrow.FixedWidthDataType).BitWidth()
		logical = schema.NewIntLogicalType(int8(bits), !t.IsUnsigned())
		if bits <= 32 {
			physical = parquet.Types.Int32
		}
	}
	return logical, physical, length
}
