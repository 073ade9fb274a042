package shufsql_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/shufsql/shufsql/internal/arrowtest"
)

// A world is the tables l and r. Its methods draw a query, and work out the answer naively.
type world struct {
	rng       *rand.Rand
	l, r      []row
	key       keyType
	composite bool
}

type question struct {
	sql     string
	answer  []string
	ordered bool
}

type pair struct{ l, r *row }

func (w *world) keyOf(r row) [2]int {
	if w.composite {
		return [2]int{r.k, r.k2}
	}
	return [2]int{r.k, 0}
}

func (w *world) keyColumns(table string) string {
	if w.composite {
		return table + ".k, " + table + ".k2"
	}
	return table + ".k, 0"
}

func (w *world) spellKey(key [2]int) string { return w.key.spell(key[0]) + " " + spell(key[1]) }

// candidates returns the rows of r that each key can match.
func (w *world) candidates() map[[2]int][]row {
	return groupBy(slices.DeleteFunc(slices.Clone(w.r), func(r row) bool { key := w.keyOf(r); return slices.Contains(key[:], null) }), w.keyOf)
}

func (w *world) pairCount() (count int) {
	candidates := w.candidates()
	for _, l := range w.l {
		count += len(candidates[w.keyOf(l)])
	}
	return count
}

type residual struct {
	sql   string
	holds func(l, r *row) bool
}

var residuals = []residual{
	{"", func(_, _ *row) bool { return true }},
	{" AND l.v < r.v", func(l, r *row) bool { return l.v != null && l.v < r.v }},
	{" AND (l.id + r.id) % 7 = 0", func(l, r *row) bool { return (l.id+r.id)%7 == 0 }},
	{" AND l.v > 1 AND r.id % 2 = 0", func(l, r *row) bool { return l.v > 1 && r.id%2 == 0 }},
}

var joinKinds = []string{"INNER", "LEFT", "RIGHT", "FULL", "SEMI", "ANTI", "EXISTS", "NOT EXISTS", "IN", "NOT IN"}

// join returns a FROM clause and its rows. Where r's columns are out of scope, they are NULL in every pair.
func (w *world) join(kind string) (from string, pairs []pair, hasRight bool) {
	on, rest := "l.k = r.k", residuals[max(w.rng.IntN(len(residuals)+2)-2, 0)]
	if w.composite {
		on += " AND l.k2 = r.k2"
	}
	switch on += rest.sql; kind {
	case "IN", "NOT IN":
		return w.in(kind)
	case "EXISTS", "NOT EXISTS":
		from = fmt.Sprintf("l WHERE %s (SELECT 1 FROM r WHERE %s)", kind, on)
	default:
		from = fmt.Sprintf("l %s JOIN r ON %s", kind, on)
	}
	is := func(kinds ...string) bool { return slices.Contains(kinds, kind) }
	hasRight = is("INNER", "LEFT", "RIGHT", "FULL")
	candidates, matchedRight := w.candidates(), make([]bool, len(w.r))
	for i := range w.l {
		l, matched := &w.l[i], false
		for _, candidate := range candidates[w.keyOf(*l)] {
			if r := &w.r[candidate.id]; rest.holds(l, r) {
				if matched, matchedRight[r.id] = true, true; hasRight {
					pairs = append(pairs, pair{l, r})
				}
			}
		}
		if matched && is("SEMI", "EXISTS") || !matched && is("LEFT", "FULL", "ANTI", "NOT EXISTS") {
			pairs = append(pairs, pair{l, &nullRow})
		}
	}
	for i, matched := range matchedRight {
		if !matched && is("RIGHT", "FULL") {
			pairs = append(pairs, pair{&nullRow, &w.r[i]})
		}
	}
	return from, pairs, hasRight
}

func (w *world) in(kind string) (from string, pairs []pair, hasRight bool) {
	list := groupBy(w.r, func(r row) int { return r.k })
	for i, l := range w.l {
		isTrue := l.k != null && list[l.k] != nil
		isFalse := len(list) == 0 || !isTrue && l.k != null && list[null] == nil
		if kind == "IN" && isTrue || kind == "NOT IN" && isFalse {
			pairs = append(pairs, pair{&w.l[i], &nullRow})
		}
	}
	return "l WHERE l.k " + kind + " (SELECT k FROM r)", pairs, false
}

func sum(values []int) string {
	if len(values) == 0 {
		return "NULL"
	}
	var total int64
	for _, v := range values {
		total += int64(v)
	}
	return strconv.FormatInt(total, 10)
}

