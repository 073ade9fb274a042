package sql

import (
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
)

func FuzzBinder(f *testing.F) { fuzzStatements(f, DuckDB, nil) }

func FuzzMySQLLowering(f *testing.F) {
	fuzzStatements(f, MySQL, []string{
		"SELECT `a`, `t`.`b` AS Status, \"it's\", 'a\\tb' AS 'c d', x'61', 0x1F, b'1', -1.5e3, ? FROM t # all",
		"SELECT a DIV 2, a MOD 2, a ^ a, ~a, a <=> b, a && !a || a, b NOT REGEXP 'b', b LIKE 'a|%' ESCAPE '|' FROM t LIMIT 5, 10",
		"SELECT CAST(a AS SIGNED), CONVERT(a, DECIMAL(5)), CONVERT(b USING utf8), BINARY b, DATE_SUB(c, INTERVAL 1 YEAR) + INTERVAL a DAY FROM t",
		"SELECT group_concat(DISTINCT a ORDER BY b SEPARATOR ','), if(a, 1, 2), substr(b FROM 1 FOR 2), MATCH(b) AGAINST ('x') FROM t USE INDEX (i) GROUP BY a, b",
		"(SELECT 1 FROM dual LIMIT 1) UNION ALL SELECT /*+ BROADCAST(u) */ t.a FROM t STRAIGHT_JOIN (u, (SELECT 1) v) ON (t.a, 1) IN ((1, 2)) FOR UPDATE",
	})
}

// fuzzStatements checks that text binds, or gives an error with a position. Nothing is run, and the catalog has no files.
// Most changes to bytes end at the parser, so each four bytes of edits also swap, add or drop a word.
func fuzzStatements(f *testing.F, dialect Dialect, seeds []string) {
	word := regexp.MustCompile(`'[^']*'|\w+|[-+*/<>=!|:]+|\S`)
	var vocabulary []string
	for _, seed := range append(seeds, regressionStatements(f)...) {
		vocabulary = append(vocabulary, word.FindAllString(seed, -1)...)
		if _, err := dialect.Parse(f.Context(), seed); err == nil || slices.Contains(seeds, seed) {
			f.Add(seed, []byte{})
		}
	}
	slices.Sort(vocabulary)
	vocabulary = slices.Compact(vocabulary)
	f.Fuzz(func(t *testing.T, text string, edits []byte) {
		if words := word.FindAllString(text, -1); len(edits) >= 4 {
			for ; len(edits) >= 4 && len(words) > 0; edits = edits[4:] {
				at, choice := int(edits[0])%len(words), int(binary.LittleEndian.Uint16(edits[2:]))
				switch edits[1] % 5 {
				case 0:
					words = slices.Delete(words, at, at+1)
				case 1:
					words = slices.Insert(words, at, vocabulary[choice%len(vocabulary)])
				case 2:
					words[at] = words[choice%len(words)]
				default:
					words[at] = vocabulary[choice%len(vocabulary)]
				}
			}
			text = strings.Join(words, " ")
		}
		t.Logf("%q", text)
		statements, err := dialect.Parse(t.Context(), text)
		for i := 0; i < len(statements) && err == nil; i++ {
			_, err = statements[i].Bind(anyTable{})
		}
		if located, ok := errors.AsType[*Error](err); err != nil && (!ok || !strings.HasSuffix(located.Excerpt(), "^")) {
			t.Fatalf("%v has no position", err)
		}
	})
}

// regressionStatements returns the short statements of the sqllogictest files.
func regressionStatements(f *testing.F) (statements []string) {
	paths, err := filepath.Glob("../testdata/sql/*.slt")
	if err != nil || len(paths) == 0 {
		f.Fatal("no sqllogictest files: ", err)
	}
	record := regexp.MustCompile(`(?s)\n(?:query|statement) [^\n]*\n(.*?)\n(?:----|\n)`)
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		for _, match := range record.FindAllStringSubmatch(string(text), -1) {
			if len(match[1]) < 400 {
				statements = append(statements, match[1])
			}
		}
	}
	return statements
}

// anyTable gives every name the same columns, among them those of testdata/demo.
type anyTable struct{}

func (anyTable) Names() []string { return []string{"t"} }

func (anyTable) Named(name string) (*plan.Table, error) {
	table := &plan.Table{Name: name, Rows: 10}
	for _, group := range []struct {
		names string
		typ   types.Type
	}{
		{"a i k n x id user_id", types.BigInt},
		{"b s kind name country", types.Varchar},
		{"c d day", types.Date},
		{"ts", types.Timestamp},
		{"v amount", types.Decimal(9, 2)},
		{"l", types.List(types.Struct(types.Field{Name: "a", Type: types.Double}))},
	} {
		for name := range strings.FieldsSeq(group.names) {
			table.Fields = append(table.Fields, plan.Field{Name: name, Type: group.typ})
		}
	}
	return table, nil
}
