// Package skew measures how a key divides a table's rows and a join's, and draws it as bars.
package skew

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/shufsql/shufsql"
	"github.com/shufsql/shufsql/arrowio"
	"github.com/shufsql/shufsql/internal/storage"
	"github.com/shufsql/shufsql/types"
)

// ErrKey is wrapped by the error for a key that does not suit its table, or the other table's key.
var ErrKey = errors.New("bad key")

// A Table is a path, and the columns of its key.
type Table struct {
	Path string
	Key  []string
}

// Options say how much to measure.
type Options struct{ Top, Partitions int }

// A Survey is exact: every row is counted.
type Survey struct {
	Tables []Spread
	Join   *Spread // nil for one table
}

// A Spread is how a key divides some rows. They are counted in floats, since a join's may pass 2^63.
type Spread struct {
	Name       string
	Key        []string
	Rows       float64
	NullRows   float64 // with a NULL in any column of the key
	Keys       float64 // that have no NULL
	Hot        []HotKey
	Partitions []float64 // the rows of each, fewest first
}

// A HotKey is one of the commonest.
type HotKey struct {
	Value               string
	Rows                float64
	LeftRows, RightRows float64 // that make those of a join
}

// Measure surveys one table, or two and their inner join. It reads each once, into a temporary table of counts.
func Measure(ctx context.Context, engine *shufsql.Engine, tables []Table, options Options) (survey Survey, _ error) {
	m := measurer{ctx, engine, options, len(tables[0].Key)}
	if other := tables[len(tables)-1]; len(other.Key) != m.width {
		return survey, fmt.Errorf("%w: the first table's has %s and the second's %d", ErrKey, counted(float64(m.width), "column"), len(other.Key))
	}
	for i, table := range tables {
		counts := fmt.Sprint("counts", i)
		if err := m.count(table, counts); err != nil {
			return survey, withoutSQL(err)
		}
		spread, err := m.spreadOf(counts)
		if err != nil {
			return survey, withoutSQL(err)
		}
		spread.Name, spread.Key = storage.Redact(table.Path), table.Key
		survey.Tables = append(survey.Tables, spread)
	}
	if len(tables) == 1 {
		return survey, nil
	}
	_, err := engine.Exec(ctx, fmt.Sprintf("CREATE TABLE pairs AS SELECT %s, a.n::DOUBLE * b.n AS n, a.n AS l, b.n AS r FROM counts0 a JOIN counts1 b ON %s",
		m.each("a.k#", ", "), m.each("a.k# = b.k#", " AND ")))
	if _, mistyped := errors.AsType[*shufsql.SQLError](err); mistyped {
		// The rest is advice about SQL.
		reason, _, _ := strings.Cut(withoutSQL(err).Error(), ";")
		return survey, fmt.Errorf("%w: %s", ErrKey, reason)
	} else if err != nil {
		return survey, err
	}
	join, err := m.spreadOf("pairs")
	join.Key, survey.Join = tables[0].Key, &join
	return survey, withoutSQL(err)
}

// withoutSQL drops a position in SQL that the user never wrote.
func withoutSQL(err error) error {
	if located, ok := errors.AsType[*shufsql.SQLError](err); ok {
		return located.Err
	}
	return err
}

// A measurer works on tables of the key's columns k0, k1..., each key's rows n, and for a join those of its sides, l and r.
type measurer struct {
	ctx    context.Context
	engine *shufsql.Engine
	Options
	width int // of the key
}

// each repeats a pattern for the key's columns, with their numbers for #.
func (m measurer) each(pattern, separator string) string {
	parts := make([]string, m.width)
	for i := range parts {
		parts[i] = strings.ReplaceAll(pattern, "#", strconv.Itoa(i))
	}
	return strings.Join(parts, separator)
}

func (m measurer) count(table Table, into string) error {
	columns := make([]string, m.width)
	for i, name := range table.Key {
		columns[i] = types.QuoteName(name)
	}
	if err := m.engine.Register("surveyed", table.Path); err != nil {
		return err
	}
	_, err := m.engine.Exec(m.ctx, fmt.Sprintf("CREATE TABLE %s (%s, n, l, r) AS SELECT %s, count(*), 0, 0 FROM surveyed GROUP BY %[3]s",
		into, m.each("k#", ", "), strings.Join(columns, ", ")))
	return err
}

func (m measurer) spreadOf(table string) (s Spread, _ error) {
	key, known := m.each("k#", ", "), m.each("k# IS NOT NULL", " AND ")
	s.Partitions = make([]float64, 0, m.Partitions)
	err := m.read(fmt.Sprintf("SELECT sum(n), count(*) FILTER (%s), sum(CASE WHEN %[1]s THEN 0 ELSE n END) FROM %s GROUP BY hash(%s) %% %d", known, table, key, m.Partitions),
		func(_ []string, rows, keys, nullRows float64) {
			s.Rows, s.Keys, s.NullRows, s.Partitions = s.Rows+rows, s.Keys+keys, s.NullRows+nullRows, append(s.Partitions, rows)
		})
	if err != nil {
		return s, err
	}
	s.Partitions = s.Partitions[:m.Partitions]
	slices.Sort(s.Partitions)
	err = m.read(fmt.Sprintf("SELECT n, l, r, %s FROM %s WHERE %s ORDER BY n DESC, %[1]s LIMIT %[4]d", key, table, known, m.Top),
		func(values []string, rows, left, right float64) {
			s.Hot = append(s.Hot, HotKey{spell(values), rows, left, right})
		})
	return s, err
}

// spell quotes the values that would otherwise be invisible, or pass for something else.
func spell(values []string) string {
	spelled := slices.Clone(values)
	for i, value := range values {
		if value == "" || value == "NULL" || value[0] == '(' || value != strings.TrimSpace(value) {
			spelled[i] = "'" + value + "'"
		}
	}
	return strings.Join(spelled, ", ")
}

// read runs a query whose first three columns are numbers.
func (m measurer) read(query string, visit func(rest []string, a, b, c float64)) error {
	result, err := m.engine.Query(m.ctx, query)
	if err != nil {
		return err
	}
	defer result.Release()
	var parseErr error
	_, err = arrowio.SpellRows(result, math.MaxInt64, func(row []string) {
		var a, b, c float64
		_, err := fmt.Sscan(strings.Join(row[:3], " "), &a, &b, &c)
		parseErr = errors.Join(parseErr, err)
		visit(row[3:], a, b, c)
	})
	return errors.Join(err, parseErr)
}
