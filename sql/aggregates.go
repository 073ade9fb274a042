package sql

import (
	"slices"
	"strings"
	"sync"

	"github.com/shufsql/shufsql/internal/function"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
)

// A manual is a function's line in the reference.
type manual struct {
	names          string // the name and its aliases
	usage          string
	about, example string
}

func (m manual) name() string { return strings.Fields(m.names)[0] }

func (m manual) entry(category string) function.Entry {
	return function.Entry{
		Category: category, Names: strings.Fields(m.names), Usage: m.usage, About: m.about, Example: m.example,
		OverRows: true, Varies: strings.HasPrefix(m.names, "approx_"),
	}
}

// An aggregate is one of SQL's aggregate functions.
type aggregate struct {
	manual
	// bind builds it from primitive ones. It returns nil if the arguments do not suit.
	bind aggregateBinder
}

type aggregateBinder = func(u *aggregateUse) (*plan.Expr, error)

func aggregates() []aggregate {
	return []aggregate{
		{manual{"count count_star", "x", "The number of values, or with `*` of rows.", "count(DISTINCT s)"}, bindCount},
		{manual{"count_if countif", "condition", "The number of rows where the condition is true.", "count_if(x > 1)"}, unary(bindCountIf)},
		{manual{"approx_count_distinct", "x", "The number of distinct values. It is exact.", "approx_count_distinct(s)"}, unary(bindDistinctCount)},
		{manual{"sum", "x", "The sum. That of integers or decimals is exact.", "sum(x)"}, unary(bindSum)},
		{manual{"avg mean", "x", "The mean of numbers, times or intervals.", "avg(y)"}, unary(bindMean)},
		{manual{"fsum kahan_sum sumkahan", "x", "The sum as a `DOUBLE`, with what rounding loses added back.", "fsum(x / 10)"}, unary(bindCompensatedSum)},
		{manual{"favg", "x", "The mean by that sum.", "favg(y)"}, bindCompensatedMean},
		{manual{"weighted_avg wavg", "x, weight", "The mean in which each number counts by its weight.", "weighted_avg(y, x)"}, bindWeightedMean},
		{manual{"geomean geometric_mean", "x", "The geometric mean.", "round(geomean(x), 4)"}, bindGeometricMean},
		{manual{"product", "x", "The product, as a `DOUBLE`.", "product(x)"}, unary(bindProduct)},
		{manual{"min", "x[, n]", "The least value, or a list of the `n` least.", "min(x)"}, extreme(plan.Min)},
		{manual{"max", "x[, n]", "The greatest value, or a list of the `n` greatest.", "max(s)"}, extreme(plan.Max)},
		{manual{"bool_and", "condition", "Whether every condition is true.", "bool_and(x > 1)"}, ofType(plan.Min, types.Boolean)},
		{manual{"bool_or", "condition", "Whether any condition is true.", "bool_or(x > 1)"}, ofType(plan.Max, types.Boolean)},
		{manual{"bit_and", "n", "The bits that every integer has.", "bit_and(y)"}, ofType(plan.BitAnd, types.BigInt)},
		{manual{"bit_or", "n", "The bits that any integer has.", "bit_or(x)"}, ofType(plan.BitOr, types.BigInt)},
		{manual{"bit_xor", "n", "The bits that an odd number of the integers have.", "bit_xor(y)"}, ofType(plan.BitXor, types.BigInt)},

		{manual{"first arbitrary", "x", "The first value, even if it is NULL.", "first(x ORDER BY y DESC)"}, unary(bindFirst)},
		{manual{"last", "x", "The last value, even if it is NULL.", "last(x ORDER BY y)"}, unary(bindLast)},
		{manual{"any_value", "x", "The first value that is not NULL.", "any_value(s ORDER BY x)"}, unary(bindAnyValue)},
		{manual{"arg_min argmin min_by", "x, key[, n]", "The `x` of the row with the least key, of those where neither is NULL. With `n`, a list for so many rows.", "arg_min(s, y)"}, byKey(false, false)},
		{manual{"arg_max argmax max_by", "x, key[, n]", "The same for the greatest key.", "arg_max(x, y)"}, byKey(true, false)},
		{manual{"arg_min_null", "x, key", "As `arg_min`, but `x` may be NULL.", "arg_min_null(s, y)"}, byKey(false, true)},
		{manual{"arg_max_null", "x, key", "As `arg_max`, but `x` may be NULL.", "arg_max_null(s, y)"}, byKey(true, true)},
		{manual{"arg_min_nulls_last", "x, key", "As `arg_min_null`, but the key may be NULL if every key is.", "arg_min_nulls_last(s, y)"}, byNullableKey(false)},
		{manual{"arg_max_nulls_last", "x, key", "The same for the greatest key.", "arg_max_nulls_last(s, y)"}, byNullableKey(true)},
		{manual{"string_agg listagg group_concat", "text[, separator]", "The strings joined by a constant separator, by default a comma.", "string_agg(s, '-' ORDER BY y)"}, bindStringAgg},
		{manual{"list array_agg", "x", "A list of the values, with their NULLs.", "list(x ORDER BY y)"}, unary(bindList)},
		{manual{"json_group_array", "x", "The same as a JSON array.", "json_group_array(s)"}, bindJSONArray},
		{manual{"json_group_object", "key, x", "A JSON object with an entry for each row.", "json_group_object(x, s)"}, bindJSONObject},
		{manual{"histogram", "x", "A map from each value to how often it comes.", "histogram(s)"}, bindHistogram},
		{manual{"entropy", "x", "Shannon's entropy of the values, in bits.", "round(entropy(s), 4)"}, unary(bindEntropy)},
		{manual{"approx_top_k", "x, n", "A list of the `n` commonest values, from the commonest on. It is exact.", "approx_top_k(s, 1)"}, bindCommonest},

		{manual{"mode", "x", "The commonest value. Of several, the least.", "mode(s)"}, bindMode},
		{manual{"median", "x", "The middle value. Between two numbers or times, it lies halfway.", "median(y)"}, unary(bindMedian)},
		{manual{"quantile_cont", "x, fraction", "The value so far through the sorted values, interpolated. A list of fractions gives a list.", "quantile_cont(y, 0.25)"}, quantiles(true)},
		{manual{"quantile_disc quantile", "x, fraction", "The first of the sorted values that is at least so far through them.", "quantile_disc(y, 0.25)"}, quantiles(false)},
		{manual{"approx_quantile", "x, fraction", "The same as `quantile_disc`, and exact.", "approx_quantile(y, 0.5)"}, quantiles(false)},
		{manual{"reservoir_quantile", "x, fraction[, size]", "The lower of the two values that `quantile_cont` lies between. It is exact, whatever the size.", "reservoir_quantile(y, 0.75)"}, bindLowerQuantile},
		{manual{"mad", "x", "The median of the distances of numbers or times from their median.", "mad(y)"}, bindMedianDeviation},

		{manual{"stddev_samp stddev", "x", "The standard deviation of a sample.", "stddev_samp(y)"}, fromMoments(1)},
		{manual{"stddev_pop", "x", "The standard deviation of a population.", "round(stddev_pop(y), 4)"}, fromMoments(1)},
		{manual{"var_samp variance", "x", "The variance of a sample.", "var_samp(y)"}, fromMoments(1)},
		{manual{"var_pop", "x", "The variance of a population.", "round(var_pop(y), 4)"}, fromMoments(1)},
		{manual{"sem", "x", "The standard error of the mean.", "round(sem(y), 4)"}, fromMoments(1)},
		{manual{"skewness", "x", "The skewness of a sample.", "round(skewness(y), 4)"}, unary(bindShape)},
		{manual{"kurtosis", "x", "The excess kurtosis of a sample, which takes four values.", "round(kurtosis(y), 4)"}, unary(bindShape)},
		{manual{"kurtosis_pop", "x", "The excess kurtosis of a population.", "round(kurtosis_pop(y), 4)"}, unary(bindShape)},
		{manual{"covar_samp", "y, x", "The covariance of a sample. This and the rest take the rows where neither is NULL.", "round(covar_samp(y, x), 4)"}, fromMoments(2)},
		{manual{"covar_pop", "y, x", "The covariance of a population.", "round(covar_pop(y, x), 4)"}, fromMoments(2)},
		{manual{"corr", "y, x", "Pearson's correlation coefficient.", "round(corr(y, x), 4)"}, fromMoments(2)},
		{manual{"regr_slope", "y, x", "The slope of the least-squares line.", "round(regr_slope(y, x), 4)"}, fromMoments(2)},
		{manual{"regr_intercept", "y, x", "The `y` of that line where `x` is zero.", "round(regr_intercept(y, x), 4)"}, fromMoments(2)},
		{manual{"regr_r2", "y, x", "The share of the variance that the line explains.", "round(regr_r2(y, x), 4)"}, fromMoments(2)},
		{manual{"regr_count", "y, x", "The number of pairs.", "regr_count(y, x)"}, bindPairCount},
		{manual{"regr_avgx", "y, x", "The mean of `x`.", "round(regr_avgx(y, x), 4)"}, fromMoments(2)},
		{manual{"regr_avgy", "y, x", "The mean of `y`.", "round(regr_avgy(y, x), 4)"}, fromMoments(2)},
		{manual{"regr_sxx", "y, x", "The sum of the squared distances of `x` from its mean.", "round(regr_sxx(y, x), 4)"}, fromMoments(2)},
		{manual{"regr_syy", "y, x", "The same for `y`.", "round(regr_syy(y, x), 4)"}, fromMoments(2)},
		{manual{"regr_sxy", "y, x", "The sum of the products of those distances.", "round(regr_sxy(y, x), 4)"}, fromMoments(2)},
	}
}

