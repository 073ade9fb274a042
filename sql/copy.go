package sql

import (
	"strconv"
	"strings"

	"github.com/sqlc-dev/darkwing/ast"

	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
)

// Copy writes the rows of a query to a file or a folder.
type Copy struct {
	Query   *Query
	Path    string
	Options []CopyOption
}

// A CopyOption is one as it was written, with each value as text. The star of FORCE_QUOTE is "*".
type CopyOption struct {
	Name   string // in upper case
	Values []string
}

func (*Copy) command() {}

func (b *binder) copyTo(tree *ast.CopyInfo) (_ Command, err error) {
	if tree.IsFrom {
		return nil, b.errorf("COPY ... FROM is %w; write INSERT INTO %s FROM 'path'", ErrUnsupported, types.QuoteName(tree.Table))
	}
	c := &Copy{Path: tree.FilePath}
	if tree.FilePathExpr != nil {
		path, err := b.constantOf(tree.FilePathExpr, types.Varchar)
		if err != nil {
			return nil, err
		}
		c.Path = path.Str
	}
	if c.Path == "" {
		return nil, b.errorf("COPY needs a path to write to")
	}
	if tree.FormatExplicit {
		c.Options = append(c.Options, CopyOption{"FORMAT", []string{tree.Format}})
	}
	for _, option := range tree.Options {
		values, err := b.optionValues(option.Expr)
		if err != nil {
			return nil, err
		}
		for _, v := range option.Values {
			values = append(values, optionText(v))
		}
		c.Options = append(c.Options, CopyOption{strings.ToUpper(option.Name), values})
	}
	root, err := b.copiedRows(tree)
	c.Query = b.queryOf(root)
	return c, err
}

func (b *binder) copiedRows(tree *ast.CopyInfo) (plan.Node, error) {
	query := tree.Query
	if query == nil {
		node := selectAllFrom(&ast.BaseTableRef{CatalogName: tree.Catalog, SchemaName: tree.Schema, TableName: tree.Table})
		if len(tree.Columns) > 0 {
			node.SelectList = nil
		}
		for _, name := range tree.Columns {
			node.SelectList = append(node.SelectList, &ast.ColumnRefExpression{ColumnNames: []string{name}})
		}
		query = node
	}
	return b.namedQuery("", query, nil)
}

func optionText(v ast.Value) string {
	switch v.Kind {
	case ast.ValueNull:
		return "NULL"
	case ast.ValueBool:
		return strconv.FormatBool(v.Bool)
	case ast.ValueInt64:
		return types.Decimal(types.MaxIntPrecision, v.Type.Scale).Format(types.Value{Int: v.Int64})
	case ast.ValueDouble:
		return strconv.FormatFloat(v.Float64, 'f', -1, 64)
	}
	return v.Str
}

// optionValues takes a bare word as text, and a list as several values.
func (b *binder) optionValues(tree ast.Expr) (values []string, _ error) {
	switch tree := tree.(type) {
	case nil:
		return nil, nil
	case *ast.StarExpression:
		return []string{"*"}, nil
	case *ast.ColumnRefExpression:
		return []string{strings.Join(tree.ColumnNames, ".")}, nil
	case *ast.FunctionExpression:
		if tree.FunctionName != "row" && tree.FunctionName != "list_value" {
			break
		}
		for _, item := range argumentsOf(tree) {
			more, err := b.optionValues(item)
			if err != nil {
				return nil, err
			}
			values = append(values, more...)
		}
		return values, nil
	}
	e, value, err := b.constant(tree)
	if err != nil {
		return nil, err
	}
	return []string{e.Type.Format(value)}, nil
}
