package sql

import (
	"fmt"
	"slices"
	"strings"

	"github.com/shufsql/shufsql/planner/plan"
)

// A scope is the names that a FROM clause brings in.
type scope struct {
	entries []entry
	outer   *scope // that of the query around a subquery
	// context is the clause that holds a subquery, in the scope that the subquery has as its outer one.
	context *exprBinder
}

type entry struct {
	table, name string
	synonym     string // another name that finds it, if any
	value       *plan.Expr
	// merged marks a column that USING has replaced, which only a qualified name reaches.
	merged bool
	// hidden marks a column that a star leaves out.
	hidden     bool
	unreadable string
	emptyTable string // the name of the column's table, if that has nothing in it
}

// newScope names some columns, with aliases for the first of them. A repeated name gets a number.
func newScope(table string, columns []plan.Column, aliases []string) (*scope, error) {
	if len(aliases) > len(columns) {
		return nil, fmt.Errorf("%q has %d columns, but %d names are given", table, len(columns), len(aliases))
	}
	s, taken := new(scope), map[string]bool{}
	for i, c := range columns {
		if i < len(aliases) {
			c.Name = aliases[i]
		}
		for base, n := c.Name, 1; taken[strings.ToLower(c.Name)]; n++ {
			c.Name = fmt.Sprintf("%s_%d", base, n)
		}
		taken[strings.ToLower(c.Name)] = true
		s.entries = append(s.entries, entry{table: table, name: c.Name, value: c.Ref()})
	}
	return s, nil
}

func (e entry) visibleAs(table string) bool {
	if table == "" {
		return !e.merged
	}
	return strings.EqualFold(e.table, table)
}

func (e entry) isCalled(name string) bool {
	return strings.EqualFold(e.name, name) || e.synonym != "" && strings.EqualFold(e.synonym, name)
}

// read returns a new expression for the entry.
func (e entry) read() (*plan.Expr, error) {
	if e.unreadable != "" {
		return nil, fmt.Errorf("column %q cannot be read: %s", e.name, e.unreadable)
	}
	value := *e.value
	return &value, nil
}

// find returns the position of a column in this scope alone, or -1. The table may be empty.
func (s *scope) find(table, name string) (int, error) {
	hidden := false
	matches := func(e entry) bool { return e.hidden == hidden && e.visibleAs(table) && e.isCalled(name) }
	first := slices.IndexFunc(s.entries, matches)
	if hidden = first < 0; hidden {
		first = slices.IndexFunc(s.entries, matches)
	}
	if second := slices.IndexFunc(s.entries[first+1:], matches); second >= 0 {
		a, b := s.entries[first], s.entries[first+1+second]
		return -1, fmt.Errorf("column %q is ambiguous: it is in both %q and %q", name, a.table, b.table)
	}
	return first, nil
}

// star returns the columns of * or table.*.
func (s *scope) star(table string) (entries []entry) {
	for _, e := range s.entries {
		if e.visibleAs(table) && !e.hidden {
			entries = append(entries, e)
		}
	}
	return entries
}

// An unknownName is the error for a name that no scope has.
type unknownName string

func (e unknownName) Error() string { return string(e) }

func (s *scope) unknown(table, name string) error {
	var names, tables []string
	var note string
	for _, e := range s.entries {
		if e.visibleAs(table) && e.emptyTable != "" {
			note = fmt.Sprintf("; %q is empty", e.emptyTable)
		}
		if e.visibleAs(table) && !e.hidden {
			names = append(names, e.name)
		}
		if e.table != "" && !slices.Contains(tables, e.table) {
			tables = append(tables, e.table)
		}
	}
	if table != "" && names == nil {
		return unknownName(fmt.Sprintf("unknown table %q%s", table, choices(table, "tables in FROM", tables)))
	}
	return unknownName(fmt.Sprintf("unknown column %q%s%s", name, choices(name, "columns", names), note))
}
