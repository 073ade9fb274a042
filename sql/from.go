package sql

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/sqlc-dev/darkwing/ast"

	"github.com/shufsql/shufsql/internal/function"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
)

func (b *binder) from(tree ast.TableRef, outer *scope) (plan.Node, *scope, error) {
	defer b.enter(tree)()
	var (
		node    plan.Node
		sample  *ast.SampleOptions
		name    string
		alias   string
		aliases []string
		err     error
	)
	switch tree := tree.(type) {
	case *ast.EmptyTableRef:
		return &plan.Values{Rows: make([][]*plan.Expr, 1)}, new(scope), nil
	case *ast.JoinRef:
		return b.join(tree, outer)
	case *ast.BaseTableRef:
		sample, alias, aliases = tree.Sample, tree.Alias, tree.ColumnNameAlias
		node, name, err = b.table(tree, &aliases)
	case *ast.SubqueryRef:
		sample, alias, aliases, name = tree.Sample, tree.Alias, tree.ColumnNameAlias, "unnamed_subquery"
		node, err = b.query(tree.Subquery.Node, outer)
	case *ast.ExpressionListRef:
		sample, alias, aliases = tree.Sample, tree.Alias, tree.ExpectedNames
		node, err = b.values(tree.Values, outer)
	case *ast.TableFunctionRef:
		sample, alias, aliases = tree.Sample, tree.Alias, tree.ColumnNameAlias
		node, name, err = b.tableFunction(tree)
	case *ast.PivotRef:
		err = b.unsupported("PIVOT or UNPIVOT")
	default:
		err = b.unsupported("DESCRIBE, SHOW or SUMMARIZE")
	}
	if err == nil {
		err = b.refuse(feature{sample != nil, "TABLESAMPLE"})
	}
	if err != nil {
		return nil, nil, b.locate(err)
	}
	if alias != "" {
		name = alias
	}
	s, err := newScope(name, node.Columns(), aliases)
	if scan, ok := node.(*plan.Scan); ok && err == nil {
		for i, field := range scan.Table.Fields {
			s.entries[i].unreadable = field.Unreadable
		}
	}
	return b.hinted(node, name), s, b.locate(err)
}

// table binds a WITH query, a table or a path, in that order of preference, and returns its default alias.
func (b *binder) table(tree *ast.BaseTableRef, aliases *[]string) (plan.Node, string, error) {
	if tree.At != nil {
		return nil, "", b.unsupported("AT")
	}
	parts := slices.DeleteFunc([]string{tree.CatalogName, tree.SchemaName, tree.TableName}, func(s string) bool { return s == "" })
	name := strings.Join(parts, ".")
	for c := b.ctes; c != nil; c = c.earlier {
		if strings.EqualFold(c.name, name) {
			defer func(visible *cte) { b.ctes = visible }(b.ctes)
			b.ctes = c.earlier
			node, err := b.query(c.tree.Query, nil)
			if n := len(*aliases); n < len(c.tree.Aliases) {
				*aliases = slices.Concat(*aliases, c.tree.Aliases[n:])
			}
			return node, name, err
		}
	}
	table, err := b.catalog.Named(name)
	if table == nil && err == nil {
		if !strings.HasPrefix(b.text[b.position:], "'") && !strings.ContainsAny(name, `./\*`) {
			return nil, "", b.errorf("unknown table %q%s", name, choices("tables", b.catalog.Names()))
		}
		table, err = b.catalog.Files([]string{name})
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

func (b *binder) values(rows [][]ast.Expr, outer *scope) (plan.Node, error) {
	values := &plan.Values{Rows: make([][]*plan.Expr, len(rows))}
	context := exprBinder{binder: b, scope: &scope{outer: outer}, noAggregatesIn: "VALUES"}
	for i := range rows[0] {
		trees := make([]ast.Expr, len(rows))
		for r, row := range rows {
			if len(row) != len(rows[0]) {
				return nil, b.errorf("the rows of VALUES differ in length")
			}
			trees[r] = row[i]
		}
		column, err := context.unified(trees)
		if err != nil {
			return nil, err
		}
		values.Output = append(values.Output, b.ids.NewColumn(defaultName(i), column[0].Type))
		for r, e := range column {
			values.Rows[r] = append(values.Rows[r], e)
		}
	}
	return values, nil
}

func (b *binder) tableFunction(tree *ast.TableFunctionRef) (node plan.Node, name string, err error) {
	call, ok := tree.Function.(*ast.FunctionExpression)
	if !ok || tree.WithOrdinality {
		return nil, "", b.unsupported("WITH ORDINALITY")
	}
	var args []ast.Expr
	for _, arg := range call.Arguments {
		if arg.Name != "" {
			return nil, "", b.unsupported("the option " + arg.Name)
		}
		args = append(args, arg.Expr)
	}
	switch name = strings.ToLower(call.FunctionName); name {
	case "range":
		node, err = b.series(args)
	case "read_parquet", "parquet_scan":
		node, err = b.readParquet(args)
	default:
		err = b.unsupported("the table function " + name)
	}
	return node, name, err
}

func (b *binder) readParquet(args []ast.Expr) (plan.Node, error) {
	if len(args) != 1 {
		return nil, b.unsupported("read_parquet with anything but one path or list of paths")
	}
	if list, ok := args[0].(*ast.FunctionExpression); ok && list.FunctionName == "list_value" && len(list.Arguments) > 0 {
		args = argumentsOf(list)
	}
	var paths []string
	for _, arg := range args {
		path, err := b.constantOf(arg, types.Varchar)
		if err != nil {
			return nil, err
		}
		paths = append(paths, path.Str)
	}
	table, err := b.catalog.Files(paths)
	if err != nil {
		return nil, err
	}
	return b.scan(table), nil
}

// series binds range(stop) and range(start, stop[, step]).
func (b *binder) series(args []ast.Expr) (plan.Node, error) {
	if len(args) == 0 || len(args) > 3 {
		return nil, b.errorf("range takes 1 to 3 arguments")
	}
	series := &plan.Series{Output: b.ids.NewColumn("range", types.BigInt), Step: 1}
	var stop int64
	targets := []*int64{&series.Start, &stop, &series.Step}
	if len(args) == 1 {
		targets = targets[1:]
	}
	for i, arg := range args {
		e, v, err := b.constant(arg)
		if err == nil && !e.Type.IsInteger() && !v.Null {
			err = function.NoOverload("range", []*plan.Expr{e})
		} else if err == nil {
			v, err = b.constantOf(arg, types.BigInt)
		}
		if err != nil || v.Null {
			return series, err
		}
		*targets[i] = v.Int
	}
	if series.Step == 0 {
		return nil, b.errorf("the step of range cannot be 0")
	}
	if stop != series.Start && stop > series.Start == (series.Step > 0) {
		distance := uint64(max(stop, series.Start) - min(stop, series.Start))
		series.Rows = int64(min((distance-1)/uint64(max(series.Step, -series.Step))+1, plan.NoLimit))
	}
	return series, nil
}
