// Package plan is the vocabulary that the binder, planner, adaptive rules and operators share.
// Everything in it is plain data, and is not changed once built.
package plan

import (
	"slices"
	"strings"

	"github.com/shufsql/shufsql/types"
)

// A ColumnID names a column throughout a query, so that rewrites need not track positions.
type ColumnID int32

// A Column is one output of a node.
type Column struct {
	ID   ColumnID
	Name string
	Type types.Type
}

// IDs hands out a query's column ids.
type IDs struct{ last ColumnID }

// NewColumn returns a column with an unused id.
func (ids *IDs) NewColumn(name string, t types.Type) Column {
	ids.last++
	return Column{ids.last, name, t}
}

// NewID returns a number that nothing else in the query has.
func (ids *IDs) NewID() int { return int(ids.NewColumn("", types.Null).ID) }

// Renamed returns n with new ids for its columns.
func (ids *IDs) Renamed(n Node) *Project {
	project := &Project{Input: n, Exprs: Refs(n.Columns())}
	for _, c := range n.Columns() {
		project.Output = append(project.Output, ids.NewColumn(c.Name, c.Type))
	}
	return project
}

// Position returns the index of a column, or -1.
func Position(columns []Column, id ColumnID) int {
	return slices.IndexFunc(columns, func(c Column) bool { return c.ID == id })
}

// Positions returns the index in columns of each wanted column.
func Positions(columns, wanted []Column) []int {
	positions := make([]int, len(wanted))
	for i, c := range wanted {
		positions[i] = Position(columns, c.ID)
	}
	return positions
}

// An Op is what an expression does with its arguments.
type Op uint8

// The operations. The arguments of a comparison have one type, as do the results of Case and Coalesce.
const (
	ColumnRef Op = iota
	Constant
	Call
	Cast
	TryCast
	And
	Or
	Not
	Equal
	NotEqual
	Less
	LessOrEqual
	Greater
	GreaterOrEqual
	NotDistinct
	IsNull
	In   // a value, then constants
	Case // when, then, ..., else
	Coalesce

	// Only the binder sees these, and Column numbers what else it knows of them.
	Windowed // a window function of Args, which include its keys
	Unnested // an element of the list in Args

	// Volatile is a Call whose result may differ between rows with equal arguments, such as random().
	Volatile

	// Subqueries. Args ends with the value of each of Query.Params, and Column tells equal ones from others.
	Scalar // the one value of Query
	Exists
	AnyOf // whether Args[0] passes Query.Test against some value of Query
)

// A Subquery is a plan within an expression.
type Subquery struct {
	Rows Node
	// Params are the columns that Rows reads from the query around it.
	Params []Column
	Test   Op
}

// IsComparison reports whether op is one of the six that give NULL for a NULL.
func (op Op) IsComparison() bool { return op >= Equal && op <= GreaterOrEqual }

// IsInequality reports whether op is <, <=, > or >=.
func (op Op) IsInequality() bool { return op >= Less && op <= GreaterOrEqual }

// Mirrored returns the comparison that gives the same answer with its arguments swapped.
func (op Op) Mirrored() Op {
	return [...]Op{Equal, NotEqual, Greater, GreaterOrEqual, Less, LessOrEqual}[op-Equal]
}

// Negated returns the comparison that gives the opposite answer.
func (op Op) Negated() Op {
	return [...]Op{NotEqual, Equal, GreaterOrEqual, Greater, LessOrEqual, Less}[op-Equal]
}

// Accepts reports whether a comparison holds for arguments that compare as order: -1, 0 or 1.
func (op Op) Accepts(order int) bool {
	return [...]uint8{0b010, 0b101, 0b001, 0b011, 0b100, 0b110}[op-Equal]>>(order+1)&1 != 0
}

// An Expr is a typed scalar expression.
type Expr struct {
	Op     Op
	Type   types.Type
	Args   []*Expr
	Name   string // of the function or the column
	Column ColumnID
	Value  types.Value
	// Body is the lambda of a Call. It reads no column of the query: its own stand for its parameters and for Args.
	Body  *Expr
	Query *Subquery
	// Zone is the session's, on each call and cast that takes or gives a TIMESTAMPTZ. It is nil for UTC.
	Zone *types.Zone
	// Literal marks a string or integer as it was typed, which takes the type of what it meets.
	Literal bool
}

// Ref returns a reference to c.
func (c Column) Ref() *Expr { return &Expr{Op: ColumnRef, Type: c.Type, Name: c.Name, Column: c.ID} }

// Refs returns a reference to each column.
func Refs(columns []Column) []*Expr {
	refs := make([]*Expr, len(columns))
	for i, c := range columns {
		refs[i] = c.Ref()
	}
	return refs
}

// Const returns a constant.
func Const(t types.Type, v types.Value) *Expr { return &Expr{Op: Constant, Type: t, Value: v} }

// NullOf returns a NULL of type t.
func NullOf(t types.Type) *Expr { return Const(t, types.Value{Null: true}) }

// Bool returns TRUE or FALSE.
func Bool(b bool) *Expr { return Const(types.Boolean, types.BoolValue(b)) }

// Test returns a boolean operation.
func Test(op Op, args ...*Expr) *Expr { return &Expr{Op: op, Type: types.Boolean, Args: args} }

// AllOf returns the conjunction of conditions.
func AllOf(conditions []*Expr) *Expr {
	switch len(conditions) {
	case 0:
		return Bool(true)
	case 1:
		return conditions[0]
	}
	return Test(And, conditions...)
}

