package shufsql

import (
	"fmt"
	"slices"
	"strings"

	"github.com/shufsql/shufsql/arrowio"
	"github.com/shufsql/shufsql/planner/plan"
)

// A catalog opens the tables of one statement, each once.
type catalog struct {
	registered   map[string]registration
	allowAnyPath bool

	tables []*arrowio.Table // by id
	opened map[string]*arrowio.Table
}

func (c *catalog) Named(name string) (*plan.Table, error) {
	r, ok := c.registered[strings.ToLower(name)]
	if !ok {
		return nil, nil
	}
	return c.open(r.name, r.paths)
}

func (c *catalog) Names() (names []string) {
	for _, r := range c.registered {
		names = append(names, r.name)
	}
	slices.Sort(names)
	return names
}

func (c *catalog) Files(paths []string) (*plan.Table, error) {
	name := strings.Join(paths, ", ")
	if !c.allowAnyPath {
		return nil, fmt.Errorf("%q is not a registered table, and SQL may name files only with the option AllowAnyPath", name)
	}
	return c.open(name, paths)
}

func (c *catalog) open(name string, paths []string) (*plan.Table, error) {
	key := name + "\x00" + strings.Join(paths, "\x00")
	if c.opened[key] == nil {
		table, err := arrowio.OpenTable(name, paths)
		if err != nil {
			return nil, err
		}
		table.ID = len(c.tables)
		c.tables, c.opened[key] = append(c.tables, table), table
	}
	return &c.opened[key].Table, nil
}
