package shufsql_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/url"
	"strings"
	"testing/fstest"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/shufsql/shufsql"
)

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

// demo returns an engine with the tables events and users, and the function that closes it.
func demo() (context.Context, *shufsql.Engine, func()) {
	engine, err := shufsql.Open(shufsql.Options{Threads: 2})
	check(err)
	check(engine.RegisterDir("testdata/demo"))
	return context.Background(), engine, func() { check(engine.Close()) }
}

func Example() {
	ctx := context.Background()
	engine, err := shufsql.Open(shufsql.Options{MemoryLimit: 256 << 20})
	check(err)
	defer func() { check(engine.Close()) }()
	check(engine.RegisterDir("testdata/demo"))

	type activity struct {
		UserID int64
		Events int
	}
	const busiest = `SELECT user_id, count(*) AS events FROM events JOIN users USING (user_id)
		GROUP BY user_id ORDER BY events DESC LIMIT ?`
	for row, err := range shufsql.Rows[activity](engine.Query(ctx, busiest, 3)) {
		check(err)
		fmt.Println(row.UserID, row.Events)
	}
	// Output:
	// 0 4460
	// 1 1989
	// 2 1177
}

func ExampleOpen() {
	engine, err := shufsql.Open(shufsql.Options{AllowDirs: []string{"testdata/demo"}})
	check(err)
	defer func() { check(engine.Close()) }()

	ctx := context.Background()
	fmt.Println(shufsql.One[int](engine.Query(ctx, "SELECT count(*) FROM 'testdata/demo/u*.parquet'")))
	_, err = engine.Query(ctx, "FROM read_csv('go.mod')")
	fmt.Println(errors.Is(err, shufsql.ErrNotAllowed))
	// Output:
	// 2000 <nil>
	// true
}

func ExampleEngine_Query() {
	ctx, engine, done := demo()
	defer done()

	result, err := engine.Query(ctx, "SELECT user_id FROM users WHERE user_id < ? ORDER BY 1", 4)
	check(err)
	defer result.Release()
	for result.Next() {
		fmt.Println(result.RecordBatch().Column(0))
	}
	check(result.Err())
	// Output: [0 1 2 3]
}

func ExampleNamed() {
	ctx, engine, done := demo()
	defer done()

	result, err := engine.Query(ctx, "FROM events WHERE kind = $kind LIMIT $n", shufsql.Named("kind", "click"), shufsql.Named("n", 10))
	rows, err := shufsql.Collect[map[string]any](result, err)
	check(err)
	fmt.Println(len(rows), rows[0]["kind"])
	// Output: 10 click
}

func ExampleEngine_Exec() {
	ctx, engine, done := demo()
	defer done()

	fmt.Println(engine.Exec(ctx, "CREATE TABLE pets (name TEXT, legs INT); INSERT INTO pets VALUES (?, 4), (?, 2)", "cat", "hen"))
	// Output: 2 <nil>
}

func ExampleEngine_Run() {
	ctx, engine, done := demo()
	defer done()

	for result, err := range engine.Run(ctx, "CREATE VIEW v AS SELECT 1.5 AS price; FROM v; SELECT [price] AS prices FROM v") {
		check(err)
		fmt.Println(result.IsQuery(), result.Columns())
	}
	// Output:
	// false []
	// true [{price DECIMAL(2,1)}]
	// true [{prices DECIMAL(2,1)[]}]
}

func ExampleRows() {
	ctx, engine, done := demo()
	defer done()

	type visit struct {
		Page     string `db:"url"`
		Referrer *string
		Day      time.Time
		Scores   []float64
	}
	for v, err := range shufsql.Rows[visit](engine.Query(ctx, "SELECT '/' AS url, NULL AS referrer, DATE '2026-01-02' AS day, [1, 2.5] AS scores")) {
		check(err)
		fmt.Println(v)
	}
	// Output: {/ <nil> 2026-01-02 00:00:00 +0000 UTC [1 2.5]}
}

func ExampleCollect() {
	ctx, engine, done := demo()
	defer done()

	fmt.Println(shufsql.Collect[string](engine.Query(ctx, "SHOW TABLES")))
	// Output: [events users] <nil>
}

func ExampleOne() {
	ctx, engine, done := demo()
	defer done()

	fmt.Println(shufsql.One[int](engine.Query(ctx, "SELECT count(*) FROM events")))
	// Output: 20000 <nil>
}

func ExampleEngine_Prepare() {
	ctx, engine, done := demo()
	defer done()

	stmt, err := engine.Prepare(ctx, "SELECT count(*) FROM events WHERE user_id = ?")
	check(err)
	for user := range 2 {
		fmt.Println(shufsql.One[int](stmt.Query(ctx, user)))
	}
	// Output:
	// 4460 <nil>
	// 1989 <nil>
}

func ExampleEngine_NewSession() {
	ctx, engine, done := demo()
	defer done()

	session := engine.NewSession()
	check(session.Set("spill_max_bytes", "1GiB"))
	_, err := session.Exec(ctx, "SET spill_max_bytes = '2GiB'")
	fmt.Println(err)
	// Output: raising spill_max_bytes over 1.0 GiB is not allowed: SQL may do so only with the option AllowRaisingLimits
}

func ExampleEngine_Register() {
	ctx, engine, done := demo()
	defer done()

	check(engine.Register("people", "testdata/demo/u*.parquet"))
	fmt.Println(shufsql.One[int](engine.Query(ctx, "SELECT count(*) FROM people")))
	// Output: 2000 <nil>
}

