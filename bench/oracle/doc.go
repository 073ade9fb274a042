// Package oracle holds the tests that compare shufsql's answers with DuckDB's, both in this process.
//
// The random queries start from a fixed seed. To explore further:
//
//	go test -C bench ./oracle -run Random -rapid.seed=0 -rapid.checks=5000 -scale=2
package oracle
