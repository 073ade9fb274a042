package cli

import (
	"cmp"
	"context"
	"encoding/csv"
	"errors"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/shufsql/shufsql/arrowio"
	"github.com/shufsql/shufsql/internal/skew"
)

// A survey is one run of the skew command.
type survey struct {
	sessionFlags
	skew.Options
	std  Streams
	keys []string
}

func skewCommand(std Streams) *cobra.Command {
	s := survey{std: std}
	command := &cobra.Command{
		Use:   "skew [flags] PATH [PATH] --key COLUMNS",
		Short: "Show a table's hot keys, or what they would do to a join of two",
		Long: `Count the rows of each key, and draw the hot keys, the share of NULLs, and how uneven a plain hash shuffle would be.
Given two tables, also show the rows that each key makes in their inner join, without running it.
A PATH is a file, folder, glob or URL.`,
		Example: `  shufsql skew events.parquet --key user_id
  shufsql skew 'logs/*.csv.gz' --key tenant,day --top 20
  shufsql skew events.parquet users.parquet --key user_id --key id`,
		Args: cobra.RangeArgs(1, 2),
		RunE: func(command *cobra.Command, paths []string) error { return s.run(command.Context(), paths) },
	}
	s.add(command)
	flags := command.Flags()
	flags.StringArrayVarP(&s.keys, "key", "k", nil, "the key's `COLUMNS`, between commas; repeat it if the second table names them otherwise")
	flags.IntVar(&s.Top, "top", 10, "show the `N` hottest keys")
	flags.IntVar(&s.Partitions, "partitions", 200, "imagine a shuffle into `N` partitions")
	return command
}

func (s *survey) run(ctx context.Context, paths []string) (err error) {
	tables, err := s.tablesAt(paths)
	if err != nil {
		return err
	}
	session, err := s.open(s.std, &printer{})
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, session.engine.Close()) }()
	watched, stop := session.progress.watch(ctx)
	measured, err := skew.Measure(watched, session.engine, tables, s.Options)
	if stop(); errors.Is(err, skew.ErrKey) {
		return usageError{err}
	} else if err != nil {
		return err
	}
	width, _ := arrowio.TerminalSize(s.std.out)
	_, err = io.WriteString(outputStream{ctx, s.std.out}, measured.Draw(min(cmp.Or(width, 80), 110)))
	return err
}

func (s *survey) tablesAt(paths []string) (tables []skew.Table, _ error) {
	const most = 100_000
	switch {
	case len(s.keys) == 0 || len(s.keys) > len(paths):
		return nil, usagef("give --key once, or once for each of two tables")
	case s.Top < 1 || s.Top > most:
		return nil, usagef("--top takes a number from 1 to %d", most)
	case s.Partitions < 2 || s.Partitions > most:
		return nil, usagef("--partitions takes a number from 2 to %d", most)
	}
	for i, path := range paths {
		list := s.keys[min(i, len(s.keys)-1)]
		reader := csv.NewReader(strings.NewReader(list))
		reader.TrimLeadingSpace, reader.LazyQuotes = true, true
		key, err := reader.Read()
		if err != nil {
			return nil, usagef("--key takes names of columns between commas, not %q", list)
		}
		tables = append(tables, skew.Table{Path: path, Key: key})
	}
	return tables, nil
}
