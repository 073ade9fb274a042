package driver_test

import (
	"database/sql"
	"fmt"
	"log"
	"strings"

	"github.com/shufsql/shufsql"
	"github.com/shufsql/shufsql/driver"
)

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

func Example() {
	db, err := sql.Open("shufsql", "?dir=../testdata/demo&memory_limit=1GiB")
	check(err)
	defer func() { check(db.Close()) }()

	var events int
	check(db.QueryRow("SELECT count(*) FROM events WHERE user_id = ?", 0).Scan(&events))
	fmt.Println(events)
	// Output: 4460
}

func ExampleNewConnector() {
	engine, err := shufsql.Open(shufsql.Options{})
	check(err)
	defer func() { check(engine.Close()) }()
	check(engine.RegisterFunc("shout", strings.ToUpper))

	db := sql.OpenDB(driver.NewConnector(engine))
	defer func() { check(db.Close()) }()
	var text string
	check(db.QueryRow("SELECT shout($word)", sql.Named("word", "hello")).Scan(&text))
	fmt.Println(text)
	// Output: HELLO
}
