package sql

import (
	"github.com/sqlc-dev/darkwing/ast"

	"github.com/shufsql/shufsql/internal/function"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
)

// maxInquiries bounds how often one statement is bound anew.
const maxInquiries = 64

// An Inquiry stands in for a statement whose columns depend on data: one with a PIVOT that does not list its values.
// Run its query, which has one column of text and no NULL, give the rows to Answer, and bind the statement again.
type Inquiry struct {
	Query      *Query
	values     []string
	isAnswered bool
}

// Inquiries holds those that the bindings of one statement have made.
type Inquiries map[*ast.PivotColumn]*Inquiry

func (*Inquiry) command() {}

// Answer gives the inquiry the values that its query has found.
func (q *Inquiry) Answer(values []string) { q.values, q.isAnswered = values, true }

// An interruption is the error by which an Inquiry ends a binding.
type interruption struct{ *Inquiry }

func (interruption) Error() string { return "the values of a PIVOT are not yet known" }

// inquire returns the distinct values of an ON: those of its subquery as they come, or else those of its key in the input, sorted.
func (s *selectBinder) inquire(on *ast.PivotColumn, input plan.Node, key plan.Column) (_ []string, err error) {
	if q := s.session.Inquiries[on]; q != nil && q.isAnswered {
		return q.values, nil
	}
	if on.Subquery != nil {
		if input, key, err = s.textColumn(on.Subquery); err != nil {
			return nil, err
		}
	}
	distinct, order := &plan.Aggregate{Input: input, Keys: []plan.Column{key}}, key
	if on.Subquery != nil {
		number := s.ids.NewColumn("row_number", types.BigInt)
		order = s.ids.NewColumn("first", types.BigInt)
		distinct.Input, distinct.Calls = plan.Numbered(input, nil, nil, number), []plan.AggregateCall{{Func: plan.Min, Arg: number, Output: order}}
	}
	if err := s.refuse(
		feature{s.session.Inquiries == nil || len(plan.FreeColumns(input)) > 0 || s.ctes.isRecursing() || s.expansion != nil, "here, a PIVOT without a list such as ON year IN (2025, 2026)"},
		feature{len(s.session.Inquiries) >= maxInquiries, "a statement with so many PIVOTs that list no values"},
	); err != nil {
		return nil, err
	}
	rows := sorted(plan.Where(distinct, plan.NotNull(key.Ref())), []plan.SortKey{{Column: order}})
	s.session.Inquiries[on] = &Inquiry{Query: s.queryOf(plan.Keep(&plan.Limit{Input: rows, Count: maxPivotColumns + 1}, distinct.Keys))}
	return nil, interruption{s.session.Inquiries[on]}
}

// textColumn binds a query of one column, and casts that to text.
func (b *binder) textColumn(tree *ast.SelectStatement) (plan.Node, plan.Column, error) {
	rows, err := b.query(tree.Node, nil)
	if err != nil {
		return nil, plan.Column{}, err
	} else if len(rows.Columns()) != 1 {
		return nil, plan.Column{}, b.errorf("the subquery returns %d columns, not 1", len(rows.Columns()))
	}
	text, err := function.Cast(rows.Columns()[0].Ref(), types.Varchar)
	if err != nil {
		return nil, plan.Column{}, err
	}
	extended := plan.Extend(rows, b.ids)
	column := extended.Column(text)
	return extended.Node(), column, nil
}
