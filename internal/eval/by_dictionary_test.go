package eval

import (
	"testing"

	"github.com/shufsql/shufsql/internal/function"
	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

func TestDictionariesGiveWhatPlainStringsDo(t *testing.T) {
	must := func(e *plan.Expr, err error) *plan.Expr {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return e
	}
	s := plan.Column{ID: 1, Name: "s", Type: types.Varchar}
	two := plan.Const(types.Varchar, types.Value{Str: "2"})
	compiler := Compiler{Columns: []plan.Column{s}, Memory: memory.Heap{}}
	for _, e := range []*plan.Expr{
		must(function.Call("reverse", s.Ref())),
		must(function.Call("concat", s.Ref(), two)),
		must(function.Call("nullif", s.Ref(), two)),
		must(function.Call("length", s.Ref())),
		must(function.Call("hash", s.Ref())),
		must(function.Cast(s.Ref(), types.Integer)), // fails for an entry that no row has
	} {
		coded, plain := compiler.Evaluator(e), compiler.Evaluator(e)
		for _, entries := range [][]string{{"10", "2", "unused", ""}, {"2", "345", "6", ""}} {
			dict, in, want := &vector.Dictionary{Entries: entries}, vector.NewBatch(1), vector.NewBatch(1)
			in.Rows, want.Rows = 4, 4
			in.Columns[0].ResetCodes(dict, 4)
			copy(in.Columns[0].Codes, []int32{1, 0, dict.NullCode(), 1})
			in.Columns[0].MakeNulls()[2] = true
			want.Columns[0].Slice(in.Columns[0], 0, 4)
			// The first call comes too soon for the memo.
			for _, rows := range [][]int32{{0, 2}, {0, 1, 2, 3}, {1, 3}, {2}} {
				got, err := coded(in, rows)
				wanted, wantErr := plain(want, rows)
				if err != nil || wantErr != nil {
					t.Fatal(e, err, wantErr)
				}
				for i := range rows {
					if got.Value(i) != wanted.Value(i) {
						t.Errorf("%s of row %d with %q is %v, want %v", e, rows[i], entries, got.Value(i), wanted.Value(i))
					}
				}
			}
		}
	}
}
