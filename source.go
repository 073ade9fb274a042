package shufsql

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/shufsql/shufsql/arrowio"
	"github.com/shufsql/shufsql/internal/guard"
	"github.com/shufsql/shufsql/internal/temp"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/sql"
)

// A Source is a table whose rows the host produces whenever a statement scans it.
type Source struct {
	// Schema has the columns. Their types are read as those of an Arrow file are.
	Schema *arrow.Schema
	// Rows is a rough count, which helps to order joins. Zero means that it is not known.
	Rows int64
	// Parts is how many pieces may be scanned at once. Zero means one.
	Parts int
	// Scan returns the rows of one part, and the engine releases the reader. It is called from many goroutines, and a
	// statement may scan a part more than once. The reader should not block once ctx ends.
	Scan func(ctx context.Context, request ScanRequest) (array.RecordReader, error)
}

// A ScanRequest says what a statement needs of a Source. It is always right to return more.
type ScanRequest struct {
	// Part is from 0 to Source.Parts-1.
	Part int
	// Columns are those that the records must have, in any order. There is at least one.
	Columns []string
	// Filters all hold for every row that is needed. The engine tests them again.
	Filters []Filter
}

// RegisterSource makes a table of a source, replacing any that was registered by that name.
func (e *Engine) RegisterSource(name string, source Source) error {
	records, err := e.recordsOf(name, source)
	if err != nil {
		return err
	}
	return e.tables.put(registration{name: name, source: records})
}

func (e *Engine) recordsOf(name string, source Source) (*arrowio.Records, error) {
	const unknownRows = 1 << 20
	if source.Schema == nil || source.Schema.NumFields() == 0 || source.Scan == nil || source.Rows < 0 || source.Parts < 0 {
		return nil, fmt.Errorf("table %q: a source needs a Schema with columns and a Scan, and no negative count", name)
	}
	fields, err := arrowio.FieldsOf(source.Schema)
	if err != nil {
		return nil, fmt.Errorf("table %q: %w", name, err)
	}
	return &arrowio.Records{
		Name: name, Fields: fields, Parts: max(source.Parts, 1), Rows: cmp.Or(source.Rows, unknownRows),
		Open: func(ctx context.Context, scan *plan.Scan, part int) (array.RecordReader, error) {
			request := ScanRequest{Part: part, Filters: filtersOf(scan, fields)}
			for _, field := range scan.Fields {
				request.Columns = append(request.Columns, fields[field].Name)
			}
			if len(request.Columns) == 0 {
				// A record that is built without columns has no rows to count.
				request.Columns = []string{fields[0].Name}
			}
			reader, err := source.Scan(ctx, request)
			if reader == nil && err == nil {
				err = errors.New("its Scan returned no reader")
			}
			return reader, err
		},
		Call: func(f func() error) error { return e.callHost("its source", f) },
	}, nil
}

// callHost runs the host's code on one of the engine's goroutines.
func (e *Engine) callHost(what string, f func() error) error {
	return e.admission.Outside(func() error { return guard.Blaming(what, f) })
}

// RegisterRecords reads records to their end, and makes a table of a copy of their rows, replacing any that was
// registered by that name. The copy counts against the memory limit, and spills. The caller still releases the reader.
func (e *Engine) RegisterRecords(ctx context.Context, name string, records array.RecordReader) error {
	if records == nil {
		return errors.New("a table of records needs a reader")
	}
	source, err := e.recordsOf(name, Source{Schema: records.Schema(), Scan: func(context.Context, ScanRequest) (array.RecordReader, error) {
		records.Retain()
		return records, nil
	}})
	if err != nil {
		return err
	}
	x, err := e.begin(ctx)
	if err != nil {
		return err
	}
	x.readsOnce = true
	return x.end(guard.Run(func() error { return x.keep(source) }))
}

// keep registers a copy of a source's rows.
func (x *execution) keep(source *arrowio.Records) error {
	ids, scan := new(plan.IDs), &plan.Scan{Table: x.names.add(source.Table())}
	var columns []temp.Column
	for i, f := range source.Fields {
		if f.Unreadable != "" {
			return fmt.Errorf("table %q: column %q: %s", source.Name, f.Name, f.Unreadable)
		}
		scan.Read, scan.Fields = append(scan.Read, ids.NewColumn(f.Name, f.Type)), append(scan.Fields, i)
		columns = append(columns, temp.Column{Name: f.Name, Type: f.Type})
	}
	scan.Output = scan.Read
	kept := registration{name: source.Name, rows: x.engine.storage.NewTable(source.Name, columns)}
	if err := x.insert(kept.rows, &sql.Query{Root: scan, IDs: ids}); err != nil {
		return errors.Join(err, kept.release())
	}
	return x.engine.tables.put(kept)
}
