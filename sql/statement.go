package sql

import (
	"errors"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/sqlc-dev/darkwing/ast"

	"github.com/shufsql/shufsql/internal/function"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
)

// A Command is what a statement asks for. It is a pointer to one of this package's types.
type Command interface{ command() }

// A Query is a logical plan. The names of its root's columns are those of the result.
type Query struct {
	Root  plan.Node
	IDs   *plan.IDs
	Hints []Hint
}

// Explain shows the plan of a command that runs a query. With Analyze, it runs the command.
type Explain struct {
	Command Command
	Analyze bool
}

// Set changes a setting.
type Set struct{ Key, Value string }

// Reset undoes Set.
type Reset struct{ Key string }

func (*Query) command()   {}
func (*Explain) command() {}
func (*Set) command()     {}
func (*Reset) command()   {}

// QueryOf returns the query that a command runs, or nil.
func QueryOf(command Command) *Query {
	switch command := command.(type) {
	case *Query:
		return command
	case *Explain:
		return QueryOf(command.Command)
	case *Inquiry:
		return command.Query
	case *Insert:
		return command.Query
	case *Copy:
		return command.Query
	case *SetVariable:
		return command.Query
	case *Create:
		return command.Query
	}
	return nil
}

// A Session is what statements are bound with besides tables. The zero Session has nothing.
type Session struct {
	// Defined returns what CREATE has given a name, in any case, among the kinds that share this one's keys. It may return nil.
	Defined   func(kind Kind, name string) Definition
	Arguments Arguments
	// Variables are what SET VARIABLE has set.
	Variables Arguments
	// Function returns the host's function with a lower-case name, or nil.
	Function func(name string) *function.Host
	// Inquiries, unless it is nil, lets Bind return an Inquiry. It serves one statement.
	Inquiries Inquiries
	// Zone is the time zone of whatever is done with a TIMESTAMPTZ.
	Zone *types.Zone
}

// A session is a Session during one statement.
type session struct {
	Session
	now time.Time
	// views are those being bound, from the outermost in.
	views []*View
}

func (s *session) defined(name string) Definition {
	if s.Defined == nil {
		return nil
	}
	return s.Defined(TableKind, name)
}

func (s *session) macro(kind Kind, name string) (m *Macro) {
	if s.Defined != nil {
		m, _ = s.Defined(kind, name).(*Macro)
	}
	return m
}

// Bind resolves a statement's names and types in the zero Session.
func (s Statement) Bind(catalog Catalog) (Command, error) { return Session{}.Bind(s, catalog) }

// Bind resolves a statement's names and types.
func (s Session) Bind(statement Statement, catalog Catalog) (Command, error) {
	b := newBinder(statement.text, catalog)
	b.hints, b.position = slices.Clone(statement.hints), statement.start
	b.session = session{Session: s, now: time.Now()}
	command, err := b.statement(statement.tree)
	if first, ok := errors.AsType[interruption](err); ok {
		command, err = first.Inquiry, nil
	}
	if err == nil && QueryOf(command) != nil {
		b.zoner().node(QueryOf(command).Root)
	}
	return command, b.locate(err)
}

// IsQuery reports whether the statement has a result.
func (s Statement) IsQuery() bool {
	switch s.tree.(type) {
	case *ast.SelectStatement, *ast.ExplainStatement:
		return true
	}
	return false
}

func (b *binder) statement(tree ast.Stmt) (Command, error) {
	switch tree := tree.(type) {
	case *ast.SelectStatement:
		b.result = tree.Node
		root, err := b.query(tree.Node, nil)
		return b.queryOf(root), err
	case *ast.ExplainStatement:
		return b.explain(tree)
	case *ast.SetStatement:
		return b.set(tree)
	case *ast.ResetStatement:
		if tree.Scope == ast.SetScopeVariable {
			return &SetVariable{Name: strings.ToLower(tree.Name)}, nil
		}
		return &Reset{tree.Name}, nil
	case *ast.InsertStatement:
		return b.insert(tree)
	case *ast.CopyStatement:
		return b.copyTo(tree.Info)
	case *ast.DropStatement:
		return b.drop(tree)
	case *ast.CreateStatement:
		switch info := tree.Info.(type) {
		case *ast.CreateTableInfo:
			return b.createTable(info)
		case *ast.CreateViewInfo:
			return b.createView(info)
		case *ast.CreateMacroInfo:
			return b.createMacro(info)
		}
		return nil, b.unsupported("CREATE of anything but a TABLE, a VIEW or a MACRO")
	}
	keyword := b.text[b.position:]
	if end := strings.IndexFunc(keyword, func(r rune) bool { return !unicode.IsLetter(r) }); end >= 0 {
		keyword = keyword[:end]
	}
	return nil, b.unsupported("this " + strings.ToUpper(keyword) + " statement")
}

func (b *binder) queryOf(root plan.Node) *Query {
	return &Query{Root: root, IDs: b.ids, Hints: b.hints}
}

func (b *binder) explain(tree *ast.ExplainStatement) (Command, error) {
	if tree.Format != "" || tree.Type == ast.ExplainSQL {
		return nil, b.unsupported("EXPLAIN with a FORMAT")
	}
	command, err := b.statement(tree.Statement)
	if err != nil {
		return nil, err
	}
	_, nested := command.(*Explain)
	return &Explain{command, tree.Type == ast.ExplainAnalyze}, b.refuse(feature{nested || QueryOf(command) == nil, "EXPLAIN of a statement that runs no query"})
}

func (b *binder) set(tree *ast.SetStatement) (Command, error) {
	if tree.Scope == ast.SetScopeVariable {
		return b.setVariable(tree.Name, tree.Value)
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
