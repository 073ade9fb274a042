package sql

import (
	"errors"
	"fmt"

	"github.com/sqlc-dev/darkwing/ast"

	"github.com/shufsql/shufsql/planner/plan"
)

// maxBoundNodes bounds what aliases and WITH, which are expanded at each use, may grow to.
const maxBoundNodes = 500_000

// A binder binds one statement.
type binder struct {
	place
	catalog   Catalog
	session   session
	ids       *plan.IDs
	windowing windowing
	// result is the query whose rows go straight to the user, if there is one.
	result ast.QueryNode
	hints  []Hint
	nodes  int
	sizes  map[*plan.Expr]int // what writtenSize has found
	depth  int                // of the node being bound
	routes map[route]int
	// positions remembers where column references stand, for errors that show only later.
	positions map[*plan.Expr]int
}

// A place is where in some text the binder is, and what is in force there.
type place struct {
	text string
	// position is that of the innermost node being bound that has one.
	position  int
	ctes      *cte
	defining  string     // the innermost WITH query being bound
	expansion *expansion // or nil outside macros
	route     int        // the number of the last route taken, or zero
}

// visit moves the binder to another place, until the returned function is called.
func (b *binder) visit(p place) (leave func()) {
	outer := b.place
	b.place = p
	return func() { b.place = outer }
}

func newBinder(text string, catalog Catalog) *binder {
	return &binder{text: text, catalog: catalog, routes: map[route]int{}, ids: new(plan.IDs), positions: map[*plan.Expr]int{}, sizes: map[*plan.Expr]int{}}
}

// enter makes errors point at n, until the returned function is called.
func (b *binder) enter(n ast.Node) (leave func()) {
	outer := b.position
	if n.Pos() >= 0 && n.End() > n.Pos() {
		b.position = n.Pos()
	}
	b.nodes, b.depth = b.nodes+1, b.depth+1
	return func() { b.position, b.depth = outer, b.depth-1 }
}

// writtenSize counts the parts of e, each as often as it is used. BETWEEN, IN, nullif and others use an operand
// more than once, so nested they double at each level.
func (b *binder) writtenSize(e *plan.Expr) int {
	size := b.sizes[e]
	if size > 0 || len(e.Args) == 0 {
		return max(size, 1)
	}
	for _, arg := range e.Args {
		size += b.writtenSize(arg)
	}
	b.sizes[e] = min(size, maxBoundNodes) + 1
	return b.sizes[e]
}

func (b *binder) checkSize() error {
	if b.nodes > maxBoundNodes {
		return b.errorf("with its aliases, macros, WITH queries and repeated operands written out, the statement has over %d parts", maxBoundNodes)
	}
	return nil
}

// locate gives an error the current position, unless it has one.
func (b *binder) locate(err error) error {
	if located := new(Error); err == nil || errors.As(err, &located) {
		return err
	}
	at := b.place
	if at.expansion != nil {
		// The user may no longer have the macro's text, so the error points at the outermost call.
		err = fmt.Errorf("in the macro %q: %w", at.expansion.macro.name, err)
	}
	for at.expansion != nil {
		at = at.expansion.site
	}
	return errorAt(at.text, at.position, err)
}

func (b *binder) errorf(format string, args ...any) error {
	return b.locate(fmt.Errorf(format, args...))
}

func (b *binder) unsupported(what string) error { return b.errorf("%s is %w", what, ErrUnsupported) }

// unknown is unsupported for something that has a name, which may be a slip.
func (b *binder) unknown(what, advice string) error {
	return b.errorf("%s is %w%s", harmless(shortened(what, 100)), ErrUnsupported, advice)
}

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
