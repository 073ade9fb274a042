package sql

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/sqlc-dev/darkwing/ast"

	"github.com/shufsql/shufsql/planner/plan"
)

// A Catalog finds tables.
type Catalog interface {
	// Named returns the table with this name, in any case, or nil if there is none.
	Named(name string) (*plan.Table, error)
	// Names lists the tables.
	Names() []string
	// Files returns the table that some files, folders or globs make up.
	Files(paths []string) (*plan.Table, error)
}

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

// maxBoundNodes bounds what aliases and WITH, which are expanded at each use, may grow to.
const maxBoundNodes = 500_000

// A binder binds one statement.
type binder struct {
	text    string
	catalog Catalog
	ids     *plan.IDs
	ctes    *cte
	hints   []Hint
	nodes   int
	// position is that of the innermost node being bound that has one.
	position int
	// positions remembers where column references stand, for errors that show only later.
	positions map[*plan.Expr]int
}

// Bind resolves a statement's names and types.
func (s Statement) Bind(catalog Catalog) (Command, error) {
	b := &binder{text: s.text, catalog: catalog, ids: new(plan.IDs), hints: slices.Clone(s.hints), position: s.start, positions: map[*plan.Expr]int{}}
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

// enter makes errors point at n, until the returned function is called.
func (b *binder) enter(n ast.Node) (leave func()) {
	outer := b.position
	if n.Pos() >= 0 && n.End() > n.Pos() {
		b.position = n.Pos()
	}
	b.nodes++
	return func() { b.position = outer }
}

func (b *binder) checkSize() error {
	if b.nodes > maxBoundNodes {
		return b.errorf("with its aliases and WITH queries written out, the statement has over %d parts", maxBoundNodes)
	}
	return nil
}

// locate gives an error the current position, unless it has one.
func (b *binder) locate(err error) error {
	if located := new(Error); err == nil || errors.As(err, &located) {
		return err
	}
	return errorAt(b.text, b.position, err)
}

func (b *binder) errorf(format string, args ...any) error {
	return b.locate(fmt.Errorf(format, args...))
}

func (b *binder) unsupported(what string) error { return b.errorf("%s is %w", what, ErrUnsupported) }

// A feature is a clause that parses but does not run, and whether it is present.
type feature struct {
	present bool
	name    string
}

func (b *binder) refuse(features ...feature) error {
	for _, f := range features {
		if f.present {
			return b.unsupported(f.name)
		}
	}
	return nil
}

// choices lists the first of some names, for an error.
func choices(what string, names []string) string {
	const most = 20
	switch {
	case len(names) == 0:
		return ""
	case len(names) > most:
		return fmt.Sprintf("; the %s are %s and %d more", what, strings.Join(names[:most], ", "), len(names)-most)
	}
	return fmt.Sprintf("; the %s are %s", what, strings.Join(names, ", "))
}
