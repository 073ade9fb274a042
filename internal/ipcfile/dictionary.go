package ipcfile

import (
	"slices"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// A dictionary holds the values that an array's codes stand for, and then a NULL.
type dictionary struct {
	batch  *Batch  // that is being read
	loaded []int64 // the messages that values came from

	values  vector.Vector
	longest int64
	words   memory.Array[int64]
	strings memory.Array[string]
	nulls   memory.Array[bool]
	text    memory.Arena
}

func (a *array) useDictionary(b *Batch) {
	if a.entries == nil {
		a.entries = &dictionary{}
	}
	a.entries.batch = b
}

// load brings the dictionary up to the batch that a is bound to.
func (d *dictionary) load(a *array) error {
	messages, mem := d.batch.dictionaries[a.dictionaryID], a.in.mem
	if d.values.Len() > 0 && slices.Equal(messages, d.loaded) {
		return nil
	}
	if rows := d.values.Len() - 1; rows >= 0 && len(d.loaded) <= len(messages) && slices.Equal(messages[:len(d.loaded)], d.loaded) {
		d.truncate(a.typ.Kind(), rows) // only deltas are new
	} else {
		d.free(mem)
	}
	source := newArray(a.in, a.dictionary)
	defer source.free()
	for _, offset := range messages[len(d.loaded):] {
		b := binder{batch: d.batch}
		if err := a.in.readMessage(offset, &b.message); err != nil {
			return err
		}
		if err := b.bind(a.dictionary, &source); err != nil {
			return err
		}
		for from := int64(0); from < b.rows; {
			rows, err := source.fit(from, min(b.rows-from, vector.MaxRows))
			if err != nil {
				return err
			}
			v, err := source.read(from, from+rows)
			if err != nil {
				return err
			}
			if err := d.append(mem, v); err != nil {
				return err
			}
			from += rows
		}
	}
	var null vector.Vector
	null.Fill(a.typ.Kind(), types.Value{Null: true}, 1)
	d.loaded = messages
	return d.append(mem, &null)
}

func (d *dictionary) truncate(kind types.Kind, rows int) {
	d.nulls.Items = d.nulls.Items[:rows]
	if kind == types.StringKind {
		d.strings.Items = d.strings.Items[:rows]
	} else {
		d.words.Items = d.words.Items[:rows*kind.ValueBytes()/8]
	}
}

func appendTo[T any](mem memory.Allocator, dst *memory.Array[T], items []T) error {
	err := dst.Reserve(mem, len(dst.Items)+len(items))
	if err == nil {
		dst.Items = append(dst.Items, items...)
	}
	return err
}

func (d *dictionary) append(mem memory.Allocator, v *vector.Vector) (err error) {
	if err := appendTo(mem, &d.nulls, v.MakeNulls()); err != nil {
		return err
	}
	switch v.Kind {
	case types.StringKind:
		values := v.Strings()
		for i, s := range values {
			text, err := d.text.Alloc(mem, len(s))
			if err != nil {
				return err
			}
			values[i], d.longest = memory.String(text[:copy(text, s)]), max(d.longest, int64(len(s)))
		}
		err = appendTo(mem, &d.strings, values)
		d.values.SetStrings(d.strings.Items)
	case types.WideKind:
		err = appendTo(mem, &d.words, memory.Cast[int64](v.Wides))
		d.values.SetWides(memory.Cast[types.Int128](d.words.Items))
	default:
		err = appendTo(mem, &d.words, v.Ints)
		d.values.SetInts(v.Kind, d.words.Items)
	}
	d.values.Nulls = d.nulls.Items
	return err
}

func (d *dictionary) free(mem memory.Allocator) {
	d.words.Free(mem)
	d.strings.Free(mem)
	d.nulls.Free(mem)
	d.text.Free(mem)
	*d = dictionary{batch: d.batch}
}
