package shufsql

import (
	"errors"
	"slices"
	"strings"

	"github.com/shufsql/shufsql/arrowio"
	"github.com/shufsql/shufsql/internal/temp"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/sql"
)

// A namespace finds a statement's tables by name: the engine's views and temporary tables, and then those that are registered.
// A name means the same rows throughout the statement, whatever other statements do meanwhile.
type namespace struct {
	*catalog
	seen map[string]*seen // by sql.Kind.Key
}

type seen struct {
	defined    object
	registered registration
	table      *plan.Table // once the statement scans it
}

func (n *namespace) find(name string) *seen {
	key := sql.TableKind.Key(name)
	if n.seen[key] == nil {
		n.seen[key] = &seen{defined: n.engine.definitions.acquire(sql.TableKind, name), registered: n.engine.tables.acquire(name)}
	}
	return n.seen[key]
}

func (n *namespace) defined(kind sql.Kind, name string) sql.Definition {
	if !kind.IsMacro() {
		return n.find(name).defined.Definition
	}
	key := kind.Key(name)
	if n.seen[key] == nil {
		n.seen[key] = &seen{defined: n.engine.definitions.acquire(kind, name)}
	}
	return n.seen[key].defined.Definition
}

func (n *namespace) Named(name string) (_ *plan.Table, err error) {
	s := n.find(name)
	if s.defined.Definition == nil && s.registered.name == "" && !strings.Contains(name, "/") {
		n.engine.tables.refresh()
		s.registered = n.engine.tables.acquire(name)
	}
	switch r := s.registered; {
	case s.table != nil:
	case s.defined.rows != nil:
		s.table = n.snapshot(s.defined.rows)
	case r.rows != nil:
		s.table = n.snapshot(r.rows)
	case r.source != nil:
		s.table = n.add(r.source.Table())
	case r.paths != nil:
		s.table, err = n.openRegistered(r)
	}
	return s.table, err
}

func (n *namespace) snapshot(rows *temp.Table) *plan.Table {
	table, source := rows.Snapshot()
	return n.add(&arrowio.Table{Table: table, Source: source})
}

func (n *namespace) Names() []string {
	n.engine.tables.refresh()
	names := append(n.engine.definitions.names(), n.engine.tables.names()...)
	slices.SortStableFunc(names, func(a, b string) int { return strings.Compare(strings.ToLower(a), strings.ToLower(b)) })
	return slices.CompactFunc(names, strings.EqualFold)
}

func (n *namespace) release() (err error) {
	n.close()
	for _, s := range n.seen {
		err = errors.Join(err, s.defined.release(), s.registered.release())
	}
	return err
}
