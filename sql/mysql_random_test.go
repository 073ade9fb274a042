package sql

import (
	"errors"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// Whatever the words, the result is a plan or an error with a position, never a panic.
func TestMySQLSurvivesAnyWords(t *testing.T) {
	words := rapid.SampledFrom(strings.Fields("1 1 1 a a t - + , , ( ( ) ) * . ; ? 1e .5 0x 'a' \"\" `a` `` '\\ é /* */ /*! # x'61' = <=> -> ! IN IS NULL NOT LIKE ESCAPE DIV " +
		"AS SELECT FROM dual WHERE GROUP BY ORDER LIMIT UNION JOIN ON USING CASE WHEN THEN END INTERVAL DAY CAST( CHAR DECIMAL count( group_concat( DISTINCT NEXT VALUE FOR"))
	rapid.Check(t, func(r *rapid.T) {
		text := "SELECT " + strings.Join(rapid.SliceOfN(words, 0, 8).Draw(r, "words"), rapid.SampledFrom([]string{" ", ""}).Draw(r, "gap"))
		if err := bindAll(t, MySQL, text); err != nil {
			located, ok := errors.AsType[*Error](err)
			if !ok || !strings.HasSuffix(located.Excerpt(), "^") {
				r.Fatalf("%q: %v has no position", text, err)
			}
		}
	})
}
