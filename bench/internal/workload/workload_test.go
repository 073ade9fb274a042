package workload

import (
	"slices"
	"testing"
)

func TestTablesOfIgnoresAliases(t *testing.T) {
	q := Query{SQL: "SELECT count(*) AS users FROM events e, orders JOIN\n devices USING (session_id)"}
	got := skew("skew", Size{}, 0).TablesOf(q)
	if want := []string{"events", "orders", "devices"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
