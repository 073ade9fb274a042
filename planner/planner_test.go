package planner_test

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"

	"github.com/shufsql/shufsql/planner"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/sql"
	"github.com/shufsql/shufsql/types"
)

// TestPlans checks the plans in testdata. To regenerate them: go test ./planner -rewrite
func TestPlans(t *testing.T) {
	datadriven.Walk(t, "testdata", func(t *testing.T, path string) {
		datadriven.RunTest(t, path, func(t *testing.T, d *datadriven.TestData) string {
			if d.Cmd != "explain" || len(d.CmdArgs) > 0 {
				d.Fatalf(t, "the only command is explain, without arguments")
			}
			statements, err := sql.DuckDB.Parse(t.Context(), d.Input)
			if err != nil {
				d.Fatalf(t, "%v", err)
			}
			command, err := statements[0].Bind(shop)
			if err != nil {
				d.Fatalf(t, "%v", err)
			}
			query := command.(*sql.Query)
			return strings.Join(plan.Explain(planner.Plan(query.Root, query.IDs)), "\n")
		})
	})
}

// counted is a column with every value from 0 to distinct-1.
func counted(name string, t types.Type, distinct int64) plan.Field {
	return plan.Field{Name: name, Type: t, Stats: plan.Stats{Bounded: true, Max: types.Value{Int: distinct - 1}, Distinct: distinct}}
}

var nameField = plan.Field{Name: "name", Type: types.Varchar, Stats: plan.Stats{TextBytes: 12}}

var shop = catalog{
	"events": {ID: 0, Name: "events", Rows: 1_000_000, Fields: []plan.Field{
		counted("id", types.BigInt, 1_000_000), counted("user_id", types.BigInt, 10_000), counted("amount", types.BigInt, 100), {Name: "day", Type: types.Date},
	}},
	"users": {ID: 1, Name: "users", Rows: 10_000, Fields: []plan.Field{
		counted("id", types.BigInt, 10_000), counted("country", types.BigInt, 100), counted("age", types.BigInt, 100), nameField,
	}},
	"countries": {ID: 2, Name: "countries", Rows: 100, Fields: []plan.Field{counted("id", types.BigInt, 100), nameField}},
}

type catalog map[string]*plan.Table

func (c catalog) Named(name string) (*plan.Table, error) { return c[name], nil }
func (c catalog) Names() []string                        { return slices.Sorted(maps.Keys(c)) }
func (c catalog) Files([]string) (*plan.Table, error)    { return nil, errors.New("there are no files") }
