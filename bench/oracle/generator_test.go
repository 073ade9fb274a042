package oracle

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"pgregory.net/rapid"

	"github.com/shufsql/shufsql"
)

// A generator draws queries that cannot fail and whose answers are fully determined.
// The first choice is always the simplest, which is where shrinking leads.
type generator struct {
	t       *rapid.T
	salt    uint64 // gives each set of tables its own queries
	dir     string // has the tables
	aliases int
	// subqueries is how many more the query may get, and ctes names its WITH queries, which have a table's columns.
	subqueries int
	ctes       []string
	with       string
}

// below draws evenly, where rapid alone would favour the ends of the range.
func (g *generator) below(n int) int {
	drawn := rapid.Uint64().Draw(g.t, "choice")
	if drawn == 0 {
		return 0
	}
	return rand.New(rand.NewPCG(drawn, g.salt)).IntN(n)
}

func (g *generator) oneIn(n int) bool { return g.below(n) == n-1 }

func pick[T any](g *generator, options ...T) T { return options[g.below(len(options))] }

func (g *generator) several(most int, draw func() string) []string {
	items := make([]string, 1+g.below(most))
	for i := range items {
		items[i] = draw()
	}
	return items
}

// A family is columns and constants that compare with each other.
type family struct{ columns, constants []string }

var (
	integers = &family{strings.Fields("i j t id"), strings.Fields("0 1 2 -3 7 300 2500 NULL::INT")}
	decimals = &family{strings.Fields("d w i"), strings.Fields("0.25 0.5 1 -0.75 100.125")}
	floats   = &family{[]string{"f"}, strings.Fields("0.25e0 0e0 50e0 'nan'::DOUBLE")}
	words    = &family{[]string{"s"}, strings.Fields("'k1' '' 'é2' 'l' 'k5'")}
	dates    = &family{[]string{"dt"}, []string{"DATE '2024-01-02'", "DATE '2024-06-01'"}}
	flags    = &family{[]string{"b"}, []string{"true", "false"}}
	families = []*family{integers, integers, integers, words, words, decimals, floats, dates, flags}
)

// A scope is the aliases of the tables in sight. All have the same columns.
type scope []string

func (g *generator) column(s scope, f *family) string {
	return pick(g, s...) + "." + pick(g, f.columns...)
}

func (g *generator) value(s scope, f *family, depth int) string {
	if depth > 0 && g.nests(8) {
		return g.scalarSubquery(s, f)
	}
	if depth == 0 || !g.oneIn(3) {
		return g.column(s, f)
	}
	inner, constant := g.value(s, f, depth-1), pick(g, f.constants...)
	switch g.below(5) {
	case 0:
		return fmt.Sprintf("coalesce(%s, %s)", inner, pick(g, constant, g.column(s, f)))
	case 1:
		return fmt.Sprintf("CASE WHEN %s THEN %s ELSE %s END", g.predicate(s, depth-1), inner, pick(g, constant, "NULL", g.column(s, f)))
	case 2:
		return fmt.Sprintf("nullif(%s, %s)", inner, constant)
	}
	other := g.column(s, f)
	switch f {
	case integers:
		return pick(g, "("+inner+" % 5)", "("+inner+"::BIGINT + "+other+")", "("+inner+" // 3)", "abs("+inner+")",
			"length("+g.column(s, words)+")", "month("+g.column(s, dates)+")")
	case decimals, floats:
		return pick(g, "("+inner+" * 2)", "("+inner+" + "+other+")", "round("+inner+")")
	case words:
		return pick(g, "substring("+inner+", 1, 2)", "("+inner+" || "+other+")", "upper("+inner+")", g.column(s, integers)+"::VARCHAR")
	case dates:
		return "(" + inner + " + 1)"
	}
	return "(" + g.predicate(s, depth-1) + ")"
}

func (g *generator) anyValue(s scope) string { return g.value(s, pick(g, families...), 2) }

func (g *generator) comparison() string {
	return pick(g, " < ", " = ", " <> ", " <= ", " > ", " >= ", " IS DISTINCT FROM ", " IS NOT DISTINCT FROM ")
}

