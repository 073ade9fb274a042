package oracle

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// windowTables has few enough rows that DuckDB can list every frame, and that small pages make many.
const windowTables = `
	CREATE VIEW w AS SELECT * FROM mid WHERE id %% 3 = 0 AND id < 2100 OR id < 150;
	COPY w TO '%s/w.parquet' (ROW_GROUP_SIZE 2048);`

// checkDrawn compares random queries with DuckDB, under random settings. Each orders its rows, or has them sorted.
func checkDrawn(t *testing.T, query func(g *generator) string) {
	for dataSeed := range max(*datasets/8, 1) {
		t.Run(fmt.Sprint("data", dataSeed), func(t *testing.T) {
			db, dir, spillDir := openDuckDB(t), t.TempDir(), t.TempDir()
			must(t, db.Exec(randomTables(dataSeed+10, 1, dir)+fmt.Sprintf(windowTables, dir)))
			rapid.Check(t, func(t *rapid.T) {
				g := generator{t: t, salt: dataSeed, dir: dir}
				sql, options := query(&g), g.options()
				if options.SpillDirs = []string{spillDir}; g.oneIn(2) {
					options.Settings["aqe_force_split"] = "true"
				}
				if err := checkRandom(t, db, options, dir, randomQuery{sql: sql}); err != nil {
					t.Fatalf("%v\n%s\n%+v", err, sql, options)
				}
			})
		})
	}
}

func (g *generator) anyColumn() string   { return pick(g, "i", "j", "t", "s", "d", "w", "dt", "b") }
func (g *generator) exactColumn() string { return pick(g, "i", "j", "t", "d", "w") }

func (g *generator) direction() string {
	return pick(g, "", " DESC") + pick(g, "", "", " NULLS FIRST")
}

// someKeys returns up to two columns, for PARTITION BY or GROUP BY.
func (g *generator) someKeys() (keys []string) {
	for range g.below(3) {
		keys = append(keys, pick(g, g.anyColumn(), "b", "id % 3", "f + 0"))
	}
	return keys
}

// aggregateCall returns an aggregate whose result does not depend on the order of its rows.
func (g *generator) aggregateCall(overFrames bool) string {
	x, n, order := g.anyColumn(), g.exactColumn(), " ORDER BY "+g.anyColumn()+g.direction()+", id"+g.direction()
	calls := []string{
		"count(*)", "count(" + x + ")", "count(DISTINCT " + x + ")", "sum(" + n + ")", "sum(DISTINCT " + n + ")", "sum(f)", "avg(" + n + ")",
		"min(" + x + ")", "max(" + x + ")", "max(f)", "bool_and(b)", "bool_or(b)", "count_if(b)", "bit_and(i)", "bit_or(j)", "bit_xor(t)",
		"var_samp(" + n + ")", "stddev_pop(" + n + ")", "regr_avgx(" + n + ", id)", "regr_count(i, " + n + ")", "regr_syy(" + n + ", j)", "product(sign(" + n + " + 0.1))",
		"arg_min(" + x + ", id)", "arg_max(" + x + ", id * 7919 % 10007)", "arg_max_null(" + x + ", id::VARCHAR)",
		"first(" + x + order + ")", "last(" + x + order + ")", "any_value(" + x + order + ")",
		"median(" + n + "::DOUBLE)", "quantile_disc(" + x + ", 0.25)", "quantile_cont(i, 0.75)",
		"string_agg(" + x + ", '-'" + order + ")", "string_agg(DISTINCT s, '' ORDER BY s DESC)", "list(" + x + order + ")", "avg(dt::TIMESTAMP)",
	}
	call := pick(g, calls...)
	picksByFrame := overFrames && (strings.HasPrefix(call, "first") || strings.HasPrefix(call, "last"))
	if g.oneIn(4) && !picksByFrame {
		call += " FILTER (WHERE " + pick(g, "b", "id % 50 = 0", "i > 0") + ")"
	}
	return call
}

func (g *generator) frame(unit, far string) string {
	offset := func() string { return pick(g, "0", "1", "2", "7", "40", "300", "(id % 5)", "(id * 37 % 200)") + far }
	start := pick(g, "UNBOUNDED PRECEDING", "UNBOUNDED PRECEDING", offset()+" PRECEDING", offset()+" PRECEDING", "CURRENT ROW", offset()+" FOLLOWING")
	ends := []string{"UNBOUNDED FOLLOWING", offset() + " FOLLOWING", "CURRENT ROW", offset() + " PRECEDING"}
	if strings.HasSuffix(start, "FOLLOWING") {
		ends = ends[:2]
	} else if start == "CURRENT ROW" {
		ends = ends[:3]
	}
	return fmt.Sprintf(" %s BETWEEN %s AND %s%s", unit, start, pick(g, ends...), pick(g, "", "", "", "", " EXCLUDE CURRENT ROW", " EXCLUDE GROUP", " EXCLUDE TIES"))
}

