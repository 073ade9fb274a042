package types

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"weak"

	"github.com/sqlc-dev/darkwing/token"
)

// A Field is one member of a struct. Those of a tuple have no names.
type Field struct {
	Name string
	Type Type
}

// Struct returns STRUCT(fields).
func Struct(fields ...Field) Type { return nest(StructID, fields) }

// List returns elem[].
func List(elem Type) Type { return nest(ListID, []Field{{Type: elem}}) }

// Map returns MAP(key, value), which is stored as a list of STRUCT(key, value).
func Map(key, value Type) Type {
	return nest(MapID, []Field{{Type: Struct(Field{"key", key}, Field{"value", value})}})
}

// IsNested reports whether t is a struct, a list or a map.
func (t Type) IsNested() bool { return t.ID >= StructID }

// IsTuple reports whether t is a struct whose fields have no names.
func (t Type) IsTuple() bool {
	return t.ID == StructID && len(t.Fields()) > 0 && !slices.ContainsFunc(t.Fields(), func(f Field) bool { return f.Name != "" })
}

// Fields returns a struct's fields, which the caller must not change.
func (t Type) Fields() []Field { return t.children.fields }

// FieldIndex returns the position of a struct's field, or -1. Case matters only between names that differ in nothing else.
func (t Type) FieldIndex(name string) int {
	if at := slices.IndexFunc(t.Fields(), func(f Field) bool { return f.Name == name }); at >= 0 {
		return at
	}
	return slices.IndexFunc(t.Fields(), func(f Field) bool { return strings.EqualFold(f.Name, name) })
}

// Elem returns the type of a list's elements, or of a map's entries.
func (t Type) Elem() Type { return t.children.fields[0].Type }

// MapKey returns the type of a map's keys.
func (t Type) MapKey() Type { return t.Elem().Fields()[0].Type }

// MapValue returns the type of a map's values.
func (t Type) MapValue() Type { return t.Elem().Fields()[1].Type }

// Has reports whether t, or any type within it, has this ID.
func (t Type) Has(id ID) bool { return t.ids()>>id&1 != 0 }

func (t Type) ids() uint64 {
	if t.IsNested() {
		return 1<<t.ID | t.children.ids
	}
	return 1 << t.ID
}

// Parts returns how many types t is made of, itself included.
func (t Type) Parts() int {
	if t.IsNested() {
		return 1 + t.children.parts
	}
	return 1
}

// children is what a nested type holds. Equal children have one address, so that types compare with ==.
type children struct {
	fields []Field
	ids    uint64 // a bit for each ID within
	parts  int
	zone   *Zone // all that a TIMESTAMPTZ holds, if it is In one
}

var interned = struct {
	sync.Mutex
	byKey map[string]weak.Pointer[children]
}{byKey: map[string]weak.Pointer[children]{}}

func nest(id ID, fields []Field) Type {
	// An address names a child for as long as its parent lives, since the parent keeps it alive.
	var key []byte
	for _, f := range fields {
		key = fmt.Appendf(key, "%q%d,%d,%d,%p", f.Name, f.Type.ID, f.Type.Precision, f.Type.Scale, f.Type.children)
	}
	interned.Lock()
	defer interned.Unlock()
	c := interned.byKey[string(key)].Value()
	if c == nil {
		c = &children{fields: slices.Clone(fields)}
		for i, f := range fields {
			c.fields[i].Name = strings.Clone(f.Name) // it may be a view of a reused buffer
			c.ids |= f.Type.ids()
			c.parts += f.Type.Parts()
		}
		interned.byKey[string(key)] = weak.Make(c)
		runtime.AddCleanup(c, forget, string(key))
	}
	return Type{ID: id, children: c}
}

func forget(key string) {
	interned.Lock()
	defer interned.Unlock()
	if interned.byKey[key].Value() == nil {
		delete(interned.byKey, key)
	}
}

// GobEncode writes the ID, precision and scale, and then any children.
func (t Type) GobEncode() ([]byte, error) {
	out := bytes.NewBuffer([]byte{byte(t.ID), t.Precision, t.Scale})
	if !t.IsNested() {
		return out.Bytes(), nil
	}
	err := gob.NewEncoder(out).Encode(t.Fields())
	return out.Bytes(), err
}

// GobDecode is the inverse of GobEncode.
func (t *Type) GobDecode(data []byte) error {
	if len(data) < 3 {
		return fmt.Errorf("%d bytes are too few for a type", len(data))
	}
	if *t = (Type{ID: ID(data[0]), Precision: data[1], Scale: data[2]}); len(data) == 3 {
		return nil
	}
	var fields []Field
	err := gob.NewDecoder(bytes.NewReader(data[3:])).Decode(&fields)
	*t = nest(t.ID, fields)
	return err
}

func (t Type) nestedName() string {
	name := func(t Type) string {
		if t == Null {
			return `"NULL"`
		}
		return t.String()
	}
	switch {
	case t.ID == ListID:
		return name(t.Elem()) + "[]"
	case t.ID == MapID:
		return "MAP(" + name(t.MapKey()) + ", " + name(t.MapValue()) + ")"
	case len(t.Fields()) == 0:
		return "STRUCT"
	}
	keyword, fields := "TUPLE(", make([]string, len(t.Fields()))
	for i, f := range t.Fields() {
		if fields[i] = name(f.Type); !t.IsTuple() {
			keyword, fields[i] = "STRUCT(", QuoteName(f.Name)+" "+fields[i]
		}
	}
	return keyword + strings.Join(fields, ", ") + ")"
}

// QuoteName returns a name as SQL writes it: in double quotes, unless it is a plain word and no keyword.
func QuoteName(name string) string {
	isOdd := func(r rune) bool { return r != '_' && (r < '0' || r > '9') && (r|0x20 < 'a' || r|0x20 > 'z') }
	if name == "" || isDigit(name[0]) || strings.ContainsFunc(name, isOdd) || token.IsKeyword(name) {
		return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
	}
	return name
}

func (t Type) containsNested(u Type) bool {
	return t.ID == u.ID && slices.EqualFunc(t.Fields(), u.Fields(), func(to, from Field) bool {
		return to.Type.Contains(from.Type) && (to.Name == from.Name || t.IsTuple() || u.IsTuple())
	})
}
