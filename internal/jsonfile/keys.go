package jsonfile

import (
	"encoding/binary"
)

// What nextMember returns instead of a field.
const (
	noMember   = -1
	unknownKey = -2
)

// A keyTable numbers the keys of the objects at one place in the records. Such objects mostly have
// the same keys in the same order, so it remembers the text that led from each value to the next.
// It belongs to one goroutine.
type keyTable struct {
	fields map[string]int
	leads  []lead // to the first member, and then from each field
}

// A lead is text such as `,"id":`, and the field that it leads to.
type lead struct {
	words, masks [4]uint64
	size, field  int
}

// noLead matches nothing.
var noLead = lead{words: [4]uint64{1}}

func (t *keyTable) add(key string) (field int) {
	if t.fields == nil {
		t.fields, t.leads = map[string]int{}, []lead{noLead}
	}
	field = len(t.leads) - 1
	t.fields[key], t.leads = field, append(t.leads, noLead)
	return field
}

// nextMember moves from the value of a field to the next value, and returns its field. To start an
// object, the field is noMember. After its end or a fault it returns noMember, and for unknownKey it sets s.key.
func (s *scanner) nextMember(t *keyTable, at, previous int) (next, field int) {
	if uint(previous+1) >= uint(len(t.leads)) {
		return s.lookUpMember(t, at, previous)
	}
	l, text := &t.leads[previous+1], s.text[at:at+40]
	differs := binary.LittleEndian.Uint64(text)&l.masks[0] ^ l.words[0] | (binary.LittleEndian.Uint64(text[8:])&l.masks[1] ^ l.words[1])
	if l.size > 16 {
		differs |= binary.LittleEndian.Uint64(text[16:])&l.masks[2] ^ l.words[2] | (binary.LittleEndian.Uint64(text[24:])&l.masks[3] ^ l.words[3])
	}
	if differs != 0 || text[l.size] <= ' ' {
		return s.lookUpMember(t, at, previous)
	}
	if previous == noMember {
		s.depth++
	}
	return at + l.size, l.field
}

func (s *scanner) lookUpMember(t *keyTable, at, previous int) (next, field int) {
	next, more := s.nextKey(at, previous == noMember)
	if !more {
		return next, noMember
	}
	field, known := t.fields[string(s.key)]
	if !known {
		return next, unknownKey
	}
	if size := next - at; previous != unknownKey && size <= 32 {
		l := &t.leads[previous+1]
		l.size, l.field = size, field
		for i := range l.words {
			l.masks[i] = 1<<(8*min(max(size-8*i, 0), 8)) - 1
			l.words[i] = s.word(at+8*i) & l.masks[i]
		}
	}
	return next, field
}