func ExampleEngine_RegisterDir() {
	engine, err := shufsql.Open(shufsql.Options{})
	check(err)
	defer func() { check(engine.Close()) }()

	check(engine.RegisterDir("testdata/demo"))
	fmt.Println(shufsql.Collect[string](engine.Query(context.Background(), "SHOW TABLES")))
	// Output: [events users] <nil>
}

func ExampleEngine_Unregister() {
	ctx, engine, done := demo()
	defer done()

	check(engine.Unregister("events"))
	fmt.Println(shufsql.Collect[string](engine.Query(ctx, "SHOW TABLES")))
	// Output: [users] <nil>
}

func ExampleEngine_RegisterFS() {
	ctx, engine, done := demo()
	defer done()

	files := fstest.MapFS{
		"sales/year=2025/a.csv": {Data: []byte("amount\n1\n2\n")},
		"sales/year=2026/b.csv": {Data: []byte("amount\n40\n")},
	}
	check(engine.RegisterFS("sales", files, "sales"))
	fmt.Println(shufsql.Collect[[]any](engine.Query(ctx, "SELECT year, sum(amount) FROM sales GROUP BY 1 ORDER BY 1")))
	// Output: [[2025 3] [2026 40]] <nil>
}

func ExampleEngine_RegisterRecords() {
	ctx, engine, done := demo()
	defer done()

	schema := arrow.NewSchema([]arrow.Field{{Name: "user_id", Type: arrow.PrimitiveTypes.Int32}}, nil)
	records := array.NewJSONReader(strings.NewReader(`{"user_id": 1} {"user_id": 2}`), schema)
	defer records.Release()
	check(engine.RegisterRecords(ctx, "watched", records))
	fmt.Println(shufsql.One[int](engine.Query(ctx, "SELECT count(*) FROM events JOIN watched USING (user_id)")))
	// Output: 3166 <nil>
}

func ExampleEngine_RegisterSource() {
	ctx, engine, done := demo()
	defer done()

	schema := arrow.NewSchema([]arrow.Field{{Name: "n", Type: arrow.PrimitiveTypes.Int64}}, nil)
	scan := func(_ context.Context, request shufsql.ScanRequest) (array.RecordReader, error) {
		fmt.Println(request.Columns, request.Filters)
		end := int64(1000)
		for _, f := range request.Filters {
			if f.Op == shufsql.Less {
				end = min(end, f.Values[0].(int64))
			}
		}
		builder := array.NewRecordBuilder(memory.DefaultAllocator, schema)
		for n := range end {
			builder.Field(0).(*array.Int64Builder).Append(n)
		}
		return array.NewRecordReader(schema, []arrow.RecordBatch{builder.NewRecordBatch()})
	}
	check(engine.RegisterSource("numbers", shufsql.Source{Schema: schema, Scan: scan}))
	fmt.Println(shufsql.Collect[int](engine.Query(ctx, "FROM numbers WHERE n < 10 AND n % 4 = 1")))
	// Output:
	// [n] [{n < [10]}]
	// [1 5 9] <nil>
}

func ExampleEngine_RegisterFunc() {
	ctx, engine, done := demo()
	defer done()

	check(engine.RegisterFunc("host_of", func(link string) (string, error) {
		u, err := url.Parse(link)
		if err != nil {
			return "", err
		}
		return u.Hostname(), nil
	}))
	fmt.Println(shufsql.One[string](engine.Query(ctx, "SELECT host_of('https://shop.example:8080/cart')")))
	// Output: shop.example <nil>
}

func ExampleEngine_RegisterVolatileFunc() {
	ctx, engine, done := demo()
	defer done()

	tickets := make(chan int, 3)
	for i := range cap(tickets) {
		tickets <- i
	}
	check(engine.RegisterVolatileFunc("ticket", func() int { return <-tickets }))
	fmt.Println(shufsql.Collect[int](engine.Query(ctx, "SELECT ticket() FROM range(3)")))
	// Output: [0 1 2] <nil>
}

func ExampleMonitor() {
	ctx, engine, done := demo()
	defer done()

	var monitor shufsql.Monitor
	_, err := engine.Exec(monitor.Watch(ctx), "CREATE TABLE clicks AS FROM events WHERE kind = 'click'")
	check(err)
	p := monitor.Progress() // from any goroutine, at any time
	fmt.Printf("stage %d: %d of %d tasks, %d rows read, %d bytes spilled\n", p.Stage, p.TasksDone, p.Tasks, p.RowsRead, p.SpilledBytes)
	// Output: stage 1: 2 of 2 tasks, 20000 rows read, 0 bytes spilled
}

func ExampleResult_Profile() {
	ctx, engine, done := demo()
	defer done()

	result, err := engine.Query(ctx, "SELECT count(*) FROM events JOIN users USING (user_id)")
	fmt.Println(shufsql.Collect[int](result, err))
	for _, stage := range result.Profile().Stages {
		for _, decision := range stage.Decisions {
			if decision.Rule == "broadcast" {
				fmt.Println("broadcast:", decision.Applied)
			}
		}
	}
	// Output:
	// [20000] <nil>
	// broadcast: true
}

func ExampleSQLError() {
	ctx, engine, done := demo()
	defer done()

	_, err := engine.Query(ctx, "SELECT usr_id FROM users")
	if fault, ok := errors.AsType[*shufsql.SQLError](err); ok {
		fmt.Printf("line %d, column %d\n%s\n", fault.Line, fault.Column, fault.Excerpt())
	}
	// Output:
	// line 1, column 8
	// SELECT usr_id FROM users
	//        ^
}
