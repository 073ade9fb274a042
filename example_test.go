package shufsql_test

import (
	"context"
	"fmt"
	"os"

	"github.com/shufsql/shufsql"
	"github.com/shufsql/shufsql/arrowio"
)

func Example() {
	check := func(err error) {
		if err != nil {
			panic(err)
		}
	}
	engine, err := shufsql.Open(shufsql.Options{MemoryLimit: 256 << 20})
	check(err)
	defer func() { check(engine.Close()) }()
	check(engine.RegisterDir("testdata/demo"))

	result, err := engine.Query(context.Background(), `
		SELECT user_id, count(*) AS events
		FROM events JOIN users USING (user_id)
		GROUP BY user_id ORDER BY events DESC LIMIT 3`)
	check(err)
	defer result.Release()
	// A Result is an array.RecordReader.
	check(arrowio.Output{Format: arrowio.CSVOutput}.Write(os.Stdout, arrowio.RowsOf(result)))

	for _, stage := range result.Profile().Stages {
		for _, decision := range stage.Decisions {
			if decision.Rule == "broadcast" {
				fmt.Println("broadcast:", decision.Applied)
			}
		}
	}
	// Output:
	// user_id,events
	// 0,4460
	// 1,1989
	// 2,1177
	// broadcast: true
}

func ExampleEngine_Exec() {
	check := func(err error) {
		if err != nil {
			panic(err)
		}
	}
	ctx := context.Background()
	engine, err := shufsql.Open(shufsql.Options{})
	check(err)
	defer func() { check(engine.Close()) }()

	rows, err := engine.Exec(ctx, "CREATE TABLE pets (name TEXT, legs INT); INSERT INTO pets VALUES (?, 4), (?, 2)", "cat", "hen")
	check(err)
	fmt.Println(rows, "rows")

	result, err := engine.Query(ctx, "FROM pets WHERE legs > $legs", shufsql.Named("legs", 2))
	check(err)
	defer result.Release()
	check(arrowio.Output{Format: arrowio.JSONLinesOutput}.Write(os.Stdout, arrowio.RowsOf(result)))
	// Output:
	// 2 rows
	// {"name":"cat","legs":4}
}
