package shufsql_test

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/shufsql/shufsql"
)

func TestFunctions(t *testing.T) {
	h := open(t, 32*mib, "task_round_trip=true")
	for name, fn := range map[string]any{
		"Twice": func(s string) string { return s + s },
		"or_zero": func(n *int) int {
			if n == nil {
				return 0
			}
			return *n
		},
		"if_even": func(n int16) *int16 { return map[int16]*int16{0: &n}[n%2] },
		"words":   strings.Fields,
		"total":   func(ns []uint64) uint64 { return ns[0] + ns[1] },
		"later":   time.Time.Add,
	} {
		must(t, h.RegisterFunc(name, fn))
	}
	var calls atomic.Int64
	must(t, h.RegisterVolatileFunc("next_number", func() int64 { return calls.Add(1) }))
	h.expect("SELECT twice(s), s.TWICE(), or_zero(n), if_even(n) FROM (VALUES ('a', 1), (NULL, 2), ('', NULL)) t(s, n)", "aa aa 1 NULL", "NULL NULL 2 2", "  0 NULL")
	h.expect("SELECT words(' a b'), total([1::UBIGINT, 2]), later(DATE '2026-01-01', INTERVAL 1 HOUR)", "[a, b] 3 2026-01-01 01:00:00+00")
	h.expect("SELECT list_transform(['a', 'b'], lambda s: twice(s))", "[aa, bb]")
	h.expect("SELECT count(DISTINCT twice(i::TEXT)), max(twice(i::TEXT)), count(DISTINCT next_number()) FROM range(70000) t(i)", "70000 99999999 70000")
	h.expect("SELECT count(*) FROM users a LEFT JOIN (FROM users WHERE false) b USING (user_id) WHERE or_zero(b.user_id) = 0", "2000")
	h.expect("SELECT count(*) FROM events WHERE twice(kind) = kind || kind", "20000")

	for query, want := range map[string]string{"SELECT if_even(70000)": "int16", "SELECT twice(1)": "add a cast", "SELECT twice()": "cannot be applied"} {
		if _, err := h.Exec(t.Context(), query); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: the error is %v, want %q", query, err, want)
		}
	}
	if _, err := open(t, 32*mib).Exec(t.Context(), "SELECT twice('a')"); !errors.Is(err, shufsql.ErrUnsupported) {
		t.Errorf("in another engine the error is %v", err)
	}
}

func TestFunctionsThatFail(t *testing.T) {
	h, errOdd := open(t, 32*mib), errors.New("odd")
	must(t, h.RegisterFunc("fails", func(int) (int, error) { return 0, errOdd }))
	must(t, h.RegisterFunc("panics", func(int) int { panic("oh") }))
	must(t, h.RegisterFunc("garbles", func(int) string { return "\xff" }))
	for _, rest := range []string{"(1)", "(i) FROM range(200000) t(i) GROUP BY ALL"} {
		if _, err := h.Exec(t.Context(), "SELECT fails"+rest); !errors.Is(err, errOdd) {
			t.Errorf("the error is %v, want the function's", err)
		}
		if _, err := h.Exec(t.Context(), "SELECT garbles"+rest); !errors.Is(err, shufsql.ErrConversion) {
			t.Errorf("the error is %v, want ErrConversion", err)
		}
		_, err := h.Exec(t.Context(), "SELECT panics"+rest)
		if p, ok := errors.AsType[*shufsql.PanicError](err); !ok || p.Value != "oh" || p.Culprit != "the function panics" {
			t.Errorf("the error is %v, want the panic", err)
		}
	}
	h.checkIdle()
}

func TestFunctionsThatAreRefused(t *testing.T) {
	h := open(t, 32*mib)
	for _, name := range []string{"UPPER", "sum", "row_number", "coalesce", "unnest", "struct_pack", "list_transform", "", "a-b"} {
		if h.RegisterFunc(name, strings.ToUpper) == nil {
			t.Errorf("the name %q was accepted", name)
		}
	}
	type loop []loop
	for _, fn := range []any{nil, 1, (func() int)(nil), func() {}, strings.Cut, strings.NewReplacer, func(any) int { return 0 }, func() loop { return nil }} {
		if h.RegisterFunc("other", fn) == nil {
			t.Errorf("a %T was accepted", fn)
		}
	}
}

func TestFunctionsInDefinitionsAreTheLatest(t *testing.T) {
	h := open(t, 32*mib)
	must(t, h.RegisterFunc("f", strings.ToUpper))
	_, err := h.Exec(t.Context(), "CREATE TABLE t (s TEXT DEFAULT f('Ab')); INSERT INTO t DEFAULT VALUES; CREATE VIEW v AS SELECT s, f('Cd') FROM t")
	must(t, err)
	must(t, h.RegisterFunc("f", strings.ToLower))
	scans(h, "INSERT INTO t DEFAULT VALUES; FROM v", []any{"AB", "cd"}, []any{"ab", "cd"})
}

func TestCancellingStopsAFunctionWithinItsBatch(t *testing.T) {
	h, calls := open(t, 32*mib), 0
	ctx, cancel := context.WithCancel(t.Context())
	must(t, h.RegisterVolatileFunc("slow", func(ctx context.Context) int {
		cancel()
		<-ctx.Done()
		calls++
		return 0
	}))
	if _, err := h.Exec(ctx, "SELECT slow() FROM range(1000)"); !errors.Is(err, context.Canceled) || calls != 1 {
		t.Errorf("after %d calls the error is %v", calls, err)
	}
}

func TestFunctionThatQueriesItsEngine(t *testing.T) {
	h := open(t, 32*mib)
	must(t, h.RegisterFunc("distinct_below", func(ctx context.Context, n int) (int, error) {
		return shufsql.One[int](h.Query(ctx, "SELECT count(DISTINCT i) FROM range(?) t(i)", n))
	}))
	h.expect("SELECT distinct_below(i + 100000) FROM range(200000) t(i) WHERE i % 100000 = 0", "100000", "200000")
}
