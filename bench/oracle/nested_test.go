package oracle

import (
	_ "embed"
	"regexp"
	"strings"
	"testing"

	"github.com/shufsql/shufsql"
)

//go:embed testdata/nested.sql
var nestedCases string

const nestedTable = `WITH t(n, l, w, f, s, m, j) AS (VALUES
(1, [3, 1, NULL, 3], ['b', 'a,', NULL, ''], [0.0::DOUBLE, 'nan', -2.5], {a: 1, b: 'x', c: [{d: 1.5}]}, MAP {'k': 1, 'z': NULL}, '{"a": {"b": [1, 2.50]}, "c": "x\n"}'),
(2, [], [], [], {a: NULL, b: NULL, c: []}, MAP {}, '[]'),
(NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(-1, [NULL], [NULL], [NULL], {a: 1, b: 'x' || chr(0), c: [NULL, {d: NULL}]}, MAP {'z': 2}, ' {"a": null, "c": 7} '),
(0, [1, 2], ['a' || chr(0), 'a'], ['-0.0'::DOUBLE, 'nan', -2.5], {a: -1, b: '', c: NULL}, MAP {'': 3, 'k': 4}, '[1, [2], {"a": 3}]'),
(3, [1, 2], ['a', 'a'], [1e300], {a: 1, b: 'x', c: [{d: 1.5}]}, MAP {'k': 1, 'z': NULL}, '"text"')) `

// unlikeInArrow matches what a type inside a nested one becomes in a result.
var unlikeInArrow = regexp.MustCompile(`"NULL"|HUGEINT`)

var endsInOrderBy = regexp.MustCompile(`ORDER BY [^)]*$`)

// TestNested runs each line of testdata/nested.sql, in memory and with every exchange spilled. A line is a query, or an
// expression over nestedTable. Where DuckDB fails, so must we.
func TestNested(t *testing.T) {
	db := openDuckDB(t)
	for line := range strings.SplitSeq(nestedCases, "\n") {
		if line == "" || strings.HasPrefix(line, "--") {
			continue
		}
		query, settings := "SELECT "+line+" AS v", []map[string]string{nil}
		if strings.HasPrefix(line, "SELECT") {
			query, settings = line, append(settings, map[string]string{"exchange_force_spill": "true", "aqe_enabled": "false"})
		} else {
			query += " FROM t"
		}
		want, wantErr := db.Query(nestedTable + query)
		for i, name := range want.Types {
			want.Types[i] = unlikeInArrow.ReplaceAllStringFunc(name, func(part string) string {
				return map[string]string{`"NULL"`: "INTEGER", "HUGEINT": "DECIMAL(38,0)"}[part]
			})
			if name == `"NULL"` {
				want.Types[i] = name
			}
		}
		for _, set := range settings {
			got, err := ask(t.Context(), shufsql.Options{Settings: set}, "", nestedTable+query)
			if err != nil || wantErr != nil {
				if err == nil || wantErr == nil {
					t.Errorf("%s: the error is %v, want %.200v", line, err, wantErr)
				}
				break
			}
			if !endsInOrderBy.MatchString(line) {
				got.Sort()
				want.Sort()
			}
			if err := diff(got, want); err != nil {
				t.Errorf("%s: %v", line, err)
				break
			}
		}
	}
}
