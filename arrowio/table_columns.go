package arrowio

import (
	"fmt"
	"slices"
	"strings"

	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
)

// A columnMatcher builds the union of some files' fields.
type columnMatcher struct {
	fields  []plan.Field
	origins []string         // a file in which each field has its present type, or had the last that differed
	byName  map[string][]int // lower case; a file may repeat a name
	// zoned keeps TIMESTAMPTZ apart from dates and other timestamps, which the readers would take to be in UTC.
	zoned bool
}

// match adds a file's fields, and returns the position in the file, or -1, of each field so far.
func (m *columnMatcher) match(fileName string, fields []plan.Field) []int {
	if m.byName == nil {
		m.byName = map[string][]int{}
	}
	positions := slices.Repeat([]int{-1}, len(m.fields))
	for i, field := range fields {
		name := strings.ToLower(field.Name)
		isFree := func(at int) bool { return positions[at] < 0 }
		free := slices.IndexFunc(m.byName[name], func(at int) bool { return isFree(at) && m.fields[at].Name == field.Name })
		if free < 0 {
			free = slices.IndexFunc(m.byName[name], isFree)
		}
		if free < 0 {
			m.byName[name] = append(m.byName[name], len(m.fields))
			m.fields, m.origins, positions = append(m.fields, field), append(m.origins, fileName), append(positions, i)
			continue
		}
		at := m.byName[name][free]
		known := &m.fields[at]
		positions[at] = i
		switch wider, ok := m.widen(known.Type, field.Type); {
		case known.Unreadable != "":
		case field.Unreadable != "":
			known.Unreadable = fmt.Sprintf("%s, in %s", field.Unreadable, fileName)
		case !ok:
			known.Unreadable = fmt.Sprintf("it is %s in %s, but %s in %s", known.Type, m.origins[at], field.Type, fileName)
		case wider != known.Type:
			known.Type, m.origins[at] = wider, fileName
		}
	}
	return positions
}

func (m *columnMatcher) has(name string) bool { return m.byName[strings.ToLower(name)] != nil }

// widenedTo returns the fields, with types that also hold those of others where they can.
func (m *columnMatcher) widenedTo(others []plan.Field) []plan.Field {
	for _, other := range others {
		if at := m.byName[strings.ToLower(other.Name)]; len(at) == 1 && other.Unreadable == "" {
			if wider, ok := m.widen(m.fields[at[0]].Type, other.Type); ok {
				m.fields[at[0]].Type = wider
			}
		}
	}
	return m.fields
}

// widen returns the type of a column that has one type in some files and another in others.
// It is stricter than SQL, which would take booleans for numbers and round decimals.
func (m *columnMatcher) widen(a, b types.Type) (_ types.Type, ok bool) {
	switch {
	case a == b || b == types.Null:
		return a, true
	case a == types.Null:
		return b, true
	case a.ID == types.StructID && b.ID == types.StructID:
		return m.widenStructs(a, b)
	case a.ID == types.ListID && b.ID == types.ListID:
		elem, ok := m.widen(a.Elem(), b.Elem())
		return types.List(elem), ok
	case a.ID == types.MapID && b.ID == types.MapID:
		entry, ok := m.widenStructs(a.Elem(), b.Elem())
		return types.Map(entry.Child(0), entry.Child(1)), ok
	case a == types.Boolean || b == types.Boolean || a.IsNested() || b.IsNested(), m.zoned && (a == types.TimestampTZ || b == types.TimestampTZ):
		return a, false
	case a.IsNumeric() && b.IsNumeric() && (a.IsFloat() || b.IsFloat()):
		return types.Double, true
	}
	common, ok := types.Common(a, b)
	return common, ok && common.Scale >= max(a.Scale, b.Scale)
}

func (m *columnMatcher) widenStructs(a, b types.Type) (_ types.Type, ok bool) {
	fields := slices.Clone(a.Fields())
	for _, field := range b.Fields() {
		if at := a.FieldIndex(field.Name); at < 0 {
			fields = append(fields, field)
		} else if fields[at].Type, ok = m.widen(fields[at].Type, field.Type); !ok {
			return a, false
		}
	}
	return types.Struct(fields...), true
}
