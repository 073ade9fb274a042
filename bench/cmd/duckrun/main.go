// Duckrun opens DuckDB and runs the SQL in its argument. It does nothing else,
// so that the time and memory of its process are DuckDB's.
package main

import (
	"database/sql"
	"errors"
	"log"
	"os"

	_ "github.com/duckdb/duckdb-go/v2"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 3 {
		log.Fatal("usage: duckrun DSN SQL")
	}
	db, err := sql.Open("duckdb", os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	_, err = db.Exec(os.Args[2])
	if err := errors.Join(err, db.Close()); err != nil {
		log.Fatal(err)
	}
}
