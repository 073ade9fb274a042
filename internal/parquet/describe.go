package parquet

import (
	"context"
	"iter"
	"strconv"
	"strings"

	pq "github.com/apache/arrow-go/v18/parquet"

	"github.com/shufsql/shufsql/internal/storage"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
)

// A Description is a table of facts from footers. Its columns are DuckDB's.
type Description struct {
	Fields []plan.Field
	// describe calls emit with each row, until that returns false.
	describe func(f *described, emit func(row) bool) error
}

type described struct {
	*footer
	file        storage.File
	schema      *Schema
	footerBytes int
}

// A row is built by one list of calls, which gives the names and types as well as the values.
type row struct {
	fields []plan.Field
	values []types.Value
}

func (r *row) add(name string, t types.Type, v types.Value, present bool) {
	if !present {
		v = types.Value{Null: true}
	}
	r.fields, r.values = append(r.fields, plan.Field{Name: name, Type: t}), append(r.values, v)
}

func (r *row) text(name, text string, present bool) {
	r.add(name, types.Varchar, types.Value{Str: strings.ToValidUTF8(text, "\uFFFD")}, present)
}

func (r *row) number(name string, n int64) { r.optional(name, types.BigInt, optional{n, true}) }

func (r *row) optional(name string, t types.Type, o optional) {
	r.add(name, t, types.Value{Int: o.value}, o.present)
}

// Describe returns one of the tables about footers.
func Describe(what plan.Footer) Description {
	empty := &described{footer: new(footer)}
	switch what {
	case plan.FooterSchema:
		return Description{empty.elementRow(0, new(element), nil).fields, (*described).elementRows}
	case plan.FooterFile:
		return Description{empty.fileRow().fields, func(f *described, emit func(row) bool) error { emit(f.fileRow()); return nil }}
	case plan.FooterKeyValues:
		return Description{empty.keyValueRow(nil, nil).fields, (*described).keyValueRows}
	}
	return Description{empty.chunkRow(0, new(Group), new(leaf), new(chunk), 0).fields, (*described).chunkRows}
}

// Rows yields the rows about one file, or an error.
func (d Description) Rows(ctx context.Context, o *Opener, file storage.File) iter.Seq2[[]types.Value, error] {
	return func(yield func([]types.Value, error) bool) {
		err := o.withFooter(ctx, file, func(f *footer, size int) error {
			schema, err := o.schema(f)
			if err != nil {
				return err
			}
			return d.describe(&described{f, file, schema, size}, func(r row) bool { return yield(r.values, nil) })
		})
		if err != nil {
			yield(nil, err)
		}
	}
}

func (f *described) newRow() (r row) {
	var name string
	if f.file != nil {
		name = f.file.Name()
	}
	r.text("file_name", name, true)
	return r
}

func (f *described) elementRows(emit func(row) bool) error {
	for i := range f.schema.elements {
		if !emit(f.elementRow(i, &f.schema.elements[i], f.schema.nodes[i])) {
			break
		}
	}
	return nil
}

func nameOf(value int64, names ...string) string {
	if uint64(value) < uint64(len(names)) {
		return names[value]
	}
	return strconv.FormatInt(value, 10)
}

func (f *described) elementRow(position int, e *element, node *Node) row {
	r := f.newRow()
	r.text("name", e.name, true)
	r.text("type", pq.Type(e.physical.value).String(), e.physical.present)
	r.text("type_length", strconv.FormatInt(e.length.value, 10), e.length.present)
	r.text("repetition_type", nameOf(e.repetition.value, "REQUIRED", "OPTIONAL", "REPEATED"), e.repetition.present)
	r.optional("num_children", types.BigInt, e.children)
	var converted, sqlType string
	if e.hasConvertedType() {
		converted = convertedTypes[e.converted.value].name
	}
	r.text("converted_type", converted, converted != "")
	r.optional("scale", types.BigInt, e.scale)
	r.optional("precision", types.BigInt, e.precision)
	r.optional("field_id", types.BigInt, e.fieldID)
	r.text("logical_type", e.logical.String(), e.logical.id != noLogical)
	if node != nil && node.Unreadable == "" {
		sqlType = node.Type.String()
	}
	r.text("duckdb_type", sqlType, sqlType != "")
	r.number("column_id", int64(position))
	return r
}

