package function_test

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/shufsql/shufsql"
	"github.com/shufsql/shufsql/internal/function"
	"github.com/shufsql/shufsql/sql"
)

var update = flag.Bool("update", false, "rewrite the tables of docs/functions.md")

const (
	page   = "../../docs/functions.md"
	marker = "<!-- The rest is generated: go test ./internal/function -update -->\n"
)

// TestReference runs every example, and holds the page to the registry and to the results.
func TestReference(t *testing.T) {
	engine, err := shufsql.Open(shufsql.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := engine.Close(); err != nil {
			t.Error(err)
		}
	})
	entries := sql.Reference()
	// The registry has nested values first, for the sake of overloads.
	first := slices.IndexFunc(entries, func(e function.Entry) bool { return e.Names[0] == "coalesce" })
	var categories []string
	tables := map[string]string{}
	for _, entry := range slices.Concat(entries[first:], entries[:first]) {
		if tables[entry.Category] == "" {
			categories = append(categories, entry.Category)
			tables[entry.Category] = "\n## " + entry.Category + "\n\n| Function | Meaning | Example | Result |\n|---|---|---|---|\n"
		}
		tables[entry.Category] += line(entry, run(t, engine, entry))
	}
	old, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	text, _, _ := strings.Cut(string(old), marker)
	text += marker
	for _, category := range categories {
		text += tables[category]
	}
	if *update {
		if err := os.WriteFile(page, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if text != string(old) {
		t.Error("docs/functions.md is out of date; run go test ./internal/function -update")
	}
}

func run(t *testing.T, engine *shufsql.Engine, entry function.Entry) (values []string) {
	query := "SELECT coalesce((" + entry.Example + ")::VARCHAR, 'NULL')"
	if entry.OverRows {
		query += " FROM " + function.SampleRows
	}
	if strings.Contains(entry.Example, " OVER ") {
		query += " ORDER BY x"
	}
	result, err := engine.Query(t.Context(), query)
	if err != nil {
		t.Fatalf("%s: %v", query, err)
	}
	defer result.Release()
	for result.Next() {
		for column, i := result.RecordBatch().Column(0), 0; i < column.Len(); i++ {
			values = append(values, strings.Clone(column.ValueStr(i)))
		}
	}
	if err := result.Err(); err != nil {
		t.Fatalf("%s: %v", query, err)
	}
	return values
}

func line(entry function.Entry, values []string) string {
	name, about, result := entry.Names[0], entry.About, "`"+strings.Join(values, "`, `")+"`"
	isWord := func(name string) bool { return name[0] >= 'a' && name[0] <= 'z' }
	usage := name + "(" + entry.Usage + ")"
	if !isWord(name) || strings.Contains(entry.Usage, " "+strings.ToUpper(name)+" ") {
		usage = entry.Usage
	}
	if aliases := slices.DeleteFunc(slices.Clone(entry.Names[1:]), func(alias string) bool { return strings.Contains(alias, "__") }); len(aliases) > 0 {
		about += " Also `" + strings.Join(aliases, "`, `") + "`."
	}
	if entry.Varies {
		result = "varies"
	}
	cell := strings.NewReplacer("|", `\|`).Replace
	return fmt.Sprintf("| `%s` | %s | `%s` | %s |\n", cell(usage), cell(about), cell(entry.Example), cell(result))
}
