package sql

import (
	"context"
	"slices"
	"strings"

	"github.com/sqlc-dev/darkwing/ast"
	"github.com/sqlc-dev/darkwing/lexer"
	"github.com/sqlc-dev/darkwing/parser"

	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
)

var fileFunctions = func() map[string]plan.Files {
	functions := map[string]plan.Files{}
	for format, names := range map[plan.Format]string{
		plan.Parquet: "read_parquet parquet_scan",
		plan.CSV:     "read_csv read_csv_auto",
		plan.JSON:    "read_json read_json_auto read_ndjson read_ndjson_auto",
		plan.Arrow:   "read_arrow",
	} {
		for name := range strings.FieldsSeq(names) {
			functions[name] = plan.Files{Format: format}
		}
	}
	for _, what := range []plan.Footer{plan.FooterChunks, plan.FooterSchema, plan.FooterFile, plan.FooterKeyValues} {
		functions[string(what)] = plan.Files{Format: plan.Parquet, Describe: what}
	}
	return functions
}()

// typeOptions are those whose values name types.
var typeOptions = []string{"columns", "types", "dtypes", "column_types", "auto_type_candidates", "hive_types"}

// readFiles binds a function that takes a path or a list of them, and named options.
func (b *binder) readFiles(function string, files plan.Files, call *ast.FunctionExpression) (plan.Node, error) {
	files.Options = map[string]plan.Option{}
	for i, arg := range call.Arguments {
		name, tree := namedArgument(arg.Name, arg.Expr)
		if (name == "") != (i == 0) {
			return nil, b.errorf("%s takes one path or list of paths, and then named options", function)
		}
		value, err := b.option(tree, slices.Contains(typeOptions, name))
		if _, repeated := files.Options[name]; repeated {
			err = b.errorf("the option %s is given twice", name)
		}
		switch {
		case err != nil:
			return nil, err
		case name != "" && files.Describe != "":
			return nil, b.unsupported("the option " + name)
		case name != "":
			files.Options[name] = value
		case !value.Nested:
			files.Paths = []string{value.Text}
		case value.Keys == nil && !slices.ContainsFunc(value.Items, func(item plan.Option) bool { return item.Nested }):
			for _, item := range value.Items {
				files.Paths = append(files.Paths, item.Text)
			}
		}
	}
	if len(files.Paths) == 0 {
		return nil, b.errorf("%s needs a path or a list of paths", function)
	}
	table, err := b.openFiles(files)
	if err != nil {
		return nil, err
	}
	return b.scan(table), nil
}

// namedArgument accepts name = value, which parses as a comparison, as well as name := value.
func namedArgument(name string, tree ast.Expr) (string, ast.Expr) {
	if equal, ok := tree.(*ast.ComparisonExpression); ok && name == "" && equal.Type == ast.CompareEqual {
		if word, ok := equal.Left.(*ast.ColumnRefExpression); ok && len(word.ColumnNames) == 1 {
			name, tree = word.ColumnNames[0], equal.Right
		}
	}
	return strings.ToLower(name), tree
}

func (b *binder) option(tree ast.Expr, namesTypes bool) (option plan.Option, err error) {
	defer b.enter(tree)()
	if arg, ok := b.expansion.argumentFor(tree); ok {
		tree, site := b.source(arg)
		defer b.visit(site)()
		return b.option(tree, namesTypes)
	} else if err := b.checkSize(); err != nil {
		return option, err
	}
	if call, ok := tree.(*ast.FunctionExpression); ok && (call.FunctionName == "list_value" || call.FunctionName == "struct_pack") {
		option.Nested = true
		for _, arg := range call.Arguments {
			item, err := b.option(arg.Expr, namesTypes)
			if err != nil {
				return option, err
			}
			if option.Items = append(option.Items, item); call.FunctionName == "struct_pack" {
				option.Keys = append(option.Keys, arg.Name)
			}
		}
		return option, nil
	}
	if word, ok := tree.(*ast.ColumnRefExpression); ok && len(word.ColumnNames) == 1 {
		option.Text = word.ColumnNames[0]
	} else if value, err := b.constantOf(tree, types.Varchar); err != nil {
		return option, err
	} else if option.Text = value.Str; value.Null {
		return option, b.errorf("a path or an option cannot be NULL")
	}
	if namesTypes {
		option.Type, err = b.typeNamed(option.Text)
	}
	return option, err
}

// typeNamed returns the type that a string spells. Text that is anything more than a type is refused.
func (b *binder) typeNamed(name string) (types.Type, error) {
	text := "NULL::" + name
	tokens, _ := lexer.Tokenize(text)
	if checkLimits(text, tokens) == nil {
		tree, _ := parser.ParseExpr(context.Background(), text)
		if cast, ok := tree.(*ast.CastExpression); ok {
			if _, ofNull := cast.Child.(*ast.ConstantExpression); ofNull {
				target := cast.CastType
				if target == nil {
					target = &ast.TypeExpression{TypeName: cast.ResolvedType}
				}
				return b.typeOf(target)
			}
		}
	}
	return types.Null, b.errorf("%q is not a type", name)
}
