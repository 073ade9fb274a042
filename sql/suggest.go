package sql

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sqlc-dev/darkwing/token"

	"github.com/shufsql/shufsql/internal/function"
	"github.com/shufsql/shufsql/types"
)

// choices helps with a name that is not among some names.
func choices(name, what string, names []string) string {
	const most = 20
	if near := didYouMean(name, names); near != "" || len(names) == 0 {
		return near
	}
	list := harmless(strings.Join(names[:min(len(names), most)], ", "))
	if len(names) > most {
		return fmt.Sprintf("; the %s are %s and %d more", what, list, len(names)-most)
	}
	return fmt.Sprintf("; the %s are %s", what, list)
}

// didYouMean names the nearest of some names, if a few slips of the hand or a lost prefix explain the difference.
func didYouMean(name string, names []string) string {
	const longest = 100
	name = strings.ToLower(name)
	allowed := (len(name) + 1) / 3
	best, fewest := "", allowed+1
	for _, other := range names {
		if max(len(name), len(other)) > longest {
			continue
		}
		lower := strings.ToLower(other)
		slips := slipsBetween(name, lower)
		if strings.HasSuffix(lower, "_"+name) {
			slips = min(slips, allowed, 1)
		}
		if slips < fewest {
			best, fewest = other, slips
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf("; did you mean %q?", best)
}

// slipsBetween counts the bytes to insert, delete, replace or swap with a neighbour to turn a into b.
func slipsBetween(a, b string) int {
	older, last, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for i := range len(a) + 1 {
		older, last, row = last, row, older
		for j := range row {
			switch {
			case i == 0 || j == 0:
				row[j] = i + j
			case a[i-1] == b[j-1]:
				row[j] = last[j-1]
			case i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1]:
				row[j] = 1 + min(older[j-2], last[j], row[j-1])
			default:
				row[j] = 1 + min(last[j-1], last[j], row[j-1])
			}
		}
	}
	return row[len(b)]
}

func columnChoices(name string, entries []entry) string {
	names := make([]string, len(entries))
	for i, e := range entries {
		names[i] = e.name
	}
	return choices(name, "columns", names)
}

// tableAdvice helps with an unknown table.
func (b *binder) tableAdvice(name string) string {
	if strings.EqualFold(name, b.defining) {
		return "; a query that reads itself needs WITH RECURSIVE, and a UNION"
	}
	return choices(name, "tables", b.catalog.Names())
}

// quotingAdvice helps with an unknown column that may be meant as text.
func (b *binder) quotingAdvice(table, name string) string {
	_, isUnit := types.DurationUnit(name)
	at := min(b.position, len(b.text))
	switch before := strings.TrimRight(b.text[:at], " \t\r\n"); {
	case table != "":
	case strings.HasPrefix(b.text[at:], `"`):
		return "; double quotes are for names, and single quotes for text"
	case isUnit && len(name) >= len("day") && strings.HasSuffix(before, "("):
		return fmt.Sprintf("; a part of a date is text, as in '%s'", name)
	}
	return ""
}

// functionAdvice helps with an unknown function: by our spelling of one of Spark's or MySQL's, or the nearest name.
func functionAdvice(name string) string {
	ours, foreign := map[string]string{
		"<=>":          "IS NOT DISTINCT FROM",
		"nvl":          "coalesce(a, b)",
		"nvl2":         "if(a IS NOT NULL, b, c)",
		"isnull":       "a IS NULL",
		"rand":         "random()",
		"locate":       "strpos(text, part)",
		"rlike":        "regexp_matches(text, pattern)",
		"regexp_like":  "regexp_matches(text, pattern)",
		"sha2":         "sha256(text)",
		"date_format":  "strftime(moment, '%Y-%m-%d')",
		"to_char":      "strftime(moment, '%Y-%m-%d')",
		"to_date":      "CAST(text AS DATE) or strptime(text, format)",
		"str_to_date":  "strptime(text, format)",
		"add_months":   "moment + INTERVAL (n) MONTH",
		"curdate":      "current_date",
		"size":         "length(list)",
		"explode":      "unnest(list)",
		"collect_list": "list(x)",
		"collect_set":  "list(DISTINCT x)",
		"named_struct": "{'name': value}",

		"from_unixtime":      "to_timestamp(seconds)",
		"unix_timestamp":     "epoch(moment)",
		"from_utc_timestamp": "moment::TIMESTAMPTZ AT TIME ZONE zone",
		"percentile_approx":  "approx_quantile(x, fraction)",
		"get_json_object":    "json ->> path",
		"substring_index":    "split_part(text, separator, n)",
	}[name]
	if foreign {
		return "; write " + ours
	}
	var names []string
	for _, entry := range Reference() {
		names = append(names, entry.Names...)
	}
	return didYouMean(name, names)
}

// Reference describes every function.
func Reference() []function.Entry { return append(function.Reference(), AggregateReference()...) }

// A foreignForm is some words of another dialect, and what to write here. A _ stands for any token.
type foreignForm struct{ words, advice string }

const orMySQL = ", or use --dialect mysql"

var foreignForms = []foreignForm{
	{"LEFT ANTI JOIN", "write ANTI JOIN"},
	{"LEFT SEMI JOIN", "write SEMI JOIN"},
	{"LATERAL VIEW", "write CROSS JOIN unnest(list) AS t(x)"},
	{"RLIKE", "write regexp_matches(text, pattern)"},
	{"REGEXP", "write regexp_matches(text, pattern)"},
	{"DIV", "write //" + orMySQL},
	{"LIMIT _ ,", "write LIMIT count OFFSET skipped" + orMySQL},
	{"MINUS SELECT", "write EXCEPT"},
	{"WITH ROLLUP", "write GROUP BY ROLLUP (keys)"},
	{"WITH CUBE", "write GROUP BY CUBE (keys)"},
	{"SORT BY", "write ORDER BY"},
	{"CLUSTER BY", "write ORDER BY"},
	{"DISTRIBUTE BY", "leave out DISTRIBUTE BY, since the engine places rows itself"},
	{"SELECT TOP", "write LIMIT at the end"},
}

// syntaxAdvice looks for a foreign form at a syntax error, or just before it, since its first word may pass for an alias.
func syntaxAdvice(tokens []token.Token, offset int) string {
	at := slices.IndexFunc(tokens, func(t token.Token) bool { return t.Span.Start >= offset })
	for _, form := range foreignForms {
		words := strings.Fields(form.words)
		for start := max(at-len(words)-1, 0); start <= at && start+len(words) <= len(tokens); start++ {
			if slices.EqualFunc(tokens[start:start+len(words)], words, func(t token.Token, word string) bool { return word == "_" || strings.EqualFold(t.Text, word) }) {
				return "; " + form.advice
			}
		}
	}
	// If the text ends too soon, the error is at its last word.
	if at >= 0 && (endsInBareJoin(tokens[:at]) && isAmong(tokens[at], "; ) , WHERE GROUP ORDER LIMIT HAVING QUALIFY UNION") ||
		endsInBareJoin(tokens[:at+1]) && (at+1 == len(tokens) || tokens[at+1].Text == "")) {
		return "; a JOIN needs ON or USING, unless it is a CROSS JOIN"
	}
	return ""
}

func isAmong(t token.Token, words string) bool {
	return slices.Contains(strings.Fields(words), strings.ToUpper(t.Text))
}

// endsInBareJoin reports whether some tokens end in JOIN and a table, with or without an alias.
func endsInBareJoin(tokens []token.Token) bool {
	const longest = 4 // JOIN t AS x
	for at := len(tokens) - 2; at > 0 && at >= len(tokens)-longest; at-- {
		if isAmong(tokens[at+1], "ON USING (") {
			break
		} else if isAmong(tokens[at], "JOIN") {
			return !isAmong(tokens[at-1], "CROSS NATURAL POSITIONAL")
		}
	}
	return false
}