// joinQuestion lists a join's rows, groups them by its key, or joins them again on a column that it has skewed.
func (w *world) joinQuestion(kind string) (q question) {
	from, pairs, hasRight := w.join(kind)
	other, otherRow := "l", func(p pair) *row { return p.l }
	if hasRight {
		other, otherRow = "r", func(p pair) *row { return p.r }
	}
	switch form := w.rng.IntN(4); {
	case form == 0 && len(pairs) < 200_000:
		q.sql = fmt.Sprintf("SELECT l.id, %[1]s.id, %[1]s.k FROM %s", other, from)
		for _, p := range pairs {
			q.answer = append(q.answer, spell(p.l.id)+" "+spell(otherRow(p).id)+" "+w.key.spell(otherRow(p).k))
		}
	case form == 1 && hasRight:
		q.sql = fmt.Sprintf("SELECT count(*), sum(l.id), sum(again.id) FROM %s LEFT JOIN l again ON r.v = again.id", from)
		again := valuesOf(pairs, func(p pair) int {
			if p.r.v >= len(w.l) {
				return null
			}
			return p.r.v
		})
		q.answer = []string{fmt.Sprintf("%d %s %s", len(pairs), sum(valuesOf(pairs, func(p pair) int { return p.l.id })), sum(again))}
	default:
		// The || makes the padding itself travel through the join.
		padding := arrowtest.Pick(w.rng, "0", "length(l.pad || "+other+".pad)")
		if len(pairs) > 100_000 {
			padding = "0"
		}
		q.sql = fmt.Sprintf("SELECT %s, count(*), sum(l.id), sum(%s.v), sum(%s) FROM %s GROUP BY 1, 2", w.keyColumns("l"), other, padding, from)
		for key, group := range groupBy(pairs, func(p pair) [2]int { return w.keyOf(*p.l) }) {
			padBytes := valuesOf(group, func(p pair) int {
				if padding == "0" {
					return 0
				} else if p.l == &nullRow || otherRow(p) == &nullRow {
					return null
				}
				return p.l.padBytes + otherRow(p).padBytes
			})
			q.answer = append(q.answer, fmt.Sprintf("%s %d %s %s %s", w.spellKey(key), len(group),
				sum(valuesOf(group, func(p pair) int { return p.l.id })), sum(valuesOf(group, func(p pair) int { return otherRow(p).v })), sum(padBytes)))
		}
	}
	return q
}

// quarter returns the value at the given position among sorted ones, in quarters, as DuckDB's quantile_disc does.
func quarter(values []int, quarters int) string {
	if len(values) == 0 {
		return "NULL"
	}
	return spell(values[max((len(values)*quarters+3)/4, 1)-1])
}

// interpolated returns four times quantile_cont, which is a whole number.
func interpolated(values []int, quarters int) string {
	if len(values) == 0 {
		return "NULL"
	}
	at := (len(values) - 1) * quarters
	return spell(values[at/4]*(4-at%4) + values[(at+3)/4]*(at%4))
}

// aggregates take a group's sorted values of v and of id.
var aggregates = []struct {
	sql string
	of  func(v, id []int) string
}{
	{"count(*)", func(_, id []int) string { return spell(len(id)) }},
	{"sum(v)", func(v, _ []int) string { return sum(v) }},
	{"min(v)", func(v, _ []int) string { return quarter(v, 0) }},
	{"max(id)", func(_, id []int) string { return quarter(id, 4) }},
	{"count(DISTINCT v)", func(v, _ []int) string { return spell(len(slices.Compact(slices.Clone(v)))) }},
	{"sum(DISTINCT v)", func(v, _ []int) string { return sum(slices.Compact(slices.Clone(v))) }},
	{"count(DISTINCT id)", func(_, id []int) string { return spell(len(id)) }},
	{"quantile_disc(v, 0.75)", func(v, _ []int) string { return quarter(v, 3) }},
	{"quantile_disc(id, 0.5)", func(_, id []int) string { return quarter(id, 2) }},
	{"(4 * quantile_cont(v, 0.25))::BIGINT", func(v, _ []int) string { return interpolated(v, 1) }},
	{"(4 * median(v))::BIGINT", func(v, _ []int) string { return interpolated(v, 2) }},
}

func (w *world) groupQuestion() (q question) {
	picked, calls := w.rng.Perm(len(aggregates))[:1+w.rng.IntN(4)], ""
	for _, i := range picked {
		calls += ", " + aggregates[i].sql
	}
	q.sql = "SELECT " + w.keyColumns("l") + calls + " FROM l GROUP BY 1, 2"
	for key, group := range groupBy(w.l, w.keyOf) {
		v, id := valuesOf(group, func(r row) int { return r.v }), valuesOf(group, func(r row) int { return r.id })
		cells := []string{w.spellKey(key)}
		for _, i := range picked {
			cells = append(cells, aggregates[i].of(v, id))
		}
		q.answer = append(q.answer, strings.Join(cells, " "))
	}
	return q
}

// sortQuestion selects only its sort keys, so that ties cannot change the answer.
func (w *world) sortQuestion() question {
	direction, nulls := arrowtest.Pick(w.rng, "ASC", "DESC"), arrowtest.Pick(w.rng, "FIRST", "LAST")
	second, secondOf := "v", func(r row) int { return r.v }
	if w.rng.IntN(3) == 0 {
		second, secondOf = "id", func(r row) int { return r.id }
	}
	q := question{sql: fmt.Sprintf("SELECT k, %[1]s FROM l ORDER BY k %s NULLS %s, %[1]s NULLS FIRST", second, direction, nulls), ordered: true}
	sign := map[string]int{"ASC": 1, "DESC": -1, "FIRST": 1, "LAST": -1}
	rows := slices.SortedFunc(slices.Values(w.l), func(a, b row) int {
		byKey := sign[direction] * w.key.compare(a.k, b.k)
		if a.k == null || b.k == null {
			byKey = sign[nulls] * cmp.Compare(a.k, b.k)
		}
		return cmp.Or(byKey, cmp.Compare(secondOf(a), secondOf(b)))
	})
	if limit := arrowtest.Pick(w.rng, 0, 0, 0, 10, 25_000); limit > 0 {
		q.sql += fmt.Sprintf(" LIMIT %d OFFSET 5", limit)
		rows = rows[min(5, len(rows)):min(5+limit, len(rows))]
	}
	for _, r := range rows {
		q.answer = append(q.answer, w.key.spell(r.k)+" "+spell(secondOf(r)))
	}
	return q
}
