package parquet

import (
	"errors"

	pq "github.com/apache/arrow-go/v18/parquet"

	"github.com/shufsql/shufsql/internal/eval"
	"github.com/shufsql/shufsql/internal/function"
	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/internal/rows"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// values decodes the values of a leaf that are not NULL, page by page and chunk after chunk.
type values struct {
	pages
	kind    types.Kind
	decoder plainDecoder

	inCodes    bool // whether the page's values are in codes or in plain
	codes      hybrid
	plain      []byte
	transcoded memory.Array[byte]

	dictText memory.Array[byte]
	dict     *rows.Store        // with a last entry for NULL; no rows until it is loaded
	strings  *vector.Dictionary // a view of dict

	all    vector.Vector
	picked []byte
}

// reset moves to the start of a leaf's chunk, to read it as a type, which must be the same at every call.
func (v *values) reset(g *Group, l *leaf, c *chunk, as types.Type) (err error) {
	if v.dict == nil {
		v.kind, v.dict = as.Kind(), rows.NewStore(g.Scratch.Memory, []types.Kind{as.Kind()})
	}
	if v.dict.Clear(); v.leaf != l {
		if v.decoder, err = l.decoderAs(as, g.Scratch.Memory); err != nil {
			return err
		}
	}
	return v.pages.reset(g, l, c)
}

// decoderAs returns a decoder of a leaf's values as those of a wider type. It may belong to one goroutine.
func (l *leaf) decoderAs(t types.Type, mem memory.Allocator) (plainDecoder, error) {
	if t.Contains(l.typ) {
		return l.plain, nil
	}
	column := plan.Column{Type: l.typ}
	cast, err := function.Cast(column.Ref(), t)
	if err != nil {
		return plainDecoder{}, err
	}
	convert, stored := eval.Compiler{Columns: []plan.Column{column}, Memory: mem}.Evaluator(cast), vector.NewBatch(1)
	return plainDecoder{l.plain.valueBytes, func(out *vector.Vector, data []byte, n int) ([]byte, error) {
		rest, err := l.plain.decode(stored.Columns[0], data, n)
		if err != nil {
			return nil, err
		}
		stored.Rows = n
		widened, err := convert(stored, vector.AllRows(n))
		if err == nil {
			out.Gather(widened, vector.AllRows(n))
		}
		return rest, err
	}}, nil
}

// load reads the current page, and returns it for its levels.
func (v *values) load() (page, error) {
	p, err := v.pages.load()
	if err != nil {
		return p, err
	}
	v.inCodes = true
	switch e, encoding, isBoolean := pq.Encodings, v.current.encoding, v.leaf.physical == pq.Types.Boolean; {
	case encoding == e.Plain && isBoolean:
		v.codes = packedBits(p.values)
	case encoding == e.RLE && isBoolean:
		runs, _, _ := cutPrefixed(p.values) // a page of NULLs may have none
		v.codes = hybrid{data: runs, width: 1}
	case encoding != e.RLEDict && encoding != e.PlainDict:
		v.inCodes = false
		v.plain, err = v.transcode(p.values, &v.transcoded)
	case len(p.values) == 0:
		v.codes = hybrid{}
	case p.values[0] > 32:
		err = errBadRun
	default:
		v.codes = hybrid{data: p.values[1:], width: int(p.values[0])}
		err = v.loadDictionary()
	}
	return p, err
}

func (v *values) loadDictionary() error {
	if v.dict.Rows > 0 {
		return nil
	}
	h, buffer := &v.dictionary, &v.scratch.dictionary
	if v.kind == types.StringKind {
		buffer = &v.dictText
	}
	data, err := v.body(h, buffer)
	if err != nil {
		return err
	}
	if h.values > len(data) {
		return errShortPage
	}
	if err := v.dict.Resize(h.values + 1); err != nil {
		return err
	}
	var window vector.Vector
	entries := v.dict.Columns[0]
	for from := 0; from < h.values; from += vector.MaxRows {
		n := min(h.values-from, vector.MaxRows)
		if data, err = v.decoder.decode(&v.scratch.entries, data, n); err != nil {
			return err
		}
		window.Slice(entries, from, from+n)
		rows.Copy(&window, &v.scratch.entries)
	}
	entries.SetValue(h.values, types.Value{})
	v.strings = &vector.Dictionary{Entries: entries.Strings()}
	return nil
}

// decode puts the wanted ones of the page's next n values in out. n is at most vector.MaxRows.
func (v *values) decode(out *vector.Vector, n int, wanted []int32) (err error) {
	switch size := v.decoder.valueBytes; {
	case v.inCodes && len(wanted) == 0:
		return v.codes.skip(n)
	case v.inCodes:
		return v.decodeCodes(out, n, wanted)
	case len(wanted) == n:
		v.plain, err = v.decoder.decode(out, v.plain, n)
	case n*size > len(v.plain):
		return errShortPage
	case size > 0 && (len(wanted) == 0 || size <= 16 && 4*len(wanted) < n):
		picked := vector.Sized(&v.picked, size*len(wanted))
		gatherValues(picked, v.plain, size, wanted)
		_, err = v.decoder.decode(out, picked, len(wanted))
		v.plain = v.plain[n*size:]
	case v.kind == types.StringKind && size == 0 && 2*len(wanted) < n:
		// Only the text that is wanted is checked.
		if v.plain, err = decodeBlobs(&v.all, v.plain, n); err == nil {
			if out.Gather(&v.all, wanted); v.leaf.typ != types.Blob {
				err = checkText(out.Strings())
			}
		}
	default:
		if v.plain, err = v.decoder.decode(&v.all, v.plain, n); err == nil {
			out.Gather(&v.all, wanted)
		}
	}
	return err
}

func gatherValues(dst, src []byte, size int, wanted []int32) {
	switch size {
	case 4:
		vector.Gather(memory.Cast[uint32](dst), memory.Cast[uint32](src), wanted)
	case 8:
		vector.Gather(memory.Cast[uint64](dst), memory.Cast[uint64](src), wanted)
	default:
		for i, at := range wanted {
			copy(dst[i*size:][:size], src[int(at)*size:])
		}
	}
}

func (v *values) decodeCodes(out *vector.Vector, n int, wanted []int32) error {
	if v.kind == types.StringKind && len(wanted) == n {
		out.ResetCodes(v.strings, n)
		return v.readCodes(out.Codes, n, wanted)
	}
	codes := vector.Sized(&v.scratch.codes, n)
	err := v.readCodes(codes, n, wanted)
	if err == nil {
		v.lookUp(out, codes[:len(wanted)])
	}
	return err
}

// readCodes starts dst, which has room for n, with the wanted ones of the next n codes.
func (v *values) readCodes(dst []int32, n int, wanted []int32) (err error) {
	var greatest uint32
	if 6*len(wanted) < n {
		greatest, err = v.codes.pick(dst, n, wanted)
	} else if greatest, err = v.codes.read(dst[:n]); len(wanted) < n {
		vector.Gather(dst, dst, wanted)
	}
	entries := v.dict.Rows - 1
	if v.leaf.physical == pq.Types.Boolean {
		entries = 2
	}
	if err == nil && int(greatest) >= entries {
		err = errors.New("a code is outside its dictionary")
	}
	return err
}

func (v *values) lookUp(out *vector.Vector, codes []int32) {
	switch {
	case v.kind == types.StringKind:
		out.ResetCodes(v.strings, len(codes))
		copy(out.Codes, codes)
	case v.leaf.physical == pq.Types.Boolean:
		out.Reset(types.IntKind, len(codes))
		vector.Convert(out.Ints, codes)
	default:
		out.Gather(v.dict.Columns[0], codes)
	}
}

// free returns the buffers to their allocator.
func (v *values) free() {
	if v.scratch == nil {
		return
	}
	for _, buffer := range []*memory.Array[byte]{&v.raw, &v.transcoded, &v.dictText} {
		buffer.Free(v.scratch.Memory)
	}
	v.dict.Free()
}
