package function

import "strings"

// An Entry is a function's line in docs/functions.md.
type Entry struct {
	Category string
	// Names is the name and then its aliases.
	Names []string
	// Usage is the parameters, such as "text, count". An operator's shows the whole form, such as "a + b".
	Usage string
	// About is a sentence of Markdown.
	About string
	// Example is an expression.
	Example string
	// OverRows says that the example is an aggregate or a window function of SampleRows.
	OverRows bool
	// Varies says that the example's result is not always the same, or is not DuckDB's.
	Varies bool
}

// SampleRows is the table that the examples of aggregates and window functions read.
const SampleRows = "(VALUES (1, 10, 'a'), (2, 30, 'b'), (4, 20, 'b')) t(x, y, s)"

// Reference describes the scalar functions that SQL can call.
func Reference() (entries []Entry) {
	for _, f := range families() {
		for _, d := range f.definitions {
			if d.about != "" {
				entries = append(entries, Entry{
					Category: f.category, Names: strings.Fields(d.names), Usage: d.usage, About: d.about, Example: d.example,
					Varies: d.traits&volatile != 0,
				})
			}
		}
	}
	return entries
}
