package answer

import (
	"database/sql"
	"testing"
)

func column(typ string, values ...string) Table {
	t := Table{Types: []string{typ}}
	for _, v := range values {
		cell := sql.NullString{}
		if v != "NULL" {
			cell = sql.NullString{String: v, Valid: true}
		}
		t.Rows = append(t.Rows, Row{cell})
	}
	return t
}

func TestDiff(t *testing.T) {
	for _, c := range []struct {
		typ, got, want string
		same           bool
	}{
		{"DOUBLE", "0.30000000000000004", "0.3", true},
		{"DOUBLE", "0.3001", "0.3", false},
		{"DOUBLE", "nan", "-nan", true},
		{"DOUBLE", "inf", "1e308", false},
		{"DOUBLE", "inf", "-inf", false},
		{"DOUBLE", "NULL", "0.0", false},
		{"DECIMAL(18,2)", "1000000000000.01", "1000000000000.02", false},
		{"DECIMAL(18,2)", "1.0", "1.00", false},
		{"VARCHAR", "", "NULL", false},
	} {
		if err := Diff(column(c.typ, c.got), column(c.typ, c.want)); (err == nil) != c.same {
			t.Errorf("%s %q against %q: %v", c.typ, c.got, c.want, err)
		}
	}
	if Diff(column("INTEGER", "1"), column("INTEGER", "1", "2")) == nil {
		t.Error("a missing row went unnoticed")
	}
}

func TestSortOrdersFloatsByValue(t *testing.T) {
	got := column("DOUBLE", "10.0", "NULL", "9.5", "nan")
	got.Sort()
	if err := Diff(got, column("DOUBLE", "nan", "9.5", "10.0", "NULL")); err != nil {
		t.Error(err)
	}
}
