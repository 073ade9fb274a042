package sql

import (
	"slices"
	"strings"

	"github.com/sqlc-dev/darkwing/ast"
	"github.com/sqlc-dev/darkwing/lexer"

	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
)

// A Definition is a *View, a *Macro or a *TableDefinition. It is immutable.
type Definition interface {
	Name() string
	Kind() Kind
}

// A Kind is what sort of thing a Definition is.
type Kind string

// The kinds.
const (
	TableKind      Kind = "table"
	ViewKind       Kind = "view"
	MacroKind      Kind = "macro"
	TableMacroKind Kind = "table macro"
)

// IsMacro reports whether definitions of the kind are called, rather than read.
func (k Kind) IsMacro() bool { return k == MacroKind || k == TableMacroKind }

// Key returns the same text for names that cannot be in use at once. Tables and views share theirs.
func (k Kind) Key(name string) string {
	if k == ViewKind {
		k = TableKind
	}
	return string(k) + ":" + strings.ToLower(name)
}

// A TableDefinition is the columns of a temporary table.
type TableDefinition struct {
	name    string
	text    string // that the defaults were parsed from
	Columns []ColumnDefinition
}

// A ColumnDefinition is a column of a temporary table.
type ColumnDefinition struct {
	Name     string
	Type     types.Type
	NotNull  bool
	fallback ast.Expr // its DEFAULT, or nil
}

// Name returns the name as it was written.
func (t *TableDefinition) Name() string { return t.name }

// Kind returns TableKind.
func (*TableDefinition) Kind() Kind { return TableKind }

func (t *TableDefinition) find(name string) int {
	return slices.IndexFunc(t.Columns, func(c ColumnDefinition) bool { return strings.EqualFold(c.Name, name) })
}

// Create defines a view, a macro or a table.
type Create struct {
	Definition Definition
	Query      *Query // the table's first rows, or nil

	OrReplace, IfNotExists, Temporary bool
}

// Drop removes views, macros or tables. With MacroKind, a name that no scalar macro has means a table macro.
type Drop struct {
	Kind     Kind
	Names    []string
	IfExists bool
}

func (*Create) command() {}
func (*Drop) command()   {}

func (b *binder) create(tree *ast.CreateInfoBase, definition Definition) (*Create, error) {
	return &Create{
		Definition: definition, Temporary: tree.Temporary,
		OrReplace: tree.OnConflict == ast.CreateReplace, IfNotExists: tree.OnConflict == ast.CreateIgnore,
	}, b.refuseSchema(tree.Schema)
}

func (b *binder) refuseSchema(schema string) error {
	return b.refuse(feature{schema != "", "a name with a schema"})
}

func (b *binder) createTable(tree *ast.CreateTableInfo) (Command, error) {
	table, words := &TableDefinition{name: tree.Name, text: b.text}, b.outerWords(tree)
	head, _, _ := strings.Cut(words, " AS ")
	if err := b.refuse(
		feature{len(tree.Options) > 0, "CREATE TABLE with options"},
		feature{strings.Contains(head, " PARTITIONED BY "), "PARTITIONED BY"},
		feature{strings.Contains(head, " SORTED BY "), "SORTED BY"},
	); err != nil {
		return nil, err
	}
	create, err := b.create(&tree.CreateInfoBase, table)
	if err != nil {
		return nil, err
	}
	if tree.Query == nil {
		return create, b.defineColumns(table, tree)
	}
	root, err := b.namedQuery(tree.Name, tree.Query.Node, tree.QueryAliases)
	if err != nil {
		return nil, err
	}
	for _, c := range root.Columns() {
		table.Columns = append(table.Columns, ColumnDefinition{Name: c.Name, Type: c.Type})
	}
	if !strings.HasSuffix(words, " WITH NO DATA ") {
		create.Query = b.queryOf(root)
	}
	return create, nil
}