// FirstOf returns the first of some values of one type that is not NULL.
func FirstOf(values ...*Expr) *Expr { return &Expr{Op: Coalesce, Type: values[0].Type, Args: values} }

// Choice returns CASE WHEN when THEN then ELSE otherwise END.
func Choice(when, then, otherwise *Expr) *Expr {
	return &Expr{Op: Case, Type: then.Type, Args: []*Expr{when, then, otherwise}}
}

// NotNull returns e IS NOT NULL.
func NotNull(e *Expr) *Expr { return Test(Not, Test(IsNull, e)) }

// Int returns a BIGINT constant.
func Int(v int64) *Expr { return Const(types.BigInt, types.Value{Int: v}) }

// Conjuncts returns the conditions that all hold when e does.
func (e *Expr) Conjuncts() (all []*Expr) {
	if e.Op == Constant && e.Value.Int == 1 {
		return nil
	}
	if e.Op != And {
		return []*Expr{e}
	}
	for _, arg := range e.Args {
		all = append(all, arg.Conjuncts()...)
	}
	return all
}

// Same reports whether two expressions compute the same thing in the same way.
func (e *Expr) Same(other *Expr) bool {
	return e == other || e.Op == other.Op && e.Type == other.Type && e.Column == other.Column && e.Value == other.Value &&
		(e.Op == ColumnRef || e.Name == other.Name) && slices.EqualFunc(e.Args, other.Args, (*Expr).Same) &&
		(e.Body == other.Body || e.Body != nil && other.Body != nil && e.Body.Same(other.Body))
}

// Any reports whether e or anything within it passes the test.
func (e *Expr) Any(test func(*Expr) bool) bool {
	return test(e) || slices.ContainsFunc(e.Args, func(arg *Expr) bool { return arg.Any(test) })
}

// Rewrite returns e with f applied to each part, from the leaves up.
func (e *Expr) Rewrite(f func(*Expr) *Expr) *Expr {
	if len(e.Args) == 0 {
		return f(e)
	}
	rewritten := *e
	rewritten.Args = RewriteAll(e.Args, f)
	return f(&rewritten)
}

// RewriteAll is Rewrite for each expression.
func RewriteAll(exprs []*Expr, f func(*Expr) *Expr) []*Expr {
	rewritten := make([]*Expr, len(exprs))
	for i, e := range exprs {
		rewritten[i] = e.Rewrite(f)
	}
	return rewritten
}

// Inputs returns the columns that the expressions read, each once.
func Inputs(exprs ...*Expr) (columns []Column) {
	for _, e := range exprs {
		e.Any(func(part *Expr) bool {
			if part.Op == ColumnRef && Position(columns, part.Column) < 0 {
				columns = append(columns, Column{part.Column, part.Name, part.Type})
			}
			return false
		})
	}
	return columns
}

// Within reports whether e reads nothing but the given columns.
// What depends on more than its own row's values is within none.
func (e *Expr) Within(columns []Column) bool {
	return !e.Any(func(part *Expr) bool {
		return part.Op >= Windowed || part.Op == ColumnRef && Position(columns, part.Column) < 0
	})
}

// Bare returns e without the casts that leave its stored value as it is.
func (e *Expr) Bare() *Expr {
	for (e.Op == Cast || e.Op == TryCast) && e.Zone == nil && e.Type.Contains(e.Args[0].Type) {
		e = e.Args[0]
	}
	return e
}

var infixes = map[Op]string{
	And: "AND", Or: "OR", Equal: "=", NotEqual: "!=", Less: "<", LessOrEqual: "<=",
	Greater: ">", GreaterOrEqual: ">=", NotDistinct: "IS NOT DISTINCT FROM",
}

func (e *Expr) String() string {
	args := make([]string, len(e.Args))
	for i, arg := range e.Args {
		args[i] = arg.String()
	}
	switch e.Op {
	case ColumnRef:
		return e.Name
	case Constant:
		if text := e.Type.Format(e.Value); e.Value.Null || e.Type.IsNumeric() || e.Type == types.Boolean {
			return text
		}
		return "'" + strings.ReplaceAll(e.Type.Format(e.Value), "'", "''") + "'"
	case Call, Windowed, Unnested, Volatile:
		if e.Body != nil {
			args = []string{args[0], "lambda: " + e.Body.String()}
		}
		if len(args) == 2 && strings.ContainsAny(e.Name, "+-*/%|") {
			return "(" + args[0] + " " + e.Name + " " + args[1] + ")"
		}
		return e.Name + "(" + strings.Join(args, ", ") + ")"
	case Scalar, Exists, AnyOf:
		return "subquery(" + strings.Join(args, ", ") + ")"
	case Cast:
		return args[0] + "::" + e.Type.String()
	case TryCast:
		return "TRY_CAST(" + args[0] + " AS " + e.Type.String() + ")"
	case Not:
		return "(NOT " + args[0] + ")"
	case IsNull:
		return "(" + args[0] + " IS NULL)"
	case In:
		return "(" + args[0] + " IN (" + strings.Join(args[1:], ", ") + "))"
	case Case:
		text := "CASE"
		for ; len(args) > 1; args = args[2:] {
			text += " WHEN " + args[0] + " THEN " + args[1]
		}
		return text + " ELSE " + args[0] + " END"
	case Coalesce:
		return "coalesce(" + strings.Join(args, ", ") + ")"
	}
	return "(" + strings.Join(args, " "+infixes[e.Op]+" ") + ")"
}
