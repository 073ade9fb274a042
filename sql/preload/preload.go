// Package preload has the parser build its grammar on another core while the rest of a program's packages start,
// which takes about as long. It imports nothing else of weight, so that it starts before them.
package preload

import (
	"context"
	"strings"

	"github.com/sqlc-dev/darkwing/parser"
)

func init() {
	go func() { _, _ = parser.Parse(context.Background(), strings.NewReader("SELECT 1")) }() // only its side effect counts
}
