package oracle

import (
	"errors"
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/shufsql/shufsql"
	"github.com/shufsql/shufsql/bench/internal/answer"
	"github.com/shufsql/shufsql/bench/internal/duck"
	"github.com/shufsql/shufsql/types"
)

var sqlLogicStride = flag.Int("sqllogic.stride", 97, "run every Nth query of SQLite's sqllogictest files; 1 runs them all")

const (
	sqlLogicDir = "../../../shared/sqllogictest"
	// leastAnswered is the share of DuckDB's queries that must get its answer. The rest must be refused.
	leastAnswered = 0.995
)

// TestSQLLogic runs the queries of SQLite's sqllogictest files, and takes DuckDB's answers rather than the files'.
func TestSQLLogic(t *testing.T) {
	entries, err := os.ReadDir(sqlLogicDir)
	if errors.Is(err, fs.ErrNotExist) {
		t.Skipf("%s is absent", sqlLogicDir)
	}
	must(t, err)
	var all logicCounts
	for _, entry := range entries {
		t.Run(entry.Name(), func(t *testing.T) {
			c := runLogicFile(t, filepath.Join(sqlLogicDir, entry.Name()))
			t.Logf("%+v", c)
			all = logicCounts{all.right + c.right, all.refused + c.refused, all.wrong + c.wrong, all.notInDuckDB + c.notInDuckDB}
		})
	}
	t.Logf("in all: %+v", all)
	if asked := all.right + all.refused + all.wrong; float64(all.right) < leastAnswered*float64(asked) {
		t.Errorf("only %d of %d queries have DuckDB's answer", all.right, asked)
	}
}

type logicCounts struct{ right, refused, wrong, notInDuckDB int }

// A logicRecord is a statement or a query. Conditions such as onlyif are ignored, since DuckDB decides what counts.
type logicRecord struct {
	sql              string
	isQuery, ordered bool
}

func readLogicFile(t *testing.T, path string) (records []logicRecord) {
	t.Helper()
	text, err := os.ReadFile(path)
	must(t, err)
	header := regexp.MustCompile(`(?m)^(statement|query) .*\n`)
	for paragraph := range strings.SplitSeq(strings.ReplaceAll(string(text), "\r", ""), "\n\n") {
		at := header.FindStringIndex(paragraph)
		if at == nil {
			continue
		}
		sql, _, _ := strings.Cut(paragraph[at[1]:], "\n----")
		if words := paragraph[at[0]:at[1]]; !strings.HasPrefix(sql, "CREATE INDEX") {
			records = append(records, logicRecord{strings.ReplaceAll(sql, " PRIMARY KEY", ""), words[0] == 'q', strings.Contains(words, "nosort")})
		}
	}
	return records
}

func runLogicFile(t *testing.T, path string) (c logicCounts) {
	db := openDuckDB(t)
	must(t, db.Exec("SET threads = 1"))
	engine, err := shufsql.Open(shufsql.Options{MemoryLimit: 256 << 20})
	must(t, err)
	defer func() { must(t, engine.Close()) }()
	for i, r := range readLogicFile(t, path) {
		if !r.isQuery {
			_, err := engine.Exec(t.Context(), r.sql)
			must(t, errors.Join(err, db.Exec(r.sql)))
		} else if i%*sqlLogicStride == 0 {
			c.check(t, engine, db, r)
		}
	}
	return c
}

func (c *logicCounts) check(t *testing.T, engine *shufsql.Engine, db *duck.DB, r logicRecord) {
	want, err := db.Query(r.sql)
	if err != nil {
		c.notInDuckDB++
		return
	}
	got, err := answerOf(t, engine, r.sql)
	if err != nil && !strings.Contains(err.Error(), "internal error") {
		c.refused++
		t.Logf("refused: %s\n%v", r.sql, err)
		return
	}
	if err == nil && !r.ordered {
		got.Sort()
		want.Sort()
	}
	if err == nil {
		err = answer.Diff(got, want)
	}
	if err != nil {
		c.wrong++
		t.Errorf("wrong: %s\n%v", r.sql, err)
		return
	}
	c.right++
}

// answerOf runs a query on an engine that is open already.
func answerOf(t *testing.T, engine *shufsql.Engine, query string) (got answer.Table, err error) {
	result, err := engine.Query(t.Context(), query)
	if err != nil {
		return got, err
	}
	defer result.Release()
	columns := make([]types.Type, result.Schema().NumFields())
	for i, field := range result.Schema().Fields() {
		columns[i], _ = types.FromArrow(field.Type)
		got.Names, got.Types = append(got.Names, field.Name), append(got.Types, columns[i].String())
	}
	for result.Next() {
		got.Rows = append(got.Rows, spell(result.RecordBatch(), columns)...)
	}
	return got, result.Err()
}
