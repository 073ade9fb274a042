package oracle

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/shufsql/shufsql/internal/function"
)

// longerCalls have the parameters and overloads that the reference's examples leave out.
var longerCalls = []string{
	"regexp_split_to_array('a1b', '1', 'i')", "regexp_extract_all('a1', '(a)', 1, 'i')", "regexp_extract('a1', '(a)', 1, 'i')",
	"regexp_extract('a1', '(a)', ['x'], 'i')", "regexp_replace('a', 'a', 'b', 'g')", "regexp_matches('a', 'a', 'i')", "regexp_full_match('a', 'a', 'i')",
	"list_slice([1, 2, 3], 1, 3, 2)", "list_slice('abc', 1, 2)", "list_extract('abc', 1)", "list_sort([2, 1], 'DESC', 'NULLS FIRST')",
	"list_reverse_sort([2, 1], 'NULLS FIRST')", "list_zip([1], [2], true)", "array_length([1], 1)", "concat([1], [2])", "concat_ws('-', ['a'], 'b')",
	"contains([1], 1)", "list_aggregate(['a', 'b'], 'string_agg', '-')", "json_keys('{}', '$')", "json_extract('[1]', 0)", "json_extract('[1]', ['$[0]'])",
	"trim('ab', 'a')", "ltrim('ab', 'a')", "rtrim('ab', 'b')", "substring('abc', 1, 2)", "round(1.25, 1)", "round(1.25e0, 1)", "trunc(1.25, 1)", "log(2, 8)",
	"range(1, 5, 2)", "generate_series(1, 5, 2)", "to_base(5, 2, 8)", "bar(1, 0, 2, 10)", "like_escape('a', 'a', '!')",
	"parse_filename('a/b.c', true, 'system')", "parse_path('a/b', 'system')", "parse_dirname('a/b', 'system')", "parse_dirpath('a/b', 'system')",
	"jaro_similarity('a', 'a', 0.5)", "json_pretty('[1]')", "list_grade_up([2, 1], 'DESC', 'NULLS FIRST')",
}

var plainCall = regexp.MustCompile(`^(\w+)\((.+)\)$`)

// splitCall returns the name and the arguments of an expression that is one call.
func splitCall(expression string) (name string, args []string) {
	match := plainCall.FindStringSubmatch(expression)
	if match == nil {
		return "", nil
	}
	depth, from, quoted := 0, 0, false
	for i, c := range match[2] + "," {
		switch {
		case c == '\'':
			quoted = !quoted
		case quoted:
		case strings.ContainsRune("([{", c):
			depth++
		case strings.ContainsRune(")]}", c):
			if depth--; depth < 0 {
				return "", nil
			}
		case c == ',' && depth == 0:
			args, from = append(args, strings.TrimSpace(match[2][from:i])), i+1
		}
	}
	return match[1], args
}

// TestNullArguments puts a NULL in each place of each function: bare, with a type, and from a column.
// It also quotes each number. It leaves out what DuckDB refuses, such as options that are not constants.
func TestNullArguments(t *testing.T) {
	db, examples := openDuckDB(t), slices.Clone(longerCalls)
	for _, entry := range function.Reference() {
		example := entry.Example
		if name, args := splitCall(example); name != entry.Names[0] && len(args) > 0 {
			example = args[0] // which is rounded, or the like
		}
		if !entry.Varies {
			examples = append(examples, example)
		}
	}
	for _, example := range examples {
		name, args := splitCall(example)
		for i, arg := range args {
			typed, err := db.Query("SELECT typeof(" + arg + ")")
			if err != nil || arg == "NULL" {
				continue // a lambda, or a named argument
			}
			with := func(other string) string {
				return "SELECT " + name + "(" + strings.Join(slices.Replace(slices.Clone(args), i, i+1, other), ", ") + ")::VARCHAR"
			}
			queries := []string{with("NULL"), with("NULL::" + typed.Rows[0][0].String), with("a") + " FROM (VALUES (NULL), (" + arg + "), (NULL)) t(a)"}
			if _, err := strconv.ParseFloat(arg, 64); err == nil {
				queries = append(queries, with("'"+arg+"'"))
			}
			for _, query := range queries {
				if _, err := db.Query(query); err == nil && !otherNulls.MatchString(query) {
					checkScalar(t, db, query)
				}
			}
		}
	}
}

// otherNulls matches the queries whose answer is not DuckDB's. Most are refused, for want of a type or of a constant.
var otherNulls = regexp.MustCompile(`^SELECT ((array_length|generate_subscripts|struct_extract|from_json)\(.*, (NULL|a\b|'1')|(contains|struct_values)\(NULL[,)]|` +
	`regexp_extract\('[^']*', '[^']*', NULL|cot\([a'])`)