// outerWords returns a node's tokens that are outside brackets, in upper case and between spaces.
// The parser leaves some clauses of CREATE TABLE out of its tree.
func (b *binder) outerWords(tree ast.Node) string {
	tokens, _ := lexer.Tokenize(b.text[tree.Pos():tree.End()]) // it has been parsed
	words, depth := []string{""}, 0
	for _, t := range tokens {
		switch {
		case t.Text == "(":
			depth++
		case t.Text == ")":
			depth--
		case depth == 0 && t.Text != "":
			words = append(words, strings.ReplaceAll(strings.ToUpper(t.Text), " ", "_"))
		}
	}
	return strings.Join(words, " ") + " "
}

// namedQuery binds a query whose columns need names that differ, with aliases for the first of them.
func (b *binder) namedQuery(name string, tree ast.QueryNode, aliases []string) (plan.Node, error) {
	node, err := b.query(tree, nil)
	if err != nil {
		return nil, err
	}
	s, err := newScope(name, node.Columns(), aliases)
	if err != nil {
		return nil, err
	}
	renamed := &plan.Project{Input: node}
	for _, e := range s.entries {
		b.addOutput(renamed, e.name, e.value)
	}
	return renamed, nil
}

func (b *binder) addOutput(p *plan.Project, name string, e *plan.Expr) {
	p.Output, p.Exprs = append(p.Output, b.ids.NewColumn(name, e.Type)), append(p.Exprs, e)
}

func (b *binder) defineColumns(table *TableDefinition, tree *ast.CreateTableInfo) error {
	for i := range tree.Columns {
		if err := b.defineColumn(table, &tree.Columns[i]); err != nil {
			return err
		}
	}
	if len(tree.Constraints) > 0 {
		return b.refuseConstraint(tree.Constraints[0])
	}
	return nil
}

func (b *binder) defineColumn(table *TableDefinition, tree *ast.ColumnDef) (err error) {
	defer b.enter(tree)()
	if err := b.refuse(
		feature{tree.Generated != "", "a generated column"},
		feature{tree.Collation != "", "COLLATE"},
		feature{tree.Compression != "", "USING COMPRESSION"},
	); err != nil {
		return err
	}
	column := ColumnDefinition{Name: tree.Names[0]}
	if table.find(column.Name) >= 0 {
		return b.errorf("the table has two columns named %q", column.Name)
	}
	if column.Type, err = b.typeOf(tree.Type); err != nil {
		return b.locate(err)
	}
	for _, constraint := range tree.Constraints {
		switch constraint := constraint.(type) {
		case *ast.NotNullConstraint:
			column.NotNull = !constraint.Null
		case *ast.DefaultConstraint:
			column.fallback = constraint.Expr
		default:
			return b.refuseConstraint(constraint)
		}
	}
	table.Columns = append(table.Columns, column)
	_, err = b.defaultOf(table, column)
	return b.locate(err)
}

func (b *binder) refuseConstraint(tree ast.Constraint) error {
	defer b.enter(tree)()
	name := "FOREIGN KEY"
	switch tree := tree.(type) {
	case *ast.UniqueConstraint:
		if name = "UNIQUE"; tree.IsPrimaryKey {
			name = "PRIMARY KEY"
		}
	case *ast.CheckConstraint:
		name = "CHECK"
	}
	return b.unsupported("the constraint " + name)
}

func (b *binder) drop(tree *ast.DropStatement) (Command, error) {
	drop := &Drop{IfExists: tree.IfExists, Kind: map[ast.DropType]Kind{
		ast.DropTable: TableKind, ast.DropView: ViewKind, ast.DropMacro: MacroKind, ast.DropFunction: MacroKind, ast.DropMacroTable: TableMacroKind,
	}[tree.DropType]}
	if drop.Kind == "" {
		return nil, b.unsupported("DROP " + strings.ReplaceAll(string(tree.DropType), "_", " "))
	}
	for _, name := range tree.Names {
		if err := b.refuseSchema(name.Schema); err != nil {
			return nil, err
		}
		drop.Names = append(drop.Names, name.Name)
	}
	// As in DuckDB, CASCADE has nothing to do: a view does not depend on a table until it is used.
	return drop, nil
}
