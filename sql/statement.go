package sql

import (
	"slices"
	"strings"
	"unicode"

	"github.com/sqlc-dev/darkwing/ast"

	"github.com/shufsql/shufsql/planner/plan"
)

// A Command is what a statement asks for: a *Query or a *Set.
type Command interface{ command() }

// A Query is a logical plan. The names of its root's columns are those of the result.
type Query struct {
	Root             plan.Node
	IDs              *plan.IDs
	Explain, Analyze bool
	Hints            []Hint
}

// Set changes a setting.
type Set struct{ Key, Value string }

func (*Query) command() {}
func (*Set) command()   {}

// Bind resolves a statement's names and types.
func (s Statement) Bind(catalog Catalog) (Command, error) {
	b := newBinder(s.text, catalog)
	b.hints, b.position = slices.Clone(s.hints), s.start
	return b.statement(s.tree)
}

func (b *binder) statement(tree ast.Stmt) (Command, error) {
	switch tree := tree.(type) {
	case *ast.SelectStatement:
		root, err := b.query(tree.Node, nil)
		return &Query{Root: root, IDs: b.ids, Hints: b.hints}, err
	case *ast.ExplainStatement:
		inner, ok := tree.Statement.(*ast.SelectStatement)
		if !ok || tree.Format != "" {
			return nil, b.unsupported("EXPLAIN with a FORMAT, or of anything but a query,")
		}
		root, err := b.query(inner.Node, nil)
		return &Query{Root: root, IDs: b.ids, Hints: b.hints, Explain: true, Analyze: tree.Type == ast.ExplainAnalyze}, err
	case *ast.SetStatement:
		return b.set(tree)
	}
	keyword := b.text[b.position:]
	if end := strings.IndexFunc(keyword, func(r rune) bool { return !unicode.IsLetter(r) }); end >= 0 {
		keyword = keyword[:end]
	}
	return nil, b.unsupported("this " + strings.ToUpper(keyword) + " statement")
}

func (b *binder) set(tree *ast.SetStatement) (Command, error) {
	if tree.Scope == ast.SetScopeVariable {
		return nil, b.unsupported("SET VARIABLE")
	}
	if word, ok := tree.Value.(*ast.ColumnRefExpression); ok {
		return &Set{tree.Name, strings.Join(word.ColumnNames, ".")}, nil
	}
	e, value, err := b.constant(tree.Value)
	if err != nil {
		return nil, err
	}
	return &Set{tree.Name, e.Type.Format(value)}, nil
}

// A session is what a statement is bound with besides tables: views, parameters and the time.
type session struct{}
