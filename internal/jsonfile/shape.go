package jsonfile

import (
	"math/bits"

	"github.com/shufsql/shufsql/internal/textfile"
	"github.com/shufsql/shufsql/types"
)

const (
	// maxStructFields is how many keys the objects at one place may have before they can only be maps.
	maxStructFields = 1000
	// maxShapes bounds the memory that a survey takes.
	maxShapes = 50_000
)

// kinds is a set of JSON's kinds of value, apart from null.
type kinds uint8

const (
	boolKind kinds = 1 << iota
	numberKind
	stringKind
	objectKind
	arrayKind
)

// A shape is what was seen at one place in the records.
type shape struct {
	kinds    kinds
	evidence textfile.Evidence

	keys    keyTable
	fields  []*shape
	key     string // in its parent
	isMap   bool
	element *shape // of arrays and maps

	maxFields int
	objects   int // how many were seen
	seenIn    int // the last of its parent's objects that had the key
}

func newShape(key string, maxFields int) *shape {
	s := &shape{key: key, maxFields: maxFields}
	s.evidence.OnlyTimes()
	return s
}

func (s *shape) isMixed() bool { return bits.OnesCount8(uint8(s.kinds)) > 1 }

func (s *shape) elementShape() *shape {
	if s.element == nil {
		s.element = newShape("", maxStructFields)
	}
	return s.element
}

// addField returns the new field's number, unless that was one too many and s is now a map.
func (s *shape) addField(key string) int {
	if len(s.fields) == s.maxFields {
		s.becomeMap()
		return unknownKey
	}
	s.fields = append(s.fields, newShape(key, maxStructFields))
	return s.keys.add(key)
}

// member returns the shape of a key's values.
func (s *shape) member(key string) *shape {
	field, known := s.keys.fields[key]
	if !known && !s.isMap {
		field = s.addField(key)
	}
	if s.isMap {
		return s.elementShape()
	}
	return s.fields[field]
}

func (s *shape) becomeMap() {
	for _, field := range s.fields {
		s.elementShape().merge(field)
	}
	s.isMap, s.fields, s.keys = true, nil, keyTable{}
}

// merge adds what was seen later.
func (s *shape) merge(later *shape) {
	if s.kinds == 0 {
		s.evidence = later.evidence
	} else if later.kinds != 0 {
		s.evidence.Merge(&later.evidence)
	}
	if s.kinds |= later.kinds; s.isMixed() {
		s.fields, s.keys, s.element = nil, keyTable{}, nil
		return
	}
	if later.isMap {
		s.becomeMap()
	}
	for _, field := range later.fields {
		s.member(field.key).merge(field)
	}
	if later.element != nil {
		s.elementShape().merge(later.element)
	}
}

// walk visits s and every shape within it.
func (s *shape) walk(visit func(*shape)) {
	visit(s)
	for _, field := range s.fields {
		field.walk(visit)
	}
	if s.element != nil {
		s.element.walk(visit)
	}
}

// A column says how to read the values at one place in the records. It is immutable.
type column struct {
	key      string
	decoder  textfile.Decoder // its Type is the column's, even if that is nested
	children []column         // a struct's fields, or else the elements of a list, or the keys and the values of a map
}

// detect chooses the type of a shape that lies within some depth of a record.
func (o *options) detect(s *shape, depth int) column {
	c := column{key: s.key}
	switch {
	case s.kinds == 0 || s.isMixed() || o.maxDepth >= 0 && depth >= o.maxDepth:
		c.decoder.Type = types.JSON
	case s.kinds == boolKind:
		c.decoder.Type = types.Boolean
	case s.kinds == arrayKind:
		c.children = []column{o.detect(s.elementShape(), depth+1)}
		c.decoder.Type = types.List(c.children[0].decoder.Type)
	case s.kinds != objectKind:
		// Dates that may be read in two ways stay the strings that they are.
		c.decoder, _ = o.Style.Detect(&s.evidence)
	case o.suitsMap(s):
		s.becomeMap()
		c.children = []column{o.declare("", types.Varchar), o.detect(s.elementShape(), depth+1)}
		c.decoder.Type = types.Map(types.Varchar, c.children[1].decoder.Type)
	default:
		c.children = o.detectFields(s, depth)
		c.decoder.Type = types.Struct(fieldsOf(c.children)...)
	}
	return c
}

// suitsMap reports whether a shape's keys are data: there are none, or many with values of one kind.
func (o *options) suitsMap(s *shape) bool {
	var values shape
	for _, field := range s.fields {
		values.kinds |= field.kinds
	}
	return len(s.fields) == 0 || o.mapThreshold >= 0 && len(s.fields) > o.mapThreshold && !values.isMixed()
}

func (o *options) detectFields(s *shape, depth int) []column {
	columns := make([]column, len(s.fields))
	for i, field := range s.fields {
		columns[i] = o.detect(field, depth+1)
	}
	return columns
}

func fieldsOf(columns []column) []types.Field {
	names, fields := make([]string, len(columns)), make([]types.Field, len(columns))
	for i, c := range columns {
		if names[i] = c.key; c.key == "" {
			names[i] = "C" + types.BigInt.Format(types.Value{Int: int64(i)})
		}
	}
	textfile.UniqueNames(names)
	for i, c := range columns {
		fields[i] = types.Field{Name: names[i], Type: c.decoder.Type}
	}
	return fields
}

// declare returns the column of a type that the options give.
func (o *options) declare(key string, t types.Type) column {
	c := column{key: key}
	c.decoder, _ = o.Style.Declare(t, &textfile.Evidence{})
	switch t.ID {
	case types.StructID:
		for _, field := range t.Fields() {
			c.children = append(c.children, o.declare(field.Name, field.Type))
		}
	case types.ListID:
		c.children = []column{o.declare("", t.Elem())}
	case types.MapID:
		c.children = []column{o.declare("", t.MapKey()), o.declare("", t.MapValue())}
	}
	return c
}
