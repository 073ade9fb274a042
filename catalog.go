package shufsql

import (
	"context"
	"fmt"
	"strings"

	"github.com/shufsql/shufsql/arrowio"
	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/internal/storage"
	"github.com/shufsql/shufsql/planner"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
)

// A catalog opens the files of one statement, each table of them once.
type catalog struct {
	ctx    context.Context
	engine *Engine
	zone   *types.Zone

	resources   arrowio.Resources
	memory      *memory.Account
	temporaries storage.Temporaries

	tables      []*arrowio.Table // by id
	opened      map[string]*plan.Table
	provisional []*arrowio.FileSet
	likely      plan.Likely
}

func (e *Engine) newCatalog(ctx context.Context) *catalog {
	c := &catalog{ctx: ctx, engine: e, memory: e.pool.NewAccount(), opened: map[string]*plan.Table{}}
	c.temporaries.Dirs = e.options.SpillDirs
	c.resources = arrowio.Resources{
		Threads: e.budget.Threads, Memory: c.memory, LimitBytes: e.budget.PoolBytes, TempFile: c.temporaries.Create, TempDirs: c.temporaries.Dirs,
		Survey: e.admission.Survey,
	}
	return c
}

// close frees what opening the tables took. No task may be running. Repeated calls are harmless.
func (c *catalog) close() {
	c.memory.Close()
	c.temporaries.Close()
}

func (c *catalog) Expect(likely plan.Likely) (last plan.Likely) {
	last, c.likely = c.likely, likely
	return last
}

func (c *catalog) OpenFiles(files plan.Files) (_ *plan.Table, err error) {
	names := make([]string, len(files.Paths))
	for i, path := range files.Paths {
		names[i] = storage.Redact(path)
	}
	var store storage.Store
	if !c.engine.options.AllowAnyPath {
		store = c.engine.sandbox
	}
	key := fmt.Sprintf("%#v", files)
	if c.opened[key] == nil {
		c.opened[key], err = c.open(strings.Join(names, ", "), files, store)
	}
	return c.opened[key], err
}

func (c *catalog) openRegistered(r registration) (*plan.Table, error) {
	var store storage.Store
	if r.fsys != nil {
		store = storage.FS(r.fsys, c.temporaries.Create)
	}
	return c.open(r.name, plan.Files{Paths: r.paths}, store)
}

// open finds files in a store, or anywhere if that is nil.
func (c *catalog) open(name string, files plan.Files, store storage.Store) (*plan.Table, error) {
	resources := c.resources
	resources.Store, files.Zone = store, c.zone
	set, err := arrowio.OpenFiles(c.ctx, name, files, c.likely, resources)
	if err != nil {
		return nil, err
	}
	if set.Provisional() {
		c.provisional = append(c.provisional, set)
	}
	return c.add(&set.Table), nil
}

// add gives a table the id by which the statement's tasks will find it.
func (c *catalog) add(table *arrowio.Table) *plan.Table {
	table.ID = len(c.tables)
	c.tables = append(c.tables, table)
	return &table.Table
}

// settle binds a statement. bind returns the statement's logical plan, or nil if it has none.
//
// A table's columns depend on its files, but which of a partitioned table's files are needed depends on the plan.
// So the statement is bound again until its plan needs no file that is not open: twice, as a rule.
func (c *catalog) settle(bind func() (plan.Node, *plan.IDs, error)) error {
	for widened := 0; ; {
		root, ids, err := bind()
		if err != nil && widened < len(c.provisional) {
			// The column that is missing may be in a file that was not opened.
			for ; widened < len(c.provisional); widened++ {
				if c.provisional[widened].Widen(c.ctx) != nil {
					return err
				}
			}
			continue
		}
		if err != nil || len(c.provisional) == 0 {
			return err
		}
		if changed, err := c.openNeeded(root, ids); err != nil || !changed {
			return err
		}
	}
}

func (c *catalog) openNeeded(root plan.Node, ids *plan.IDs) (changed bool, err error) {
	// A table that is bound and never scanned may be described.
	bound, scans := scansIn(root), map[int][]*plan.Scan{}
	if root != nil {
		scans = scansIn(planner.Plan(root, ids))
	}
	for _, set := range c.provisional {
		if bound[set.ID] == nil {
			set.Need(nil)
		}
		for _, scan := range scans[set.ID] {
			set.Need(scan)
		}
		opened, err := set.Settle(c.ctx)
		if err != nil {
			return false, err
		}
		changed = changed || opened
	}
	return changed, nil
}

// scansIn returns a plan's scans by the id of their table.
func scansIn(root plan.Node) map[int][]*plan.Scan {
	scans := map[int][]*plan.Scan{}
	if root != nil {
		plan.Walk(root, func(n plan.Node) {
			if scan, ok := n.(*plan.Scan); ok {
				scans[scan.Table.ID] = append(scans[scan.Table.ID], scan)
			}
		})
	}
	return scans
}