// aggregateIndex is built on first use, to keep the start of the process quick.
var aggregateIndex struct {
	once   sync.Once
	byName map[string]*aggregate
}

// aggregateNamed returns the aggregate with this lower-case name, or nil.
func aggregateNamed(name string) *aggregate {
	aggregateIndex.once.Do(func() {
		aggregateIndex.byName = map[string]*aggregate{}
		for _, a := range aggregates() {
			for name := range strings.FieldsSeq(a.names) {
				aggregateIndex.byName[name] = &a
			}
		}
	})
	return aggregateIndex.byName[name]
}

func isAggregate(name string) bool { return aggregateNamed(name) != nil }

// AggregateReference describes the aggregates and the window functions.
func AggregateReference() (entries []function.Entry) {
	for _, a := range aggregates() {
		entries = append(entries, a.entry("Aggregates"))
	}
	for _, w := range windowFunctions {
		entries = append(entries, w.entry("Window functions"))
	}
	return entries
}

func unary(bind func(u *aggregateUse, arg *plan.Expr) *plan.Expr) aggregateBinder {
	return func(u *aggregateUse) (*plan.Expr, error) {
		if len(u.args) != 1 {
			return nil, nil
		}
		return bind(u, u.args[0]), nil
	}
}

// ofType binds a primitive of booleans or of any integers, whose result has its argument's type.
func ofType(f plan.AggregateFunc, usual types.Type) aggregateBinder {
	return unary(func(u *aggregateUse, arg *plan.Expr) *plan.Expr {
		if arg.Type == types.Null {
			arg = plan.NullOf(usual)
		}
		if arg.Type != usual && (!usual.IsInteger() || !arg.Type.IsInteger()) {
			return nil
		}
		return u.call(f, arg, arg.Type)
	})
}