func (f *described) fileRow() row {
	var size int64
	if f.file != nil {
		size = f.file.Size()
	}
	r := f.newRow()
	r.text("created_by", f.createdBy, f.createdBy != "")
	r.number("num_rows", f.rows)
	r.number("num_row_groups", int64(len(f.groups)))
	r.number("format_version", f.version)
	r.add("file_size_bytes", types.UBigInt, types.Value{Wide: types.Wide(size)}, true)
	r.add("footer_size", types.UBigInt, types.Value{Wide: types.Wide(int64(f.footerBytes))}, true)
	return r
}

func (f *described) keyValueRows(emit func(row) bool) error {
	more := true
	eachKeyValue(f.keyValues, func(key, value []byte) { more = more && emit(f.keyValueRow(key, value)) })
	return nil
}

func (f *described) keyValueRow(key, value []byte) row {
	r := f.newRow()
	r.add("key", types.Blob, types.Value{Str: string(key)}, true)
	r.add("value", types.Blob, types.Value{Str: string(value)}, true)
	return r
}

func (f *described) chunkRows(emit func(row) bool) error {
	for position, group := range f.groups {
		g := &Group{rows: group.Rows}
		if !g.parse(group.encoded, len(f.schema.leaves)) {
			return errBadFooter
		}
		var storedBytes int64
		for _, l := range f.schema.leaves {
			storedBytes += g.chunk(l).storedBytes
		}
		for _, l := range f.schema.leaves {
			if c := g.chunk(l); !emit(f.chunkRow(position, g, l, &c, storedBytes)) {
				return nil
			}
		}
	}
	return nil
}

func (f *described) chunkRow(position int, g *Group, l *leaf, c *chunk, groupStoredBytes int64) row {
	r := f.newRow()
	bound := func(name string, raw []byte) {
		if raw == nil || l.plain.decode == nil {
			r.text(name, "", false)
			return
		}
		v, ok := l.bound(raw)
		r.text(name, l.typ.Format(v), ok)
	}
	var rawBytes int64
	if position < len(f.groups) {
		rawBytes = f.groups[position].RawBytes
	}
	r.number("row_group_id", int64(position))
	r.number("row_group_num_rows", g.rows)
	r.number("row_group_num_columns", int64(len(g.chunks)))
	r.number("row_group_bytes", rawBytes)
	r.number("column_id", int64(l.index))
	r.optional("file_offset", types.BigInt, c.fileOffset)
	r.number("num_values", c.values)
	r.text("path_in_schema", strings.Join(l.path, ", "), true)
	r.text("type", l.physical.String(), true)
	bound("stats_min", c.stats.signedMin)
	bound("stats_max", c.stats.signedMax)
	r.optional("stats_null_count", types.BigInt, c.stats.nulls)
	r.optional("stats_distinct_count", types.BigInt, c.stats.distinct)
	bound("stats_min_value", c.stats.min)
	bound("stats_max_value", c.stats.max)
	r.text("compression", c.codec.String(), true)
	var encodings []string
	list := listIn(c.encodings)
	list.items(func() { encodings = append(encodings, pq.Encoding(list.int()).String()) })
	r.text("encodings", strings.Join(encodings, ", "), true)
	r.optional("index_page_offset", types.BigInt, c.indexPageOffset)
	r.optional("dictionary_page_offset", types.BigInt, c.dictionaryOffset)
	r.number("data_page_offset", c.dataOffset)
	r.number("total_compressed_size", c.storedBytes)
	r.number("total_uncompressed_size", c.rawBytes)
	var entries []byte
	eachKeyValue(c.keyValues, func(key, value []byte) {
		entries = types.AppendTextItem(types.AppendTextItem(types.OpenItem(entries), string(key)), string(value))
	})
	r.add("key_value_metadata", types.Map(types.Blob, types.Blob), types.Value{Str: string(entries)}, true)
	r.optional("bloom_filter_offset", types.BigInt, c.bloomOffset)
	r.optional("bloom_filter_length", types.BigInt, c.bloomBytes)
	r.optional("min_is_exact", types.Boolean, c.stats.minExact)
	r.optional("max_is_exact", types.Boolean, c.stats.maxExact)
	r.number("row_group_compressed_bytes", groupStoredBytes)
	r.optional("stats_nan_count", types.BigInt, c.stats.nans)
	return r
}
