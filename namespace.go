package shufsql

import (
	"errors"
	"slices"
	"strings"

	"github.com/shufsql/shufsql/arrowio"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/sql"
)

// A namespace is a statement's catalog with the engine's views and temporary tables in front of it.
// A name means the same rows throughout the statement, whatever other statements do meanwhile.
type namespace struct {
	*catalog
	definitions *definitions
	seen        map[string]*seen // by lower-case name
}

type seen struct {
	object
	snapshot *arrowio.Table // once the statement scans it
}

func (n *namespace) find(name string) *seen {
	key := strings.ToLower(name)
	if n.seen[key] == nil {
		n.seen[key] = &seen{object: n.definitions.acquire(name)}
	}
	return n.seen[key]
}

func (n *namespace) defined(name string) sql.Definition { return n.find(name).Definition }

func (n *namespace) isRegistered(name string) bool {
	_, ok := n.registered[strings.ToLower(name)]
	return ok
}

func (n *namespace) Named(name string) (*plan.Table, error) {
	s := n.find(name)
	if s.rows == nil {
		return n.catalog.Named(name)
	}
	if s.snapshot == nil {
		table, source := s.rows.Snapshot()
		s.snapshot = &arrowio.Table{Table: table, Source: source}
		n.add(s.snapshot)
	}
	return &s.snapshot.Table, nil
}

func (n *namespace) Names() []string {
	names := append(n.definitions.names(), n.catalog.Names()...)
	slices.SortStableFunc(names, func(a, b string) int { return strings.Compare(strings.ToLower(a), strings.ToLower(b)) })
	return slices.CompactFunc(names, strings.EqualFold)
}

func (n *namespace) release() (err error) {
	n.close()
	for _, s := range n.seen {
		err = errors.Join(err, s.release())
	}
	return err
}
