package shufsql

import (
	stdsql "database/sql"
	"fmt"
	"strconv"
	"strings"

	"github.com/shufsql/shufsql/internal/govalue"
	"github.com/shufsql/shufsql/sql"
)

// An Interval is SQL's INTERVAL, for one that a time.Duration cannot hold.
type Interval = govalue.Interval

// A NamedArg is the value of the parameter $Name. It is database/sql's type, so either package's Named will do.
type NamedArg = stdsql.NamedArg

// Named returns the argument for the parameter $name.
//
// Any argument may be nil, a bool, a number, a *big.Int, a string, a []byte, a time.Time (a TIMESTAMPTZ), a time.Duration
// or an Interval, a uuid.UUID, a slice of these (a list), a pointer to one, or a driver.Valuer. Like a literal, a string or an
// integer takes the type of what it meets.
func Named(name string, value any) NamedArg { return stdsql.Named(name, value) }

func argumentsOf(args []any) (sql.Arguments, error) {
	arguments, position := sql.Arguments{}, 0
	for _, arg := range args {
		named, ok := arg.(NamedArg)
		if !ok {
			position++
			named = Named(strconv.Itoa(position), arg)
		}
		key := strings.ToLower(named.Name)
		if _, given := arguments[key]; given {
			return nil, fmt.Errorf("two values are given for $%s", named.Name)
		}
		t, value, err := govalue.Argument(named.Value)
		if err != nil {
			return nil, fmt.Errorf("the value of $%s: %w", named.Name, err)
		}
		arguments[key] = sql.Argument{Type: t, Value: value}
	}
	return arguments, nil
}
