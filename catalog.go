package shufsql

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"

	"github.com/shufsql/shufsql/arrowio"
	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/internal/storage"
	"github.com/shufsql/shufsql/planner/plan"
)

// A catalog opens the tables of one statement, each once.
type catalog struct {
	ctx          context.Context
	registered   map[string]registration
	allowAnyPath bool

	threads     int
	memory      *memory.Account
	temporaries storage.Temporaries

	tables []*arrowio.Table // by id
	opened map[string]*arrowio.Table
}

// newCatalog returns a catalog of the tables that are registered now. The caller holds e.mu.
func (e *Engine) newCatalog(ctx context.Context) *catalog {
	c := &catalog{
		ctx: ctx, registered: maps.Clone(e.tables), allowAnyPath: e.options.AllowAnyPath,
		threads: e.budget.threads, memory: e.pool.NewAccount(), opened: map[string]*arrowio.Table{},
	}
	if len(e.options.SpillDirs) > 0 {
		c.temporaries.Dir = e.options.SpillDirs[0]
	}
	return c
}

func (c *catalog) resources() arrowio.Resources {
	if c.memory == nil {
		return arrowio.Resources{Threads: runtime.GOMAXPROCS(0), Memory: memory.Heap{}, TempFile: c.temporaries.Create}
	}
	return arrowio.Resources{Threads: c.threads, Memory: c.memory, TempFile: c.temporaries.Create}
}

// close frees what opening the tables took. No task may be running. Repeated calls are harmless.
func (c *catalog) close() {
	c.memory.Close()
	c.temporaries.Close()
}

func (c *catalog) Named(name string) (*plan.Table, error) {
	r, ok := c.registered[strings.ToLower(name)]
	if !ok {
		return nil, nil
	}
	return c.open(r.name, plan.Files{Paths: r.paths})
}

func (c *catalog) Names() (names []string) {
	for _, r := range c.registered {
		names = append(names, r.name)
	}
	slices.Sort(names)
	return names
}

func (c *catalog) OpenFiles(files plan.Files) (*plan.Table, error) {
	name := strings.Join(files.Paths, ", ")
	if !c.allowAnyPath {
		return nil, fmt.Errorf("%q is not a registered table, and SQL may name files only with the option AllowAnyPath", name)
	}
	return c.open(name, files)
}

func (c *catalog) open(name string, files plan.Files) (*plan.Table, error) {
	key := fmt.Sprintf("%q %#v", name, files)
	if c.opened[key] == nil {
		table, err := arrowio.OpenFiles(cmp.Or(c.ctx, context.Background()), name, files, c.resources())
		if err != nil {
			return nil, err
		}
		c.opened[key] = table
		c.add(table)
	}
	return &c.opened[key].Table, nil
}

// add gives a table the id by which the statement's tasks will find it.
func (c *catalog) add(table *arrowio.Table) *plan.Table {
	table.ID = len(c.tables)
	c.tables = append(c.tables, table)
	return &table.Table
}

// settle binds a statement. bind returns the statement's logical plan, or nil if it has none.
func (c *catalog) settle(bind func() (plan.Node, *plan.IDs, error)) error {
	_, _, err := bind()
	return err
}