func (g *generator) windowCall(partition string) string {
	x, nulls := g.anyColumn(), pick(g, "", " IGNORE NULLS")
	tied := " ORDER BY " + pick(g, g.anyColumn(), "f") + g.direction()
	total := pick(g, tied+", id"+g.direction(), " ORDER BY id"+g.direction())
	over := func(call, rest string) string { return call + " OVER (" + partition + rest + ")" }
	switch g.below(8) {
	case 0:
		return over(pick(g, "rank()", "dense_rank()", "percent_rank()", "cume_dist()"), pick(g, tied, tied, total, ""))
	case 1:
		distance := pick(g, "", ", 2", ", 100", ", 0", ", -3", ", id % 90", ", 3, "+x)
		return over(pick(g, "row_number()", "ntile(7)", "ntile(id % 900 + 1)", "lag("+x+distance+nulls+")", "lead("+x+distance+nulls+")"), total)
	case 2:
		call := pick(g, "first_value("+x, "last_value("+x, "nth_value("+x+", 3", "nth_value("+x+", id % 60 + 1") + nulls + ")"
		return over(call, total+pick(g, "", " ROWS UNBOUNDED PRECEDING", g.frame("ROWS", ""), g.frame("GROUPS", "")))
	case 3:
		return over(g.aggregateCall(true), pick(g, "", tied, total))
	case 4:
		return over(g.aggregateCall(true), tied+g.frame("GROUPS", ""))
	case 5:
		key := pick(g, "i", "j", "d", "w", "f", "dt")
		far := pick(g, "", " * 0.5")
		if key == "dt" {
			far = pick(g, "::INTEGER", " * INTERVAL 13 HOUR")
		}
		return over(g.aggregateCall(true), " ORDER BY "+key+g.direction()+g.frame("RANGE", far))
	}
	return over(pick(g, g.aggregateCall(true), g.aggregateCall(true), "string_agg(s)"), total+g.frame("ROWS", ""))
}

func (g *generator) partitionBy() string {
	if keys := g.someKeys(); keys != nil {
		return "PARTITION BY " + strings.Join(keys, ", ")
	}
	return ""
}

func TestRandomWindows(t *testing.T) {
	checkDrawn(t, func(g *generator) string {
		partition, calls := g.partitionBy(), "id"
		for range 1 + g.below(3) {
			calls += ", " + g.windowCall(partition)
		}
		return "SELECT " + calls + " FROM " + pick(g, "w", "w", "w", "w", "small", "empty")
	})
}

func TestRandomAggregates(t *testing.T) {
	checkDrawn(t, func(g *generator) string {
		outputs := g.someKeys()
		for range 1 + g.below(4) {
			outputs = append(outputs, g.aggregateCall(false))
		}
		return "SELECT " + strings.Join(outputs, ", ") + " FROM " + pick(g, "big", "mid", "small", "empty") + " GROUP BY ALL"
	})
}

func TestRandomNearestRows(t *testing.T) {
	checkDrawn(t, func(g *generator) string {
		if g.oneIn(2) {
			call := pick(g, "row_number()", "rank()", "dense_rank()")
			order := pick(g, g.anyColumn(), "f", "id") + g.direction() + pick(g, ", id", ", id", "")
			if g.oneIn(3) {
				order = "b, " + order
			}
			if call == "row_number()" {
				order += ", id"
			}
			return fmt.Sprintf("SELECT id, %s OVER (%s ORDER BY %s) AS place FROM big QUALIFY place %s", call, g.partitionBy(), order, pick(g, "= 1", "<= 3", "< 12", "IN (2, 4)"))
		}
		// The right side has one row for each value of its keys, so that no match is a matter of choice.
		key, time := g.anyColumn(), pick(g, "i", "j", "s", "d", "w", "dt")
		on := "l." + time + " " + pick(g, ">=", ">", "<=", "<") + " r.time" + pick(g, " AND l."+key+" = r.key", " AND r.key IS NOT DISTINCT FROM l."+key)
		if g.oneIn(3) {
			key, on = "1", "r.time "+pick(g, ">=", ">", "<=", "<")+" l."+time
		}
		// RIGHT and FULL are left to testdata/sql, since DuckDB can hang on them.
		return fmt.Sprintf("SELECT l.id, r.* FROM %s l ASOF %s JOIN (SELECT %s AS key, %s AS time, min(id) AS id, min(s) AS s FROM %s GROUP BY ALL) r ON %s",
			pick(g, "mid", "w", "small", "empty"), pick(g, "", "LEFT"), key, time, pick(g, "big", "w", "small", "empty"), on)
	})
}