func (g *generator) predicate(s scope, depth int) string {
	if depth > 0 && g.nests(8) {
		return g.subqueryTest(s)
	}
	if depth > 0 && g.oneIn(3) {
		return pick(g, "", "NOT ") + "((" + g.predicate(s, depth-1) + pick(g, ") OR (", ") AND (") + g.predicate(s, depth-1) + "))"
	}
	f := pick(g, families...)
	v, not := g.value(s, f, depth), pick(g, "", "NOT ")
	constant := func() string { return pick(g, f.constants...) }
	switch g.below(7) {
	case 0:
		return v + " IS " + not + "NULL"
	case 1:
		return v + g.comparison() + g.value(s, f, depth)
	case 2:
		return v + " " + not + "IN (" + strings.Join(g.several(6, constant), ", ") + ")"
	case 3:
		return v + " " + not + "BETWEEN " + constant() + " AND " + constant()
	case 4:
		return g.value(s, words, depth) + " " + not + "LIKE " + pick(g, "'k%'", "'%1'", "'%key%3%'", "'_2%'")
	}
	return v + g.comparison() + constant()
}

// joinCondition returns equalities between the two sides, and sometimes a residual.
func (g *generator) joinCondition(left, right scope) string {
	terms := g.several(pick(g, 1, 1, 3), func() string {
		f, operator := pick(g, families...), pick(g, " = ", " = ", " = ", " = ", " = ", " = ", " IS NOT DISTINCT FROM ", g.comparison())
		return "(" + g.value(left, f, 1) + operator + g.value(right, f, 1) + ")"
	})
	if g.oneIn(6) {
		f := pick(g, families...)
		terms = append(terms[:g.below(2)], fmt.Sprintf("(%s BETWEEN %s AND %s)", g.column(left, f), g.column(right, f), g.value(right, f, 1)))
	}
	if g.oneIn(3) {
		terms = append(terms, "("+g.predicate(slices.Concat(left, right), 1)+")")
	}
	return strings.Join(terms, " AND ")
}

// onCondition holds subqueries only in an inner join, since DuckDB runs few others.
func (g *generator) onCondition(kind string, left, right scope) string {
	if kind != "INNER" {
		defer g.withoutSubqueries()()
	}
	return g.joinCondition(left, right)
}

func (g *generator) from() (string, scope) {
	from, s := g.table(nil)
	for range pick(g, 0, 1, 1, 1, 2, 2, 3) {
		table, right := g.table(nil)
		kind := pick(g, "INNER", "INNER", "LEFT", "RIGHT", "FULL", "SEMI", "ANTI")
		clause := func() string { return fmt.Sprintf(" %s JOIN %s ON %s", kind, table, g.onCondition(kind, s, right)) }
		if g.nests(6) {
			table, right = g.correlatedTable(s)
			kind = pick(g, "INNER", "LEFT")
			clause = func() string { return fmt.Sprintf(" %s JOIN LATERAL %s ON true", kind, table) }
		}
		joined, ok := g.extend(from, clause)
		if from = joined; ok && kind != "SEMI" && kind != "ANTI" {
			s = slices.Concat(s, right)
		}
	}
	return from, s
}

// extend tries a few times to add a join or a filter that is worth running. Left to chance,
// many would leave no row, and two hot keys would multiply into billions.
func (g *generator) extend(from string, clause func() string) (string, bool) {
	mostRows := 60_000 * *scale
	for range 3 {
		longer := from + clause()
		// Only a guard, which DuckDB would take longer over than over the query.
		count, err := ask(g.t.Context(), shufsql.Options{Threads: 1}, g.dir, fmt.Sprintf("%sSELECT count(*) FROM (SELECT 1 FROM %s LIMIT %d)", g.with, longer, mostRows))
		if errors.Is(err, shufsql.ErrUnsupported) {
			g.t.Skipf("%v\n%s", err, longer)
		} else if err != nil {
			g.t.Fatalf("%v\n%s%s", err, g.with, longer)
		}
		if rows := count.Rows[0][0].String; rows != strconv.Itoa(mostRows) && (rows != "0" || g.oneIn(6)) {
			return longer, true
		}
	}
	return from, false
}

func (g *generator) conjunct(s scope) string {
	if !g.oneIn(3) {
		return "(" + g.predicate(s, 2) + ")"
	}
	return g.subqueryTest(s)
}