// extreme binds min or max. A nested value whose bytes do not sort as it does needs a key.
func extreme(f plan.AggregateFunc) aggregateBinder {
	return func(u *aggregateUse) (*plan.Expr, error) {
		if len(u.args) == 0 || len(u.args) > 2 {
			return nil, nil
		}
		arg := u.args[0]
		switch key := (function.OrderTerm{Expr: arg, Descending: f == plan.Max}); {
		case len(u.args) == 2:
			return u.top(arg, key)
		case arg.Type.IsNested() && arg.Type.NeedsKey():
			return u.least(plan.FirstLeast, function.KeyedIfPresent(arg, key), arg.Type), nil
		}
		return u.call(f, arg, arg.Type), nil
	}
}

func bindCount(u *aggregateUse) (*plan.Expr, error) {
	if len(u.args) == 0 {
		u.args = append(u.args, plan.Bool(true))
	}
	return unary(countOf)(u)
}

func countOf(u *aggregateUse, arg *plan.Expr) *plan.Expr {
	if u.distinct {
		arg = function.OrderKey(arg)
	}
	return u.call(plan.Count, arg, types.BigInt)
}

func bindDistinctCount(u *aggregateUse, arg *plan.Expr) *plan.Expr {
	u.distinct = true
	return countOf(u, arg)
}

func bindCountIf(u *aggregateUse, arg *plan.Expr) *plan.Expr {
	if arg.Type != types.Boolean && arg.Type != types.Null {
		return nil
	}
	return bindSum(u, arg)
}

func bindSum(u *aggregateUse, arg *plan.Expr) *plan.Expr {
	switch t := arg.Type; {
	case t.IsFloat():
		return u.call(plan.Sum, arg, types.Double)
	case t.ID == types.DecimalID:
		return u.call(plan.Sum, arg, types.Decimal(types.MaxPrecision, int(t.Scale)))
	case t.IsInteger() || t == types.Boolean || t == types.Null:
		return u.call(plan.Sum, arg, types.HugeInt)
	}
	return nil
}

