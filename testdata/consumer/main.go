// Consumer is a program of another module's. It runs a skewed join through both APIs.
package main

import (
	"context"
	"database/sql"
	"fmt"
	"log"
	"net/url"
	"os"

	"github.com/shufsql/shufsql"
	_ "github.com/shufsql/shufsql/driver"
)

const join = `SELECT user_id, count(*) AS events FROM events JOIN users USING (user_id) GROUP BY 1 ORDER BY 2 DESC LIMIT 1`

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func main() {
	engine, err := shufsql.Open(shufsql.Options{MemoryLimit: 64 << 20})
	check(err)
	check(engine.RegisterDir(os.Args[1]))
	busiest, err := shufsql.One[struct{ UserID, Events int }](engine.Query(context.Background(), join))
	check(err)
	fmt.Println(busiest.UserID, busiest.Events)
	check(engine.Close())

	db, err := sql.Open("shufsql", "?memory_limit=64MiB&dir="+url.QueryEscape(os.Args[1]))
	check(err)
	var user, events int
	check(db.QueryRow(join).Scan(&user, &events))
	fmt.Println(user, events)
	check(db.Close())
}
