// Command shufsql runs SQL over Parquet files.
package main

import (
	"os"
	_ "time/tzdata" // so that named time zones need nothing of the system

	"github.com/shufsql/shufsql/internal/cli"
)

func main() { os.Exit(cli.Main()) }
