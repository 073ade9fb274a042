package sql

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sqlc-dev/darkwing/ast"

	"github.com/shufsql/shufsql/planner/plan"
)

// A Catalog finds tables.
type Catalog interface {
	// Named returns the table with this name, in any case, or nil if there is none.
	Named(name string) (*plan.Table, error)
	// Names lists the tables.
	Names() []string
}

// A FileCatalog is a Catalog that lets SQL name files.
type FileCatalog interface {
	OpenFiles(files plan.Files) (*plan.Table, error)
	// Expect takes a guess about the tables that are found from now on, and returns the last one.
	Expect(likely plan.Likely) plan.Likely
}

func (b *binder) openFiles(files plan.Files) (*plan.Table, error) {
	catalog, ok := b.catalog.(FileCatalog)
	if !ok {
		return nil, b.errorf("no such file: %s", files.Paths[0])
	}
	return catalog.OpenFiles(files)
}

// storedTable binds a table or a path, and returns its default alias.
func (b *binder) storedTable(name string) (plan.Node, string, error) {
	table, err := b.catalog.Named(name)
	if table == nil && err == nil {
		if !strings.HasPrefix(b.text[b.position:], "'") && !strings.ContainsAny(name, `./\*`) {
			return nil, "", b.errorf("unknown table %q%s", name, b.tableAdvice(name))
		}
		table, err = b.openFiles(plan.Files{Paths: []string{name}})
		if schema, _, _ := strings.Cut(name, "."); errors.Is(err, fs.ErrNotExist) && slices.Contains([]string{"main", "temp", "information_schema"}, strings.ToLower(schema)) {
			err = fmt.Errorf("%w, and there are no schemas; SHOW TABLES lists the tables", err)
		}
		name, _, _ = strings.Cut(filepath.Base(name), ".")
	}
	if err != nil {
		return nil, "", err
	}
	return b.scan(table), name, nil
}

func (b *binder) scan(table *plan.Table) plan.Node {
	scan := &plan.Scan{Table: table}
	for i, field := range table.Fields {
		scan.Read, scan.Fields = append(scan.Read, b.ids.NewColumn(field.Name, field.Type)), append(scan.Fields, i)
	}
	scan.Output = scan.Read
	return scan
}

// describeFields adds what a scan's table says of its columns to their scope.
func describeFields(s *scope, node plan.Node) {
	if scan, ok := node.(*plan.Scan); ok {
		for i, field := range scan.Table.Fields {
			s.entries[i].unreadable, s.entries[i].hidden = field.Unreadable, field.Hidden
		}
		// An empty text file has one column, with a made-up name.
		if scan.Table.Rows == 0 && len(s.star("")) == 1 {
			s.entries[0].emptyTable = scan.Table.Name
		}
	}
}

// nameByAlias names the column of range(3) n or unnest([1]) n after its table, as PostgreSQL does. Its own name still finds it.
func nameByAlias(s *scope, tree ast.TableRef, node plan.Node) {
	call, ok := tree.(*ast.TableFunctionRef)
	if _, readsFiles := node.(*plan.Scan); !ok || readsFiles || call.Alias == "" || call.ColumnNameAlias != nil {
		return
	}
	s.entries[0].name, s.entries[0].synonym = call.Alias, s.entries[0].name
}

func (b *binder) tableFunction(tree *ast.TableFunctionRef, outer *scope) (node plan.Node, name string, err error) {
	call, ok := tree.Function.(*ast.FunctionExpression)
	if ok && strings.EqualFold(call.FunctionName, "unnest") {
		node, err = b.unnestTable(tree, outer)
		return node, "unnest", err
	}
	if !ok {
		return nil, "", b.unsupported("this table function")
	}
	name = strings.ToLower(call.FunctionName)
	if files, ok := fileFunctions[name]; ok {
		if tree.WithOrdinality {
			return nil, "", b.unsupported("WITH ORDINALITY on files, unlike row_number() OVER (),")
		}
		node, err = b.readFiles(name, files, call)
		return node, name, err
	}
	for _, arg := range call.Arguments {
		if arg.Name != "" {
			return nil, "", b.unsupported("the option " + arg.Name)
		}
	}
	switch name {
	case "range", "generate_series":
		node, err = b.seriesTable(name, tree, outer)
	default:
		if b.session.macro(MacroKind, name) != nil {
			return nil, "", b.errorf("the macro %q gives a value; one for FROM is created AS TABLE", name)
		}
		known := append(slices.Sorted(maps.Keys(fileFunctions)), "range", "generate_series", "unnest", "query_table")
		err = b.unknown("the table function "+name, didYouMean(name, known))
	}
	return node, name, err
}