func (g *generator) aggregate(s scope) string {
	distinct, number := pick(g, "", "", "DISTINCT "), g.value(s, pick(g, integers, decimals, floats), 1)
	call := pick(g, "count(*)", "count("+distinct+g.anyValue(s)+")", "sum("+distinct+number+")", "avg("+distinct+number+")",
		pick(g, "min(", "max(")+g.anyValue(s)+")",
		pick(g, "quantile_disc("+g.anyValue(s)+pick(g, ", 0.5)", ", 0)", ", 0.9)", ", 1)"), "median("+number+")", "quantile_cont("+number+", 0.25)"))
	if g.oneIn(5) {
		call += " FILTER (WHERE " + g.predicate(s, 1) + ")"
	}
	return call
}

// window returns a call that ties in its order cannot change.
func (g *generator) window(s scope) string {
	number := g.value(s, pick(g, integers, decimals), 1)
	call := pick(g, "rank()", "dense_rank()", "count(*)", "sum("+number+")", "min("+g.anyValue(s)+")", "max("+number+")")
	over := pick(g, "", "PARTITION BY "+g.anyValue(s))
	if g.oneIn(4) {
		return call + " OVER (" + over + ")"
	}
	frame := pick(g, "", "", " GROUPS BETWEEN 1 PRECEDING AND 2 FOLLOWING", " RANGE BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING")
	return call + " OVER (" + over + " ORDER BY " + g.anyValue(s) + pick(g, "", " DESC") + frame + ")"
}

type randomQuery struct {
	sql     string
	ordered bool
}

func (g *generator) query() randomQuery {
	g.drawWith()
	from, s := g.from()
	if g.oneIn(2) {
		from, _ = g.extend(from, func() string {
			return " WHERE " + strings.Join(g.several(2, func() string { return g.conjunct(s) }), " AND ")
		})
	}
	clauses := " FROM " + from
	values := g.several(3, func() string { return g.anyValue(s) })
	aggregates := func() []string { return g.several(4, func() string { return g.aggregate(s) }) }
	head := g.with + "SELECT "
	switch g.below(9) {
	case 1:
		head += "DISTINCT "
	case 2:
		return randomQuery{sql: head + strings.Join(aggregates(), ", ") + clauses}
	case 3, 4, 5:
		clauses += " GROUP BY " + strings.Join([]string{"1", "2", "3"}[:len(values)], ", ") + pick(g, "", "", " HAVING count(*) > 1")
		values = append(values, aggregates()...)
	case 6:
		restore := g.withoutSubqueries()
		values = g.several(3, func() string { return g.anyValue(s) })
		restore()
		keys := strings.Join(values, ", ")
		clauses += " GROUP BY " + pick(g, "ROLLUP ("+keys+")", "CUBE ("+keys+")", "GROUPING SETS (("+keys+"), ("+values[0]+"), (), ())", values[0]+", ROLLUP ("+keys+")")
		values = slices.Concat(values, []string{"GROUPING(" + keys + ")"}, aggregates())
	case 7, 8:
		values = append(values, g.several(2, func() string { return g.window(s) })...)
		if g.oneIn(3) {
			clauses += fmt.Sprintf(" QUALIFY %s() OVER (PARTITION BY %s ORDER BY %s) <= 2", pick(g, "rank", "dense_rank"), g.anyValue(s), g.anyValue(s))
		}
	}
	q := randomQuery{ordered: g.oneIn(2)}
	if q.ordered {
		clauses += g.orderBy(values) + pick(g, "", " LIMIT 10", " LIMIT 1", " LIMIT 3000", " LIMIT 20 OFFSET 15")
	}
	q.sql = head + strings.Join(values, ", ") + clauses
	return q
}

// orderBy sorts by every output, so that no tie is left. It omits means, which may round apart and follow from the keys.
func (g *generator) orderBy(outputs []string) string {
	var keys []string
	for i, output := range outputs {
		if !strings.HasPrefix(output, "avg(") {
			key := strconv.Itoa(i+1) + pick(g, "", " DESC") + pick(g, "", " NULLS FIRST")
			keys = slices.Insert(keys, g.below(len(keys)+1), key)
		}
	}
	return " ORDER BY " + strings.Join(keys, ", ")
}
