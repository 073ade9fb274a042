package sql

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sqlc-dev/darkwing/ast"

	"github.com/shufsql/shufsql/planner/plan"
)

// A View is a query with a name. It is bound anew at each use, with the tables of that time.
type View struct {
	name    string
	text    string // that the query was parsed from
	query   ast.QueryNode
	aliases []string
	hints   []Hint
}

// Name returns the name as it was written.
func (v *View) Name() string { return v.name }

// Kind returns ViewKind.
func (*View) Kind() Kind { return ViewKind }

func (b *binder) createView(tree *ast.CreateViewInfo) (Command, error) {
	view := &View{name: tree.Name, text: b.text, query: tree.Query.Node, aliases: tree.Aliases, hints: slices.Clone(b.hints)}
	err := errors.Join(
		b.refuse(
			feature{tree.Secure, "a SECURE view"},
			feature{tree.Recursive, "CREATE RECURSIVE VIEW, unlike WITH RECURSIVE in a view,"},
			feature{len(tree.Options) > 0, "CREATE VIEW with options"},
		),
		b.refuseParameters(tree.Query, "a view"),
	)
	if err == nil {
		b.session.views = append(b.session.views, view)
		_, err = b.namedQuery(view.name, view.query, view.aliases)
	}
	if err != nil {
		return nil, err
	}
	return b.create(&tree.CreateInfoBase, view)
}

// view returns the rows of the view with this name, or nil if there is none.
func (b *binder) view(name string) (plan.Node, error) {
	view, ok := b.session.defined(name).(*View)
	if !ok {
		return nil, nil
	}
	if slices.ContainsFunc(b.session.views, func(outer *View) bool { return strings.EqualFold(outer.name, name) }) {
		// Within a view, its own name can only mean a table that the view hides.
		if hidden, err := b.catalog.Named(name); hidden != nil || err != nil {
			return nil, err
		}
		return nil, b.errorf("the view %q would be part of itself", view.name)
	}
	node, err := b.viewRows(view)
	if located, ok := errors.AsType[*Error](err); ok {
		// The position is in text that the user may no longer have.
		err = located.Err
	}
	if err != nil {
		return nil, b.locate(fmt.Errorf("in the view %q: %w", view.name, err))
	}
	return node, nil
}

func (b *binder) viewRows(view *View) (plan.Node, error) {
	defer b.visit(place{text: view.text})()
	defer func(views []*View) { b.session.views = views }(b.session.views)
	b.session.views = append(b.session.views, view)
	b.hints = append(b.hints, view.hints...)
	return b.namedQuery(view.name, view.query, view.aliases)
}
