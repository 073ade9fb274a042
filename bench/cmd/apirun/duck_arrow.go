//go:build duckdb_arrow

package main

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"

	"github.com/duckdb/duckdb-go/v2"
)

func init() {
	duckArrow = func(db *sql.DB) reader {
		return func(ctx context.Context, query string, sum *checksum) error {
			conn, err := db.Conn(ctx)
			if err != nil {
				return err
			}
			return errors.Join(conn.Raw(func(raw any) error {
				api, err := duckdb.NewArrowFromConn(raw.(driver.Conn))
				if err != nil {
					return err
				}
				records, err := api.QueryContext(ctx, query)
				if err != nil {
					return err
				}
				return sum.addRecords(records)
			}), conn.Close())
		}
	}
}
