// Apirun reads a query's rows through one Go API of one engine, again and again, and prints the mean
// seconds and a checksum. The query has the columns of an event. Build it with the tag duckdb_arrow.
package main

import (
	"context"
	"database/sql"
	"fmt"
	"log"
	"os"
	"strconv"
	"time"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/shufsql/shufsql"
	"github.com/shufsql/shufsql/bench/internal/duck"
	"github.com/shufsql/shufsql/driver"
)

type event struct {
	EventID, UserID int64
	Amount          float64
	Country         string
	TS              time.Time
}

// A checksum depends on every value, and on the order of the rows.
type checksum struct{ rows, hash uint64 }

func (c *checksum) add(eventID, userID int64, amount float64, country string, micros int64) {
	c.rows++
	c.hash = 31*c.hash + uint64(eventID+userID+int64(100*amount)+micros) + uint64(country[len(country)-1])
}

func (c *checksum) addEvent(e *event) {
	c.add(e.EventID, e.UserID, e.Amount, e.Country, e.TS.UnixMicro())
}

// A reader runs a query once.
type reader func(ctx context.Context, query string, sum *checksum) error

// duckArrow is set only with the tag duckdb_arrow, without which duckdb-go has no Arrow API.
var duckArrow func(db *sql.DB) reader

func main() {
	log.SetFlags(0)
	if len(os.Args) != 6 {
		log.Fatal("usage: apirun shufsql|duckdb arrow|structs|database/sql DIR THREADS SQL")
	}
	read, err := open(os.Args[1], os.Args[2], os.Args[3], os.Args[4])
	if err != nil {
		log.Fatal(err)
	}
	const leastTime = 200 * time.Millisecond
	var sum checksum
	runs, start := 0, time.Now()
	for ; time.Since(start) < leastTime; runs++ {
		sum = checksum{}
		if err := read(context.Background(), os.Args[5], &sum); err != nil {
			log.Fatal(err)
		}
	}
	fmt.Printf("%g %d:%x\n", time.Since(start).Seconds()/float64(runs), sum.rows, sum.hash)
}

// open leaves the engine for the end of the process to close.
func open(name, api, dir, threads string) (reader, error) {
	if name == "duckdb" {
		db, err := sql.Open("duckdb", duck.DSN+"&threads="+threads)
		if err == nil {
			_, err = db.Exec(duck.Views(dir, "events"))
		}
		if api == "arrow" {
			return duckArrow(db), err
		}
		return scanning(db), err // which is also how it fills structs
	}
	n, err := strconv.Atoi(threads)
	if err != nil {
		return nil, err
	}
	engine, err := shufsql.Open(shufsql.Options{Threads: n})
	if err != nil {
		return nil, err
	}
	return map[string]reader{
		"arrow": func(ctx context.Context, query string, sum *checksum) error {
			result, err := engine.Query(ctx, query)
			if err != nil {
				return err
			}
			return sum.addRecords(result)
		},
		"structs": func(ctx context.Context, query string, sum *checksum) error {
			for e, err := range shufsql.Rows[event](engine.Query(ctx, query)) {
				if err != nil {
					return err
				}
				sum.addEvent(&e)
			}
			return nil
		},
		"database/sql": scanning(sql.OpenDB(driver.NewConnector(engine))),
	}[api], engine.RegisterDir(dir)
}

func scanning(db *sql.DB) reader {
	return func(ctx context.Context, query string, sum *checksum) error {
		rows, err := db.QueryContext(ctx, query)
		if err != nil {
			return err
		}
		for e := new(event); rows.Next(); sum.addEvent(e) {
			if err := rows.Scan(&e.EventID, &e.UserID, &e.Amount, &e.Country, &e.TS); err != nil {
				return err
			}
		}
		return rows.Err()
	}
}

func (c *checksum) addRecords(records array.RecordReader) error {
	defer records.Release()
	for records.Next() {
		r := records.RecordBatch()
		userIDs, amounts := r.Column(1).(*array.Int64).Values(), r.Column(2).(*array.Float64).Values()
		countries, times := r.Column(3).(*array.String), r.Column(4).(*array.Timestamp).Values()
		for i, id := range r.Column(0).(*array.Int64).Values() {
			c.add(id, userIDs[i], amounts[i], countries.Value(i), int64(times[i]))
		}
	}
	return records.Err()
}
