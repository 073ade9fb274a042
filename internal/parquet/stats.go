package parquet

import (
	"context"
	"math"

	pq "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// Stats returns what the footer says of a readable field in a row group, as far as it can be trusted.
func (f *File) Stats(rowGroup, field int) plan.Stats {
	l, t, rows := &f.leaves[field], f.Fields[field].Type, f.Rows(rowGroup)
	chunk := f.meta.RowGroups[rowGroup].Columns[l.index].MetaData
	stats := plan.Stats{NoNulls: !l.optional}
	if t.Kind() == types.StringKind && chunk.DictionaryPageOffset == nil {
		stats.TextBytes = chunk.TotalUncompressedSize / max(rows, 1)
	}
	raw := chunk.Statistics
	if raw == nil {
		return stats
	}
	if raw.NullCount != nil {
		stats.NoNulls, stats.OnlyNulls = stats.NoNulls || *raw.NullCount == 0, *raw.NullCount == rows
	}
	stats.Distinct = raw.GetDistinctCount()

	least, greatest, physical := raw.MinValue, raw.MaxValue, l.column.PhysicalType()
	if least == nil && (physical == pq.Types.Int32 || physical == pq.Types.Int64) && l.column.SortOrder() == schema.SortSIGNED {
		// The older fields are in signed order, whatever the type.
		least, greatest = raw.Min, raw.Max
	}
	encoded := metadata.EncodedStatistics{HasMin: true, HasMax: true, Min: least, Max: greatest}
	if least == nil || greatest == nil || t == types.Interval || physical == pq.Types.Int96 ||
		!f.meta.WriterVersion().HasCorrectStatistics(physical, l.column.LogicalType(), encoded, l.column.SortOrder()) {
		return stats
	}
	var minOK, maxOK bool
	stats.Min, minOK = l.bound(t, least)
	stats.Max, maxOK = l.bound(t, greatest)
	if t.IsFloat() {
		// Writers leave NaN out, and it is the greatest number.
		minOK, stats.Max = minOK && !math.IsNaN(stats.Min.Float()), types.FloatValue(math.NaN())
	}
	stats.Bounded = minOK && maxOK && types.Compare(t.Kind(), stats.Min, stats.Max) <= 0
	return stats
}

func (l *leaf) bound(t types.Type, raw []byte) (types.Value, bool) {
	switch {
	case t.Kind() == types.StringKind:
		return types.Value{Str: string(raw)}, true
	case t == types.Boolean && len(raw) == 1:
		return types.BoolValue(raw[0] != 0), true
	case l.plain.valueBytes == 0 || len(raw) != l.plain.valueBytes:
		return types.Value{}, false
	}
	var v vector.Vector
	if _, err := l.plain.decode(&v, raw, 1); err != nil {
		return types.Value{}, false
	}
	return v.Value(0), true
}

// ChunkBytes returns the uncompressed size of a field in a row group.
func (f *File) ChunkBytes(rowGroup, field int) int64 {
	return f.meta.RowGroups[rowGroup].Columns[f.leaves[field].index].MetaData.TotalUncompressedSize
}

// PageBytes estimates the memory that reading a field in a row group takes, from its first page.
// It is zero if that cannot be read, which the scan will then report.
func (f *File) PageBytes(rowGroup, field int) int64 {
	handle, err := f.Open(context.Background())
	if err != nil {
		return 0
	}
	defer handle.Close()
	pages := f.storedPages(new(Scratch), handle, rowGroup, &f.leaves[field])
	if _, err := pages.next(); err != nil {
		return 0
	}
	return int64(pages.dictionary.rawBytes + 16*pages.dictionary.values + pages.current.rawBytes + pages.current.storedBytes)
}
