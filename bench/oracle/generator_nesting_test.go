package oracle

import (
	"fmt"
	"slices"
	"strings"
)

// What the generator nests in a query: derived tables, WITH queries and subqueries.

const allColumns = "id, i, j, t, s, f, d, w, dt, b"

// nests draws whether to use one of the subqueries that are left.
func (g *generator) nests(odds int) bool {
	if g.subqueries == 0 || !g.oneIn(odds) {
		return false
	}
	g.subqueries--
	return true
}

func (g *generator) withoutSubqueries() (restore func()) {
	left := g.subqueries
	g.subqueries = 0
	return func() { g.subqueries = left }
}

func (g *generator) alias() string {
	g.aliases++
	return fmt.Sprint("x", g.aliases)
}

func (g *generator) drawWith() {
	var entries []string
	for range pick(g, 0, 0, 0, 1, 2) {
		name := g.alias()
		entries = append(entries, name+" AS "+pick(g, "", "", "MATERIALIZED ")+g.derived(nil))
		g.ctes = append(g.ctes, name)
	}
	if entries != nil {
		g.with = "WITH " + strings.Join(entries, ", ") + " "
	}
}

// table returns a table, or a subquery with a table's columns that may read outer, and its alias.
func (g *generator) table(outer scope) (string, scope) {
	if outer != nil && g.nests(3) {
		return g.correlatedTable(outer)
	}
	name, alias := pick(g, "small", "big", "mid", "big", "mid", "small", "big", "mid", "big", "small", "big", "mid", "big", "small", "big", "mid", "empty"), g.alias()
	if len(g.ctes) > 0 && g.oneIn(2) {
		name = pick(g, g.ctes...)
	} else if g.oneIn(3) {
		name = g.derived(nil)
	}
	return name + " " + alias, scope{alias}
}

func (g *generator) correlatedTable(outer scope) (string, scope) {
	alias := g.alias()
	return g.derived(outer) + " " + alias, scope{alias}
}

// rows returns the FROM and WHERE of a subquery, which is correlated unless outer is nil.
func (g *generator) rows(outer scope) (string, scope) {
	table, inner := g.table(outer)
	if outer == nil {
		return " FROM " + table + pick(g, "", " WHERE "+g.predicate(inner, 1)), inner
	}
	return " FROM " + table + " WHERE " + g.joinCondition(outer, inner), inner
}

// derived returns a query in brackets that has a table's columns.
func (g *generator) derived(outer scope) string {
	rows, inner := g.rows(outer)
	x := inner[0]
	switch g.below(8) {
	case 1:
		return fmt.Sprintf("(SELECT *%s ORDER BY %s, %s LIMIT %s)", rows, g.column(inner, pick(g, families...)), allColumns, pick(g, "5", "3000", "1", "2 OFFSET 1"))
	case 2:
		return fmt.Sprintf("(SELECT min(id) AS id, min(i) AS i, count(*) AS j, max(t) AS t, min(s) AS s, max(f) AS f, min(d) AS d, max(w) AS w, min(dt) AS dt, max(b) AS b%s)",
			rows+pick(g, " GROUP BY "+x+".i", " GROUP BY "+x+".i", "", " GROUP BY "+x+".b HAVING count(*) > 1"))
	case 3:
		other, _ := g.rows(pick(g, outer, nil))
		list := pick(g, "*", "1::BIGINT AS id, i, 2::BIGINT AS j, t, 'k1' AS s, 0e0 AS f, d, 1::DECIMAL(24, 3) AS w, DATE '2024-01-02' AS dt, b")
		return "(SELECT " + list + rows + pick(g, " UNION ALL", " UNION", " INTERSECT", " EXCEPT", " INTERSECT ALL", " EXCEPT ALL") + " SELECT " + list + other + ")"
	case 4:
		return fmt.Sprintf("(SELECT * REPLACE (%s::BIGINT AS j)%s)", g.value(slices.Concat(inner, outer), integers, 1), rows)
	case 5:
		return fmt.Sprintf("(SELECT * REPLACE (rank() OVER (PARTITION BY %s.b ORDER BY %s) AS j)%s)", x, g.column(inner, pick(g, families...)), rows)
	case 6:
		if outer != nil {
			left, right := g.alias(), g.alias()
			return fmt.Sprintf("(SELECT %[1]s.* FROM (SELECT *%[2]s) %[1]s %[3]s JOIN %[4]s %[5]s ON %[1]s.id = %[5]s.%[6]s)",
				left, rows, pick(g, "INNER", "LEFT", "RIGHT", "FULL", "SEMI", "ANTI"), g.derived(pick(g, outer, nil)), right, pick(g, "id", "i"))
		}
	}
	return "(SELECT *" + rows + ")"
}

func (g *generator) scalarSubquery(s scope, f *family) string {
	outer := pick(g, s, s, s, nil)
	rows, inner := g.rows(outer)
	column := g.column(inner, f)
	switch {
	case g.oneIn(4):
		return fmt.Sprintf("(SELECT %s%s ORDER BY 1 LIMIT 1)", g.value(slices.Concat(inner, outer), f, 1), rows)
	case f == integers && g.oneIn(2):
		return "(SELECT " + pick(g, "count(*)", "count(DISTINCT "+column+")", "count(*) + "+g.column(s, f)) + rows + pick(g, "", "", " HAVING count(*) < 2") + ")"
	}
	return "(SELECT " + pick(g, "min(", "max(") + column + ")" + rows + ")"
}

func (g *generator) subqueryTest(s scope) string {
	not, f := pick(g, "", "NOT "), pick(g, families...)
	if g.oneIn(3) {
		rows, _ := g.rows(s)
		return "(" + not + "EXISTS (SELECT 1" + rows + "))"
	}
	rows, inner := g.rows(pick(g, nil, s))
	if g.oneIn(8) {
		other := pick(g, families...)
		rows, inner = g.rows(nil)
		return fmt.Sprintf("((%s, %s) %sIN (SELECT %s, %s%s))", g.column(s, f), g.column(s, other), not, g.column(inner, f), g.column(inner, other), rows)
	}
	operator := pick(g, " "+not+"IN ", pick(g, " < ", " <= ", " > ", " >= ", " = ", " <> ")+pick(g, "ANY", "ALL"))
	return "(" + g.value(s, f, 1) + operator + "(SELECT " + g.value(inner, f, 1) + rows + "))"
}
