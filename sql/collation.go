package sql

import (
	"slices"
	"strings"

	"github.com/sqlc-dev/darkwing/ast"

	"github.com/shufsql/shufsql/internal/function"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
)

// A collation is the names after COLLATE, in lower case, or empty for none. Types do not carry one, so the clause
// that honours it takes it off its operand. Any COLLATE that is left to be bound as an expression is an error.
type collation string

// foldings holds the function that each collation compares the results of.
var foldings = map[string]string{"nocase": "lower", "noaccent": "strip_accents", "nfc": "nfc_normalize", "binary": "", "c": "", "posix": ""}

func (b *binder) misplacedCollation() error {
	return b.unknown("here, COLLATE", "; put it directly on an operand of a comparison, IN or LIKE, or on a key of ORDER BY, GROUP BY or PARTITION BY")
}

// peelCollation splits x COLLATE c. Any other tree has no collation.
func peelCollation(tree ast.Expr) (ast.Expr, collation) {
	if collate, ok := tree.(*ast.CollateExpression); ok {
		return collate.Child, collation(strings.ToLower(collate.Collation))
	}
	return tree, ""
}

// checkCollation returns an error unless c is empty, or is known and e is text.
func (b *binder) checkCollation(c collation, e *plan.Expr) error {
	if c == "" {
		return nil
	}
	for name := range strings.SplitSeq(string(c), ".") {
		if _, known := foldings[name]; !known {
			return b.unknown("the collation "+name, "; the collations are NOCASE, NOACCENT and NFC, which combine as NOCASE.NOACCENT")
		}
	}
	if e.Type != types.Varchar {
		return b.errorf("COLLATE is for VARCHAR, not %s", e.Type)
	}
	return nil
}

// key returns what compares by its bytes as e does under the collation, which has been checked.
func (c collation) key(e *plan.Expr) *plan.Expr {
	names := strings.Split(string(c), ".")
	for _, name := range []string{"noaccent", "nocase", "nfc"} {
		if slices.Contains(names, name) {
			e, _ = function.Call(foldings[name], e)
		}
	}
	return e
}

// collatedOperands binds expressions that are compared with one another, and returns the collation that some of them name.
func (x exprBinder) collatedOperands(trees []ast.Expr) (operands []*plan.Expr, shared collation, _ error) {
	for _, tree := range trees {
		tree, c := peelCollation(tree)
		e, err := x.expr(tree)
		if err == nil {
			err = x.checkCollation(c, e)
		}
		if err != nil {
			return nil, "", err
		}
		if operands = append(operands, e); shared == "" {
			shared = c
		} else if c != "" && c != shared {
			return nil, "", x.errorf("the collations %s and %s cannot be mixed", shared, c)
		}
	}
	return operands, shared, nil
}

// keys returns the key of each operand. Text that meets another type is compared as that type, which has no collation.
func (c collation) keys(operands ...*plan.Expr) []*plan.Expr {
	if c == "" || slices.ContainsFunc(operands, func(e *plan.Expr) bool { return e.Type != types.Varchar && e.Type != types.Null }) {
		return operands
	}
	keys := make([]*plan.Expr, len(operands))
	for i, e := range operands {
		keys[i] = c.key(e)
	}
	return keys
}

// compared is exprs for operands that are only compared with one another, and so may have a collation.
func (x exprBinder) compared(trees []ast.Expr) ([]*plan.Expr, error) {
	operands, c, err := x.collatedOperands(trees)
	return c.keys(operands...), err
}

// matched is compared for the operands of LIKE, on which NFC has no effect in DuckDB.
func (x exprBinder) matched(trees []ast.Expr) ([]*plan.Expr, error) {
	operands, c, err := x.collatedOperands(trees)
	return collation(strings.ReplaceAll(string(c), "nfc", "binary")).keys(operands...), err
}

// sortKey binds an expression that only orders or partitions rows.
func (x exprBinder) sortKey(tree ast.Expr) (*plan.Expr, error) {
	keys, err := x.compared([]ast.Expr{tree})
	if err != nil {
		return nil, err
	}
	return keys[0], nil
}

func hasCollation(tree ast.Expr) bool {
	_, c := peelCollation(tree)
	return c != ""
}
