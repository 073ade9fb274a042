package sql

import (
	"strings"

	"github.com/sqlc-dev/darkwing/ast"

	"github.com/shufsql/shufsql/types"
)

// coarseTimestampUnit returns the microseconds that a type such as TIMESTAMP(3) rounds to, or 0 for any other type.
// As in DuckDB, one or two digits mean three.
func (b *binder) coarseTimestampUnit(tree *ast.TypeExpression) int64 {
	name := strings.ToLower(tree.TypeName)
	digits, coarse := map[string]int64{"timestamp_s": 0, "timestamp_ms": 3}[name]
	if typeNames[name] == types.Timestamp && len(tree.Args) == 1 {
		v, err := b.constantOf(tree.Args[0], types.UTinyInt)
		digits, coarse = v.Int, err == nil && !v.Null && v.Int <= 3
	}
	switch {
	case !coarse:
		return 0
	case digits == 0:
		return types.MicrosPerSecond
	}
	return 1000
}

// withPrecision returns the type of FLOAT(bits), or of a TIMESTAMP(digits) that is not coarse.
func (b *binder) withPrecision(t types.Type, precision ast.Expr) (types.Type, error) {
	v, err := b.constantOf(precision, types.UTinyInt)
	switch {
	case err != nil:
		return t, err
	case t == types.Float && (v.Int < 1 || v.Int > 53):
		return t, b.errorf("a FLOAT has 1 to 53 bits")
	case t == types.Float && v.Int > 24:
		return types.Double, nil
	case t == types.Timestamp && v.Int > 9:
		return t, b.errorf("a TIMESTAMP has at most 9 digits after the point")
	case t == types.Timestamp && v.Int > 6:
		return types.TimestampNS, nil
	}
	return t, nil
}
