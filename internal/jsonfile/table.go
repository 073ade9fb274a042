// Package jsonfile reads JSON Lines, a JSON array, or any series of JSON values as a table.
package jsonfile

import (
	"context"
	"fmt"
	"math"

	"github.com/shufsql/shufsql/internal/plainfile"
	"github.com/shufsql/shufsql/internal/storage"
	"github.com/shufsql/shufsql/internal/textfile"
	"github.com/shufsql/shufsql/planner/plan"
)

// A Table is JSON files. If their records are objects, each key is a column. Otherwise there is one, called json.
type Table struct {
	*textfile.Table
	Fields []plan.Field

	options
	files    []*file
	root     *shape // during the survey
	columns  []column
	isSpread bool // each key is a column
}

// options are read_json's.
type options struct {
	textfile.Options
	format, records        string
	maxDepth, mapThreshold int // negative for no limit
}

func parseOptions(given map[string]plan.Option) (options, error) {
	a := textfile.NewArguments("read_json", given)
	o := options{Options: a.Options("maximum_object_size"), format: "auto", records: "auto", maxDepth: -1, mapThreshold: 200}
	o.Style.DecimalMark = '.'
	a.Text(&o.format, []string{"auto", "array", "newline_delimited", "nd", "unstructured"}, "format")
	a.Text(&o.records, []string{"auto", "true", "false"}, "records")
	a.Require(o.records != "false" || len(o.Columns) <= 1, "may be false only with one column")
	a.Int(&o.maxDepth, -1, math.MaxInt32, "maximum_depth")
	a.Int(&o.mapThreshold, -1, math.MaxInt32, "map_inference_threshold")
	return o, a.Err()
}

// Open surveys some files.
func Open(ctx context.Context, sources []storage.File, given map[string]plan.Option, opener *plainfile.Opener) (*Table, error) {
	o, err := parseOptions(given)
	if err != nil {
		return nil, err
	}
	t := &Table{options: o, files: make([]*file, len(sources))}
	t.root = t.newRoot()
	if t.Table, err = textfile.Survey(ctx, sources, opener, &t.Options, t); err != nil {
		return nil, err
	}
	t.root.walk(func(s *shape) {
		if s.kinds == stringKind {
			t.Style.Learn(&s.evidence)
		}
	})
	t.isSpread = t.records != "false" && (t.Columns != nil || t.root.kinds == objectKind && len(t.root.fields) > 0 && t.maxDepth != 0)
	switch {
	case t.Columns != nil:
		for _, field := range t.Columns {
			t.columns = append(t.columns, t.declare(field.Name, field.Type))
		}
	case t.isSpread:
		t.columns = t.detectFields(t.root, 0)
	case t.records == "true":
		return nil, fmt.Errorf("%s: records = true needs every record to be an object, with 1 to %d different keys in all", sources[0].Name(), textfile.MaxColumns)
	default:
		t.columns = []column{t.detect(t.root, 0)}
	}
	for _, field := range fieldsOf(t.columns) {
		t.Fields = append(t.Fields, plan.Field{Name: field.Name, Type: field.Type})
	}
	t.root = nil
	return t, nil
}

func (t *Table) newRoot() *shape { return newShape("json", textfile.MaxColumns) }
