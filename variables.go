package shufsql

import (
	"fmt"
	"maps"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/dustin/go-humanize"

	"github.com/shufsql/shufsql/sql"
	"github.com/shufsql/shufsql/vector"
)

// maxVariableBytes bounds a session's variables, which are outside the pool.
const maxVariableBytes = 16 << 20

func (x *execution) setVariable(command *sql.SetVariable) error {
	if command.Query == nil {
		return x.session.changeVariables(func(all sql.Arguments) { delete(all, command.Name) })
	}
	variable := sql.Argument{Type: command.Query.Root.Columns()[0].Type}
	err := x.query(command.Query, func(rec arrow.RecordBatch) error {
		var column vector.Vector
		column.FromArrow(rec.Column(0), 0, 1)
		variable.Value = column.Value(0)
		variable.Value.Str = strings.Clone(variable.Value.Str)
		return nil
	})
	if err != nil {
		return err
	}
	return x.session.changeVariables(func(all sql.Arguments) { all[command.Name] = variable })
}

// changeVariables changes a copy, since running statements share the map.
func (s *session) changeVariables(change func(sql.Arguments)) error {
	const entryBytes = 128
	s.settingsMu.Lock()
	defer s.settingsMu.Unlock()
	all, size := sql.Arguments{}, 0
	maps.Copy(all, s.current.variables)
	change(all)
	for name, variable := range all {
		size += entryBytes + len(name) + len(variable.Value.Str)
	}
	if size > maxVariableBytes {
		return fmt.Errorf("the variables would be over the limit of %s; keep large values in a table", humanize.IBytes(maxVariableBytes))
	}
	s.current.variables = all
	return nil
}