func bindMean(u *aggregateUse, arg *plan.Expr) *plan.Expr {
	if t := arg.Type; t.IsInstant() || t == types.Time || t == types.Interval {
		return u.timeMean(arg)
	}
	sum := bindSum(u, arg)
	if sum == nil {
		return nil
	}
	return &plan.Expr{Op: plan.Call, Name: function.Mean, Type: types.Double, Args: []*plan.Expr{sum, countOf(u, arg)}}
}

func bindCompensatedSum(u *aggregateUse, _ *plan.Expr) *plan.Expr {
	if x := u.point(1); x != nil {
		return function.CompensatedSum(u.call(plan.Moments, function.Summand(x), types.Blob))
	}
	return nil
}

func bindCompensatedMean(u *aggregateUse) (*plan.Expr, error) {
	x := u.point(1)
	if x == nil {
		return nil, nil
	}
	return function.Call("/", bindCompensatedSum(u, x), countOf(u, x))
}

func bindWeightedMean(u *aggregateUse) (*plan.Expr, error) {
	if u.point(2) == nil || u.distinct {
		return nil, u.refuse(feature{u.distinct, "DISTINCT in " + u.name})
	}
	value, weight := u.args[0], u.args[1]
	weighted, err := function.Call("*", value, weight)
	if err != nil {
		return nil, err
	}
	return function.Call("/", bindSum(u, weighted), bindSum(u, plan.Choice(plan.NotNull(value), weight, plan.NullOf(weight.Type))))
}

func bindGeometricMean(u *aggregateUse) (*plan.Expr, error) {
	x := u.point(1)
	if x == nil {
		return nil, nil
	}
	logarithm, err := function.Call("ln", x)
	if err != nil {
		return nil, err
	}
	return function.Call("exp", bindMean(u, logarithm))
}

func (u *aggregateUse) timeMean(arg *plan.Expr) *plan.Expr {
	if arg.Type == types.Date {
		arg, _ = function.Cast(arg, types.Timestamp)
	}
	if u.distinct && arg.Type == types.Interval {
		u.refused = u.unsupported("DISTINCT in the mean of intervals")
	}
	var sums []*plan.Expr
	for _, part := range function.TimeParts(arg) {
		sums = append(sums, bindSum(u, part))
	}
	return function.TimeMean(arg.Type, countOf(u, arg), sums...)
}

// point returns so many numeric arguments as one value: a double, or a pair of them. It is nil if they are not that.
func (u *aggregateUse) point(count int) *plan.Expr {
	var doubles []*plan.Expr
	for _, arg := range u.args {
		if double, err := function.Cast(arg, types.Double); err == nil && (arg.Type.IsNumeric() || arg.Type == types.Null) {
			doubles = append(doubles, double)
		}
	}
	switch {
	case len(u.args) != count || len(doubles) != count:
		return nil
	case count == 1:
		return doubles[0]
	}
	return function.Pair(doubles[0], doubles[1])
}

func bindProduct(u *aggregateUse, _ *plan.Expr) *plan.Expr {
	if x := u.point(1); x != nil {
		return u.call(plan.Product, x, types.Double)
	}
	return nil
}

func fromMoments(arguments int) aggregateBinder {
	return func(u *aggregateUse) (*plan.Expr, error) {
		if point := u.point(arguments); point != nil {
			return function.Statistic(u.name, u.call(plan.Moments, point, types.Blob)), nil
		}
		return nil, nil
	}
}

func bindShape(u *aggregateUse, _ *plan.Expr) *plan.Expr {
	if x := u.point(1); x != nil {
		return function.ShapeStatistic(u.name, u.call(plan.Moments, function.ShapePoint(x), types.Blob))
	}
	return nil
}

func bindPairCount(u *aggregateUse) (*plan.Expr, error) {
	if pair := u.point(2); pair != nil {
		return function.Cast(countOf(u, pair), types.UInteger)
	}
	return nil, nil
}

// least returns the value, of type t, of the first or last row with the least key.
func (u *aggregateUse) least(f plan.AggregateFunc, keyed *plan.Expr, t types.Type) *plan.Expr {
	return function.Unkeyed(u.call(f, keyed, keyed.Type), t)
}

func keyedUnlessNull(tested, value *plan.Expr, order []function.OrderTerm) *plan.Expr {
	return plan.Choice(plan.NotNull(tested), function.Keyed(value, order...), plan.NullOf(types.Blob))
}

