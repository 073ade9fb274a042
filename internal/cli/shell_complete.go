package cli

import (
	"context"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/shufsql/shufsql"
	"github.com/shufsql/shufsql/arrowio"
	"github.com/shufsql/shufsql/sql"
	"github.com/shufsql/shufsql/types"
)

const keywords = `ALL ANALYZE AND ANTI ASOF BETWEEN CASE CAST COPY CREATE CROSS DESC DESCRIBE DISTINCT DROP ELSE EXCEPT EXCLUDE
	EXISTS EXPLAIN FILTER FROM FULL GROUP HAVING ILIKE INNER INSERT INTERSECT INTERVAL INTO JOIN LEFT LIKE LIMIT NOT NULL NULLS OFFSET
	ORDER OVER PARTITION QUALIFY RECURSIVE REPLACE RESET RIGHT ROLLUP SAMPLE SELECT SEMI SET SHOW SUMMARIZE TABLE TABLES THEN UNION
	USING VALUES VIEW WHEN WHERE WINDOW WITH`

// completionWait bounds a key's wait for tables to open.
const completionWait = 2 * time.Second

// A completer finishes the word that is being typed.
type completer struct {
	engine *shufsql.Engine
	known  map[string][]string // the first column of each query that it has asked
}

// forget is for when a statement may have changed the tables.
func (c *completer) forget() { c.known = nil }

// complete takes the line up to the cursor, and the whole statement so far. It returns what precedes the last word, and what that could become.
func (c *completer) complete(ctx context.Context, typed, statement string) (head string, words []string) {
	if strings.HasPrefix(typed, ".") && !strings.Contains(typed, " ") {
		return "", finishing(typed, strings.Fields(dotCommands))
	}
	if strings.Count(typed, "'")%2 == 1 {
		return completePath(typed, strings.LastIndexByte(typed, '\'')+1)
	}
	head = strings.TrimRightFunc(typed, isNamePart)
	word := typed[len(head):]
	if word == "" && !strings.HasSuffix(head, ".") {
		// A tab in pasted SQL is only space.
		return head, []string{" "}
	}
	ctx, cancel := context.WithTimeout(ctx, completionWait)
	defer cancel()
	tables := c.ask(ctx, "SHOW TABLES")
	before := strings.Fields(strings.ToUpper(head))
	switch {
	case strings.HasSuffix(head, "."):
		return head, finishing(word, c.columns(ctx, statement, tables))
	case len(before) > 0 && slices.Contains([]string{"FROM", "JOIN", "INTO", "DESCRIBE", "SUMMARIZE", "COPY"}, before[len(before)-1]):
		if words = finishing(word, tables); len(words) > 0 {
			return head, words
		}
	}
	names := strings.Fields(keywords)
	if word == strings.ToLower(word) {
		names = strings.Fields(strings.ToLower(keywords))
	}
	if strings.TrimSpace(statement) != word {
		names = slices.Concat(names, tables, c.columns(ctx, statement, tables))
	}
	if words = finishing(word, names); len(words) > 0 {
		return head, words
	}
	// There are so many functions that they would hide the user's own names.
	for _, function := range sql.Reference() {
		names = append(names, function.Names...)
	}
	return head, finishing(word, names)
}

func isNamePart(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }

// finishing returns the names that start with word in any case. They keep its spelling, since the editor replaces it with their common start.
func finishing(word string, names []string) (words []string) {
	for _, name := range names {
		if len(name) >= len(word) && strings.EqualFold(name[:len(word)], word) && strings.TrimFunc(name[len(word):], isNamePart) == "" {
			words = append(words, word+name[len(word):])
		}
	}
	slices.Sort(words)
	return slices.Compact(words)
}

// columns returns those of the tables and local files that a statement reads, or of all tables if it names none yet.
func (c *completer) columns(ctx context.Context, statement string, tables []string) (columns []string) {
	mentioned := strings.FieldsFunc(strings.ToLower(statement), func(r rune) bool { return !isNamePart(r) })
	var all, sources []string
	for _, table := range tables {
		if all = append(all, types.QuoteName(table)); slices.Contains(mentioned, strings.ToLower(table)) {
			sources = append(sources, types.QuoteName(table))
		}
	}
	parts := strings.Split(statement, "'")
	for i := 1; i < len(parts)-1; i += 2 {
		before := strings.ToUpper(strings.TrimSpace(parts[i-1]))
		if (strings.HasSuffix(before, "FROM") || strings.HasSuffix(before, "JOIN")) && isLocal(parts[i]) {
			sources = append(sources, "'"+parts[i]+"'")
		}
	}
	if len(sources) == 0 {
		sources = all
	}
	for _, source := range sources {
		columns = append(columns, c.ask(ctx, "DESCRIBE "+source)...)
	}
	return columns
}

func isLocal(path string) bool {
	return !strings.Contains(path, "://") && path != "-" && !strings.HasPrefix(path, "/dev/")
}

// ask returns the first column of a query. One that fails just offers no names, and is not tried at every key.
func (c *completer) ask(ctx context.Context, query string) (names []string) {
	if known, ok := c.known[query]; ok || ctx.Err() != nil {
		return known
	}
	if result, err := c.engine.Query(ctx, query); err == nil {
		_, _ = arrowio.SpellRows(result, math.MaxInt64, func(row []string) { names = append(names, row[0]) })
		result.Release()
	}
	if c.known == nil {
		c.known = map[string][]string{}
	}
	c.known[query] = names
	return names
}

func completePath(typed string, start int) (head string, names []string) {
	dir, prefix := filepath.Split(typed[start:])
	entries, _ := os.ReadDir(filepath.Clean(dir)) // most strings are no paths
	for _, entry := range entries {
		name := entry.Name()
		if !strings.HasPrefix(name, prefix) || name[0] == '.' && prefix == "" || name != arrowio.Printable(name) {
			continue
		}
		if name = strings.ReplaceAll(name, "'", "''"); entry.IsDir() {
			names = append(names, name+"/")
		} else {
			names = append(names, name+"'")
		}
	}
	return typed[:start] + dir, names
}
