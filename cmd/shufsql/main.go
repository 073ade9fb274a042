// Command shufsql runs SQL over Parquet files.
package main

import (
	"os"

	"github.com/shufsql/shufsql/internal/cli"
)

func main() { os.Exit(cli.Main()) }
