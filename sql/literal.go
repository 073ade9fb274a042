package sql

import (
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sqlc-dev/darkwing/ast"

	"github.com/shufsql/shufsql/internal/function"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
)

var typeNames = func() map[string]types.Type {
	names := map[string]types.Type{}
	for t, spellings := range map[types.Type]string{
		types.Boolean:        "boolean,bool,logical",
		types.TinyInt:        "tinyint,int1",
		types.SmallInt:       "smallint,int2,int16,short",
		types.Integer:        "integer,int,int4,int32,signed",
		types.BigInt:         "bigint,int8,int64,long",
		types.HugeInt:        "hugeint,int128",
		types.UTinyInt:       "utinyint,uint8",
		types.USmallInt:      "usmallint,uint16",
		types.UInteger:       "uinteger,uint32",
		types.UBigInt:        "ubigint,uint64",
		types.Float:          "float,float4,real",
		types.Double:         "double,float8,double precision",
		types.Decimal(18, 3): "decimal,numeric,dec",
		types.Varchar:        "varchar,text,string,char,bpchar,nvarchar",
		types.Blob:           "blob,bytea,binary,varbinary",
		types.Date:           "date",
		types.Time:           "time",
		types.Timestamp:      "timestamp,datetime,timestamp_us",
		types.TimestampTZ:    "timestamptz,timestamp with time zone",
		types.TimestampNS:    "timestamp_ns",
		types.Interval:       "interval",
		types.UUID:           "uuid,guid",
		types.JSON:           "json",
	} {
		for name := range strings.SplitSeq(spellings, ",") {
			names[name] = t
		}
	}
	return names
}()

func (b *binder) literal(tree *ast.ConstantExpression) (*plan.Expr, error) {
	v := tree.Value
	switch tree.Literal.Kind {
	case ast.LiteralNull:
		return plan.NullOf(types.Null), nil
	case ast.LiteralHex:
		blob, err := hex.DecodeString(tree.Literal.Text)
		return plan.Const(types.Blob, types.Value{Str: string(blob)}), err
	case ast.LiteralBit:
		return nil, b.unsupported("a bit string")
	}
	t, known := typeNames[strings.ToLower(v.Type.ID)]
	if !known {
		return nil, b.unsupported("a literal of type " + v.Type.ID)
	}
	if t.ID == types.DecimalID {
		t = types.Decimal(v.Type.Width, v.Type.Scale)
	}
	e := &plan.Expr{Op: plan.Constant, Type: t, Literal: t == types.Varchar || t.IsInteger()}
	switch v.Kind {
	case ast.ValueBool:
		e.Value = types.BoolValue(v.Bool)
	case ast.ValueInt64:
		e.Value = types.ExactValue(t, types.Wide(v.Int64))
	case ast.ValueHugeint:
		e.Value = types.ExactValue(t, types.Int128{Lo: v.Hugeint.Lower, Hi: v.Hugeint.Upper})
	case ast.ValueDouble:
		e.Value = types.FloatValue(v.Float64)
	default:
		e.Value.Str = v.Str
	}
	return e, nil
}

func (x exprBinder) cast(tree *ast.CastExpression) (*plan.Expr, error) {
	e, err := x.expr(tree.Child)
	if err != nil {
		return nil, err
	}
	target := tree.CastType
	if target == nil {
		target = &ast.TypeExpression{TypeName: tree.ResolvedType}
	}
	cast := function.Cast
	if tree.TryCast {
		cast = function.TryCast
	}
	if unit := x.coarseTimestampUnit(target); unit > 0 {
		if e, err = cast(e, types.Timestamp); err != nil {
			return nil, err
		}
		return function.RoundedTimestamp(e, unit), nil
	}
	t, err := x.typeOf(target)
	if err != nil {
		return nil, err
	}
	return cast(e, t)
}

func (b *binder) typeOf(tree *ast.TypeExpression) (types.Type, error) {
	t, known := typeNames[strings.ToLower(tree.TypeName)]
	switch {
	case b.coarseTimestampUnit(tree) > 0:
		return t, b.errorf("a timestamp of seconds or milliseconds is %w, except as the whole type of a cast; use TIMESTAMP", ErrUnsupported)
	case (t == types.Timestamp || t == types.Float) && len(tree.Args) == 1:
		return b.withPrecision(t, tree.Args[0])
	case !known && len(tree.Args) > 0 && tree.Schema == "":
		return b.nestedTypeOf(tree)
	case !known || tree.Schema != "":
		return t, b.unknown("the type "+strings.ToUpper(tree.TypeName), didYouMean(tree.TypeName, slices.Sorted(maps.Keys(typeNames))))
	case len(tree.Args) == 0 || t == types.Varchar: // DuckDB ignores a VARCHAR's length too
		return t, nil
	case t.ID != types.DecimalID || len(tree.Args) > 2:
		return t, b.unsupported("the type " + spell(tree))
	}
	var digits [2]int64
	for i, arg := range tree.Args {
		v, err := b.constantOf(arg, types.BigInt)
		if err != nil {
			return t, err
		}
		digits[i] = v.Int
	}
	if precision, scale := digits[0], digits[1]; precision < 1 || precision > types.MaxPrecision || scale < 0 || scale > precision {
		return t, fmt.Errorf("a DECIMAL has 1 to %d digits, and no more than that after the point", types.MaxPrecision)
	}
	return types.Decimal(int(digits[0]), int(digits[1])), nil
}

func (b *binder) nestedTypeOf(tree *ast.TypeExpression) (_ types.Type, err error) {
	name := strings.ToUpper(tree.TypeName)
	if name == "ARRAY" {
		return types.Null, b.unsupported("an array of fixed length, as opposed to a list such as INTEGER[],")
	}
	fields, taken := make([]types.Field, len(tree.Args)), map[string]bool{}
	for i, arg := range tree.Args {
		child, ok := arg.(*ast.TypeExpression)
		if !ok {
			return types.Null, b.unsupported("the type " + name)
		}
		if fields[i].Type, err = b.typeOf(child); err != nil {
			return types.Null, err
		}
		if child.Alias != "" && taken[strings.ToLower(child.Alias)] {
			return types.Null, b.errorf("a struct cannot have two fields named %q", child.Alias)
		}
		fields[i].Name, taken[strings.ToLower(child.Alias)] = child.Alias, true
	}
	switch {
	case name == "STRUCT" || name == "TUPLE":
		return types.Struct(fields...), nil
	case name == "LIST" && len(fields) == 1:
		return types.List(fields[0].Type), nil
	case name == "MAP" && len(fields) == 2:
		return types.Map(fields[0].Type, fields[1].Type), nil
	}
	return types.Null, b.unsupported("the type " + spell(tree))
}
