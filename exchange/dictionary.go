package exchange

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

const (
	// Only short strings from small dictionaries stay encoded.
	maxEntryBytes    = 64
	maxSourceEntries = 24 << 10
	// entryBytesOnHeap is about what an entry takes besides its text.
	entryBytesOnHeap = 80
	// plainRows is how long a column stays plain once it has had to be, since each change ends a run.
	plainRows = 4 * maxRunRows
)

// dictionaries hold the strings that runs keep as codes, one for each column. They only grow, and last until Close.
type dictionaries struct {
	columns []dictionary

	mu        sync.Mutex // never taken by a spill, which an allocation under it may start
	text      memory.Arena
	usedBytes int
}

type dictionary struct {
	codes   map[string]int32
	entries atomic.Pointer[[]string]
	longest atomic.Int32
}

func (d *dictionary) snapshot() (entries []string, longest int) {
	return *d.entries.Load(), int(d.longest.Load())
}

// addEntries sets codes[i], where it is negative, for each entry i of source that some rows have. It reports whether they all fit.
func (x *Exchange) addEntries(column int, codes []int32, source *vector.Dictionary, rows []int32) bool {
	all, d := &x.dictionaries, &x.dictionaries.columns[column]
	all.mu.Lock()
	defer all.mu.Unlock()
	var entries []string
	if d.codes == nil {
		// So that a NULL, whose code is zero in a spilled block, holds the empty string.
		d.codes, entries = map[string]int32{"": 0}, []string{""}
	} else {
		entries = *d.entries.Load()
	}
	defer func() { d.entries.Store(&entries) }()
	for _, i := range rows {
		if codes[i] >= 0 {
			continue
		}
		s := source.Entries[i]
		code, known := d.codes[s]
		if !known {
			if all.usedBytes += len(s) + entryBytesOnHeap; all.usedBytes > x.opts.BufferBytes/8 {
				return false
			}
			text, err := all.text.Alloc(x.opts.Memory, len(s))
			if err != nil {
				return false // and the plain rows will meet the same error
			}
			s, code = memory.String(text[:copy(text, s)]), int32(len(entries))
			d.codes[s], entries = code, append(entries, s)
			d.longest.Store(max(d.longest.Load(), int32(len(s))))
		}
		codes[i] = code
	}
	return true
}

// A columnCoder turns one writer's codes into those of the exchange's dictionary.
type columnCoder struct {
	coded     bool // in the writer's buffers
	plainRows int  // until it tries again

	source *vector.Dictionary
	codes  []int32 // for each entry of source; negative until a row has it
	out    vector.Vector
}

// encode returns b with each string column that can be as integers. Buffers that hold a column the other way are sealed first.
func (w *Writer) encode(b *vector.Batch) (*vector.Batch, error) {
	w.encoded.Columns, w.encoded.Rows = append(w.encoded.Columns[:0], b.Columns...), b.Rows
	changed := false
	for i, v := range b.Columns {
		if v.Kind != types.StringKind {
			continue
		}
		c := &w.coders[i]
		c.plainRows -= b.Rows
		coded := c.plainRows <= 0 && c.encode(w.x, i, v)
		if coded {
			w.encoded.Columns[i] = &c.out
		} else if c.plainRows <= 0 {
			c.plainRows = plainRows
		}
		changed, c.coded = changed || coded != c.coded, coded
	}
	for i := 0; changed && i < len(w.buffers); i++ {
		if err := w.seal(i); err != nil {
			return nil, err
		}
	}
	return &w.encoded, nil
}

func (c *columnCoder) encode(x *Exchange, column int, v *vector.Vector) bool {
	if v.Dict == nil || len(v.Dict.Entries) > maxSourceEntries || v.Dict.LongestEntry() > maxEntryBytes {
		return false
	}
	if v.Dict != c.source {
		c.source = v.Dict
		vector.Fill(vector.Sized(&c.codes, len(v.Dict.Entries)), -1)
	}
	c.out.Reset(types.IntKind, len(v.Codes))
	c.out.Nulls = v.Nulls
	return translate(c.out.Ints, v.Codes, c.codes) || x.addEntries(column, c.codes, v.Dict, v.Codes) && translate(c.out.Ints, v.Codes, c.codes)
}

// translate reports whether every code has a translation.
func translate(dst []int64, codes, translations []int32) bool {
	dst, all := dst[:len(codes)], int32(0)
	for i, code := range codes {
		dst[i] = int64(translations[code])
		all |= translations[code]
	}
	return all >= 0
}

// dictionaryOf returns one that has the entries of every span's column, or nil if some span holds it plain.
func (c *collation) dictionaryOf(column int) *vector.Dictionary {
	if len(c.spans) == 0 || c.spans[0].columns[column].entries == nil {
		return nil
	}
	if c.dicts == nil {
		c.dicts = map[int]*vector.Dictionary{}
	}
	dict := c.dicts[column]
	for _, s := range c.spans {
		if entries := s.columns[column].entries; entries == nil {
			return nil
		} else if dict == nil || len(entries) >= len(dict.Entries) {
			dict = &vector.Dictionary{Entries: append(slices.Clone(entries), "")}
			c.dicts[column] = dict
		}
	}
	return dict
}