func bindFirst(u *aggregateUse, arg *plan.Expr) *plan.Expr {
	return u.least(plan.FirstLeast, function.Keyed(arg, u.order...), arg.Type)
}

func bindLast(u *aggregateUse, arg *plan.Expr) *plan.Expr {
	reversed := slices.Clone(u.order)
	for i, term := range reversed {
		reversed[i].Descending, reversed[i].NullsFirst = !term.Descending, !term.NullsFirst
	}
	return u.least(plan.LastLeast, function.Keyed(arg, reversed...), arg.Type)
}

func bindAnyValue(u *aggregateUse, arg *plan.Expr) *plan.Expr {
	if u.order == nil {
		return u.least(plan.FirstLeast, function.KeyedIfPresent(arg), arg.Type)
	}
	return u.least(plan.FirstLeast, keyedUnlessNull(arg, arg, u.order), arg.Type)
}

// byKey binds arg_min and its kin. The call's own order breaks ties.
func byKey(greatest, keepsNulls bool) aggregateBinder {
	return func(u *aggregateUse) (*plan.Expr, error) {
		if len(u.args) != 2 && (len(u.args) != 3 || keepsNulls) {
			return nil, nil
		}
		value, key := u.args[0], function.OrderTerm{Expr: u.args[1], Descending: greatest}
		if len(u.args) == 3 {
			return u.top(value, key)
		}
		keyed := function.KeyedIfPresent(value, key)
		if keepsNulls || u.order != nil {
			keyed = keyedUnlessNull(key.Expr, value, append([]function.OrderTerm{key}, u.order...))
		}
		if !keepsNulls && u.order != nil {
			keyed = plan.Choice(plan.NotNull(value), keyed, plan.NullOf(keyed.Type))
		}
		return u.least(plan.FirstLeast, keyed, value.Type), nil
	}
}

func byNullableKey(greatest bool) aggregateBinder {
	return func(u *aggregateUse) (*plan.Expr, error) {
		if len(u.args) != 2 {
			return nil, nil
		}
		u.order = slices.Insert(u.order, 0, function.OrderTerm{Expr: u.args[1], Descending: greatest})
		return bindFirst(u, u.args[0]), nil
	}
}

func (u *aggregateUse) concat(piece *plan.Expr) *plan.Expr {
	return u.add(groupedCall{Func: plan.Concat, arg: piece, order: u.order}, piece.Type)
}

func bindList(u *aggregateUse, arg *plan.Expr) *plan.Expr { return u.concat(function.Element(arg)) }

func bindJSONArray(u *aggregateUse) (*plan.Expr, error) {
	if len(u.args) != 1 {
		return nil, nil
	}
	return function.Call("to_json", bindList(u, u.args[0]))
}

// bindJSONObject joins the entries of an object for each row, each of which is given a comma in place of its braces.
func bindJSONObject(u *aggregateUse) (*plan.Expr, error) {
	if len(u.args) != 2 {
		return nil, nil
	}
	var c function.Calls
	object := c.Cast(c.Of("json_object", c.Cast(u.args[0], types.Varchar), u.args[1]), types.Varchar)
	entry := c.Of("||", textConstant(","), c.Of("list_slice", object, plan.Int(2), plan.Int(-2)))
	if c.Err != nil {
		return nil, c.Err
	}
	entries := function.WithoutBytes(u.concat(entry), 1, types.Varchar)
	return c.Result(c.Cast(c.Of("||", c.Of("||", textConstant("{"), entries), textConstant("}")), types.JSON))
}

// bindStringAgg puts the separator before every string, and then drops the first.
func bindStringAgg(u *aggregateUse) (*plan.Expr, error) {
	if len(u.args) == 0 || len(u.args) > 2 {
		return nil, nil
	}
	separator := types.Value{Str: ","}
	text, err := function.Cast(u.args[0], types.Varchar)
	if err == nil && len(u.args) == 2 {
		separator, err = u.constantArgument(u.args[1], types.Varchar, "separator")
	}
	if err == nil {
		text, err = function.Call("||", plan.Const(types.Varchar, separator), text)
	}
	if err != nil {
		return nil, err
	}
	return function.WithoutBytes(u.concat(text), len(separator.Str), types.Varchar), nil
}

func (u *aggregateUse) constantArgument(e *plan.Expr, t types.Type, what string) (types.Value, error) {
	if !e.Within(nil) {
		return types.Value{}, u.errorf("the %s of %s must be a constant", what, u.name)
	}
	e, err := function.Cast(e, t)
	if err != nil {
		return types.Value{}, err
	}
	return u.evaluate(e)
}
