package shufsql

import (
	"errors"
	"fmt"
	"sync"

	"github.com/shufsql/shufsql/internal/temp"
	"github.com/shufsql/shufsql/sql"
)

// definitions are an engine's views, macros and temporary tables. A view or table hides any registered table of its name.
type definitions struct {
	mu     sync.Mutex
	byName map[string]object // by sql.Kind.Key
}

// An object is a view, a macro, or a table with a reference to its rows.
type object struct {
	sql.Definition
	rows *temp.Table
}

func (o object) release() error {
	if o.rows == nil {
		return nil
	}
	return o.rows.Release()
}

// acquire returns the object with a name, or the zero object. The caller releases it.
func (d *definitions) acquire(kind sql.Kind, name string) object {
	d.mu.Lock()
	defer d.mu.Unlock()
	o := d.byName[kind.Key(name)]
	if o.rows != nil {
		o.rows.Retain()
	}
	return o
}

// names lists the views and tables.
func (d *definitions) names() (names []string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, o := range d.byName {
		if !o.Kind().IsMacro() {
			names = append(names, o.Name())
		}
	}
	return names
}

// put takes over a reference to an object, and keeps it if create allows.
func (d *definitions) put(o object, create *sql.Create) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	key := o.Kind().Key(o.Name())
	old := d.byName[key]
	if wanted, err := mayCreate(create, old.Definition); !wanted {
		return errors.Join(err, o.release())
	}
	d.byName[key] = o
	return old.release()
}

// mayCreate reports whether create should go ahead, given what has its name now.
func mayCreate(create *sql.Create, old sql.Definition) (bool, error) {
	switch {
	case old == nil || create.OrReplace && old.Kind() == create.Definition.Kind():
		return true, nil
	case create.IfNotExists:
		return false, nil
	case create.OrReplace:
		return false, fmt.Errorf("%q is a %s, which a %s cannot replace; drop it first", old.Name(), old.Kind(), create.Definition.Kind())
	}
	return false, fmt.Errorf("the %s %q already exists; CREATE OR REPLACE replaces it", old.Kind(), old.Name())
}

// remove drops all of some names, or none.
func (d *definitions) remove(drop *sql.Drop, registered func(name string) bool) (err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	keys := make([]string, len(drop.Names))
	for i, name := range drop.Names {
		if keys[i] = drop.Kind.Key(name); drop.Kind == sql.MacroKind && d.byName[keys[i]].Definition == nil {
			keys[i] = sql.TableMacroKind.Key(name)
		}
		switch old := d.byName[keys[i]].Definition; {
		case old != nil && old.Kind() != drop.Kind && !drop.Kind.IsMacro():
			return fmt.Errorf("%q is a %s, not a %s", name, old.Kind(), drop.Kind)
		case old == nil && !drop.Kind.IsMacro() && registered(name):
			return fmt.Errorf("cannot drop %q, which was registered; SQL drops only what it created", name)
		case old == nil && !drop.IfExists:
			return fmt.Errorf("unknown %s %q", drop.Kind, name)
		}
	}
	for _, key := range keys {
		err = errors.Join(err, d.byName[key].release())
		delete(d.byName, key)
	}
	return err
}

func (d *definitions) clear() (err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, o := range d.byName {
		err = errors.Join(err, o.release())
	}
	clear(d.byName)
	return err
}

func (x *execution) create(create *sql.Create) error {
	o, name := object{Definition: create.Definition}, create.Definition.Name()
	old := x.names.defined(o.Kind(), name)
	if old == nil && !o.Kind().IsMacro() && x.engine.tables.has(name) && !create.OrReplace && !create.Temporary {
		if create.IfNotExists {
			return nil
		}
		return fmt.Errorf("the table %q already exists; CREATE TEMP or CREATE OR REPLACE hides it", name)
	}
	if wanted, err := mayCreate(create, old); !wanted {
		return err
	}
	if table, ok := o.Definition.(*sql.TableDefinition); ok {
		columns := make([]temp.Column, len(table.Columns))
		for i, c := range table.Columns {
			columns[i] = temp.Column{Name: c.Name, Type: c.Type, NotNull: c.NotNull}
		}
		o.rows = x.engine.storage.NewTable(name, columns)
	}
	if create.Query != nil {
		if err := x.insert(o.rows, create.Query); err != nil {
			return errors.Join(err, o.release())
		}
	}
	return x.engine.definitions.put(o, create)
}

func (x *execution) insert(table *temp.Table, query *sql.Query) (err error) {
	x.gauges.follow(x.engine.storage.Disk)
	x.rowsAffected, err = table.Insert(func(in *temp.Insertion) error { return x.query(query, in.Write) })
	return err
}

func (x *execution) drop(drop *sql.Drop) error {
	return x.engine.definitions.remove(drop, x.engine.tables.has)
}
