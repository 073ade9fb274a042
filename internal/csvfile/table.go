// Package csvfile reads CSV and other delimited text as a table.
package csvfile

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/shufsql/shufsql/internal/plainfile"
	"github.com/shufsql/shufsql/internal/storage"
	"github.com/shufsql/shufsql/internal/textfile"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
)

// A Table is CSV files whose columns are matched by name.
type Table struct {
	*textfile.Table
	Fields []plan.Field

	options
	files   []*file
	columns []column
	byName  map[string]int // in lower case
	last    []int32        // the positions of the last file that ended

	commaDelimited bool
}

type column struct {
	name     string
	declared types.Type
	evidence textfile.Evidence
	decoder  textfile.Decoder
}

// Open surveys some files.
func Open(ctx context.Context, sources []storage.File, given map[string]plan.Option, opener *plainfile.Opener) (*Table, error) {
	o, err := parseOptions(given)
	if err != nil {
		return nil, err
	}
	t := &Table{options: o, files: make([]*file, len(sources)), byName: map[string]int{}}
	if t.Table, err = textfile.Survey(ctx, sources, opener, &t.Options, t); err != nil {
		return nil, err
	}
	if len(t.columns) == 0 {
		t.columns = []column{{name: "column0"}} // an empty file
	}
	for _, field := range t.types {
		if _, found := t.byName[strings.ToLower(field.Name)]; !found && field.Name != "" {
			return nil, fmt.Errorf("read_csv: the option types names the column %q, which %s does not have", field.Name, sources[0].Name())
		}
	}
	t.chooseTypes()
	return t, nil
}

// End implements textfile.Layout.
func (f *file) End() error {
	t, used := f.table, f.columns
	// A delimiter at the end of each line makes no column.
	for used > max(f.columns-f.unnamed, 1) && f.evidence[used-1].IsEmpty() {
		used--
	}
	positions := slices.Repeat([]int32{-1}, len(t.columns))
	for i, name := range f.names[:used] {
		at, found := t.byName[strings.ToLower(name)]
		if !found {
			at, t.byName[strings.ToLower(name)] = len(t.columns), len(t.columns)
			t.columns, positions = append(t.columns, column{name: name, declared: f.types[i]}), append(positions, 0)
		}
		positions[at] = int32(i)
		t.columns[at].evidence.Merge(&f.evidence[i])
	}
	if !slices.Equal(positions, t.last) {
		t.last = positions
	}
	f.positions, f.names, f.types, f.evidence = t.last, nil, nil, nil
	t.commaDelimited = t.commaDelimited || f.delimiter == "," && f.columns > 1
	if len(t.columns) > textfile.MaxColumns {
		return fmt.Errorf("the files have over %d different columns, which is the limit", textfile.MaxColumns)
	}
	return nil
}

func (t *Table) chooseTypes() {
	t.Style.CommaDelimited = t.commaDelimited
	for i := range t.columns {
		t.Style.Learn(&t.columns[i].evidence)
	}
	t.Fields = make([]plan.Field, len(t.columns))
	for i := range t.columns {
		c := &t.columns[i]
		var doubt error
		if c.declared == types.Null {
			c.decoder, doubt = t.Style.Detect(&c.evidence)
		} else {
			c.decoder, doubt = t.Style.Declare(c.declared, &c.evidence)
		}
		t.Fields[i] = plan.Field{Name: c.name, Type: c.decoder.Type}
		if doubt != nil {
			t.Fields[i].Unreadable = doubt.Error()
		}
	}
}
