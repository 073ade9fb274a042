package oracle

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"pgregory.net/rapid"

	"github.com/shufsql/shufsql/bench/internal/duck"
)

// A generator draws queries that cannot fail and whose answers are fully determined.
// The first choice is always the simplest, which is where shrinking leads.
type generator struct {
	t       *rapid.T
	salt    uint64   // gives each set of tables its own queries
	db      *duck.DB // has the tables
	aliases int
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

// table returns a table, or a subquery with a table's columns, and its alias.
func (g *generator) table() (string, scope) {
	g.aliases++
	name, alias := pick(g, "small", "big", "mid", "big", "mid", "small", "big", "mid", "big", "small", "big", "mid", "big", "small", "big", "mid", "empty"), fmt.Sprint("x", g.aliases)
	switch g.below(10) {
	case 6, 7:
		name = fmt.Sprintf("(SELECT * FROM %s WHERE %s)", name, g.predicate(scope{name}, 1))
	case 8:
		name = fmt.Sprintf("(SELECT * FROM %s ORDER BY %s, id LIMIT %d)", name, g.column(scope{name}, pick(g, families...)), pick(g, 5, 3000))
	case 9:
		name = "(SELECT min(id) AS id, i, count(*) AS j, max(t) AS t, min(s) AS s, max(f) AS f, min(d) AS d, max(w) AS w, min(dt) AS dt, max(b) AS b FROM " + name + " GROUP BY i)"
	}
	return name + " " + alias, scope{alias}
}

// joinCondition returns equalities between the two sides, and sometimes a residual.
func (g *generator) joinCondition(left, right scope) string {
	terms := g.several(pick(g, 1, 1, 3), func() string {
		f, operator := pick(g, families...), pick(g, " = ", " = ", " = ", " = ", " = ", " = ", " IS NOT DISTINCT FROM ", g.comparison())
		return "(" + g.value(left, f, 1) + operator + g.value(right, f, 1) + ")"
	})
	if g.oneIn(3) {
		terms = append(terms, "("+g.predicate(slices.Concat(left, right), 1)+")")
	}
	return strings.Join(terms, " AND ")
}

func (g *generator) from() (string, scope) {
	from, s := g.table()
	for range pick(g, 0, 1, 1, 1, 2, 2, 3) {
		table, right := g.table()
		kind := pick(g, "INNER", "LEFT", "RIGHT", "FULL", "SEMI", "ANTI")
		joined, ok := g.extend(from, func() string { return fmt.Sprintf(" %s JOIN %s ON %s", kind, table, g.joinCondition(s, right)) })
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
		count, err := g.db.Rows(fmt.Sprintf("SELECT count(*)::VARCHAR FROM (SELECT 1 FROM %s LIMIT %d)", longer, mostRows))
		if err != nil {
			g.t.Fatalf("DuckDB: %v\n%s", err, longer)
		}
		if rows := count[0][0].String; rows != strconv.Itoa(mostRows) && (rows != "0" || g.oneIn(6)) {
			return longer, true
		}
	}
	return from, false
}

func (g *generator) conjunct(s scope) string {
	if !g.oneIn(3) {
		return "(" + g.predicate(s, 2) + ")"
	}
	table, inner := g.table()
	not, f := pick(g, "", "NOT "), pick(g, families...)
	if g.oneIn(2) {
		return fmt.Sprintf("%sEXISTS (SELECT 1 FROM %s WHERE %s)", not, table, g.joinCondition(s, inner))
	}
	item := g.value(inner, f, 1)
	where := pick(g, "true", item+" IS NOT NULL", g.predicate(inner, 1), g.joinCondition(s, inner))
	return fmt.Sprintf("%s %sIN (SELECT %s FROM %s WHERE %s)", g.value(s, f, 1), not, item, table, where)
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

type randomQuery struct {
	sql     string
	ordered bool
}

func (g *generator) query() randomQuery {
	from, s := g.from()
	if g.oneIn(2) {
		from, _ = g.extend(from, func() string {
			return " WHERE " + strings.Join(g.several(2, func() string { return g.conjunct(s) }), " AND ")
		})
	}
	clauses := " FROM " + from
	values := g.several(3, func() string { return g.anyValue(s) })
	aggregates := func() []string { return g.several(4, func() string { return g.aggregate(s) }) }
	head := "SELECT "
	switch g.below(6) {
	case 1:
		head += "DISTINCT "
	case 2:
		return randomQuery{sql: head + strings.Join(aggregates(), ", ") + clauses}
	case 3, 4, 5:
		clauses += " GROUP BY " + strings.Join([]string{"1", "2", "3"}[:len(values)], ", ") + pick(g, "", "", " HAVING count(*) > 1")
		values = append(values, aggregates()...)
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
